"""Writes a file whole or not at all."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from treecompile.ir import TreecompileError


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Gives a scratch path that takes the place of `path` if the block ends without an error."""
    target = Path(os.path.realpath(path))
    scratch = target.with_name(f".{os.urandom(6).hex()}.tmp")
    try:
        if target.exists() and not target.is_file():
            raise TreecompileError(f"Cannot write {path}: it is not a regular file.")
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


def write_whole(path: Path, content: bytes) -> None:
    with replacing(path) as scratch:
        scratch.write_bytes(content)


def read_whole(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise TreecompileError(f"Cannot read {path}: {error.strerror or error}.") from error
