"""Opens any source as a table. A file's content, not its name, shows its format."""

import io
import json
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import polars as pl

from treecompile.ir import TreecompileError
from treecompile.tables.columns.cells import Cells, coded, from_objects, from_polars
from treecompile.tables.layout.totals import without_totals
from treecompile.tables.limits import require_memory
from treecompile.tables.options import TableOptions
from treecompile.tables.sources.content import Content, open_content
from treecompile.tables.sources.delimited import open_delimited
from treecompile.tables.sources.memory import named_table, open_memory, own_header, without_index
from treecompile.tables.sources.workbooks import open_workbook, whole_as_int
from treecompile.tables.table import Chunk, Expected, Table

PARQUET_CELLS = 1 << 22
_WORKBOOK = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
# bzip2, xz, Zstandard and 7-Zip.
_OTHER_ARCHIVES = (b"BZh91AY", b"\xfd7zXZ", b"\x28\xb5\x2f\xfd", b"7z\xbc\xaf")
_PARQUET = re.compile(rb"PAR1[^\t\r\n -~]")
_JSON = re.compile(r'\s*(\{\s*["}]|\[\s*[\[{\]])')
_ARFF = re.compile(r"(?:\s|%[^\r\n]*+)*+@relation\s", re.I)
# liac-arff knows no dates, and would cut the fraction off what Weka reads as any other number.
_ARFF_TYPES = re.compile(
    r"""^(\s*@attribute\s+(?:'[^']*'|"[^"]*"|\S+)\s+)(?:(date)\b.*|integer\s*)$""", re.I | re.M
)
# A byte of JSON or ARFF becomes about this many as Python objects.
_OBJECT_BYTES = 10


def open_table(data: object, options: TableOptions, expected: Expected) -> Table:
    if not isinstance(data, str | os.PathLike | io.IOBase) and not hasattr(type(data), "read"):
        return open_memory(data, options, expected)
    content = open_content(data, options.encoding)
    start = content.start()
    if start.startswith(_WORKBOOK):
        return without_totals(open_workbook(content, options, expected))
    if options.sheet is not None:
        raise TreecompileError(f"{content.name} is not a workbook, so it has no --sheet.")
    if _PARQUET.match(start):
        return _parquet(content, options)
    if start.startswith(_OTHER_ARCHIVES):
        raise TreecompileError(f"{content.name} is compressed, but not by gzip. Unpack it first.")
    with content.text() as stream:
        opening = stream.read(1 << 16)
    if opening.count("\0") * 5 > len(opening):
        raise TreecompileError(
            f"{content.name} is not a table in a known format: CSV, gzip, Excel, Parquet, JSON or "
            "ARFF. If it is text, give its --encoding, such as utf-16-le."
        )
    if _JSON.match(opening):
        return open_memory(_records(content), options, expected, content.name)
    if _ARFF.match(opening):
        return _arff(content, options)
    return without_totals(open_delimited(content, options, expected))


def _whole_text(content: Content) -> str:
    unpacked = content.whole()
    require_memory(content.name, len(unpacked) * _OBJECT_BYTES)
    with replace(content, stored=unpacked).text() as stream:
        return stream.read()


def _records(content: Content) -> Any:
    """One JSON value, or one on each line."""
    text, values, end = _whole_text(content), [], 0
    decode, gap = json.JSONDecoder(object_pairs_hook=_object).raw_decode, re.compile(r"\s*")
    try:
        while (end := gap.match(text, end).end()) < len(text):  # type: ignore[union-attr]
            value, end = decode(text, end)
            values.append(value)
    except (ValueError, RecursionError) as error:
        raise TreecompileError(f"{content.name} is not valid JSON: {error}. Correct it.") from error
    if len(values) > 1 or isinstance(values[0], list):
        return values if len(values) > 1 else values[0]
    parts = list(values[0].values())
    lists = [part for part in parts if isinstance(part, list)]
    wrapped = [part for part in lists if part and isinstance(part[0], dict)]
    if len(wrapped) == 1:
        return wrapped[0]
    if parts and all(isinstance(part, dict) for part in parts):
        raise TreecompileError(
            f"{content.name} is an object of objects. Write it as a list of records, as pandas "
            'does with orient="records".'
        )
    return values[0] if lists and len(lists) == len(parts) else values


def _object(pairs: list[tuple[str, object]]) -> dict[str, object]:
    if len(record := dict(pairs)) < len(pairs):
        keys = [key for key, _ in pairs]
        raise ValueError(
            f"a record repeats the key {next(k for k in record if keys.count(k) > 1)!r}"
        )
    return record


def _parquet(content: Content, options: TableOptions) -> Table:
    @contextmanager
    def reading() -> Iterator[None]:
        try:
            yield
        except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
            reason = str(error).partition("\n")[0]
            raise TreecompileError(f"Cannot read {content.name} as Parquet: {reason}.") from error

    def chunks(wanted: Sequence[int]) -> Iterator[Chunk]:
        if not wanted or not rows:
            yield Chunk(range(1, rows + 1), lambda at: pl.Series(dtype=pl.String))
            return
        order = {at: index for index, at in enumerate(dict.fromkeys(wanted))}
        done = 0
        with reading():
            size = max(PARQUET_CELLS // len(order), 1)
            for frame in scan.select(pl.nth(*order)).collect_batches(chunk_size=size):

                def cells(at: int, frame: pl.DataFrame = frame) -> Cells:
                    return from_polars(frame.to_series(order[at]))

                yield Chunk(
                    range(done + 1, done + frame.height + 1), cells, last=frame.height == rows
                )
                done += frame.height

    with content.binary() as stream:
        stored = content.stored if isinstance(stream, io.BufferedReader) else content.whole()
    with reading():
        scan = without_index(pl.scan_parquet(stored, glob=False, hive_partitioning=False))
        names, rows = scan.collect_schema().names(), scan.select(pl.len()).collect().item()
    return Table(content.name, own_header(content.name, names, options), chunks, rows)


def _arff(content: Content, options: TableOptions) -> Table:
    import arff

    text = re.sub("\r\n?", "\n", _whole_text(content))
    text = _ARFF_TYPES.sub(lambda match: match[1] + ("string" if match[2] else "real"), text)
    try:
        loaded = arff.loads(text)
    except (arff.ArffException, ValueError, IndexError, TypeError) as error:
        raise TreecompileError(f"{content.name} is not valid ARFF. {error}") from error
    attributes, rows = loaded["attributes"], loaded["data"]
    if not rows:
        raise TreecompileError(f"{content.name} has no rows after @data.")

    def cells(at: int) -> Cells:
        column = from_objects([whole_as_int(row[at]) for row in rows])
        nominal = isinstance(attributes[at][1], list)
        return replace(coded(column), declared=True) if nominal else column

    table = named_table(content.name, [name for name, _ in attributes], len(rows), cells, options)
    return replace(table, untyped=True)
