"""A dataset laid out for the kernels."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from treecompile.arrays import Flags, Floats, Ints
from treecompile.jit import kernel
from treecompile.scoring.walk import BLOCK_CELLS, Routes, find_leaves, lay_out
from treecompile.tables.dataset import Dataset
from treecompile.workers import Workers


@dataclass(frozen=True)
class Table:
    # By feature and row. A category is its code, and anything missing is NaN.
    values: Floats
    # By feature. An ordered one has no categories.
    ordered: Flags
    categories: Ints
    labels: Ints
    classes: int
    # By row, or None if each weighs one. Pruning measures weight in units of the mean.
    weights: Ints | None = None
    unit: float = 1

    @classmethod
    def of(cls, dataset: Dataset, weights: Ints | None, workers: Workers) -> Self:
        values = np.empty((len(dataset.columns), len(dataset)))
        step = max(8192, BLOCK_CELLS // max(1, len(values)))
        blocks = [slice(start, start + step) for start in range(0, len(dataset), step)]
        workers.map(lambda rows: lay_out(dataset.columns, rows, values[:, rows]), blocks)
        ordered = np.array([feature.kind.ordered for feature in dataset.schema], np.bool_)
        categories = np.array([len(feature.values) for feature in dataset.schema], np.int64)
        labels = np.array(dataset.labels, np.int32)
        unit = 1 if weights is None else float(weights.mean())
        return cls(values, ordered, categories, labels, len(dataset.classes), weights, unit)

    def __len__(self) -> int:
        return len(self.labels)

    def weigh(self, rows: Ints) -> Ints:
        return np.ones(len(rows), np.int64) if self.weights is None else self.weights[rows]

    def tally(self, rows: Ints, groups: Ints | int = 0, size: int = 1) -> Ints:
        """The amounts, as a draft has them, of `size` groups of the rows."""
        cells = np.int64(self.classes) * groups + self.labels.take(rows)
        layers = [None] if self.weights is None else [None, self.weights.take(rows)]
        amounts = [np.bincount(cells, weights, size * self.classes) for weights in layers]
        # Rows are few enough for half the memory, but weights are not.
        stacked: Ints = np.array(amounts, "int32" if self.weights is None else "int64")
        return stacked.reshape(len(layers), size, self.classes)

    def part(self, routes: Routes, rows: Ints, root: int = 0) -> dict[int, Ints]:
        """The rows that reach each leaf, in order."""
        leaves = find_leaves(routes, self.values, rows, root)
        sizes = np.bincount(leaves)
        ends, grouped = np.cumsum(sizes), np.empty_like(rows)
        _group(rows, leaves, ends - sizes, grouped)
        reached = np.flatnonzero(sizes)
        return dict(zip(reached.tolist(), np.split(grouped, ends[reached[:-1]]), strict=True))


@kernel
def _group(rows: Ints, groups: Ints, cursors: Ints, grouped: Ints) -> None:
    for at in range(len(rows)):
        group = np.uint32(groups[at])
        grouped[np.uint64(cursors[group])] = rows[at]
        cursors[group] += 1
