import pytest

from treecompile.tables import sources
from treecompile.tables.sources import blocks


@pytest.fixture
def small_chunks(monkeypatch):
    monkeypatch.setattr(blocks, "BLOCK_CHARACTERS", 60)
    monkeypatch.setattr(sources, "PARQUET_CELLS", 20)
