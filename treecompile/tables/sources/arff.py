"""Weka's ARFF, dense or sparse. Its Python readers are unmaintained or lack text attributes."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from treecompile.ir import TreecompileError
from treecompile.tables import limits
from treecompile.tables.columns.cells import Cells, coded
from treecompile.tables.columns.conversion import from_document
from treecompile.tables.options import TableOptions
from treecompile.tables.sources.content import Content
from treecompile.tables.table import Chunk, Table, own_header
from treecompile.wording import counted, quoted

# Commas and spaces both separate tokens, and `%` starts a comment.
_TOKEN = re.compile(r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+"|%.*|[^\s,{}%'"]+|[{}'"]""")
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t"}
_NUMERIC = ("numeric", "real", "integer")


@dataclass(frozen=True)
class _Attribute:
    name: str
    numeric: bool
    # Those of a nominal attribute, in order.
    values: dict[str, None]

    def read(self, token: str | None) -> float | str | None:
        """A sparse row leaves out zeros, and the first value of a nominal attribute."""
        if token is None:
            return 0.0 if self.numeric else next(iter(self.values), None)
        if token == "?":
            return None
        text = _unquoted(token)
        if self.values and text not in self.values:
            raise ValueError(f"{quoted(text)} is not a value of {quoted(self.name)}")
        return float(text) if self.numeric else text


def open_arff(content: Content, options: TableOptions) -> Table:
    attributes: list[_Attribute] = []
    rows, places, in_data = [], [], False
    lines = list(_lines(content))
    # A short sparse row stands for a full one.
    width = sum(tokens[0].lower() == "@attribute" for _, tokens in lines)
    limits.require_memory(content.name, (len(lines) - width) * width * limits.BYTES_PER_CELL)
    for line, tokens in lines:
        try:
            if "'" in tokens or '"' in tokens:
                raise ValueError("a quote is not closed")
            if in_data:
                rows.append(_row(attributes, tokens))
                places.append(line)
            elif not (in_data := tokens[0].lower() == "@data") and tokens[0].lower() != "@relation":
                attributes.append(_attribute(tokens))
        except ValueError as error:
            raise TreecompileError(f"{content.name}, line {line}: {error}. Correct it.") from error
    if not rows:
        raise TreecompileError(f"{content.name} has no rows after @data.")

    def cells(at: int) -> Cells:
        column = from_document(row[at] for row in rows)
        return replace(coded(column), declared=True) if attributes[at].values else column

    header = own_header(content.name, [each.name for each in attributes], options)
    chunk = Chunk(places, cells)
    return Table(
        content.name, header, lambda _: iter([chunk]), len(rows), untyped=True, unit="line"
    )


def _lines(content: Content) -> Iterator[tuple[int, list[str]]]:
    for line, text in enumerate(re.split("\r\n?|\n", content.whole_text()), 1):
        if tokens := [token for token in _TOKEN.findall(text) if token[0] != "%"]:
            yield line, tokens


def _unquoted(token: str) -> str:
    if token[0] not in "'\"":
        return token
    return re.sub(r"\\(.)", lambda escape: _ESCAPES.get(escape[1], escape[1]), token[1:-1])


def _attribute(tokens: list[str]) -> _Attribute:
    kind = tokens[2].lower() if len(tokens) > 2 and tokens[0].lower() == "@attribute" else None
    if kind not in (*_NUMERIC, "string", "date", "{"):
        raise ValueError("this is not a numeric, nominal, string or date @attribute")
    values = dict.fromkeys(map(_unquoted, tokens[3:-1] if kind == "{" else ()))
    return _Attribute(_unquoted(tokens[1]), kind in _NUMERIC, values)


def _row(attributes: list[_Attribute], tokens: list[str]) -> list[float | str | None]:
    if tokens[0] != "{":
        if len(tokens) != len(attributes):
            raise ValueError(f"the row does not have {counted(len(attributes), 'value')}")
        return list(map(_Attribute.read, attributes, tokens))
    given = dict(zip(map(int, tokens[1:-1:2]), tokens[2:-1:2], strict=False))
    if 2 * len(given) + 2 != len(tokens) or not all(0 <= at < len(attributes) for at in given):
        raise ValueError("a sparse row holds pairs of an attribute's number and its value")
    return [attribute.read(given.get(at)) for at, attribute in enumerate(attributes)]
