import pytest

from treecompile.tables.sources import blocks, parquet


@pytest.fixture
def small_chunks(monkeypatch):
    monkeypatch.setattr(blocks, "BLOCK_CHARACTERS", 60)
    monkeypatch.setattr(parquet, "BATCH_CELLS", 20)
