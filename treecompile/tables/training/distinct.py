"""Decides the type of a column of text from its distinct values and their counts."""

from dataclasses import replace
from functools import cached_property
from itertools import compress

import numpy as np
import polars as pl
from numpy.typing import NDArray

from treecompile.ir import Feature, Kind
from treecompile.ir.features import TRUTH_VALUES
from treecompile.tables import limits
from treecompile.tables.columns.categories import CategoryCoder, rare_spellings, spellings_of
from treecompile.tables.columns.cells import CellError, Coded
from treecompile.tables.columns.dates import DATE_ORDERS, Moments, read_moments
from treecompile.tables.columns.notations import (
    DATES,
    NUMBERS,
    Notation,
    Readings,
    could_be_typed,
    typed_cells,
)
from treecompile.tables.columns.numbers import (
    INTEGER,
    MARKERS,
    ZERO_PADDED,
    listed_numbers,
    meant_texts,
    units,
)
from treecompile.tables.dataset import MISSING
from treecompile.tables.training.identifiers import IDENTIFIER_ROWS, IdentifierError
from treecompile.tables.training.typed import Rules, Typed, from_moments, new_feature
from treecompile.wording import quoted

# Past both of these, a word among numbers or dates is a mistake and not a category.
_MANY_VALUES = 20
_MOST_CELLS = 0.9
_NEARLY_ALL = 0.9
_SAMPLE = 1000

MIXED = "Read as text, since words stand among the numbers or dates: {}."
PADDED = "Read as text, since zero-padded numbers are codes: {}. --numeric reads them as numbers."
TOO_LONG = "Read as text, since the integers are too long to tell apart as numbers: {}."
ROUNDED = "Some integers are too long to tell apart as numbers: {}."
MERGED = "Merged rare spellings: {}."
TRIMMED = "Trimmed the spaces around values in {}."
FROM_OTHERS = "Read in the format that the other columns show: {}."
CONVENTIONS = {
    ",": "Read with a decimal comma: {}.",
    DATE_ORDERS[0]: "Read with the day before the month: {}.",
    DATE_ORDERS[1]: "Read with the month before the day: {}.",
}


class Distinct:
    """A column that must be judged by its text."""

    def __init__(self, column: Coded, rules: Rules) -> None:
        self.column, self.rules = column, rules
        self.texts = column.texts(rules.options.missing or ())
        self.distinct = set(filter(None, self.texts))

    @cached_property
    def meant(self) -> pl.Series:
        return meant_texts(self.texts)

    @cached_property
    def is_meant(self) -> NDArray[np.bool_]:
        return self.meant.is_not_null().to_numpy()

    @cached_property
    def filled(self) -> int:
        return sum(compress(self.column.counts.tolist(), self.texts))

    def _all_among(self, *words: str) -> bool:
        return all(text.lower() in words for text in self.distinct)

    def typed(self) -> Typed:
        if self.rules.numeric:
            return self._as_forced_numbers()
        if self._all_among(*MARKERS):
            # One marker throughout is an empty column. Two kinds of cell could tell rows apart.
            if len(self.distinct) + (self.filled < len(self.column)) < 2:
                return Typed(
                    new_feature(self.rules, Kind.NUMBER), np.full(len(self.column), np.nan)
                )
            return self.as_text()
        if self._all_among(*MARKERS, *TRUTH_VALUES):
            return self._as_truth()
        if self.column.declared or not (
            self.rules.options.date_format or could_be_typed(self.texts)
        ):
            return self.as_text()
        if self._names_its_rows:
            # Spares reading every identifier as a number and as a date.
            sample = self.meant.drop_nulls().sort()[:: len(self.meant) // _SAMPLE + 1].to_list()
            if (
                self.rules.options.date_format is None
                and len(typed_cells(sample)) < len(sample) / 2
            ):
                raise IdentifierError
        mixed = False
        for notation in (DATES, NUMBERS) if self.rules.options.date_format else (NUMBERS, DATES):
            readings = self._readings(notation)
            if not (strays := self.is_meant & ~readings.readable).any():
                return (
                    self._as_numbers(readings) if notation is NUMBERS else self._as_dates(readings)
                )
            if not readings.readable.any():
                continue
            counts, mixed = self.column.counts, True
            share = counts[readings.readable].sum() / counts[self.is_meant].sum()
            if share >= _MOST_CELLS and readings.readable.sum() > _MANY_VALUES:
                raise self._stray(strays, notation)
        return self.as_text().remark(MIXED) if mixed else self.as_text()

    @property
    def _names_its_rows(self) -> bool:
        if not self.rules.may_leave_out or len(self.distinct) < _NEARLY_ALL * IDENTIFIER_ROWS:
            return False
        return self.filled >= IDENTIFIER_ROWS and len(self.distinct) >= _NEARLY_ALL * self.filled

    def as_text(self) -> Typed:
        if self._names_its_rows:
            raise IdentifierError
        where, way_out = f"Column {quoted(self.rules.name)}", "Leave it out with --ignore."
        limits.require_at_most(len(self.distinct), limits.MOST_CATEGORIES, where, "values", way_out)
        merged = rare_spellings(self.column, self.texts)
        values = tuple(sorted(self.distinct - merged.keys()))
        typed = self._as_category(Kind.TEXT, values, self.texts, merged)
        remarks = [
            (MERGED, f"{quoted(rare)} into {quoted(common)} in {quoted(self.rules.name)}")
            for rare, common in sorted(merged.items())
        ]
        typed = replace(typed, remarks=tuple(remarks))
        return typed.remark(TRIMMED) if len(typed.feature.spellings) > len(merged) else typed

    def _as_truth(self) -> Typed:
        texts = self.meant.to_list()
        merged = {text: text.lower() for text in texts if text and text not in TRUTH_VALUES}
        return self._as_category(Kind.TRUTH, TRUTH_VALUES, texts, merged)

    def _as_category(
        self, kind: Kind, values: tuple[str, ...], texts: list[str | None], merged: dict[str, str]
    ) -> Typed:
        spellings = spellings_of(self.column.spelled, texts, merged)
        feature = new_feature(self.rules, kind, values=values, spellings=spellings)
        return Typed(feature, self.column.spread(CategoryCoder(feature)(texts), MISSING))

    def _as_forced_numbers(self) -> Typed:
        if self.column.values.dtype == pl.Boolean:
            doubles = self.column.spread(self.column.values.cast(float).to_numpy(), np.nan)
            return Typed(new_feature(self.rules, Kind.NUMBER), doubles)
        readings = self._readings(NUMBERS)
        if (strays := self.is_meant & ~readings.readable).any():
            raise self._stray(strays, NUMBERS)
        return self._as_numbers(readings)

    def _as_numbers(self, readings: Readings) -> Typed:
        integers = self.meant.str.contains(INTEGER).all()
        if integers and not self.rules.numeric and self.meant.str.contains(ZERO_PADDED).any():
            return self.as_text().remark(PADDED)
        convention, remarks = self._settle(readings)
        numbers = readings.values[convention or readings.fitting[0]]
        long = self.meant.filter(np.abs(numbers) >= 2**53).str.strip_chars_start("+0")
        merges = integers and long.n_unique() > long.cast(pl.Float64, strict=False).n_unique()
        if merges and not self.rules.numeric:
            return self.as_text().remark(TOO_LONG)
        feature = new_feature(self.rules, Kind.NUMBER, decimal=convention)
        if (marked := np.isin(numbers, listed_numbers(feature.missing))).any():
            missing = tuple(sorted({*feature.missing, *self.meant.filter(marked)}))
            feature = Feature(feature.name, feature.kind, missing=missing, decimal=feature.decimal)
        doubles = self.column.spread(np.where(marked, np.nan, numbers), np.nan)
        typed = Typed(feature, doubles, remarks)
        return typed.remark(ROUNDED) if merges else typed

    def _as_dates(self, readings: Readings) -> Typed:
        convention, remarks = self._settle(readings)
        order = convention or readings.fitting[0]
        if self.rules.options.date_format is None:
            readings.require_century(self.column, order)
        moments = read_moments(self.meant, order)
        spread = Moments(*(self.column.spread(part, np.nan) for part in moments))
        return replace(from_moments(spread, self.rules, convention), remarks=remarks)

    def _readings(self, notation: Notation) -> Readings:
        given = getattr(self.rules.options, notation.field)
        # A typed fraction among the text was spelled by Python.
        fractions = any(isinstance(cell, float) and cell % 1 for cell in self.column.objects)
        return Readings(notation, self.meant, "." if notation is NUMBERS and fractions else given)

    def _settle(self, readings: Readings) -> tuple[str | None, tuple[tuple[str, str], ...]]:
        """The column's convention, if it needs one, and what to tell the user."""
        readings.require_consistent(self.column)
        name, convention = quoted(self.rules.name), readings.shown
        if not readings.doubtful.any():
            told = convention in CONVENTIONS and len(readings.values) > 1
            return convention, ((CONVENTIONS[convention], name),) if convention and told else ()
        if self.rules.others is not None:
            if (convention := self.rules.others.get(readings.notation.field)) in readings.fitting:
                plain = convention == "." and self._plainly_fractions()
                return convention, () if plain else ((FROM_OTHERS, name),)
            if readings.notation is NUMBERS and self._plainly_fractions():
                return ".", ()
        raise readings.ambiguity(self.column)

    def _plainly_fractions(self) -> bool:
        """Whether nothing hints that `1.234` is a number of thousands."""
        texts = self.meant
        if self.rules.separator == ";" or texts.str.contains(",").any() or units(texts).count():
            return False
        # A program that writes 1.250 with its last zero would not write a bare 980.
        return not (
            texts.str.contains("^-?[1-9][0-9]*$").any() and texts.str.contains(r"\..*0$").any()
        )

    def _stray(self, strays: NDArray[np.bool_], notation: Notation) -> CellError:
        row, index = self.column.fault(strays)
        return CellError(
            f"{quoted(self.texts[index])} stands in a column of {notation.things}. Correct it, "
            "declare it with --missing, or read the column as text with --categorical.",
            row,
        )
