"""Reads whole columns out of a table's chunks, keeping as little text as it can."""

from collections.abc import Collection, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from itertools import groupby

import numpy as np
import polars as pl

from treecompile.ir import TreecompileError
from treecompile.tables import limits
from treecompile.tables.columns.cells import Cells, as_series, coded, is_text, joined
from treecompile.tables.columns.numbers import three_places
from treecompile.tables.options import TableOptions
from treecompile.tables.table import Places, Table
from treecompile.tables.training.inference import quick_numbers

# Text with more values than this in a chunk is left as it is.
_MOST_CODED_VALUES = 2_000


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
    growing = {at: _Column(table, at, at in as_text, options) for at in wanted}
    places: list[Places] = []
    notes: list[str] = []
    rows = 0
    for chunk in table.chunks(wanted):
        if not rows and chunk.last:
            columns = {at: table.read(chunk, at, lambda cells: cells) for at in wanted}
            return Gathered(columns, chunk.places, chunk.notes)
        lines = chunk.places
        rows += len(lines)
        _require_room(table, rows, len(wanted))
        places.append(np.arange(lines.start, lines.stop) if isinstance(lines, range) else lines)
        notes += chunk.notes
        for at, column in growing.items():
            column.add(table.read(chunk, at, as_series))
    table.guesses.clear()

    # Where pieces disagree, a column is read again, to be judged on all its text.
    doubt = any(c.assumed for c in growing.values()) and any(
        c.hints_at_thousands() or (c.assumed and c.texts) for c in growing.values()
    )
    again = [at for at, c in growing.items() if (c.plain and c.texts) or (c.assumed and doubt)]
    columns = gather(table, again, again, options).columns if again else {}
    others = [at for at in wanted if at not in columns]
    with ThreadPoolExecutor(pl.thread_pool_size()) as pool:
        whole = pool.map(lambda at: growing.pop(at).whole(), others)
        columns.update(zip(others, whole, strict=True))
    floats = [at for at, c in columns.items() if isinstance(c, pl.Series) and c.dtype.is_float()]
    return Gathered(columns, np.concatenate(places), notes, set(floats) if table.untyped else ())


@dataclass
class _Column:
    """The pieces of one column, with text shrunk to plain numbers or to codes."""

    table: Table
    at: int
    as_text: bool
    options: TableOptions
    # Typed, or read as numbers.
    plain: list[pl.Series] = field(default_factory=list)
    texts: list[pl.Series] = field(default_factory=list)
    # Some piece was taken for fractions though it could be thousands.
    assumed: bool = False

    def add(self, cells: pl.Series) -> None:
        if not self.table.untyped or cells.dtype.is_numeric():
            self.plain.append(cells)
        elif not is_text(cells):
            self.texts.append(cells)
        else:
            guess = self.table.guesses.pop(self.at, None)
            if self.as_text or not self._add_numbers(cells):
                self._add_text(cells, guess)

    def _add_numbers(self, cells: pl.Series) -> bool:
        options = self.options
        if (numbers := quick_numbers(cells, options)) is not None:
            if numbers.dtype.is_integer() and numbers.is_between(-(2**31), 2**31 - 1).all():
                numbers = numbers.cast(pl.Int32)
            if not options.missing and numbers.null_count() == cells.null_count():
                self.table.guesses[self.at] = numbers.dtype
        elif self.table.separator != ";" and not (options.missing or options.decimal == ","):
            numbers = three_places(cells)
            self.assumed |= numbers is not None
        if numbers is not None:
            self.add(numbers)
        return numbers is not None

    def _add_text(self, cells: pl.Series, guess: pl.DataType | None) -> None:
        known = [guess.categories] if isinstance(guess, pl.Enum) else []
        values = pl.concat([*known, cells.unique().drop_nulls()]).unique()
        if len(values) > _MOST_CODED_VALUES:
            self.texts.append(cells)
        else:
            self.table.guesses[self.at] = pl.Enum(values.sort())
            self.add(cells.cast(self.table.guesses[self.at]))

    def hints_at_thousands(self) -> bool:
        if self.assumed and any(piece.dtype.is_integer() for piece in self.plain):
            return True
        texts = (piece.unique().cast(pl.String) for piece in self.texts)
        return any(piece.str.contains("[0-9],[0-9]|[0-9][.][0-9]{3}").any() for piece in texts)

    def whole(self) -> Cells:
        if self.texts and not any(map(is_text, self.texts)):
            runs = groupby(self.texts, lambda piece: piece.dtype)
            return joined([coded(pl.concat(run)) for _, run in runs])
        pieces = self.plain or [piece.cast(pl.String) for piece in self.texts]
        if len({piece.dtype for piece in pieces}) > 1:
            wide = pl.Float64 if any(piece.dtype.is_float() for piece in pieces) else pl.Int64
            pieces = [piece.cast(wide) for piece in pieces]
        return pl.concat(pieces, rechunk=True)


def _require_room(table: Table, rows: int, width: int, estimated: bool = False) -> None:
    # An estimate from a file's first lines may be well off.
    rows = rows // 2 if estimated and table.untyped else rows
    limits.require_at_most(rows, limits.MOST_ROWS, table.source, "rows", limits.SCALE_OUT)
    # Unless the table is yet to be read, it already holds a third of what training needs.
    limits.require_memory(table.source, rows * width * limits.BYTES_PER_CELL * 2 / 3)
    if not rows and not table.untyped:
        raise TreecompileError(f"{table.source} has no rows. Training needs at least one.")
