"""Sources that work from histograms: for nodes too large to sort, wherever their rows are."""

from abc import ABC, abstractmethod

import numpy as np

from treecompile.arrays import Floats, Ints
from treecompile.training.draft import Draft
from treecompile.training.rules import NO_SPLIT
from treecompile.training.search.histograms import Cells
from treecompile.training.search.splitter import ONLY, Splitter, nothing_found
from treecompile.workers import Workers


class CountedRows(ABC):
    def __init__(self, splitter: Splitter, workers: Workers) -> None:
        self.splitter = splitter
        self.workers = workers

    @abstractmethod
    def count(self) -> list[Ints]:
        """Each feature's histogram over the frontier."""

    @abstractmethod
    def sharpen(self, step: Draft, chosen: Ints, cells: Cells) -> Draft:
        """Turns cuts between bins into cuts between values."""

    def score(self, totals: Ints, sizes: Ints, leeway: Floats) -> Floats:
        self._totals, self._sizes, self._histograms = totals, sizes, self.count()

        def search(feature: int) -> Floats:
            found = nothing_found(1, len(sizes))
            level = Cells.of(self._histograms[feature], totals.shape[1]).level(totals, sizes)
            self.splitter.score(level, ONLY, self.splitter.ordered[feature], found)
            return found

        return np.concatenate(self.workers.map(search, range(len(self._histograms))), axis=1)

    def split(self, chosen: Ints) -> Draft:
        classes = self._totals.shape[1]
        parts = []
        for node in np.flatnonzero(chosen != NO_SPLIT):
            histogram = self._histograms[chosen[node]][:, node * classes : (node + 1) * classes]
            cells = Cells.of(histogram, classes)
            parts.append(cells._replace(nodes=cells.nodes + node))
        if not parts:
            return Draft.of_leaves(self._totals, self._totals)
        cells = Cells.join(parts)
        return self.sharpen(self.split_cells(cells, chosen), chosen, cells)

    def split_cells(self, cells: Cells, chosen: Ints) -> Draft:
        level = cells.level(self._totals, self._sizes)
        children = np.empty(len(cells.nodes), np.int32)
        return self.splitter.split(level, chosen, children, lambda _, rows: cells.values[rows])
