"""Leaves out a closing row whose numbers are the sums of their columns."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from treecompile.tables.cells import CellError, as_series, coded
from treecompile.tables.notations import NUMBERS, Readings
from treecompile.tables.table import Chunk, Table

_CAPTION = re.compile(
    r"\b(totals?|totale|totaal|sum|summe|somme|suma|gesamt\w*|итого|всего)\b|合计|总计|合計", re.I
)
# Without such a caption, a sum of fewer numbers than this could be chance.
_FEWEST_ADDENDS = 8
_ROWS_COMPARED = 50


def without_totals(table: Table) -> Table:
    def chunks(wanted: Sequence[int]) -> Iterator[Chunk]:
        source = table.chunks(wanted)
        last = next(source)
        for chunk in source:
            yield last
            last = chunk
        try:
            closes = _closes_with_totals(table, last)
        except CellError:
            closes = False
        if closes:
            note = f"Skipped the totals in {table.unit} {last.places[-1]}."
            last = Chunk(last.places[:-1], _but_last(last), (*last.notes, note))
        yield last

    return replace(table, chunks=chunks)


def _but_last(chunk: Chunk) -> Callable[[int], pl.Series]:
    return lambda at: as_series(chunk.cells(at))[:-1]


def _closes_with_totals(table: Table, last: Chunk) -> bool:
    if not len(last.places) or len(table.names) < 2:
        return False
    columns = [as_series(last.cells(at)).tail(_ROWS_COMPARED) for at in range(len(table.names))]
    closing = pl.Series(
        [column.tail(1).cast(pl.String).item() for column in columns], dtype=pl.String
    )
    closing = closing.str.strip_chars().replace(["", "-"], None)
    captioned = any(_CAPTION.search(cell) for cell in closing.drop_nulls())
    if not captioned and not all(map(_could_be_sum, columns)):
        return False
    readings = Readings(NUMBERS, closing)
    summed = np.flatnonzero(readings.readable).tolist()
    if not summed or closing.count() - len(summed) > 1:
        return False
    for decimal in readings.fitting:
        totals = readings.values[decimal][summed]
        sums, addends, rows = np.zeros(len(summed)), np.zeros(len(summed)), 0
        for chunk in table.chunks(summed):
            rows += len(chunk.places)
            for index, at in enumerate(summed):
                column = coded(chunk.cells(at))
                numbers = np.nan_to_num(NUMBERS.read(column.texts(()), decimal), posinf=0, neginf=0)
                sums[index] += numbers @ column.counts()
                addends[index] += (numbers != 0) @ column.counts()
        # The sums include the closing row, whose own figures may be rounded.
        close = np.isclose(
            sums, 2 * totals, rtol=1e-9, atol=_rounding(closing.gather(summed), decimal)
        )
        evidence = addends[addends > 3].sum() - np.count_nonzero(addends > 3)
        if close.all() and totals.any() and rows > 2 and (captioned or evidence >= _FEWEST_ADDENDS):
            return True
    return False


def _could_be_sum(column: pl.Series) -> bool:
    """A quick test that spares nearly every table a second reading."""
    digits = (
        column.cast(pl.String).str.replace(",", ".", literal=True).cast(float, strict=False).abs()
    )
    return digits[-1] is None or not (digits[:-1] > digits[-1]).any()


def _rounding(totals: pl.Series, decimal: str) -> np.typing.NDArray[np.float64]:
    places = totals.str.extract(f"[{decimal}]([0-9]+)").str.len_chars().cast(float).to_numpy()
    return np.nan_to_num(0.51 * 10.0**-places)
