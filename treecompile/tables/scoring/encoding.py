"""Reads cells as a feature that training has already typed."""

from collections.abc import Callable, Sequence
from functools import lru_cache

import numpy as np
import polars as pl
from numpy.typing import NDArray

from treecompile.interpreter import read_value
from treecompile.ir import Feature, Kind, TreecompileError
from treecompile.tables.columns.categories import CategoryCoder
from treecompile.tables.columns.cells import CellError, Cells, Coded, as_doubles, coded, is_text
from treecompile.tables.columns.dates import DAY, Moments, quick_moments, read_moments, serial_clock
from treecompile.tables.columns.notations import DATES, NUMBERS, Notation, Readings
from treecompile.tables.columns.numbers import (
    meant_texts,
    parsable_as,
    plain_numbers,
    without_missing,
)
from treecompile.tables.dataset import MISSING, UNSEEN, Column
from treecompile.tables.options import TableOptions
from treecompile.wording import quoted

_TRUTH_DIGITS = {"0": "false", "1": "true"}
# A model that scores a few rows at a time would spend most of each call building these.
_coder = lru_cache(maxsize=256)(CategoryCoder)


def notation_of(feature: Feature) -> Notation:
    return NUMBERS if feature.kind is Kind.NUMBER else DATES


def written_texts(column: Coded, missing: Sequence[str]) -> pl.Series:
    """The texts that stand for a number or a date. Typed objects are left out."""
    texts = column.texts(missing)
    for at, cell in enumerate(column.objects):
        texts[at] = texts[at] if isinstance(cell, str) else None
    return meant_texts(texts)


class Encoder:
    """One column's reader. It holds the convention from chunk to chunk once one is needed."""

    def __init__(
        self, feature: Feature, options: TableOptions, survey: Callable[[], Sequence[str]] = tuple
    ) -> None:
        """`survey` gives the conventions that the whole table allows, if a chunk leaves doubt."""
        self.feature, self.survey = feature, survey
        self.convention: str | None = getattr(options, notation_of(feature).field)
        self._asked = self.convention is not None
        # The type that the last text could have been parsed straight to.
        self.guess: pl.DataType | None = None

    def __call__(self, cells: Cells) -> Column:
        feature = self.feature
        if not feature.kind.ordered:
            return self._categories(coded(cells))
        if feature.kind is not Kind.NUMBER:
            if moments := quick_moments(
                cells, feature.missing, self.convention or feature.date_format
            ):
                return self._steps(moments, lambda where: int(where.argmax()))
        elif (doubles := as_doubles(cells)) is not None:
            return without_missing(doubles, feature.missing)
        elif is_text(cells) and self.convention != ",":
            plain = plain_numbers(cells, feature.missing)
            self.guess = parsable_as(cells, plain)
            if plain is not None:
                self.convention = "." if plain.dtype.is_float() else self.convention
                return plain.cast(pl.Float64).to_numpy()
        values = self._ordered(coded(cells))
        if feature.kind is not Kind.NUMBER:
            return values
        return without_missing(np.asarray(values, np.float64), feature.missing)

    def _categories(self, column: Coded) -> Column:
        texts = column.texts(self.feature.missing)
        if self.feature.kind is Kind.TEXT:
            return column.spread(_coder(self.feature)(texts), MISSING)
        codes = _coder(self.feature)(meant_texts(texts).replace(_TRUTH_DIGITS).to_list())
        self._require_read(column, codes == UNSEEN)
        return column.spread(codes, MISSING)

    def _ordered(self, column: Coded) -> Column:
        feature, dtype = self.feature, column.values.dtype
        if feature.kind is Kind.NUMBER and (dtype.is_numeric() or dtype == pl.Boolean):
            present = column.present(feature.missing)
            return column.spread(np.where(present, column.values.cast(float), np.nan), np.nan)
        texts = written_texts(column, feature.missing)
        values = self._read(column, texts)
        # What the layouts do not cover may still be ISO 8601, or a typed object.
        unread = np.isnan(values) & texts.is_not_null().to_numpy()
        others = {at: cell for at, cell in enumerate(column.objects) if not isinstance(cell, str)}
        if feature.kind is not Kind.NUMBER:
            others |= {at: texts[at] for at in np.flatnonzero(unread).tolist()}
        for at, cell in others.items():
            try:
                value = read_value(feature, cell)
            except TreecompileError:
                unread[at] = True
                break
            values[at], unread[at] = np.nan if value is None else value, False
        self._require_read(column, unread)
        return column.spread(values, np.nan)

    def _read(self, column: Coded, texts: pl.Series) -> NDArray[np.float64]:
        notation = notation_of(self.feature)
        trained = getattr(self.feature, notation.field)
        readings = Readings(notation, texts, self.convention)
        if self.convention is None and trained not in (None, *notation.conventions):
            # The user's own format comes first, as it did in training.
            own = Readings(notation, texts, trained)
            readings = own if own.readable.sum() >= readings.readable.sum() else readings
        readings.require_consistent(column)
        if readings.doubtful.any():
            allowed = [
                each for each in self.survey() if each in readings.fitting
            ] or readings.fitting
            # With no word from either table, 1.234 is what it is in code.
            plain = (
                notation is NUMBERS and not texts.filter(readings.doubtful).str.contains(",").any()
            )
            choices = (allowed[0] if len(allowed) == 1 else None, trained, "." if plain else None)
            self.convention = next((each for each in choices if each in allowed), None)
            if self.convention is None:
                raise readings.ambiguity(column)
        elif len(readings.values) > 1:
            self.convention = readings.shown
        convention = self.convention or readings.fitting[0]
        if notation is NUMBERS:
            return readings.values[convention]
        moments = read_moments(texts, convention)
        if not self._asked and trained in (None, *notation.conventions):
            readings.require_century(column, convention)
            moments = moments._replace(clock=np.fmax(moments.clock, serial_clock(texts)))
        return self._steps(moments, lambda where: column.fault(where)[0])

    def _steps(self, moments: Moments, row: Callable[[NDArray[np.bool_]], int]) -> Column:
        if self.feature.kind is Kind.DATE:
            return moments.clock // DAY
        if not self.feature.utc and (zoned := ~np.isnan(moments.offset)).any():
            raise CellError(
                "the time has an offset from UTC, but the training table had none. "
                "Give the local time alone.",
                row(zoned),
            )
        return moments.utc()

    def _require_read(self, column: Coded, unread: NDArray[np.bool_]) -> None:
        if unread.any() and column.spread(unread, False).any():
            row, index = column.fault(unread)
            thing = "truth value" if self.feature.kind is Kind.TRUTH else self.feature.kind
            like = " written like the others" if self.convention else ""
            text, way_out = column.spelled[index], "Correct it, or declare it with --missing."
            if self.feature.kind in (Kind.DATE, Kind.TIMESTAMP) and text.isdigit():
                way_out = "If it counts days, format the column as dates in the spreadsheet."
            raise CellError(f"{quoted(text)} is not a {thing}{like}. {way_out}", row)
