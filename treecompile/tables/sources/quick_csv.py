"""Polars' CSV parser, held to the blocks of text for which it is right."""

from itertools import chain

import numpy as np
import polars as pl
from numpy.typing import NDArray

from treecompile.tables.table import Places

_PIECE = 1 << 17


def parse_quickly(
    block: str, line: int, separator: str, width: int, guesses: dict[int, pl.DataType]
) -> tuple[pl.DataFrame, Places, int] | None:
    """The rows, their lines and the next line, if the block is plainly well formed."""
    if separator == " " or not separator.isascii():
        return None
    raw = (block if block.endswith("\n") else f"{block}\n").encode()
    octets = np.frombuffer(raw, np.uint8)

    def find(character: str) -> NDArray[np.intp]:
        return np.flatnonzero(octets == ord(character) if character in block else [])

    quotes = find('"')
    # Before the first byte, the index -1 finds the last newline.
    beside = np.concatenate([octets[quotes[::2] - 1], octets[quotes[1::2] + 1]])
    regular = len(quotes) % 2 == 0 and np.isin(beside, [ord(separator), *b'"\r\n']).all()
    if not regular or (octets[find("\r") + 1] != ord("\n")).any():
        return None
    if any(dtype.is_integer() for dtype in guesses.values()) and _zero_padded(octets, separator):
        guesses = {at: dtype for at, dtype in guesses.items() if not dtype.is_integer()}
    if (frame := _parse(raw, separator, width, guesses)) is None:
        return None
    # Only a row that ends in null can be short.
    if frame.to_series(-1).has_nulls():
        unquoted = np.searchsorted(quotes, find(separator)) % 2 == 0
        if np.count_nonzero(unquoted) != frame.height * (width - 1):
            return None
    if not len(quotes):
        return frame, range(line, line + frame.height), line + frame.height
    ends_row = np.searchsorted(quotes, find("\n")) % 2 == 0
    starts = np.append(0, np.flatnonzero(ends_row) + 1)[: frame.height]
    return frame, line + starts, line + len(ends_row)


def _zero_padded(octets: NDArray[np.uint8], separator: str) -> bool:
    """Whether a cell may be a code like 007, which would leave no trace in an integer."""
    # Pieces that overlap by two bytes, and are small enough to stay in the cache.
    pieces = (octets[at : at + _PIECE + 2] for at in range(0, len(octets), _PIECE))
    for piece in chain([np.append(octets[-1], octets[:2])], pieces):
        before, zeros, digits = piece[:-2], piece[1:-1] == ord("0"), piece[2:] - ord("0") < 10
        # Quotes, spaces and line ends all sort before the comma.
        if (zeros & digits & ((before <= ord(",")) | (before == ord(separator)))).any():
            return True
    return False


def _parse(
    raw: bytes, separator: str, width: int, guesses: dict[int, pl.DataType]
) -> pl.DataFrame | None:
    # Polars takes bytes that start like `x^2` for compressed data.
    guard = b"\n" * raw.startswith(b"x")
    schema = {str(at): guesses.get(at, pl.String()) for at in range(width)}
    try:
        return pl.read_csv(
            guard + raw, has_header=False, separator=separator, skip_lines=len(guard), schema=schema
        )
    except pl.exceptions.PolarsError:
        return _parse(raw, separator, width, {}) if guesses else None
