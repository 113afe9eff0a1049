"""The best threshold or presence test on an ordered feature."""

import math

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


@kernel
def search_cuts(
    level: Level, features: Ints, criterion: Criterion, found: Floats, branches: Ints
) -> None:
    """Fills `found[:, feature, node]` and, unless it is empty, `branches[row]`."""
    left = np.empty(level.totals.shape[1], np.int64)
    for feature in features:
        for node in range(len(level.sizes)):
            _search_node(level, feature, node, criterion, left, found, branches)


@inlined
def _search_node(
    level: Level,
    feature: int,
    node: int,
    criterion: Criterion,
    left: Ints,
    found: Floats,
    branches: Ints,
) -> None:
    entries = level.entries[level.begins[feature, node] : level.ends[feature, node]]
    if len(entries) == 0 or code_of(entries[0]) == code_of(entries[-1]):
        return
    present = len(entries)
    while code_of(entries[present - 1]) == MISSING_CODE:
        present -= 1
    totals, size = level.totals[node], level.sizes[node]
    weight, terms = summed(criterion, totals)
    tie = ROUNDING * weight

    best, cut, side, choices, left_from = math.inf, 0, 0, 0, 0
    # Missing rows sort last, so the first scan has them on the right and ends on the presence
    # test. The second starts with them on the left.
    for end in (len(entries), present):
        cost, at, left_weight, tried = _scan(
            entries, end, level.amounts, totals, size, criterion, left
        )
        if cost < best - tie or (cost <= best + tie and 0 < at <= cut):
            best, cut, side, left_from = cost, at, left_weight, end
        choices = max(choices, tried)
        if present == len(entries):
            break
    if cut == 0:
        return
    found[GAIN, feature, node] = impurity(criterion, weight, terms) - best
    found[SPREAD, feature, node] = two_way_spread(criterion, weight, side)
    found[CHOICES, feature, node] = choices
    if len(branches):
        for at in range(len(entries)):
            branches[row_of(entries[at])] = cut <= at < left_from


@inlined
def _scan(
    entries: Ints,
    end: int,
    amounts: Ints,
    totals: Ints,
    size: int,
    criterion: Criterion,
    left: Ints,
) -> tuple[float, int, int, int]:
    """Tries each cut in `entries[:end]`, with the entries after those on the left."""
    for label in range(len(left)):
        left[label] = 0
    left_rows = 0
    for packed in entries[end:]:
        moved, rows = amount_of(amounts, packed)
        left[label_of(packed)] += moved
        left_rows += rows
    left_weight, left_terms = summed(criterion, left)
    right_weight, right_terms = 0, 0.0
    for label in range(len(left)):
        right_weight += totals[label] - left[label]
        right_terms += term(criterion, totals[label] - left[label])
    tie = ROUNDING * (left_weight + right_weight)
    least = criterion.min_leaf
    if criterion.quorum:
        # C4.5 asks more of a cut in a large node: a tenth of the rows per class, up to 25.
        least = max(least, criterion.quorum, min(25, -(-size // (10 * len(left)))))

    best, cut, side, tried = math.inf, 0, 0, 0
    for at in range(1, end):
        packed = entries[np.uint64(at - 1)]
        label = label_of(packed)
        moved, rows = amount_of(amounts, packed)
        on_left = left[label]
        on_right = totals[label] - on_left
        left[label] = on_left + moved
        left_terms += term(criterion, on_left + moved) - term(criterion, on_left)
        right_terms += term(criterion, on_right - moved) - term(criterion, on_right)
        left_weight += moved
        right_weight -= moved
        left_rows += rows
        allowed = (code_of(entries[np.uint64(at)]) != code_of(packed)) & (
            min(left_rows, size - left_rows) >= least
        )
        tried += allowed
        cost = impurity(criterion, left_weight, left_terms)
        cost += impurity(criterion, right_weight, right_terms)
        if allowed & (cost < best - tie):
            best, cut, side = cost, at, left_weight
    return best, cut, side, tried
