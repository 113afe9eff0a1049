"""Reads and writes a file whole or not at all."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from treecompile.ir import TreecompileError
from treecompile.ir.json_format import MOST_BYTES


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Gives a scratch path that takes the place of `path` if the block ends without an error."""
    target = Path(os.path.realpath(path))
    scratch = target.with_name(f".{os.urandom(6).hex()}.tmp")
    try:
        require_writable(path)
        scratch.touch(exist_ok=False)
        if target.exists():
            shutil.copymode(target, scratch)
        yield scratch
        scratch.replace(target)
    except OSError as error:
        raise TreecompileError(f"Cannot write {path}: {error.strerror or error}.") from error
    finally:
        with suppress(OSError):
            scratch.unlink()


def require_writable(path: Path) -> None:
    folder = Path(os.path.realpath(path)).parent
    if not folder.is_dir():
        fault = "its folder does not exist"
    elif path.exists() and not path.is_file():
        fault = "it is not a regular file"
    elif path.exists() and not os.access(path, os.W_OK):
        # Renaming over it would work, but the protection is meant.
        fault = "it is read-only"
    elif not os.access(folder, os.W_OK):
        fault = "its folder is read-only"
    else:
        return
    raise TreecompileError(f"Cannot write {path}: {fault}.")


def write_whole(path: Path, content: bytes) -> None:
    with replacing(path) as scratch:
        scratch.write_bytes(content)


def read_whole(path: Path) -> bytes:
    try:
        if path.stat().st_size > MOST_BYTES:
            raise TreecompileError(f"Cannot read {path}: it is over the limit of 1 GB.")
        return path.read_bytes()
    except OSError as error:
        raise TreecompileError(f"Cannot read {path}: {error.strerror or error}.") from error
