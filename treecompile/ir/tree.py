"""A whole tree, checked when it is built."""

import math
from collections.abc import Callable
from functools import cached_property
from typing import TypeVar, cast

from msgspec import Struct

from treecompile.ir.features import Feature
from treecompile.ir.nodes import Leaf, Node
from treecompile.ir.validation import check_classes, check_nodes, check_schema, require

Label = bool | int | float | str
Derived = TypeVar("Derived")


class Origin(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """How a tree was made."""

    algorithm: str
    # Accuracy from 0 to 1 on rows that the measured trees were not grown on.
    accuracy: float | None = None
    # It comes from a held-out share of the rows, not from every fold.
    held_out: bool = False


class Tree(Struct, frozen=True, dict=True, omit_defaults=True, forbid_unknown_fields=True):
    """A decision tree. The root is `nodes[0]`, and each child comes after its one parent."""

    schema: tuple[Feature, ...]
    classes: tuple[Label, ...]
    nodes: tuple[Node, ...]
    label: str | None = None
    # Imaginary rows, shared evenly among the classes, that each leaf's probabilities include.
    smoothing: float = 1.0
    origin: Origin | None = None

    def __post_init__(self) -> None:
        check_schema(self.schema)
        check_classes(self.classes)
        check_nodes(self.nodes, self.schema, len(self.classes))
        require(0 <= self.smoothing < math.inf, "the smoothing is not a number of rows")
        if self.origin is not None:
            require(0 <= (self.origin.accuracy or 0) <= 1, "the accuracy is not from 0 to 1")

    @cached_property
    def features(self) -> tuple[str, ...]:
        """The names of the features, in table order."""
        return tuple(feature.name for feature in self.schema)

    @cached_property
    def tested(self) -> tuple[int, ...]:
        """The positions of the features that some node tests."""
        return tuple(sorted({node.feature for node in self.nodes if not isinstance(node, Leaf)}))

    @cached_property
    def leaves(self) -> tuple[Leaf, ...]:
        return tuple(node for node in self.nodes if isinstance(node, Leaf))

    @property
    def leaf_count(self) -> int:
        return len(self.leaves)

    @cached_property
    def depth(self) -> int:
        """The number of tests on the longest path."""
        depths = [0] * len(self.nodes)
        for index, node in enumerate(self.nodes):
            for child in node.children:
                depths[child] = depths[index] + 1
        return max(depths)

    def derived(self, key: str, make: Callable[[], Derived]) -> Derived:
        """What `make` works out from this tree. A tree never changes, so it runs once."""
        if key not in vars(self):
            vars(self)[key] = make()
        return cast(Derived, vars(self)[key])

    def probabilities(self, leaf: Leaf) -> tuple[float, ...]:
        """Each class's probability at a leaf. Smoothing keeps the classes in order."""
        share = self.smoothing / len(self.classes)
        total = math.fsum(leaf.votes) + self.smoothing
        return tuple((vote + share) / total for vote in leaf.votes)
