"""The four kinds of node.

`feature` is a position in the tree's schema, and `children` are positions in its nodes.
A branch, such as `missing` or `unseen`, is a position in `children`.
"""

from typing import ClassVar

from msgspec import Struct


class _Node(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True, gc=False):
    pass


class Leaf(_Node, frozen=True, tag="leaf"):
    """An answer: the training rows of each class, and their weights if rows were weighted."""

    counts: tuple[int, ...]
    weights: tuple[float, ...] | None = None
    children: ClassVar[tuple[int, ...]] = ()

    @property
    def votes(self) -> tuple[float, ...]:
        return self.weights or self.counts

    @property
    def winner(self) -> int:
        """The position of the class that it answers. A tie goes to the first."""
        return self.votes.index(max(self.votes))


class Threshold(_Node, frozen=True, tag="threshold"):
    """`value <= cut` takes the first branch, and a larger value the second."""

    feature: int
    cut: float
    children: tuple[int, int]
    missing: int


class Match(_Node, frozen=True, tag="match"):
    """A value takes the branch whose group lists it, or `unseen` if none does."""

    feature: int
    groups: tuple[tuple[str, ...], ...]
    children: tuple[int, ...]
    missing: int
    unseen: int


class Presence(_Node, frozen=True, tag="presence"):
    """Any value takes the first branch, and a missing one the second."""

    feature: int
    children: tuple[int, int]
    missing: ClassVar[int] = 1


Split = Threshold | Match | Presence
Node = Leaf | Split
