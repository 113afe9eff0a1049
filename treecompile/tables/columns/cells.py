"""One column's cells as they arrive, from Polars, pandas, NumPy or plain Python."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date, datetime
from enum import IntEnum
from functools import cached_property
from typing import Any, TypeGuard

import numpy as np
import polars as pl
from numpy.typing import NDArray

from treecompile.ir.features import category_text, is_absent

# What `str.strip` removes, which is more than Polars does by default.
SPACES = "".join(filter(str.isspace, map(chr, range(0x3001))))
# The first rows usually show every value of a column that has few, which saves a pass.
_FIRST_ROWS = 2048
_FEW_VALUES = 256
_CONTAINERS = (list, tuple, dict, set, bytes, np.ndarray)


class CellError(Exception):
    """A fault in a column, at one row or in the whole. The table adds where."""

    def __init__(self, message: str, row: int | None = None) -> None:
        super().__init__(message)
        self.row = row


@dataclass(frozen=True)
class Coded:
    """Distinct values, and each row's position among them or -1. Rules run on the values.

    The values are in any order, and there may be some that no row holds.
    """

    values: pl.Series
    codes: NDArray[Any]
    # The source says that these are categories.
    declared: bool = False
    # Where Python objects of several types became the text in `values`, those objects.
    objects: Sequence[object] = ()
    # How many rows each code stands for, if not one.
    weights: NDArray[np.int64] | None = None

    def __len__(self) -> int:
        return len(self.codes)

    @cached_property
    def counts(self) -> NDArray[np.intp]:
        counts = np.bincount(
            np.add(self.codes, 1, dtype=np.intp), self.weights, len(self.values) + 1
        )
        return counts[1:].astype(np.intp, copy=False)

    @cached_property
    def used(self) -> NDArray[np.bool_]:
        """Whether some row holds each value."""
        seen = np.zeros(len(self.values) + 1, bool)
        seen[self.codes[:_FIRST_ROWS]] = True
        return seen[:-1] if len(self) <= _FIRST_ROWS or seen[:-1].all() else self.counts > 0

    def spread(self, per_value: NDArray[Any], absent: float) -> NDArray[Any]:
        """One result for each row, from one for each value."""
        if absent == -1 and (per_value == np.arange(len(per_value))).all():
            return self.codes.astype(per_value.dtype, copy=False)
        return np.append(per_value, np.array(absent, per_value.dtype)).take(self.codes)

    def fault(self, where: NDArray[np.bool_]) -> tuple[int, int]:
        """The first row that holds one of the marked values, and that value's position."""
        row = int(self.spread(where, False).argmax())
        return row, int(self.codes[row])

    @cached_property
    def spelled(self) -> list[str]:
        """The values as text: 4 and 4.0 are `4`."""
        try:
            values = self.values.to_list()
        except (ValueError, OverflowError) as error:
            raise CellError(f"{error}. Correct it.") from error
        return values if self.values.dtype == pl.String else list(map(category_text, values))

    def as_text(self) -> pl.Series:
        return as_series(Coded(pl.Series(self.spelled, dtype=pl.String), self.codes))

    def texts(self, missing: Sequence[str]) -> list[str | None]:
        """The values as trimmed text, with `None` for those that mean missing or are not used."""
        absent, trimmed = {"", *missing}, map(str.strip, self.spelled)
        pairs = zip(trimmed, self.used.tolist(), strict=True)
        return [text if used and text not in absent else None for text, used in pairs]

    def present(self, missing: Sequence[str]) -> NDArray[np.bool_]:
        return np.array([text is not None for text in self.texts(missing)], bool)


# An array holds numbers, and may be a view of the caller's data.
Cells = NDArray[Any] | pl.Series | Coded


def coded(cells: Cells) -> Coded:
    if isinstance(cells, Coded):
        return cells
    series = as_series(cells)
    dtype = series.dtype
    if dtype == pl.String:
        return _coded_text(series)
    if dtype == pl.Boolean:
        return Coded(pl.Series([False, True]), _codes(series))
    if isinstance(dtype, pl.Enum):
        return Coded(dtype.categories, _codes(series), declared=True)
    if isinstance(dtype, pl.Categorical):
        # Its mapping may be shared with every other column in the process.
        values = series.unique().drop_nulls()
        own = _codes(values)
        positions = np.full(own.max(initial=0) + 2, -1, np.int32)
        positions[own] = np.arange(len(own))
        return Coded(values.cast(pl.String), positions.take(_codes(series)), declared=True)
    if dtype.is_integer() and dtype != pl.Int128 and series.count() == len(series) > 0:
        integers = series.to_numpy()
        low, high = int(integers.min()), int(integers.max())
        if high - low < min(len(series), _FEW_VALUES) and abs(low) < 2**30:
            return Coded(pl.Series(np.arange(low, high + 1)), integers.astype(np.int32) - low)
    if dtype.is_float():
        series = series.fill_nan(None)
    values = series.unique().drop_nulls().sort()
    keys, places = values.to_physical(), np.arange(len(values))
    codes = series.to_physical().replace_strict(keys, places, default=-1, return_dtype=pl.Int32)
    return Coded(values, codes.to_numpy())


def _coded_text(series: pl.Series) -> Coded:
    first = series[:_FIRST_ROWS].to_list()
    values = [text for text in dict.fromkeys(first) if text is not None]
    if len(values) <= _FEW_VALUES:
        few = pl.Enum(values)
        if (codes := series.cast(few, strict=False)).null_count() == series.null_count():
            return Coded(few.categories, _codes(codes))
    return replace(coded(series.cast(pl.Categorical(pl.Categories.random()))), declared=False)


def _codes(series: pl.Series) -> NDArray[Any]:
    codes = series.to_physical().cast(pl.Int32)
    return (codes.fill_null(-1) if codes.has_nulls() else codes).to_numpy()


def joined(pieces: Sequence[Coded]) -> Coded:
    if len(pieces) == 1:
        return replace(pieces[0], declared=False)
    merged = coded(pl.concat([piece.values for piece in pieces]))
    positions = np.split(merged.codes, np.cumsum([len(piece.values) for piece in pieces]))
    codes = [piece.spread(own, -1) for piece, own in zip(pieces, positions, strict=False)]
    return Coded(merged.values, np.concatenate(codes))


def as_series(cells: Cells) -> pl.Series:
    if isinstance(cells, Coded):
        return cells.values.gather(pl.Series(cells.codes, dtype=pl.Int64).replace(-1, None))
    return cells if isinstance(cells, pl.Series) else pl.Series(cells)


def as_doubles(cells: Cells) -> NDArray[np.float64] | None:
    """Cells of a numeric type as doubles, not copied if they are already."""
    if isinstance(cells, np.ndarray):
        return cells.astype(np.float64, copy=False)
    if isinstance(cells, Coded) or not cells.dtype.is_numeric():
        return None
    # Through text, a decimal rounds as Python rounds it.
    return (cells.cast(pl.String) if cells.dtype.is_decimal() else cells).cast(float).to_numpy()


def is_text(cells: Cells) -> TypeGuard[pl.Series]:
    return isinstance(cells, pl.Series) and cells.dtype == pl.String


def holds_long_integers(cells: Cells) -> bool:
    """Whether the type has more digits than a double."""
    if isinstance(cells, np.ndarray):
        return cells.dtype.kind in "iu" and cells.itemsize > 4
    return isinstance(cells, pl.Series) and cells.dtype in (pl.Int64, pl.UInt64, pl.Int128)


def only_rows(cells: Cells, wanted: NDArray[np.bool_]) -> Cells:
    if isinstance(cells, Coded):
        return replace(cells, codes=cells.codes[wanted])
    return cells.filter(wanted) if isinstance(cells, pl.Series) else cells[wanted]


def from_polars(series: pl.Series) -> Cells:
    if series.dtype == pl.Object:
        return from_objects(series.to_list())
    if series.dtype.is_nested() or series.dtype in (pl.Binary, pl.Duration):
        raise _unreadable(str(series.dtype))
    return series.cast(pl.String) if series.dtype == pl.Null else series


def from_numpy(array: NDArray[Any]) -> Cells:
    kind = array.dtype.kind
    if isinstance(array, np.ma.MaskedArray) or kind in "OUT":
        return from_objects(array.tolist())
    if kind == "S":
        return from_objects(np.strings.decode(array, "latin-1").tolist())
    if kind in "fiu":
        return array.astype(
            np.float64 if kind == "f" else array.dtype.newbyteorder("="), copy=False
        )
    if kind in "bM":
        return pl.Series(array if kind == "b" else array.astype("datetime64[us]"))
    raise _unreadable(str(array.dtype))


def from_pandas(series: Any) -> Cells:
    """Polars' own conversion would need PyArrow for any column but the simplest."""
    dtype, array = series.dtype, getattr(series, "array", series)
    if isinstance(dtype, np.dtype):
        return from_numpy(series.to_numpy())
    if hasattr(dtype, "categories"):
        if not isinstance(values := from_pandas(dtype.categories), Coded):
            return Coded(as_series(values), array.codes, declared=True)
        return replace(values, codes=np.append(values.codes, -1)[array.codes], declared=True)
    if dtype.kind in "fiub" and hasattr(dtype, "numpy_dtype"):
        filled = series.to_numpy(dtype.numpy_dtype, na_value=dtype.numpy_dtype.type(0))
        return pl.Series(filled).set(pl.Series(np.asarray(series.isna())), None)
    if zone := getattr(dtype, "tz", None):
        with suppress(pl.exceptions.PolarsError):
            utc = pl.Series(series.to_numpy("datetime64[us]")).dt.replace_time_zone("UTC")
            return utc.dt.convert_time_zone(str(zone))
    if dtype.type is str:
        if getattr(dtype, "storage", "pyarrow") == "pyarrow":
            return pl.Series(array.__arrow_array__())
        codes, values = series.factorize()
        return Coded(pl.Series(values.to_numpy(object).tolist(), dtype=pl.String), codes)
    return from_objects(series.tolist())


def from_objects(cells: Sequence[Any]) -> Cells:
    types = set(map(type, cells)) - {type(None)}
    if not types <= {str} and not types <= {int, float}:
        cells = [_plain(cell) for cell in cells]
        types = set(map(type, cells)) - {type(None)}
    if nested := [kind.__name__ for kind in types if issubclass(kind, _CONTAINERS)]:
        raise _unreadable(min(nested))
    with suppress(OverflowError, TypeError):
        if types <= {str}:
            return pl.Series(cells, dtype=pl.String)
        if types in ({bool}, {date}, {float}):
            return pl.Series(cells)
        if types == {int}:
            return pl.Series(cells, dtype=pl.Int64)
        if types == {int, float} and max(abs(c) for c in cells if type(c) is int) <= 2**53:
            return np.array(cells, dtype=np.float64)
        if types == {datetime} and not any(cell and cell.tzinfo for cell in cells):
            return pl.Series(cells, dtype=pl.Datetime("us"))
    return _mixed(cells)


def _plain(cell: Any) -> Any:
    if isinstance(cell, (str, *_CONTAINERS)):
        return str(cell) if isinstance(cell, str) else cell
    if is_absent(cell):
        return None
    if isinstance(cell, np.datetime64):
        return cell.astype("datetime64[us]").item()
    if isinstance(cell, IntEnum):
        return int(cell)
    return cell.item() if isinstance(cell, np.generic) else cell


def _mixed(cells: Sequence[Any]) -> Coded:
    # The key keeps apart what Python calls equal, such as True and 1.
    found: dict[tuple[type, str], tuple[int, object]] = {}
    codes = [
        -1 if is_absent(c) else found.setdefault((type(c), category_text(c)), (len(found), c))[0]
        for c in cells
    ]
    texts = pl.Series([text for _, text in found], dtype=pl.String)
    return Coded(texts, np.array(codes, np.int32), objects=[cell for _, cell in found.values()])


def _unreadable(type_name: str) -> CellError:
    return CellError(
        f"it holds {type_name} values, not numbers, dates, truth values or text. "
        "Convert it, or leave it out with --ignore."
    )
