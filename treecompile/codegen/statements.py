"""The lowered form of a tree: functions of `if`, `elif` and `else` that any language can print."""

from typing import Literal

from msgspec import Struct

from treecompile.ir import Kind, Leaf, Split
from treecompile.ir.features import iso_text


class Compare(Struct, frozen=True, gc=False):
    """`value > cut` if `above`, or else `value <= cut`."""

    feature: int
    above: bool
    cut: float
    # Whether a missing value passes, or None where none can arrive.
    missing: bool | None

    def against(self, kind: Kind) -> tuple[str, float | str]:
        """The operator and operand. A date meets the first of the upper side, so times are moot."""
        if kind is Kind.NUMBER:
            return ">" if self.above else "<=", self.cut
        return ">=" if self.above else "<", iso_text(kind, self.cut + 1)


class Among(Struct, frozen=True, gc=False):
    """The value is one of `values`, or is missing and `missing` is set; or, `negated`, neither."""

    feature: int
    values: tuple[str, ...]
    missing: bool
    negated: bool


Test = Compare | Among


class If(Struct, frozen=True, gc=False):
    depth: int
    kind: Literal["if", "elif"]
    test: Test


class Mark(Struct, frozen=True, gc=False):
    depth: int
    kind: Literal["else", "end"]


class Return(Struct, frozen=True, gc=False):
    depth: int
    leaf: Leaf


class Call(Struct, frozen=True, gc=False):
    """Returns what another function of the same program returns."""

    depth: int
    part: int


class Note(Struct, frozen=True, gc=False):
    """Records, for an explanation, that a branch was taken."""

    depth: int
    node: Split
    branch: int
    may_be_missing: bool


Statement = If | Mark | Return | Call | Note
# Every path through a function returns. The first function of a program is its entry.
Program = list[list[Statement]]


def features_used(program: Program) -> list[list[int]]:
    """For each function, the features that it or a function that it calls reads."""
    used: list[set[int]] = [set() for _ in program]
    for part in reversed(range(len(program))):
        for statement in program[part]:
            if isinstance(statement, If):
                used[part].add(statement.test.feature)
            elif isinstance(statement, Note):
                used[part].add(statement.node.feature)
            elif isinstance(statement, Call):
                used[part] |= used[statement.part]
    return [sorted(features) for features in used]
