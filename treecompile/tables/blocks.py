"""The rows of a delimited file, a block at a time.

Polars reads a block that is plainly well formed. It pads short rows in silence and is undefined on
stray quotes, so any other block goes to the `csv` module, which can also name the line at fault.
"""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, islice
from typing import TextIO

import numpy as np
import polars as pl

from treecompile.ir import TreecompileError
from treecompile.tables import limits
from treecompile.tables.cells import SPACES
from treecompile.tables.content import Content
from treecompile.tables.layout import Layout
from treecompile.tables.table import Chunk, Places
from treecompile.tables.wording import counted

BLOCK_CHARACTERS = 1 << 22
_QUOTE, _NEWLINE = b'"\n'


def lines_of(source: str, stream: TextIO) -> Iterator[str]:
    while line := stream.readline(limits.MOST_LINE_CHARACTERS + 1):
        way_out = "Check that it is a table."
        limits.require_at_most(
            len(line), limits.MOST_LINE_CHARACTERS, source, "characters in a line", way_out
        )
        yield line


def malformed(source: str, line: int, error: csv.Error) -> TreecompileError:
    if "limit" in str(error):
        fault = f"a cell has more than the limit of {limits.MOST_CELL_CHARACTERS:,} characters"
    else:
        fault = "a quoted cell does not end where it should"
    return TreecompileError(
        f"{source}, line {line}: {fault}. Close its quote, and double any quote inside it."
    )


@dataclass(frozen=True)
class BlockReader:
    content: Content
    separator: str
    layout: Layout
    skip: int

    def chunks(self, _: Sequence[int]) -> Iterator[Chunk]:
        layout, source = self.layout, self.content.name
        # Each column costs some time in each block, so wide files get larger blocks.
        size = BLOCK_CHARACTERS * min(1 + layout.width // 100, 16)
        skipped, last = Counter[str](), None
        with self.content.text() as stream:
            lines = lines_of(source, stream)
            line = 1 + sum(1 for _ in islice(lines, self.skip))
            while block := stream.read(size):
                block += next(lines, "")
                if len(block) >= 1 << 22 and block.isspace():
                    raise TreecompileError(
                        f"{source}, line {line}: millions of blank lines follow. Remove them."
                    )
                read = self._quickly(block, line) or self._carefully(block, lines, line, skipped)
                frame, places, line = read
                frame, places = self._table_only(frame, places, skipped)
                if frame.height:
                    yield from [last] if last else []
                    last = Chunk(places, frame.to_series)
        if last is None:
            raise TreecompileError(
                f"{source} has a header but no rows. If its one row is data, give --no-header."
            )
        notes = tuple(f"Skipped {counted(count, what)}." for what, count in skipped.items())
        yield replace(last, notes=notes)

    def _quickly(self, block: str, line: int) -> tuple[pl.DataFrame, Places, int] | None:
        width, raw = self.layout.width, block.encode()
        if (
            width < max(2, self.layout.columns.stop)
            or self.separator == " "
            or not self.separator.isascii()
        ):
            return None
        octets, separator = np.frombuffer(raw, np.uint8), ord(self.separator)
        if "\r" in block and np.count_nonzero(octets == ord("\r")) != raw.count(b"\r\n"):
            return None
        quotes = np.flatnonzero(octets == _QUOTE) if '"' in block else np.empty(0, np.intp)
        if len(quotes):
            around = np.pad(octets, 1, constant_values=_NEWLINE)
            beside = np.concatenate([around[quotes[::2]], around[quotes[1::2] + 2]])
            if len(quotes) % 2 or not np.isin(beside, [separator, *b'"\r\n']).all():
                return None
        # The header also keeps Polars from taking a first cell such as `x^2` for compressed data.
        names = self.separator.join(["a" if self.separator != "a" else "b"] * width)
        schema = dict.fromkeys(map(str, range(width)), pl.String)
        try:
            frame = pl.read_csv(
                f"{names}\n".encode() + raw,
                has_header=False,
                separator=self.separator,
                schema=schema,
            )[1:]
        except pl.exceptions.PolarsError:
            return None
        if frame.to_series(-1).has_nulls():
            marks = np.flatnonzero(octets == separator)
            if np.count_nonzero(np.searchsorted(quotes, marks) % 2 == 0) != frame.height * (
                width - 1
            ):
                return None
        if not len(quotes):
            return frame, range(line, line + frame.height), line + frame.height
        ends_row = np.searchsorted(quotes, np.flatnonzero(octets == _NEWLINE)) % 2 == 0
        starts = np.append(0, np.flatnonzero(ends_row) + 1)[: frame.height]
        return frame, line + starts, line + len(ends_row)

    def _carefully(
        self, block: str, more: Iterator[str], line: int, skipped: Counter[str]
    ) -> tuple[pl.DataFrame, Places, int]:
        layout, source = self.layout, self.content.name
        lines = io.StringIO(block, newline="").readlines()
        mark = re.escape(self.separator)
        # A quoted cell may run on past the block.
        text: Iterator[str] = chain(lines, more)
        if self.separator == " ":
            text = (each.strip(" \r\n") + "\n" for each in text)
        elif re.search(after_quote := rf'(?<![{mark}"])" +(?={mark}|\r?$)', block, re.M):
            text = (re.sub(after_quote, '"', each) for each in text)
        spaced = self.separator == " " or re.search(f'(^|{mark}) +"', block, re.M) is not None
        reader = csv.reader(text, delimiter=self.separator, strict=True, skipinitialspace=spaced)
        stop = layout.columns.stop
        widths = {width for width in (layout.width, len(layout.header_row or ())) if width >= stop}
        width, rows, places, done = max(widths, default=stop), [], [], 0
        try:
            for row in reader:
                place, done = line + done, reader.line_num
                if len(row) in widths or (width == 1 and not row):
                    rows.append(row + [""] * (width - len(row)))
                    places.append(place)
                elif "".join(row).strip():
                    raise self._ragged(place, len(row))
                else:
                    skipped["blank line"] += 1
                if done >= len(lines):
                    break
        except csv.Error as error:
            raise malformed(source, line + done, error) from error
        columns = zip(*rows, strict=True) if rows else [()] * width
        frame = pl.DataFrame([pl.Series(str(at), c, pl.String) for at, c in enumerate(columns)])
        return frame.select(pl.all().replace("", None)), places, line + done

    def _table_only(
        self, frame: pl.DataFrame, places: Places, skipped: Counter[str]
    ) -> tuple[pl.DataFrame, Places]:
        """Drops the empty columns around the table, and any copy of its header."""
        columns, header = self.layout.columns, self.layout.header_row
        for at in chain(range(columns.start), range(columns.stop, frame.width)):
            if (filled := frame.to_series(at).str.strip_chars(SPACES) != "").any():
                raise self._ragged(places[filled.arg_true()[0]], len(columns) + 1)
        frame = frame[:, columns.start : columns.stop]
        if header is None or frame.width < 2:
            return frame, places
        copies = pl.repeat(True, frame.height, eager=True)
        for column, name in zip(
            frame[:, ::-1], header[columns.start : columns.stop][::-1], strict=True
        ):
            copies &= column.fill_null("") == name
            if not copies.any():
                return frame, places
        skipped["repeated header"] += int(copies.sum())
        return frame.filter(~copies), np.asarray(places)[~copies.to_numpy()]

    def _ragged(self, line: int, cells: int) -> TreecompileError:
        width = len(self.layout.columns)
        way_out = (
            "Quote any cell that holds the separator" if cells > width else "Add the missing cells"
        )
        return TreecompileError(
            f"{self.content.name}, line {line}: the row has {counted(cells, 'cell')}, but the "
            f"table has {counted(width, 'column')}. {way_out}, remove the row, or give "
            "--separator."
        )
