"""Training and scoring on Dask, for tables that outgrow one machine. This file imports no Dask."""

import glob
from importlib.util import find_spec
from pathlib import Path

from treecompile.ir import TreecompileError


def is_dask(data: object) -> bool:
    return hasattr(type(data), "__dask_graph__")


def files_matching(pattern: str) -> list[Path]:
    """The file of this name, a folder's files, or the files that a glob matches."""
    path = Path(pattern).expanduser()
    if path.is_dir():
        # Writers leave markers such as _SUCCESS beside the parts.
        found = [file for file in path.iterdir() if not file.name.startswith(("_", "."))]
    else:
        names = [str(path)] if path.is_file() else glob.glob(str(path), recursive=True)  # noqa: PTH207
        found = list(map(Path, names))
    return sorted(file.absolute() for file in found if file.is_file())


def require_dask() -> None:
    if not all(map(find_spec, ("dask", "distributed", "pandas", "pyarrow"))):
        raise TreecompileError("Training on a cluster needs Dask: pip install 'treecompile[dask]'.")
