"""A tree packed for the walk, with each leaf's answers ready to look up."""

from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from treecompile.arrays import Floats, Ints
from treecompile.ir import Leaf, Match, Threshold, Tree
from treecompile.scoring.walk import BLOCK_CELLS, NODE, Routes, find_leaves, lay_out
from treecompile.tables.scoring import Batch
from treecompile.workers import Workers


class Scorer:
    """Its nodes are the tree's, breadth first, so that siblings are neighbours."""

    def __init__(self, tree: Tree) -> None:
        self._tree = tree
        self._nodes = [tree.nodes[0]]
        slots = {feature: slot for slot, feature in enumerate(tree.tested)}
        codes = {f: {value: i for i, value in enumerate(tree.schema[f].values)} for f in slots}
        packed: list[tuple[float, ...]] = []
        listing: list[tuple[int, int]] = []
        for node in self._nodes:
            if isinstance(node, Leaf):
                packed.append((0,) * 8)
                continue
            cut = node.cut if isinstance(node, Threshold) else np.inf
            unseen = start = stop = 0
            if isinstance(node, Match):
                code, unseen, start = codes[node.feature], node.unseen, len(listing)
                pairs = [(code[v], branch) for branch, g in enumerate(node.groups) for v in g]
                # Only an empty listing would not read as a match, so list any one code.
                listing += sorted(pairs) or [(0, unseen)]
                stop = len(listing)
            place = (slots[node.feature], len(self._nodes), len(node.children))
            packed.append((cut, *place, node.missing, unseen, start, stop))
            self._nodes += [tree.nodes[child] for child in node.children]
        self._routes = Routes(np.array(packed, NODE), np.array(listing, np.int32).reshape(-1, 2))

    @staticmethod
    def of(tree: Tree) -> "Scorer":
        return tree.derived("scorer", lambda: Scorer(tree))

    def leaves(self, batch: Batch, workers: Workers) -> Ints:
        """The node that each row ends at."""
        columns = [batch.columns[feature] for feature in self._tree.tested]
        step = max(2048, BLOCK_CELLS // max(1, len(columns)))
        reached = np.empty(batch.rows, np.int32)

        def walk(starts: range) -> None:
            values, rows = np.empty((len(columns), min(step, batch.rows))), np.arange(step)
            for start in starts:
                size = min(step, batch.rows - start)
                lay_out(columns, slice(start, start + size), values[:, :size])
                reached[start : start + size] = find_leaves(self._routes, values, rows[:size])

        starts = range(0, batch.rows, step)
        workers.map(walk, [starts[at : at + 8] for at in range(0, len(starts), 8)])
        return reached

    @cached_property
    def winners(self) -> Ints:
        """By node, the position of its class."""
        return np.array([node.winner if isinstance(node, Leaf) else 0 for node in self._nodes])

    @cached_property
    def labels(self) -> NDArray[np.generic]:
        """By node. Text, and integers beyond 64 bits, stay Python objects."""
        classes = self._tree.classes
        native = np.array(classes)
        exact = native.dtype.kind in "bi" or isinstance(classes[0], float)
        return (native if exact else np.array(classes, object))[self.winners]

    @cached_property
    def probabilities(self) -> Floats:
        """By node and class."""
        table = np.zeros((len(self._nodes), len(self._tree.classes)))
        for index, node in enumerate(self._nodes):
            if isinstance(node, Leaf):
                table[index] = self._tree.probabilities(node)
        return table
