"""The intermediate representation: what a tree is, and how it is saved."""

from treecompile.ir.errors import TreecompileError
from treecompile.ir.features import Feature, Kind
from treecompile.ir.nodes import Leaf, Match, Node, Presence, Split, Threshold
from treecompile.ir.tree import Label, Origin, Tree

__all__ = [
    "Feature",
    "Kind",
    "Label",
    "Leaf",
    "Match",
    "Node",
    "Origin",
    "Presence",
    "Split",
    "Threshold",
    "Tree",
    "TreecompileError",
]
