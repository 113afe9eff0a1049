"""One column's cells as they arrive, from Polars, pandas, NumPy or plain Python."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date, datetime
from enum import IntEnum
from typing import Any, TypeGuard

import numpy as np
import polars as pl
from numpy.typing import NDArray

from treecompile.ir.features import category_text, is_absent

# What `str.strip` removes, which is more than Polars does by default.
SPACES = "".join(filter(str.isspace, map(chr, range(0x3001))))
_FIRST_ROWS = 2048
_CONTAINERS = (list, tuple, dict, set, bytes, np.ndarray)


class CellError(Exception):
    """A fault in a column, at one row or in the whole. The table adds where."""

    def __init__(self, message: str, row: int | None = None) -> None:
        super().__init__(message)
        self.row = row


@dataclass(frozen=True)
class Coded:
    """Distinct values, and each row's position among them or -1. Rules run on the values."""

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

    def counts(self) -> NDArray[np.intp]:
        counts = np.bincount(
            np.add(self.codes, 1, dtype=np.intp), self.weights, len(self.values) + 1
        )
        return counts[1:].astype(np.intp, copy=False)

    def spread(self, per_value: NDArray[Any], absent: float) -> NDArray[Any]:
        """One result for each row, from one for each value."""
        if absent == -1 and np.array_equal(per_value, np.arange(len(per_value))):
            return self.codes.astype(per_value.dtype, copy=False)
        return np.append(per_value, np.array(absent, per_value.dtype)).take(self.codes)

    def fault(self, where: NDArray[np.bool_]) -> tuple[int, int]:
        """The first row that holds one of the marked values, and that value's position."""
        row = int(self.spread(where, False).argmax())
        return row, int(self.codes[row])

    def spelled(self) -> pl.Series:
        """The values as text: 4 and 4.0 are `4`."""
        if self.values.dtype == pl.String or self.values.dtype.is_integer():
            return self.values.cast(pl.String)
        try:
            return pl.Series([category_text(value) for value in self.values], dtype=pl.String)
        except (ValueError, OverflowError) as error:
            raise CellError(f"{error}. Correct it.") from error

    def texts(self, missing: Sequence[str]) -> pl.Series:
        """The values as trimmed text, with null for those that mean missing."""
        texts = self.spelled().str.strip_chars(SPACES)
        return texts.set(texts.is_in(["", *missing]), None)


# An array holds numbers, and may be a view of the caller's data.
Cells = NDArray[Any] | pl.Series | Coded


def coded(cells: Cells) -> Coded:
    if isinstance(cells, Coded):
        return cells
    series = as_series(cells)
    if series.dtype == pl.Boolean:
        return Coded(pl.Series([False, True]), series.cast(pl.Int8).fill_null(-1).to_numpy())
    if series.dtype == pl.String:
        return _coded_text(series)
    if isinstance(series.dtype, pl.Enum):
        return Coded(series.dtype.categories, _enum_codes(series), declared=True)
    if series.dtype.is_float():
        series = series.fill_nan(None)
    values = series.unique().drop_nulls().sort()
    keys, positions = values.to_physical(), pl.int_range(len(values), dtype=pl.Int32, eager=True)
    codes = series.to_physical().replace_strict(keys, positions, default=-1, return_dtype=pl.Int32)
    declared = isinstance(values.dtype, pl.Categorical)
    return Coded(values.cast(pl.String) if declared else values, codes.to_numpy(), declared)


def _coded_text(series: pl.Series) -> Coded:
    # The first rows usually show every value, which saves a pass over the rest.
    values = series[:_FIRST_ROWS].unique().drop_nulls().sort()
    few = len(values) < _FIRST_ROWS / 8
    codes = series.cast(pl.Enum(values), strict=False) if few else None
    if codes is None or codes.null_count() > series.null_count():
        values = series.unique().drop_nulls().sort()
        codes = series.cast(pl.Enum(values))
    return Coded(values, _enum_codes(codes))


def _enum_codes(series: pl.Series) -> NDArray[Any]:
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
        values = coded(from_pandas(dtype.categories))
        codes = Coded(values.values, array.codes).spread(values.codes, -1)
        return replace(values, codes=codes, declared=True)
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
