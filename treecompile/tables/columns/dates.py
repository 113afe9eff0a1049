"""Dates and timestamps as people write them."""

import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from treecompile.ir.features import EPOCH
from treecompile.tables.columns.cells import Coded

DAY = 86_400
# Each stands for its order of fields, whatever the punctuation.
DAY_FIRST, MONTH_FIRST, YEAR_FIRST = DATE_ORDERS = ("%d/%m/%Y", "%m/%d/%Y", "%y-%m-%d")

_MONTHS = "january february march april may june july august september october november december"
_MONTH_NUMBERS = {
    name: str(number)
    for number, month in enumerate(_MONTHS.split(), 1)
    for name in (month, month[:3], month[:4])
}
_NAME = f"(?<m>{'|'.join(_MONTH_NUMBERS)})[.]?"
_D, _M, _Y = "(?<d>[0-9]{1,2})", "(?<m>[0-9]{1,2})", "(?<y>[0-9]{4})"
_DD, _MM, _YY = "(?<d>[0-9]{2})", "(?<m>[0-9]{2})", "(?<y>[0-9]{2})"
_ANY_Y, _NTH, _MARK = "(?<y>[0-9]{4}|[0-9]{2})", "(?:st|nd|rd|th)?", "[-/.] ?"
# Each layout, and the orders that read it. Short fields need slashes, or `1.2.10` would be a date.
_LAYOUTS = (
    (f"{_Y}{_MARK}{_M}{_MARK}{_D}[.]?", DATE_ORDERS),
    (f"{_Y}[年년] ?{_M}[月월] ?{_D}[日일]", DATE_ORDERS),
    (f"{_Y}[-/ ]{_NAME}[-/ ]{_D}", DATE_ORDERS),
    (f"{_D}{_NTH}[-/. ]*{_NAME}[-/, ]*{_ANY_Y}", DATE_ORDERS),
    (f"{_NAME}[-/ ]{_D}{_NTH}[-/, ]+{_ANY_Y}", DATE_ORDERS),
    (f"{_D}{_MARK}{_M}{_MARK}{_Y}", (DAY_FIRST,)),
    (f"{_M}{_MARK}{_D}{_MARK}{_Y}", (MONTH_FIRST,)),
    (f"{_D}/{_M}/{_YY}", (DAY_FIRST,)),
    (f"{_M}/{_D}/{_YY}", (MONTH_FIRST,)),
    (f"{_DD}[-.]{_MM}[-.]{_YY}", (DAY_FIRST,)),
    (f"{_MM}[-.]{_DD}[-.]{_YY}", (MONTH_FIRST,)),
    (f"{_YY}-{_MM}-{_DD}", (YEAR_FIRST,)),
)
_WEEKDAY = "(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]{0,6}[.,]? )?"
_TIME = (
    "(?:(?:t|,? +|,? at |:)(?<H>[0-9]{1,2}):(?<M>[0-5][0-9])(?::(?<S>[0-5][0-9])(?:[.,][0-9]+)?)?"
    r"(?:[ \u202f]?(?<half>[ap])[.]?m[.]?)?"
    " ?(?<zone>(?:z|utc|gmt)?(?:(?<sign>[+-])(?<zH>[01][0-9]|2[0-3])(?::?(?<zM>[0-5][0-9]))?)?))?"
)
_ISO_DAY, _ISO_TIME = "^[0-9]{4}-[0-9]{2}-[0-9]{2}", "[0-9]{2}:[0-9]{2}:[0-5][0-9]([.][0-9]+)?"
_ISO_FORMATS = {
    f"{_ISO_DAY}$": "%Y-%m-%d",
    f"{_ISO_DAY} {_ISO_TIME}$": "%Y-%m-%d %H:%M:%S",
    f"{_ISO_DAY}T{_ISO_TIME}$": "%Y-%m-%dT%H:%M:%S",
    f"{_ISO_DAY}T{_ISO_TIME}Z$": "%Y-%m-%dT%H:%M:%S",
}
# From 1982 to 2091. A smaller number could as well count days from 1960 or 1970.
_SERIAL = "^([3-6][0-9]{4}(?:[.,][0-9]+)?)$"
_EPOCH_SERIAL = 25_569
# Quick to test, and true of every layout.
COULD_BE_DATE = f"[0-9][-/.] ?[0-9]+[-/.] ?[0-9]|[0-9][年년]|{_NAME}[^a-z]*[0-9]"
_FIRST_SECOND, _LAST_SECOND = (
    (end - EPOCH).total_seconds() for end in (datetime.min, datetime.max)
)


class Moments(NamedTuple):
    # Whole seconds from the epoch on the writer's clock, or NaN for what is no date.
    clock: NDArray[np.float64]
    # That clock's seconds ahead of UTC, or NaN if not given.
    offset: NDArray[np.float64]

    def spread(self, column: Coded) -> "Moments":
        return Moments(column.spread(self.clock, np.nan), column.spread(self.offset, np.nan))

    def utc(self) -> NDArray[np.float64]:
        return self.clock - np.nan_to_num(self.offset)


def read_moments(texts: pl.Series, date_format: str) -> Moments:
    """Reads one of `DATE_ORDERS`, or any `strptime` format, and the layouts that leave no doubt."""
    moments = Moments(np.full(len(texts), np.nan), np.full(len(texts), np.nan))
    if date_format not in DATE_ORDERS:
        _read_custom(texts, date_format, moments)
    lower = texts.str.to_lowercase()
    unread = lower.str.contains(COULD_BE_DATE).fill_null(False).to_numpy() & np.isnan(moments.clock)
    order = _order(date_format)
    for layout, orders in _LAYOUTS:
        if order in orders and unread.any():
            pattern = f"^{_WEEKDAY}{layout}{_TIME}$"
            found = unread & lower.str.contains(pattern).fill_null(False).to_numpy()
            if found.any():
                fields = lower.filter(found).str.extract_groups(pattern).struct.unnest()
                moments.clock[found], moments.offset[found] = _from_fields(fields)
                unread &= ~found
    return moments


def quick_moments(
    series: object, missing: Sequence[str], date_format: str | None
) -> Moments | None:
    """For typed dates and uniform ISO text, unless they must be compared with `missing` as text."""
    if not isinstance(series, pl.Series) or any(re.match("[0-9]{4}-", text) for text in missing):
        return None
    if series.dtype == pl.String and date_format in (None, *DATE_ORDERS):
        series = _typed_if_iso(series)
    if series.dtype not in (pl.Date, pl.Datetime):
        return None
    stamps = series.cast(pl.Datetime("us")) if series.dtype == pl.Date else series
    clock = _seconds(stamps.dt.replace_time_zone(None))
    zoned = getattr(stamps.dtype, "time_zone", None)
    return Moments(clock, clock - _seconds(stamps) if zoned else np.full(len(series), np.nan))


def serial_clock(texts: pl.Series) -> NDArray[np.float64]:
    """A spreadsheet's serial days, which it writes for a date that has lost its format."""
    days = texts.str.extract(_SERIAL).str.replace(",", ".").cast(pl.Float64).to_numpy()
    return np.asarray(np.rint((days - _EPOCH_SERIAL) * DAY))


def lacks_century(texts: pl.Series, clock: NDArray[np.float64]) -> NDArray[np.bool_]:
    """Two-digit years from 40 to 68, which are as likely to be births as due dates."""
    written_out = texts.str.contains("20[4-6][0-9]").fill_null(True).to_numpy()
    first, end = ((datetime(year, 1, 1) - EPOCH).total_seconds() for year in (2040, 2069))
    return np.asarray((clock >= first) & (clock < end) & ~written_out)


def in_calendar(seconds: NDArray[np.float64]) -> NDArray[np.bool_]:
    """Whether each is missing, or in the years 1 to 9999."""
    return ~((seconds < _FIRST_SECOND) | (seconds >= _LAST_SECOND))


def _typed_if_iso(texts: pl.Series) -> pl.Series:
    first = next(filter(None, texts[:100]), "")
    for shape, iso_format in _ISO_FORMATS.items():
        if re.match(shape, first) and texts.str.contains(shape).all():
            zone = "UTC" if first.endswith("Z") else None
            stamps = texts.str.slice(0, 19).str.to_datetime(
                iso_format, time_unit="us", time_zone=zone, strict=False, cache=False
            )
            if stamps.null_count() == texts.null_count() and not texts.str.starts_with("0").any():
                return stamps
    return texts


def _seconds(stamps: pl.Series) -> NDArray[np.float64]:
    per_second = {"ms": 10**3, "us": 10**6, "ns": 10**9}[getattr(stamps.dtype, "time_unit", "us")]
    return (stamps.to_physical() // per_second).cast(pl.Float64).to_numpy()


def _order(date_format: str) -> str:
    first = re.search("%[dmbByY]", date_format)
    letter = first[0][1].lower() if first else "y"
    return {"d": DAY_FIRST, "y": YEAR_FIRST}.get(letter, MONTH_FIRST)


def _read_custom(texts: pl.Series, date_format: str, moments: Moments) -> None:
    for index, text in enumerate(texts):
        with suppress(TypeError, ValueError):
            moment = datetime.strptime(text, date_format)
            # Without punctuation, strptime would take the number 20241 for a date.
            if text.isdigit() and len(moment.strftime(date_format)) != len(text):
                continue
            clock = moment.replace(tzinfo=None, microsecond=0) - EPOCH
            moments.clock[index] = clock.total_seconds()
            if (offset := moment.utcoffset()) is not None:
                moments.offset[index] = offset.total_seconds()


def _from_fields(fields: pl.DataFrame) -> Moments:
    def number(name: str) -> NDArray[np.int64]:
        return fields[name].replace(_MONTH_NUMBERS).cast(pl.Int64).fill_null(0).to_numpy()

    def holds(name: str, pattern: str) -> NDArray[np.bool_]:
        return fields[name].str.contains(pattern).fill_null(False).to_numpy()

    year, month, day, hour = map(number, "ymdH")
    # As in POSIX, two digits stand for 1969 to 2068.
    year = np.where(holds("y", "^..$"), year + np.where(year < 69, 2000, 1900), year)
    months = ((year - 1970) * 12 + month - 1).astype("datetime64[M]")
    days = months.astype("datetime64[D]") + (day - 1).astype("timedelta64[D]")
    halved = holds("half", ".")
    real = (year > 0) & (month > 0) & (month <= 12) & (days.astype("datetime64[M]") == months)
    real &= hour <= np.where(halved, 12, 23)
    hour = np.where(halved, hour % 12 + 12 * holds("half", "p"), hour)
    clock = days.astype(np.int64) * DAY + hour * 3600 + number("M") * 60 + number("S")
    offset = (number("zH") * 3600 + number("zM") * 60) * np.where(holds("sign", "-"), -1, 1)
    return Moments(
        np.where(real, clock, np.nan), np.where(real & holds("zone", "."), offset, np.nan)
    )
