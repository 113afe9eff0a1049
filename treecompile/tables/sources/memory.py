"""Tables that are already in memory."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain
from operator import itemgetter
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from treecompile.ir import TreecompileError
from treecompile.ir.features import category_text, is_absent
from treecompile.tables.columns.cells import (
    Cells,
    from_numpy,
    from_objects,
    from_pandas,
    from_polars,
)
from treecompile.tables.layout.bounds import HEAD_ROWS
from treecompile.tables.layout.header import Verdict, judge
from treecompile.tables.options import TableOptions
from treecompile.tables.table import Chunk, Expected, Table, given_header, one_chunk
from treecompile.wording import counted

_CACHED_CELLS = 1 << 15
_ACCEPTED = (
    "Give a path, a pandas or Polars frame, an Arrow table, a list of dicts, a list of rows or "
    "a 2-D array."
)


def open_memory(
    data: Any, options: TableOptions, expected: Expected, source: str = "The table"
) -> Table:
    if isinstance(data, np.ndarray):
        return _array(source, data, options)
    if isinstance(data, pl.DataFrame):
        return named_table(
            source, data.columns, data.height, lambda at: from_polars(data.to_series(at)), options
        )
    if _is_pandas(data, 2):
        return _pandas(source, data, options)
    if isinstance(data, pl.LazyFrame):
        return open_memory(data.collect(), options, expected)
    if hasattr(data, "__arrow_c_stream__") and hasattr(data, "schema"):
        try:
            return open_memory(without_index(pl.DataFrame(data)), options, expected)
        except (pl.exceptions.PolarsError, pl.exceptions.PanicException) as error:
            raise TreecompileError(f"Cannot read the Arrow table: {error}.") from error
    if isinstance(data, Mapping):
        return _columns(source, data, options)
    if hasattr(data, "toarray"):
        raise TreecompileError("Sparse matrices are not supported. Give the result of toarray().")
    if hasattr(data, "__array__"):
        return _array(source, np.asarray(data), options)
    if not isinstance(data, Iterable) or isinstance(data, bytes | bytearray):
        raise TreecompileError(f"A {type(data).__name__} is not a table. {_ACCEPTED}")
    rows = list(data)
    if rows and all(issubclass(kind, Mapping) for kind in set(map(type, rows))):
        keys = list(dict.fromkeys(chain.from_iterable(rows)))
        # A key that only some records have must not take the label's place at the end.
        endings = Counter(key for row in rows[:HEAD_ROWS] for key in list(row)[-1:])
        keys.sort(key={key for key, _ in endings.most_common(1)}.__contains__)
        return named_table(
            source,
            keys,
            len(rows),
            lambda at: from_objects([row.get(keys[at]) for row in rows]),
            options,
        )
    return _rows(source, rows, options, expected)


def label_cells(labels: Any) -> Cells:
    if getattr(labels, "ndim", 1) == 2 and labels.shape[1] == 1:
        labels = np.asarray(labels)[:, 0]
    if (cells := _column(labels)) is None:
        raise TreecompileError("The label is a column's name, or one value for each row.")
    return cells


def without_index(frame: Any) -> Any:
    """pandas stores its index as the last column, where the label is looked for."""
    return frame.select(pl.exclude("^__index_level_[0-9]+__$"))


def named_table(
    source: str,
    names: Iterable[object],
    rows: int,
    cells: Callable[[int], Cells],
    options: TableOptions,
) -> Table:
    header = own_header(source, names, options)
    return Table(source, header, one_chunk(Chunk(range(1, rows + 1), cells)), rows)


def own_header(source: str, names: Iterable[object], options: TableOptions) -> list[str]:
    header = [str(name).strip().encode(errors="backslashreplace").decode() for name in names]
    if options.names is None or list(options.names) == header:
        return header
    if not options.header:
        raise TreecompileError(
            f"{source} already names its columns. Drop --names, or add --header to replace them."
        )
    return given_header(source, len(header), options.names)


def _unnamed_table(
    source: str,
    shape: Sequence[int],
    cells: Callable[[int], Cells],
    options: TableOptions,
    counted_names: Sequence[str] = (),
) -> Table:
    rows, width = shape
    named = options.names is not None
    header = (
        counted_names if counted_names and not named else given_header(source, width, options.names)
    )
    return Table(source, header, one_chunk(Chunk(range(1, rows + 1), cells)), rows, named)


def _is_pandas(data: object, dimensions: int) -> bool:
    return (
        hasattr(data, "factorize" if dimensions == 1 else "iloc")
        and getattr(data, "ndim", 0) == dimensions
    )


def _column(values: Any) -> Cells | None:
    if isinstance(values, pl.Series):
        return from_polars(values)
    if _is_pandas(values, 1):
        return from_pandas(values)
    if isinstance(values, np.ndarray):
        return from_numpy(values) if values.ndim == 1 else None
    if hasattr(values, "to_pylist"):
        return from_polars(pl.Series(values))
    if isinstance(values, str | bytes | Mapping | set) or not isinstance(values, Iterable):
        return _column(np.asarray(values)) if hasattr(values, "__array__") else None
    return from_objects(list(values)) if getattr(values, "ndim", 1) == 1 else None


def _array(source: str, array: Any, options: TableOptions) -> Table:
    if array.dtype.names and array.ndim == 1:
        names = array.dtype.names
        return named_table(
            source, names, len(array), lambda at: from_numpy(array[names[at]]), options
        )
    if array.ndim != 2:
        raise TreecompileError(
            f"The array has {counted(array.ndim, 'dimension')}, and a table has 2. "
            "Reshape it to rows by columns."
        )
    array = np.asarray(array) if isinstance(array, np.matrix) else array
    table = _unnamed_table(source, array.shape, lambda at: from_numpy(array[:, at]), options)
    by_rows = type(array) is np.ndarray and array.flags.c_contiguous and array.size > _CACHED_CELLS
    if not by_rows or array.dtype == np.float64 or array.dtype.kind not in "fiu":
        return table
    return replace(table, chunks=partial(_transposed, array))


def _transposed(array: NDArray[Any], wanted: Sequence[int]) -> Iterator[Chunk]:
    """Converting one column at a time would fetch the whole array from memory for each."""
    order = {at: index for index, at in enumerate(sorted(set(wanted)))}
    chosen = slice(None) if len(order) == array.shape[1] else np.array(list(order), np.intp)
    columns = np.empty((len(order), len(array)), float if array.dtype.kind == "f" else array.dtype)
    step = max(_CACHED_CELLS // array.shape[1], 64)
    for start in range(0, len(array), step):
        columns[:, start : start + step] = array[start : start + step].T[chosen]
    yield Chunk(range(1, len(array) + 1), lambda at: from_numpy(columns[order[at]]))


def _pandas(source: str, frame: Any, options: TableOptions) -> Table:
    names = frame.columns.tolist()

    def cells(at: int) -> Cells:
        return from_pandas(frame.iloc[:, at] if repeats else frame[names[at]])

    repeats = frame.columns.nlevels > 1 or frame.columns.hasnans
    if names == list(range(len(names))):
        return _unnamed_table(source, frame.shape, cells, options, list(map(str, names)))
    return named_table(source, names, len(frame), cells, options)


def _columns(source: str, data: Mapping[Any, Any], options: TableOptions) -> Table:
    columns = list(data.values())
    lengths = {
        -1 if isinstance(c, str | Mapping) or not hasattr(c, "__len__") else len(c) for c in columns
    }
    if len(lengths) != 1 or -1 in lengths:
        raise TreecompileError(
            f"{source} is a mapping, but not of columns of one length. For one row, give a list "
            "that holds it."
        )
    return named_table(source, data, lengths.pop(), lambda at: label_cells(columns[at]), options)


def _rows(source: str, rows: list[Any], options: TableOptions, expected: Expected) -> Table:
    if not rows:
        width = len(options.names or expected.schema)
        return _unnamed_table(source, (0, width), lambda _: from_objects([]), options)
    for kind in set(map(type, rows)):
        if issubclass(kind, str | bytes) or not issubclass(kind, Sequence | np.ndarray):
            raise TreecompileError(f"{source} has a row of type {kind.__name__}. {_ACCEPTED}")
    width = len(rows[0])
    if set(map(len, rows)) != {width}:
        index, row = next(pair for pair in enumerate(rows, 1) if len(pair[1]) != width)
        raise TreecompileError(
            f"{source}, row {index}: the row has {counted(len(row), 'value')}, but the first has "
            f"{width}. Give None for a missing value."
        )
    names = getattr(rows[0], "_fields", None)
    if width and _starts_with_header(rows, options, expected):
        names, rows = rows[0], rows[1:]

    def cells(at: int) -> Cells:
        return from_objects(list(map(itemgetter(at), rows)))

    if names is None:
        return _unnamed_table(source, (len(rows), width), cells, options)
    return named_table(source, names, len(rows), cells, options)


def _starts_with_header(rows: list[Any], options: TableOptions, expected: Expected) -> bool:
    """As the rows from `csv.reader` do."""
    if options.header is not None:
        return options.header
    if options.names is not None or not all(isinstance(cell, str) for cell in rows[0]):
        return False
    first, *below = text_rows(rows[:HEAD_ROWS])
    return judge(first, below, expected) is Verdict.HEADER


def text_rows(rows: Iterable[Iterable[Any]]) -> list[list[str]]:
    def text(cell: Any) -> str:
        absent = not hasattr(cell, "__len__") and is_absent(cell)
        return "" if absent else category_text(cell).strip().encode(errors="replace").decode()

    return [[text(cell) for cell in row] for row in rows]
