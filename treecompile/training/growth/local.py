"""Grows trees on a table in memory, giving each node the source that suits its size."""

from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np

from treecompile.arrays import Ints
from treecompile.training.draft import Draft, graft
from treecompile.training.growth.binned_rows import BinnedRows, Bins
from treecompile.training.growth.grower import grow
from treecompile.training.growth.sorted_rows import SortedRows
from treecompile.training.rules import Rules
from treecompile.training.search.splitter import Splitter
from treecompile.training.table import Table
from treecompile.workers import Workers

# A node of up to this many rows always gets the exact best split.
EXACT_ROWS = 100_000
_MOST_HISTOGRAM_CELLS = 1 << 20
# Small nodes grow together in batches, to share the cost of each level's Python.
_BATCH_CELLS = 600_000
# Larger batches take turns and share their features among the threads, to bound memory.
_SIDE_BY_SIDE_CELLS = 4_000_000


class Nursery:
    def __init__(self, table: Table, workers: Workers) -> None:
        self.table, self.workers = table, workers

    def grow(
        self,
        roots: Sequence[Ints],
        rules: Rules,
        depths: Ints | None = None,
        skips: Ints | None = None,
    ) -> Draft:
        """One tree for each array of rows. See `grow` for `skips`."""
        splitter = Splitter(rules, self.table.ordered)
        depths = np.zeros(len(roots), np.int64) if depths is None else depths
        leaves = self._leaves(roots)
        grafts: list[tuple[Ints, Draft]] = []
        waiting: list[tuple[int, Ints, int]] = []
        end = len(roots)
        for root, rows in enumerate(roots):
            if len(rows) <= EXACT_ROWS or skips is not None or self._bins is None:
                waiting.append((root, rows, depths[root]))
                continue
            source = BinnedRows(self.table, self._bins, rows, splitter, self.workers)
            top = grow(source, leaves.subtree(root), depths[[root]], least_rows=EXACT_ROWS + 1)
            top = top.subtree()
            below = depths[root] + top.depths
            growing = rules.can_split(top.counts, below)
            waiting += [
                (end + leaf if leaf else root, part, below[leaf])
                for leaf, part in self.table.part(top.routes, rows).items()
                if growing[leaf]
            ]
            grafts.append((np.array([root]), top))
            end += len(top.nodes)

        def finish(batch: Sequence[tuple[int, Ints, int]]) -> tuple[Ints, Draft]:
            places, parts, levels = map(list, zip(*batch, strict=True))
            source = SortedRows(self.table, parts, splitter, self.workers)
            passed = None if skips is None else skips[places]
            return np.array(places), grow(
                source, self._leaves(parts), np.array(levels), skips=passed
            )

        batches = list(self._batches(waiting))
        largest = max((len(rows) for _, rows, _ in waiting), default=0) * len(self.table.values)
        share = len(batches) >= self.workers.threads and largest <= _SIDE_BY_SIDE_CELLS
        return graft(leaves, grafts + self.workers.map(finish, batches, share))

    @cached_property
    def _bins(self) -> Bins | None:
        widest = Bins.widths_of(self.table).max(initial=0)
        if not 0 < widest * self.table.classes <= _MOST_HISTOGRAM_CELLS:
            return None
        return Bins.of(self.table, self.workers)

    def _leaves(self, parts: Sequence[Ints]) -> Draft:
        groups = np.repeat(np.arange(len(parts)), list(map(len, parts)))
        return Draft.of_leaves(*self.table.tally(np.concatenate(parts), groups, len(parts)))

    def _batches(
        self, waiting: list[tuple[int, Ints, int]]
    ) -> Iterator[list[tuple[int, Ints, int]]]:
        room = min(EXACT_ROWS, _BATCH_CELLS // max(1, len(self.table.values)))
        batch: list[tuple[int, Ints, int]] = []
        size = 0
        for item in sorted(waiting, key=lambda item: -len(item[1])):
            if batch and size + len(item[1]) > room:
                yield batch
                batch, size = [], 0
            batch.append(item)
            size += len(item[1])
        if batch:
            yield batch
