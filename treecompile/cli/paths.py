"""What a command's arguments name, and the checks that protect them from its outputs."""

import io
import os
import re
import sys
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from treecompile.distributed import files_matching
from treecompile.files import read_whole, require_writable
from treecompile.ir import TreecompileError
from treecompile.ir.json_format import from_json
from treecompile.views.display import Tree

_MODEL = re.compile(rb'(\xef\xbb\xbf)?\s*\{.*"format"\s*:\s*"treecompile"', re.DOTALL)
_HEAD_BYTES = 1 << 20


def open_source(source: str) -> Tree | object:
    """The model that `source` holds, or else a table in a form that training can read."""
    path = Path(source)
    if source != "-" and (path.is_file() or not path.exists() or path.is_dir()):
        return open_model(source) if _holds_model(path) else source
    # A pipe can be read only once.
    content = _read(source)
    return _parse(content, source) if _MODEL.match(content[:_HEAD_BYTES]) else io.BytesIO(content)


def open_model(source: str, table: str | None = None) -> Tree:
    """`table` is the argument that follows, with which it may have been swapped."""
    if table and _holds_model(Path(table)) and not _holds_model(Path(source)):
        raise TreecompileError(f"{table} is a model, so it belongs before the table, {source}.")
    return _parse(_read(source), source)


def _holds_model(path: Path) -> bool:
    with suppress(OSError):
        if path.is_file():
            with path.open("rb") as file:
                return bool(_MODEL.match(file.read(_HEAD_BYTES)))
    return False


def _read(source: str) -> bytes:
    if source == "-" and sys.stdin.isatty():
        raise TreecompileError("Nothing is piped to standard input. Give a file's name.")
    return sys.stdin.buffer.read() if source == "-" else read_whole(Path(source))


def _parse(content: bytes, source: str) -> Tree:
    return from_json(content, "Standard input" if source == "-" else source, Tree)


def check_paths(outputs: Iterable[Path | None], inputs: Iterable[str | Path | None]) -> None:
    """Refuses, before any work is done, what could not be written or would destroy an input."""
    sources = [source for source in inputs if source is not None]
    if "" in sources:
        raise TreecompileError("An input's name is empty. Give a file, or - for standard input.")
    if sources.count("-") > 1:
        raise TreecompileError("Only one input can be standard input. Give a file for the other.")
    sources += [file for source in sources if source != "-" for file in files_matching(str(source))]
    places = set()
    for output in filter(None, outputs):
        place = Path(os.path.realpath(output))
        require_writable(output)
        if place in places or any(_is_same(place, source) for source in sources):
            raise TreecompileError(
                f"Will not write over {output}, which this command also uses. Choose another name."
            )
        places.add(place)


def check_model_path(path: Path | None) -> None:
    """A model may have any name, so swapped arguments could put it in a table's place."""
    if path == Path("-"):
        raise TreecompileError("--model needs a file's name, such as model.json.")
    if path is None or path.suffix.lower() == ".json":
        return
    if path.is_file() and path.stat().st_size and not _holds_model(path):
        raise TreecompileError(
            f"Will not write over {path}, which is not a model. Choose a name that ends in .json."
        )
    from treecompile.codegen import LANGUAGES

    if any(path.suffix.lower() in target.suffixes for target in LANGUAGES.values()):
        raise TreecompileError(
            f"A model is JSON, so it cannot be {path}. For code, use `compile -o {path}`."
        )


def _is_same(path: Path, source: str | Path) -> bool:
    try:
        found = os.fstat(sys.stdin.fileno()) if source == "-" else Path(source).stat()
        return os.path.samestat(path.stat(), found)
    except OSError:
        return False


def or_standard_output(output: Path | None) -> Path | None:
    return None if output == Path("-") else output
