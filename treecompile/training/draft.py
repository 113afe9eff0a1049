"""Trees while they are being trained: arrays that kernels can walk, prune and graft."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from treecompile.arrays import Flags, Floats, Ints, Records
from treecompile.jit import kernel
from treecompile.scoring.walk import NODE, Routes


@dataclass(frozen=True)
class Draft:
    """One tree or several. Roots come first, and children after their parent."""

    nodes: Records
    listing: Ints
    # By node: the training values on either side of its cut.
    gaps: Floats
    # By node and class.
    counts: Ints
    weights: Ints

    @classmethod
    def of_leaves(cls, counts: Ints, weights: Ints) -> Self:
        size = len(counts)
        return cls(
            np.zeros(size, NODE), np.zeros((0, 2), np.int32), np.zeros((size, 2)), counts, weights
        )

    @property
    def routes(self) -> Routes:
        return Routes(self.nodes, self.listing)

    @property
    def splits(self) -> Flags:
        return self.nodes["width"] > 0

    @property
    def leaf_count(self) -> int:
        return len(self.nodes) - int(np.count_nonzero(self.splits))

    @property
    def rows_right(self) -> int:
        leaves = np.flatnonzero(~self.splits)
        return int(self.counts[leaves, self.winners[leaves]].sum())

    @cached_property
    def winners(self) -> Ints:
        return self.weights.argmax(axis=1)  # type: ignore[no-any-return]

    @cached_property
    def errors(self) -> Ints:
        """The training weight that each node would get wrong as a leaf."""
        return self.weights.sum(axis=1) - self.weights.max(axis=1)  # type: ignore[no-any-return]

    @cached_property
    def depths(self) -> Ints:
        depths = np.zeros(len(self.nodes), np.int64)
        _measure_depths(self.nodes, depths)
        return depths

    def cut_off(self, where: Flags) -> "Draft":
        """The same nodes, with these as leaves. What lay below them stays, out of reach."""
        nodes = self.nodes.copy()
        nodes["width"][where] = 0
        return replace(self, nodes=nodes)

    def subtree(self, root: int = 0, keep: Flags | None = None) -> "Draft":
        """The tree from `root`, where only the nodes in `keep` still split."""
        splits = self.splits if keep is None else self.splits & keep
        order = np.empty(len(self.nodes), np.int64)
        order = order[: _breadth_first(self.nodes, splits, root, order)]
        nodes = self.nodes[order]
        nodes[~splits[order]] = np.zeros((), NODE)
        nodes["first"] = 1 + np.cumsum(nodes["width"]) - nodes["width"]
        return Draft(nodes, self.listing, self.gaps[order], self.counts[order], self.weights[order])


def graft(base: Draft, grafts: Sequence[tuple[Ints, Draft]]) -> Draft:
    """Puts the roots of each graft in place of the given nodes, which may be an earlier graft's."""
    parts = [base, *(draft for _, draft in grafts)]
    nodes = np.zeros(sum(len(part.nodes) for part in parts), NODE)
    gaps = np.concatenate([part.gaps for part in parts])
    nodes[: len(base.nodes)] = base.nodes
    end, listed = len(base.nodes), len(base.listing)
    for places, draft in grafts:
        added = nodes[end : end + len(draft.nodes)]
        added[:] = draft.nodes
        added["first"] += end
        added["start"] += listed
        added["stop"] += listed * (added["stop"] > 0)
        nodes[places], gaps[places] = added[: len(places)], draft.gaps[: len(places)]
        end, listed = end + len(added), listed + len(draft.listing)
    return Draft(
        nodes,
        np.concatenate([part.listing for part in parts]),
        gaps,
        np.concatenate([part.counts for part in parts]),
        np.concatenate([part.weights for part in parts]),
    )


@kernel
def add_up(nodes: Records, amounts: Ints) -> None:
    """Gives each split, for each class, the sum of the amounts at the leaves below it."""
    for index in range(len(nodes) - 1, -1, -1):
        node = nodes[index]
        for label in range(amounts.shape[1] if node.width else 0):
            amounts[index, label] = 0
            for child in range(node.first, node.first + node.width):
                amounts[index, label] += amounts[child, label]


@kernel
def _breadth_first(nodes: Records, splits: Flags, root: int, order: Ints) -> int:
    order[0] = root
    at, size = 0, 1
    while at < size:
        if splits[order[at]]:
            node = nodes[order[at]]
            for branch in range(node.width):
                order[size] = node.first + branch
                size += 1
        at += 1
    return size


@kernel
def _measure_depths(nodes: Records, depths: Ints) -> None:
    for index in range(len(nodes)):
        for branch in range(nodes[index].width):
            depths[nodes[index].first + branch] = depths[index] + 1
