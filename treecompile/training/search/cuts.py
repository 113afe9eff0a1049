"""The best threshold or presence test on an ordered feature."""

import math
from typing import NamedTuple

import numpy as np

from treecompile.arrays import Floats, Ints
from treecompile.jit import inlined, kernel
from treecompile.training.search.criteria import (
    CHOICES,
    GAIN,
    ROUNDING,
    SPREAD,
    Criterion,
    impurity,
    summed,
    term,
    two_way_spread,
)
from treecompile.training.search.entries import (
    MISSING_CODE,
    Level,
    amount_of,
    code_of,
    label_of,
    row_of,
)


class Node(NamedTuple):
    entries: Ints
    amounts: Ints
    totals: Ints
    weight: int
    rows: int
    # The fewest rows on either side of a cut.
    least: int


class Cut(NamedTuple):
    cost: float
    # The first entry on the right, and the weight on the left.
    at: int
    weight: int


@kernel
def search_cuts(
    level: Level, features: Ints, criterion: Criterion, found: Floats, branches: Ints
) -> None:
    """Fills `found[:, feature, node]` and, unless it is empty, `branches[row]`.

    A feature that cannot reach `level.bars[node]` may be reported as having no split.
    """
    space = np.empty((2, level.totals.shape[1]), np.int64)
    for feature in features:
        for index in range(len(level.sizes)):
            _search_node(level, feature, index, criterion, space, found, branches)


@inlined
def _search_node(
    level: Level,
    feature: int,
    index: int,
    criterion: Criterion,
    space: Ints,
    found: Floats,
    branches: Ints,
) -> None:
    entries = level.entries[level.begins[feature, index] : level.ends[feature, index]]
    if len(entries) == 0 or code_of(entries[0]) == code_of(entries[-1]):
        return
    present = len(entries)
    while code_of(entries[present - 1]) == MISSING_CODE:
        present -= 1
    totals, rows = level.totals[index], level.sizes[index]
    weight, terms = summed(criterion, totals)
    whole, tie = impurity(criterion, weight, terms), ROUNDING * weight
    least = criterion.min_leaf
    if criterion.quorum:
        # C4.5 asks more of a cut in a large node: a tenth of the rows per class, up to 25.
        least = max(least, criterion.quorum, min(25, -(-rows // (10 * len(totals)))))
    node = Node(entries, level.amounts, totals, weight, rows, least)

    # Missing rows sort last, so the first scan has them on the right and ends on the presence
    # test. The second starts with them on the left.
    best, left_from, end = Cut(math.inf, 0, 0), 0, len(entries)
    while True:
        cut = _scan(node, end, whole - level.bars[index] + 4 * tie, criterion, space)
        if cut.cost < best.cost - tie or (cut.cost <= best.cost + tie and 0 < cut.at <= best.at):
            best, left_from = cut, end
        if end == present:
            break
        end = present
    if best.at == 0:
        return
    gain = whole - best.cost
    level.bars[index] = max(level.bars[index], gain - level.leeway[index])
    found[GAIN, feature, index] = gain
    found[SPREAD, feature, index] = two_way_spread(criterion, weight, best.weight)
    if criterion.counts_cuts:
        found[CHOICES, feature, index] = _count_cuts(node)
    if len(branches):
        for at in range(len(entries)):
            branches[row_of(entries[at])] = best.at <= at < left_from


@inlined
def _scan(node: Node, end: int, ceiling: float, criterion: Criterion, space: Ints) -> Cut:
    """The best cut in `entries[:end]`, with the entries after those on the left.

    Rows never lower a side's impurity, so no cut inside a block costs less than the two sides
    do without that block. Most blocks are therefore only counted.
    """
    left, before = space[0], space[1]
    for label in range(len(left)):
        left[label] = 0
    left_rows = _count(node.entries[end:], node.amounts, left)
    left_cost, _ = _costs(node, left, criterion)
    best = Cut(math.inf, 0, 0)
    size = max(12, 2 * len(left), int(math.sqrt(end)) >> 1)
    for start in range(0, end - 1, size):
        stop = min(start + size, end - 1)
        for label in range(len(left)):
            before[label] = left[label]
        rows_before, cost_before = left_rows, left_cost
        left_rows += _count(node.entries[start:stop], node.amounts, left)
        left_cost, right_cost = _costs(node, left, criterion)
        if cost_before + right_cost < min(ceiling, best.cost) and code_of(
            node.entries[start]
        ) != code_of(node.entries[stop]):
            best = _try_each(node, start, stop, before, rows_before, criterion, best)
    return best


@inlined
def _count(entries: Ints, amounts: Ints, weights: Ints) -> int:
    """Adds entries to the class weights, and returns their rows."""
    if len(amounts) == 0 and len(weights) == 2:
        second = 0
        for at in range(len(entries)):
            second += label_of(entries[at])
        weights[0] += len(entries) - second
        weights[1] += second
        return len(entries)
    total = 0
    for at in range(len(entries)):
        weight, rows = amount_of(amounts, entries[at])
        weights[label_of(entries[at])] += weight
        total += rows
    return total


@inlined
def _count_cuts(node: Node) -> int:
    cuts = rows = 0
    for at in range(len(node.entries) - 1):
        rows += amount_of(node.amounts, node.entries[at])[1]
        apart = code_of(node.entries[at]) != code_of(node.entries[np.uint64(at + 1)])
        cuts += apart & (min(rows, node.rows - rows) >= node.least)
    return cuts


@inlined
def _sides(node: Node, left: Ints, criterion: Criterion) -> tuple[int, float, float]:
    weight, left_terms, right_terms = 0, 0.0, 0.0
    for label in range(len(left)):
        weight += left[label]
        left_terms += term(criterion, left[label])
        right_terms += term(criterion, node.totals[label] - left[label])
    return weight, left_terms, right_terms


@inlined
def _costs(node: Node, left: Ints, criterion: Criterion) -> tuple[float, float]:
    weight, left_terms, right_terms = _sides(node, left, criterion)
    left_cost = impurity(criterion, weight, left_terms) if weight else 0.0
    return left_cost, impurity(criterion, node.weight - weight, right_terms)


@inlined
def _try_each(
    node: Node, start: int, stop: int, left: Ints, rows: int, criterion: Criterion, best: Cut
) -> Cut:
    """Tries the cut after each of `entries[start:stop]`."""
    weight, left_terms, right_terms = _sides(node, left, criterion)
    tie = ROUNDING * node.weight
    for at in range(start, stop):
        packed = node.entries[np.uint64(at)]
        label = label_of(packed)
        moved, moved_rows = amount_of(node.amounts, packed)
        on_left, on_right = left[label], node.totals[label] - left[label]
        left[label] = on_left + moved
        left_terms += term(criterion, on_left + moved) - term(criterion, on_left)
        right_terms += term(criterion, on_right - moved) - term(criterion, on_right)
        weight += moved
        rows += moved_rows
        cost = impurity(criterion, weight, left_terms)
        cost += impurity(criterion, node.weight - weight, right_terms)
        apart = code_of(node.entries[np.uint64(at + 1)]) != code_of(packed)
        if apart & (cost < best.cost - tie) & (min(rows, node.rows - rows) >= node.least):
            best = Cut(cost, at + 1, weight)
    return best
