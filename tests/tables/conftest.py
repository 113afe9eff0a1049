import pytest

from treecompile.tables import blocks, sources


@pytest.fixture
def small_chunks(monkeypatch):
    monkeypatch.setattr(blocks, "BLOCK_CHARACTERS", 60)
    monkeypatch.setattr(sources, "PARQUET_CELLS", 20)
