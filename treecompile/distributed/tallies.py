"""Histograms that hold only their filled cells, so that a wide frontier stays small to send."""

from typing import NamedTuple

import numpy as np

from treecompile.arrays import Ints
from treecompile.distributed.blocks import Block
from treecompile.jit import kernel
from treecompile.training.growth.binned_rows import UNWEIGHTED
from treecompile.training.search.histograms import Cells, count

NO_NODE = -1
# Up to this many cells for each row, counting into all of them is quicker than sorting the rows.
_DENSE_CELLS_A_ROW = 4


class Tally(NamedTuple):
    """One feature's counts. A node's are those from `starts[node]` to `starts[node + 1]`."""

    starts: Ints
    # A bin times the number of classes, plus a class; in order within each node.
    cells: Ints
    counts: Ints

    def as_cells(self, first: int, stop: int, width: int | Ints, class_weights: Ints) -> Cells:
        """The nodes from `first` to `stop`, numbered from 0."""
        some = slice(self.starts[first], self.starts[stop])
        bins, labels = np.divmod(self.cells[some].astype(np.int32), len(class_weights))
        nodes = np.repeat(np.arange(stop - first), np.diff(self.starts[first : stop + 1]))
        rows = self.counts[some].astype(np.int64)
        values = np.where(bins == width - 1, np.nan, bins)
        return Cells(nodes, values, labels, rows * class_weights.take(labels), rows)


EMPTY = Tally(np.zeros(1, np.int64), np.zeros(0, np.uint8), np.zeros(0, np.uint8))


def tally_block(
    block: Block, nodes: Ints, slot_of: Ints, features: Ints, so_far: list[Tally] | None
) -> list[Tally]:
    """Counts the rows whose node has a slot, and adds them to the blocks' before."""
    classes, size, columns = block.summary.counts.shape[1], slot_of.max() + 1, block.columns()
    rows, slots = np.empty((2, len(nodes) + 1), np.int32)
    used = _select(nodes, slot_of, block.labels, classes, rows, slots)
    rows, slots = rows[:used], slots[:used]
    tallies = []
    for index, feature in enumerate(features):
        span = int(block.widths[feature]) * classes
        if size * span <= _DENSE_CELLS_A_ROW * used:
            histogram = np.zeros((1, size * classes, block.widths[feature]), np.int32)
            count(columns[feature], rows, slots, UNWEIGHTED, histogram)
            tally = _room_for(size, min(used, histogram.size))
            _keep_filled(histogram[0], classes, tally)
        else:
            node, label = np.divmod(slots.astype(np.int64), classes)
            keys = node * span + columns[feature][rows].astype(np.int64) * classes + label
            keys, counts = np.unique(keys, return_counts=True)
            tally = Tally(np.searchsorted(keys, np.arange(size + 1) * span), keys % span, counts)
        tallies.append(_add(so_far[index], tally) if so_far else _narrowed(tally))
    return tallies


def add_tallies(first: list[Tally], *others: list[Tally]) -> list[Tally]:
    for other in others:
        first = list(map(_add, first, other))
    return first


def _add(first: Tally, second: Tally) -> Tally:
    nodes = np.arange(len(first.starts) - 1)
    return combine(first, nodes, second, nodes, np.ones_like(nodes))


def pick(tally: Tally, nodes: Ints) -> Tally:
    return combine(tally, nodes, EMPTY, np.full_like(nodes, NO_NODE), nodes)


def combine(first: Tally, firsts: Ints, second: Tally, seconds: Ints, signs: Ints) -> Tally:
    """Node `n` of the result is `first[firsts[n]] + signs[n] * second[seconds[n]]`."""
    sizes = [
        np.append(np.diff(tally.starts), 0)[nodes].sum()
        for tally, nodes in ((first, firsts), (second, seconds))
    ]
    result = _room_for(len(firsts), sum(sizes))
    _merge(_widened(first), firsts, _widened(second), seconds, signs, result)
    return _narrowed(result)


def _room_for(nodes: int, cells: int) -> Tally:
    return Tally(
        np.zeros(nodes + 1, np.int64), np.empty(cells + 1, np.int32), np.empty(cells + 1, np.int64)
    )


def _widened(tally: Tally) -> Tally:
    """The one set of types that the kernel is compiled for."""
    return Tally(tally.starts.copy(), tally.cells.astype(np.int32), tally.counts.astype(np.int64))


def _narrowed(tally: Tally) -> Tally:
    used = (field[: tally.starts[-1]] for field in (tally.cells, tally.counts))
    return Tally(tally.starts, *(f.astype(np.min_scalar_type(f.max(initial=0))) for f in used))


@kernel
def _select(nodes: Ints, slot_of: Ints, labels: Ints, classes: int, rows: Ints, slots: Ints) -> int:
    used = 0
    for row in range(len(nodes)):
        slot = slot_of[nodes[row]]
        rows[np.uint64(used)], slots[np.uint64(used)] = row, slot * classes + labels[row]
        used += slot != NO_NODE
    return used


@kernel
def _keep_filled(histogram: Ints, classes: int, tally: Tally) -> None:
    used = 0
    for node in range(len(tally.starts) - 1):
        for bin_ in range(histogram.shape[1]):
            for label in range(classes):
                rows = histogram[np.uint64(node * classes + label), bin_]
                tally.cells[np.uint64(used)] = bin_ * classes + label
                tally.counts[np.uint64(used)] = rows
                used += rows != 0
        tally.starts[node + 1] = used


@kernel
def _merge(a: Tally, a_nodes: Ints, b: Tally, b_nodes: Ints, signs: Ints, out: Tally) -> None:
    used, beyond = 0, 1 << 31
    for node in range(len(signs)):
        i = i_stop = j = j_stop = 0
        if a_nodes[node] != NO_NODE:
            i, i_stop = a.starts[a_nodes[node]], a.starts[a_nodes[node] + 1]
        if b_nodes[node] != NO_NODE:
            j, j_stop = b.starts[b_nodes[node]], b.starts[b_nodes[node] + 1]
        while i < i_stop or j < j_stop:
            in_a = a.cells[np.uint64(i)] if i < i_stop else beyond
            in_b = b.cells[np.uint64(j)] if j < j_stop else beyond
            rows = 0
            if in_a <= in_b:
                rows += a.counts[np.uint64(i)]
                i += 1
            if in_b <= in_a:
                rows += signs[node] * b.counts[np.uint64(j)]
                j += 1
            out.cells[np.uint64(used)], out.counts[np.uint64(used)] = min(in_a, in_b), rows
            used += rows > 0
        out.starts[node + 1] = used
