"""Numbers as people write them."""

import re
from collections.abc import Sequence

import numpy as np
import polars as pl
from numpy.typing import NDArray

from treecompile.ir.features import MISSING_MARKERS
from treecompile.tables.columns.cells import SPACES

# In lower case. Beyond those that generated code knows: what pandas, databases and spreadsheets
# write for a value that they lack.
MARKERS = (
    *MISSING_MARKERS,
    *("<na>", "\\n", "#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!"),
)
DECIMAL_MARKS = (".", ",")
INTEGER = r"^[+-]?[0-9]+$"
ZERO_PADDED = r"^0[0-9]"
_PLAIN = re.compile(r"[0-9eE.+-]+")
_FIRST_CELLS = 16
_COULD_BE_THOUSANDS = r"^[+-]?[1-9][0-9]{0,2}\.[0-9]{3}$"

_CODES = "USD|EUR|GBP|CHF|JPY|CNY|RMB|INR|CAD|AUD|NZD|BRL|MXN|SEK|NOK|DKK|PLN|CZK|HUF|RUB|ZAR|KRW"
_CURRENCY = rf"(?:[A-Z]{{0,2}}\p{{Sc}}|{_CODES}|kr\.?|zł|Kč|Rs\.?|元|円)"
# Rewritten in this order, a number is left with its sign, digits and marks.
_TIDYING = (
    (r"[\u00a0\u2009\u202f]", " "),
    (r"[−–‒－]", "-"),
    (r"^\((.+)\)$", "-$1"),
    (rf"^([+-]?) ?{_CURRENCY} ?| ?(?:{_CURRENCY}|[%％])$", "$1"),
    (r"^\((.+)\)$|^([0-9.,]{3,})-$", "-$1$2"),
)
# Quick to test, and true of every number.
COULD_BE_NUMBER = rf"^[^0-9A-Za-z]*{_CURRENCY}?[^0-9A-Za-z]*[0-9]([^:/-]|[eE]-)*-?$|(?i:^.?inf)"
_UNIT = rf"({_CURRENCY}|[%％])"
_GROUP_MARKS = {".": "[, '’]", ",": "[. '’]"}


def read_numbers(texts: pl.Series, decimal: str) -> NDArray[np.float64]:
    """Each trimmed text as a number, or NaN if it is none with this decimal mark."""
    group, mark = _GROUP_MARKS[decimal], f"[{decimal}]"
    # Groups of three, or of two before the last as in India.
    whole = (
        rf"[0-9]+|[1-9][0-9]{{0,2}}(?:{group}[0-9]{{3}})+|[1-9][0-9]?(?:,[0-9]{{2}})+,[0-9]{{3}}"
    )
    shape = rf"^[+-]?(?:(?:(?:{whole})(?:{mark}[0-9]*)?|{mark}[0-9]+)(?:[eE][+-]?[0-9]+)?)$"
    if not texts.str.contains(COULD_BE_NUMBER).any():
        return np.full(len(texts), np.nan)
    tidy = texts
    if texts.str.contains("[^0-9.,+-]|.-$").any():
        for pattern, replacement in _TIDYING:
            tidy = tidy.str.replace_all(pattern, replacement)
    bare = tidy.str.replace_all(group, "").str.replace(",", ".", literal=True)
    # An exponent, unlike a division, gives the double nearest to the percentage.
    percent = texts.str.contains("[%％]").fill_null(False)
    numbers = (bare + "e-2").zip_with(percent, bare).cast(pl.Float64, strict=False)
    legal = tidy.str.contains(shape) | texts.str.contains("(?i)^[+-]?inf(inity)?$")
    return np.where(legal.fill_null(False), numbers.to_numpy(), np.nan)


def units(texts: pl.Series) -> pl.Series:
    """Each text's currency or percent sign, or null."""
    return texts.str.extract(_UNIT)


def is_marker(texts: pl.Series) -> pl.Series:
    return texts.str.to_lowercase().is_in(MARKERS).fill_null(False)


def meant_texts(texts: Sequence[str | None]) -> pl.Series:
    """The texts that stand for a number, date or truth value, with null for missing markers."""
    series = pl.Series(texts, dtype=pl.String)
    return series.set(is_marker(series), None)


def plain_numbers(cells: pl.Series, missing: Sequence[str]) -> pl.Series | None:
    """The quick way, for cells that can mean nothing else: integers, or fractions with a point."""
    if missing:
        cells = cells.set(cells.is_in(missing), None)
    first = [text for text in cells[:_FIRST_CELLS].to_list() if text]
    if any(not _PLAIN.fullmatch(text) and text.lower() not in MARKERS for text in first):
        return None
    pointed = any("." in text and not re.match(_COULD_BE_THOUSANDS, text) for text in first)
    numbers = _cast_all(cells, pl.Float64 if pointed else pl.Int64)
    if numbers is None and not pointed:
        if (cells.str.contains(".", literal=True) & ~cells.str.contains(_COULD_BE_THOUSANDS)).any():
            numbers = _cast_all(cells, pl.Float64)
    elif not pointed and cells.filter(cells.str.starts_with("0")).str.len_bytes().gt(1).any():
        return None
    # A column of markers alone may be text.
    return None if numbers is None or numbers.count() == 0 < cells.count() else numbers


def parsable_as(cells: pl.Series, numbers: pl.Series | None) -> pl.DataType | None:
    """The type of the cells' plain numbers, unless a missing marker would stop a parser."""
    return None if numbers is None or numbers.count() < cells.count() else numbers.dtype


def three_places(cells: pl.Series) -> pl.Series | None:
    """Cells that all look like 12.345, as fractions. A decimal comma elsewhere would undo that."""
    alike = all(
        part.str.contains(_COULD_BE_THOUSANDS).all() for part in (cells[:_FIRST_CELLS], cells)
    )
    return cells.cast(pl.Float64) if alike else None


def without_missing(doubles: NDArray[np.float64], missing: Sequence[str]) -> NDArray[np.float64]:
    """The numbers, with NaN for each that is declared missing in any spelling."""
    if not missing:
        return doubles
    marks = pl.Series(missing, dtype=pl.String).cast(pl.Float64, strict=False).drop_nulls()
    return np.where(np.isin(doubles, marks), np.nan, doubles) if len(marks) else doubles


def _cast_all(cells: pl.Series, dtype: type[pl.DataType]) -> pl.Series | None:
    """None if that would lose anything but missing markers."""
    numbers = cells.cast(dtype, strict=False)
    if numbers.null_count() == cells.null_count():
        return numbers
    others = cells.filter(numbers.is_null()).drop_nulls().unique()
    return numbers if is_marker(others.str.strip_chars(SPACES)).all() else None
