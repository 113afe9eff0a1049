"""What the tests on a path have established about one feature."""

import math
from collections.abc import Iterator
from itertools import chain
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from treecompile.ir import Feature, Kind, Match, Split, Threshold


class Interval(Struct, frozen=True, gc=False):
    """The values from `low` to `high`, both included, and perhaps the missing value."""

    low: float
    high: float
    missing: bool
    # Dates and timestamps are whole numbers.
    whole: bool

    @property
    def present(self) -> bool:
        return self.low <= self.high

    def after(self, cut: float) -> float:
        return cut + 1 if self.whole else math.nextafter(cut, math.inf)

    def before(self, cut: float) -> float:
        return -self.after(-cut)


class Categories(Struct, frozen=True, gc=False):
    """The `values` or, if `inverted`, all text but them; and perhaps the missing value."""

    values: frozenset[str]
    inverted: bool
    missing: bool

    @property
    def present(self) -> bool:
        return self.inverted or bool(self.values)

    @property
    def is_one_value(self) -> bool:
        return len(self.values) == 1 and not (self.inverted or self.missing)

    def __contains__(self, value: str) -> bool:
        return (value in self.values) != self.inverted


Region = Interval | Categories
# A feature that no test has narrowed is left out.
Known = dict[int, Region]
# Branches, each with the values that take it.
Parts = list[tuple[int, Region]]


def anything(feature: Feature) -> Region:
    if feature.kind.ordered:
        return Interval(-math.inf, math.inf, True, feature.kind is not Kind.NUMBER)
    if feature.kind is Kind.TRUTH:
        return Categories(frozenset(feature.values), False, True)
    return Categories(frozenset(), True, True)


def only_missing(region: Region) -> Region:
    if isinstance(region, Interval):
        return Interval(math.inf, -math.inf, region.missing, region.whole)
    return Categories(frozenset(), False, region.missing)


def only(region: Region, value: float | str | None) -> Region:
    """The part of a region that is one of its values."""
    if value is None:
        return only_missing(region)
    if isinstance(value, str):
        return Categories(frozenset((value,)), False, False)
    return Interval(value, value, False, isinstance(region, Interval) and region.whole)


def holds(region: Region, value: Any) -> bool:
    if value is None:
        return region.missing
    return region.low <= value <= region.high if isinstance(region, Interval) else value in region


def divide(region: Region, node: Split) -> Parts:
    """The branches that some value of the region takes, each with the values that take it."""
    missing = node.missing if region.missing else None
    if isinstance(region, Interval) and isinstance(node, Threshold):
        return _cut(region, node.cut, missing)
    parts = enumerate(_parts(region, node, missing))
    return [(branch, part) for branch, part in parts if part.missing or part.present]


def _cut(region: Interval, cut: float, missing: int | None) -> Parts:
    low, high, whole = region.low, region.high, region.whole
    below, above = min(high, cut), max(low, region.after(cut))
    parts: Parts = []
    if low <= below or missing == 0:
        parts.append((0, Interval(low, below, missing == 0, whole)))
    if above <= high or missing == 1:
        parts.append((1, Interval(above, high, missing == 1, whole)))
    return parts


def _parts(region: Region, node: Split, missing: int | None) -> Iterator[Region]:
    if isinstance(region, Categories) and isinstance(node, Match):
        for branch, group in enumerate(node.groups):
            if branch == node.unseen:
                others = chain(*node.groups[:branch], *node.groups[branch + 1 :])
                rest = region.values.union if region.inverted else region.values.difference
                yield Categories(rest(others), region.inverted, missing == branch)
            else:
                values = frozenset(filter(region.__contains__, group))
                yield Categories(values, False, missing == branch)
    else:
        yield from (replace(region, missing=False), only_missing(region))
