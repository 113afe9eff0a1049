"""Tells a row of units or dashes under the header from the first row of data."""

import re
from collections.abc import Sequence

from treecompile.ir import TreecompileError
from treecompile.ir.features import fold
from treecompile.tables.columns.notations import typed_cells
from treecompile.tables.columns.numbers import MARKERS
from treecompile.tables.layout.header import Row
from treecompile.tables.options import TableOptions
from treecompile.tables.table import Expected
from treecompile.wording import quoted

_DECORATION = re.compile(r"[-–—=_:][-–—=_:+]*|[(\[].*[)\]]")
_ROWS_COMPARED = 50


def describes_columns(
    source: str, header: Row, rows: Sequence[Row], options: TableOptions, expected: Expected
) -> bool:
    """Whether the first of these trimmed rows holds only dashes, brackets or words over numbers."""
    row, *below = rows
    cells = {at: cell for at, cell in enumerate(row[: len(header)]) if cell}
    if len(header) < 2 or not below or any(cell[0].isdigit() for cell in cells.values()):
        return False
    columns = {at: [other[at] for other in below if at < len(other) and other[at]] for at in cells}
    known = {text for feature in expected.schema for text in (*feature.values, *feature.missing)}
    known.update(options.missing or ())
    if any(cell in known or cell in columns[at] for at, cell in cells.items()):
        return False
    if typed_cells(list(cells.values())):
        return False
    # Dashes and brackets are data in a column that has others.
    marks = {
        at
        for at, cell in cells.items()
        if _DECORATION.fullmatch(cell) and not any(_alike(cell, other) for other in columns[at])
    }
    words = [at for at in cells.keys() - marks if cells[at].lower() not in MARKERS]
    samples = {at: list(filter(_is_plain, columns[at][:_ROWS_COMPARED])) for at in words}
    typed = typed_cells([cell for sample in samples.values() for cell in sample])
    as_text = set(map(fold, options.categorical or ()))
    units = [
        at
        for at, sample in samples.items()
        if sum(cell in typed for cell in sample) > 0.8 * len(sample)
        and fold(header[at]) not in as_text
    ]
    if len(units) == len(words):
        return bool(marks or units)
    if len(units) > 1 and options.header is None:
        raise TreecompileError(
            f"{source}: the row under the header, {quoted(', '.join(row))}, has words above "
            "numbers. Remove it if they are units, or give --header if it is data."
        )
    return False


def _is_plain(cell: str) -> bool:
    return cell.lower() not in MARKERS and not _DECORATION.fullmatch(cell)


def _alike(cell: str, other: str) -> bool:
    return other[0] == cell[0] and other[-1] == cell[-1]
