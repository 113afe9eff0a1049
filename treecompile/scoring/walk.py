"""Sends many rows down a packed tree."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from treecompile.arrays import Floats, Ints, Records
from treecompile.jit import inlined, kernel
from treecompile.tables.dataset import MISSING, Column

# A node's children are the `width` nodes from `first`; a leaf has none. A match lists its
# categories in `listing[start:stop]`, and its `cut` is NaN. Any other split compares with `cut`,
# which is infinite for a presence test.
NODE = np.dtype(
    [("cut", np.float64)]
    + [(name, np.int32) for name in ("feature", "first", "width", "missing", "unseen")]
    + [("start", np.int32), ("stop", np.int32)],
    align=True,
)
_LANES = 256
# This many cells stay in the processor's cache while they are laid out and walked.
BLOCK_CELLS = 1 << 16


class Routes(NamedTuple):
    nodes: Records
    # Pairs of a category's code and its branch, sorted by code within each node.
    listing: Ints


def lay_out(columns: Sequence[Column], rows: slice, values: Floats) -> None:
    """Copies some rows of each column to a row of `values`, with NaN for all that is missing."""
    for column, target in zip(columns, values, strict=True):
        target[:] = cells = column[rows]
        if column.dtype != np.float64 and cells.min() <= MISSING:
            np.putmask(target, cells == MISSING, np.nan)


def find_leaves(
    routes: Routes, values: Floats, rows: Ints | None = None, roots: int | Ints = 0
) -> Ints:
    """The leaf that each of `rows`, or every row, reaches. `values[feature, row]` is a cell."""
    reached = np.empty(values.shape[1] if rows is None else len(rows), np.int32)
    reached[:] = roots
    _walk(routes.nodes, routes.listing, values, rows, reached, np.empty(_LANES, np.uint32))
    return reached


@kernel
def _walk(
    nodes: Records, listing: Ints, values: Floats, rows: Ints | None, reached: Ints, lanes: Ints
) -> None:
    # Each lane takes one step in turn, so no step waits for the one before it.
    for start in range(0, len(reached), len(lanes)):
        busy = 0
        for position in range(start, min(start + len(lanes), len(reached))):
            lanes[np.uint64(busy)] = position
            busy += nodes[np.uint32(reached[np.uint64(position)])].width > 0
        while busy:
            still_busy = 0
            for lane in range(busy):
                position = lanes[lane]
                node = nodes[np.uint32(reached[position])]
                row = position if rows is None else np.uint64(rows[position])
                value = values[np.uint32(node.feature), row]
                branch = np.int32(value > node.cut)
                # The processor answers this from the comparison above.
                if np.isnan(value) | np.isnan(node.cut):
                    branch = node.missing
                    if not np.isnan(value):
                        branch = _listed(listing, node.start, node.stop, int(value), node.unseen)
                child = np.uint32(node.first + branch)
                reached[position] = child
                lanes[np.uint64(still_busy)] = position
                still_busy += nodes[child].width > 0
            busy = still_busy


@inlined
def _listed(listing: Ints, start: int, stop: int, code: int, unseen: int) -> np.int32:
    # Most matches list an unbroken run of codes, so the first guess is usually right.
    at = min(max(start + code - listing[start, 0], start), stop - 1)
    if listing[at, 0] != code:
        at, size = start, at - start
        while size > 1:
            half = size >> 1
            at += half * (listing[at + half, 0] <= code)
            size -= half
    return np.int32(listing[at, 1] if listing[at, 0] == code else unseen)
