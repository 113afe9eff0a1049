import pytest

pytest.importorskip("distributed", reason="needs the dask extra")
