"""Counts classes by node, feature and bin, and presents the counts as entries."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from treecompile.arrays import Floats, Ints
from treecompile.jit import inlined, kernel
from treecompile.training.search.entries import MISSING_CODE, Level, entry

# With one more for missing values, a bin's number fits in a byte.
ORDERED_BINS = 255
_GRID = 4096


def find_edges(sample: Floats, bins: int = ORDERED_BINS) -> Floats:
    """The upper ends of bins that hold one value each, or else even shares."""
    ranked = np.sort(sample[~np.isnan(sample)])
    edges = np.unique(ranked)
    if len(edges) > bins:
        edges = np.unique(ranked[np.arange(1, bins + 1) * len(ranked) // bins - 1])
    return np.append(edges[:-1], np.full(bins - len(edges[:-1]), np.inf))


@kernel
def put_in_bins(column: Floats, edges: Floats, missing_bin: int, bins: Ints) -> None:
    """With no edges, the values are category codes, which are their own bins."""
    if len(edges) == 0:
        for row in range(len(column)):
            bins[row] = missing_bin if np.isnan(column[row]) else column[row]
        return
    # An even grid over the edges leaves only a step or two of binary search for most columns.
    low, high = np.inf, -np.inf
    for edge in edges:
        if np.isfinite(edge):
            low, high = min(low, edge), max(high, edge)
    scale = _GRID / (high - low)
    below = np.zeros(_GRID + 2, np.int64)
    for edge in edges:
        below[_grid_cell(edge, low, scale) + 1] += edge < np.inf
    halvings = 0
    for cell in range(1, _GRID + 2):
        while below[cell] >> halvings:
            halvings += 1
        below[cell] += below[cell - 1]
    for row in range(len(column)):
        value = column[row]
        at = below[_grid_cell(value, low, scale)]
        for shift in range(halvings - 1, -1, -1):
            edge = edges[np.uint64(min(at + (1 << shift), len(edges)) - 1)]
            at += np.int64(edge < value) << shift
        bins[row] = missing_bin if np.isnan(value) else at


@inlined
def _grid_cell(value: float, low: float, scale: float) -> np.uint32:
    place = (value - low) * scale
    return np.uint32(min(place, _GRID) if place > 0 else 0)


@kernel
def count(bins: Ints, rows: Ints, slots: Ints, weights: Ints, histogram: Ints) -> None:
    """Adds each row to `histogram[0, slot, bin]`, and its weight, if any, to `histogram[1]`."""
    for at in range(len(rows)):
        slot, bin_ = np.uint32(slots[at]), bins[np.uint64(rows[at])]
        histogram[0, slot, bin_] += 1
        if len(weights):
            histogram[1, slot, bin_] += weights[at]


class Cells(NamedTuple):
    """The filled cells of histograms, ordered by node, value and class."""

    nodes: Ints
    # A bin's number, a real value, or NaN for missing.
    values: Floats
    labels: Ints
    weights: Ints
    rows: Ints

    @staticmethod
    def of(histogram: Ints, classes: int) -> "Cells":
        """A slot is a node and a class, and the last bin holds the missing values."""
        layers, _, bins = histogram.shape
        by_node = histogram.reshape(layers, -1, classes, bins).transpose(0, 1, 3, 2)
        at = np.nonzero(by_node[0])
        values = np.where(at[1] == bins - 1, np.nan, at[1])
        return Cells(at[0], values, at[2], by_node[-1][at].astype(np.int64), by_node[0][at])

    @staticmethod
    def join(parts: Sequence["Cells"]) -> "Cells":
        return Cells(*map(np.concatenate, zip(*parts, strict=True)))

    def select(self, which: np.ndarray) -> "Cells":
        return Cells(*(field[which] for field in self))

    def level(self, totals: Ints, sizes: Ints) -> Level:
        codes = np.cumsum(np.append(False, self.values[1:] != self.values[:-1]))
        codes[np.isnan(self.values)] = MISSING_CODE
        entries = entry(codes, self.labels.astype(np.int64), np.arange(len(codes)))
        bounds = np.searchsorted(self.nodes, np.arange(len(sizes) + 1))
        amounts = np.column_stack([self.weights, self.rows])
        begins, ends = bounds[None, :-1].copy(), bounds[None, 1:].copy()
        no_bars = np.full(len(sizes), -np.inf)
        return Level(entries, begins, ends, amounts, totals, sizes, no_bars, -no_bars)
