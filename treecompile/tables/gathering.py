"""Reads whole columns out of a table's chunks, keeping as little text as it can."""

from collections.abc import Collection, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np
import polars as pl

from treecompile.ir import TreecompileError
from treecompile.tables import limits
from treecompile.tables.cells import Cells, Coded, as_series, coded, joined
from treecompile.tables.inference import quick_numbers
from treecompile.tables.options import TableOptions
from treecompile.tables.table import Chunk, Places, Table


@dataclass(frozen=True)
class Gathered:
    columns: dict[int, Cells]
    places: Places
    notes: Sequence[str]
    # The columns whose text showed a decimal point before it was dropped.
    pointed: Collection[int] = ()


def gather(
    table: Table, wanted: Sequence[int], as_text: Collection[int], options: TableOptions
) -> Gathered:
    """The `as_text` columns keep their spelling even if they hold plain numbers."""
    _require_room(table, table.rows, len(wanted), estimated=True)
    chunks = table.chunks(wanted)
    first, second = next(chunks), next(chunks, None)
    if second is None:
        columns = {at: table.read(first, at, lambda cells: cells) for at in wanted}
        return Gathered(columns, first.places, first.notes)

    pieces: dict[int, list[Any]] = {at: [] for at in wanted}
    places: list[Places] = []
    notes: list[str] = []

    def shrink(chunk: Chunk, at: int) -> None:
        cells = table.read(chunk, at, as_series)
        if not table.untyped:
            pieces[at].append(cells)
        elif at in as_text or (numbers := quick_numbers(cells, options)) is None:
            pieces[at].append(coded(cells))
        else:
            pieces[at].append(numbers if numbers.dtype.is_float() else numbers.shrink_dtype())

    rest, rows = chain([first, second], chunks), 0
    del first, second
    with ThreadPoolExecutor(pl.thread_pool_size()) as pool:
        for chunk in rest:
            rows += len(chunk.places)
            _require_room(table, rows, len(wanted))
            list(pool.map(shrink, [chunk] * len(wanted), wanted))
            lines = chunk.places
            places.append(np.arange(lines.start, lines.stop) if isinstance(lines, range) else lines)
            notes += chunk.notes

    # A column that is plain in only some chunks is read again, to be judged on all its text.
    again = [at for at in wanted if len(set(map(type, pieces[at]))) > 1]
    columns = gather(table, again, again, options).columns if again else {}
    for at in set(wanted) - set(again):
        columns[at] = _joined(pieces.pop(at))
    floats = [at for at, c in columns.items() if isinstance(c, pl.Series) and c.dtype.is_float()]
    return Gathered(columns, np.concatenate(places), notes, set(floats) if table.untyped else ())


def _joined(pieces: list[Any]) -> Cells:
    if isinstance(pieces[0], Coded):
        return joined(pieces)
    frames = (piece.to_frame() for piece in pieces)
    return pl.concat(frames, how="vertical_relaxed", rechunk=True).to_series()


def _require_room(table: Table, rows: int, width: int, estimated: bool = False) -> None:
    # An estimate from a file's first lines may be well off.
    rows = rows // 2 if estimated and table.untyped else rows
    limits.require_at_most(rows, limits.MOST_ROWS, table.source, "rows", limits.SCALE_OUT)
    # Unless the table is yet to be read, it already holds a third of what training needs.
    limits.require_memory(table.source, rows * width * limits.BYTES_PER_CELL * 2 / 3)
    if not rows and not table.untyped:
        raise TreecompileError(f"{table.source} has no rows. Training needs at least one.")
