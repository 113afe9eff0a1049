"""Grows trees on a table in memory, giving each node the source that suits its size."""

from collections.abc import Callable, Sequence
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
from treecompile.workers import Item, Result, Workers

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

        waiting.sort(key=lambda item: -len(item[1]))
        grafts += self.in_batches(finish, waiting, [len(rows) for _, rows, _ in waiting])
        return graft(leaves, grafts)

    def in_batches(
        self, work: Callable[[Sequence[Item]], Result], items: Sequence[Item], rows: Sequence[int]
    ) -> list[Result]:
        """Works on runs of the items, which have these numbers of rows, in order."""
        width = len(self.table.values) + self.table.classes
        room = min(EXACT_ROWS, _BATCH_CELLS // width)
        batches: list[list[Item]] = []
        filled = room
        for item, size in zip(items, rows, strict=True):
            if filled + size > room:
                batches.append([])
                filled = 0
            batches[-1].append(item)
            filled += size
        small = max(rows, default=0) * width <= _SIDE_BY_SIDE_CELLS
        return self.workers.map(work, batches, small and len(batches) >= self.workers.threads)

    @cached_property
    def _bins(self) -> Bins | None:
        widest = Bins.widths_of(self.table).max(initial=0)
        if not 0 < widest * self.table.classes <= _MOST_HISTOGRAM_CELLS:
            return None
        return Bins.of(self.table, self.workers)

    def _leaves(self, parts: Sequence[Ints]) -> Draft:
        groups = np.repeat(np.arange(len(parts)), list(map(len, parts)))
        return Draft.of_leaves(*self.table.tally(np.concatenate(parts), groups, len(parts)))
