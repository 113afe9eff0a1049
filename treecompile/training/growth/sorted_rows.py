"""The exact source: every row of every node, in order by every feature."""

from collections.abc import Sequence

import numpy as np

from treecompile.arrays import Floats, Ints
from treecompile.training.draft import Draft
from treecompile.training.search.entries import PLAIN, Level
from treecompile.training.search.sorting import partition, sort_entries
from treecompile.training.search.splitter import Splitter, nothing_found
from treecompile.training.table import Table
from treecompile.workers import Workers

# Features are taken in groups of about this many entries, which stay in cache between steps.
_GROUP_ENTRIES = 100_000


class SortedRows:
    def __init__(
        self, table: Table, roots: Sequence[Ints], splitter: Splitter, workers: Workers
    ) -> None:
        self.splitter = splitter
        self._table, self._workers = table, workers
        self._rows = np.concatenate(roots)
        self._starts = np.cumsum([0, *map(len, roots)])
        self._entries = np.empty((len(table.values), len(self._rows)), np.int64)
        self._children = np.empty(len(self._rows), np.int32)
        self._amounts = PLAIN
        if table.weights is not None:
            self._amounts = np.column_stack([table.weights[self._rows], np.ones_like(self._rows)])
        # Ordered features are stored first, so that a group is one kind and one block of memory.
        self._features = np.argsort(~table.ordered, kind="stable")
        self._stored_at = np.argsort(self._features)
        self._labels = table.labels[self._rows]
        # How the last split moves the entries. Each group does so just before it is searched.
        self._moves: tuple[Ints, Ints, Ints] | None = None

    def score(self, totals: Ints, sizes: Ints, leeway: Floats) -> Floats:
        features, stride = self._entries.shape
        begins = np.arange(features)[:, None] * stride + self._starts[:-1]
        bars = np.full(len(sizes), -np.inf)
        level = Level(
            self._entries.ravel(),
            begins,
            begins + sizes,
            self._amounts,
            totals,
            sizes,
            bars,
            leeway,
        )
        found = nothing_found(features, len(sizes))

        def search(group: Ints) -> None:
            columns = self._features[group]
            ordered = bool(self._table.ordered[columns[0]])
            if self._moves is None:
                values, out = self._table.values, self._entries[group[0] : group[-1] + 1]
                sort_entries(
                    values, columns, self._rows, self._starts, self._labels, not ordered, out
                )
            else:
                partition(self._entries, group, *self._moves, self._starts)
            self.splitter.score(level, group, ordered, found)

        size = int(self._starts[-1])
        self._workers.map(search, self._groups(size), share=size * features > _GROUP_ENTRIES)
        self._level = level._replace(begins=begins[:1].copy(), ends=level.ends[:1].copy())
        return found if (np.diff(self._stored_at) > 0).all() else found[:, self._stored_at]

    def split(self, chosen: Ints) -> Draft:
        begins = self._level.begins + self._stored_at[chosen] * self._entries.shape[1]
        level = self._level._replace(begins=begins, ends=begins + self._level.sizes)
        self._children.fill(0)
        return self.splitter.split(level, chosen, self._children, self._value_of)

    def descend(self, step: Draft, frontier: Ints) -> None:
        slot_of = np.full(len(step.nodes), len(frontier), np.int32)
        slot_of[frontier] = np.arange(len(frontier))
        firsts = np.append(step.nodes["first"][: len(self._starts) - 1], len(slot_of))
        self._moves = self._starts, np.searchsorted(frontier, firsts), slot_of.take(self._children)
        self._starts = np.append(0, np.cumsum(step.counts[frontier].sum(axis=1)))

    def _value_of(self, features: Ints, rows: Ints) -> Floats:
        return np.asarray(self._table.values[features, self._rows[rows]])

    def _groups(self, size: int) -> list[Ints]:
        step = max(1, _GROUP_ENTRIES // size)
        turn = int(np.count_nonzero(self._table.ordered))
        return [
            np.arange(start, min(start + step, stop))
            for first, stop in ((0, turn), (turn, len(self._features)))
            for start in range(first, stop, step)
        ]
