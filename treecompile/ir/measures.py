"""Figures that follow from a tree's leaf counts."""

import math
from collections.abc import Sequence

from treecompile.ir.nodes import Leaf
from treecompile.ir.tree import Tree


def pool(leaves: Sequence[Leaf]) -> Leaf:
    """One leaf that holds the rows of several."""
    counts = tuple(map(sum, zip(*(leaf.counts for leaf in leaves), strict=True)))
    if all(leaf.weights is None for leaf in leaves):
        return Leaf(counts)
    return Leaf(counts, tuple(map(math.fsum, zip(*(leaf.votes for leaf in leaves), strict=True))))


def subtree_totals(tree: Tree) -> list[Leaf]:
    """For each node, the leaf that holds all the training rows below it."""
    totals: dict[int, Leaf] = {}
    for index in reversed(range(len(tree.nodes))):
        node = tree.nodes[index]
        totals[index] = node if isinstance(node, Leaf) else pool([totals[c] for c in node.children])
    return [totals[index] for index in range(len(tree.nodes))]


def importance(tree: Tree) -> dict[str, float]:
    """Each feature's share of the information that the tests gain on the training rows."""
    bits = [_entropy(leaf.votes) for leaf in subtree_totals(tree)]
    gains = [0.0] * len(tree.schema)
    for index, node in enumerate(tree.nodes):
        if not isinstance(node, Leaf):
            gains[node.feature] += max(0.0, bits[index] - sum(bits[c] for c in node.children))
    total = sum(gains) or 1.0
    return {name: gain / total for name, gain in zip(tree.features, gains, strict=True)}


def _entropy(votes: Sequence[float]) -> float:
    total = math.log2(sum(votes))
    return sum(vote * (total - math.log2(vote)) for vote in votes if vote)
