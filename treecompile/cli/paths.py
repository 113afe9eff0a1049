"""What a command's arguments name, and the checks that protect them from its outputs."""

import io
import os
import re
import sys
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from treecompile.distributed import files_matching
from treecompile.files import read_whole
from treecompile.ir import TreecompileError
from treecompile.ir.json_format import from_json
from treecompile.views.display import Tree

_MODEL = re.compile(rb'(\xef\xbb\xbf)?\s*\{.*"format"\s*:\s*"treecompile"', re.DOTALL)
_HEAD_BYTES = 1 << 20


def open_source(source: str) -> Tree | object:
    """The model that `source` holds, or else a table in a form that training can read."""
    path = Path(source)
    if source != "-" and (path.is_file() or not path.exists() or path.is_dir()):
        with suppress(OSError), path.open("rb") as file:
            if _MODEL.match(file.read(_HEAD_BYTES)):
                return open_model(source)
        return source
    # A pipe can be read only once.
    content = _read(source)
    return _parse(content, source) if _MODEL.match(content[:_HEAD_BYTES]) else io.BytesIO(content)


def open_model(source: str) -> Tree:
    return _parse(_read(source), source)


def _read(source: str) -> bytes:
    return sys.stdin.buffer.read() if source == "-" else read_whole(Path(source))


def _parse(content: bytes, source: str) -> Tree:
    return from_json(content, "Standard input" if source == "-" else source, Tree)


def check_outputs(outputs: Iterable[Path | None], inputs: Iterable[str | Path | None]) -> None:
    """Refuses, before any work is done, what could not be written or would destroy an input."""
    sources = [source for source in inputs if source is not None]
    sources += [file for source in sources if source != "-" for file in files_matching(str(source))]
    places = set()
    for output in filter(None, outputs):
        place = Path(os.path.realpath(output))
        if not place.parent.is_dir():
            raise TreecompileError(f"Cannot write {output}: its folder does not exist.")
        if place in places or any(_is_same(place, source) for source in sources):
            raise TreecompileError(
                f"Will not write over {output}, which this command also uses. Choose another name."
            )
        places.add(place)


def _is_same(path: Path, source: str | Path) -> bool:
    try:
        found = os.fstat(sys.stdin.fileno()) if source == "-" else Path(source).stat()
        return os.path.samestat(path.stat(), found)
    except OSError:
        return False


def or_standard_output(output: Path | None) -> Path | None:
    return None if output == Path("-") else output
