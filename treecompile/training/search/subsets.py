"""The best way to part a feature's categories in two. Missing counts as a category."""

import math

import numpy as np

from treecompile.arrays import Floats, Ints
from treecompile.jit import inlined, kernel
from treecompile.training.search.categories import (
    Tally,
    count_categories,
    make_tally,
    mark_branches,
)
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
from treecompile.training.search.entries import Level, code_of

# Up to this many categories, every subset is tried. Above it, they are ordered by their share of
# one class and cut, which is exact for two classes; with more, the heaviest few each get a turn.
_EXHAUSTIVE = 8
_CLASSES_TRIED = 4
# Each step of a Gray code moves one category across, and together they visit every subset.
_GRAY_MOVES = np.array([(step & -step).bit_length() for step in range(1, 1 << _EXHAUSTIVE - 1)])


@kernel
def search_subsets(
    level: Level, features: Ints, criterion: Criterion, found: Floats, branches: Ints
) -> None:
    """As `search_cuts`. The choices are the number of categories."""
    tally = make_tally(level, features)
    keys, spare = np.empty((2, len(tally.rows)), np.int64)
    buckets, gray_moves = np.empty((4, 256), np.int32), _GRAY_MOVES.copy()
    right, untried = np.empty((2, level.totals.shape[1]), np.int64)
    for feature in features:
        for node in range(len(level.sizes)):
            entries = level.entries[level.begins[feature, node] : level.ends[feature, node]]
            if len(entries) == 0 or code_of(entries[0]) == code_of(entries[-1]):
                continue
            count = count_categories(entries, level.amounts, tally)
            totals, size = level.totals[node], level.sizes[node]
            weight, terms = summed(criterion, totals)
            classes = 0
            for label in range(len(totals)):
                untried[label] = totals[label]
                classes += totals[label] > 0

            best, best_side = math.inf, 0
            for _ in range(
                1 if count <= _EXHAUSTIVE or classes == 2 else min(classes, _CLASSES_TRIED)
            ):
                if count <= _EXHAUSTIVE:
                    moves = gray_moves[: (1 << count - 1) - 1]
                else:
                    _key_by_heaviest(tally, untried, keys[:count])
                    _order(keys[:count], spare[:count], buckets)
                    moves = keys[: count - 1]
                cost, steps, side = _try_moves(tally, count, moves, totals, size, criterion, right)
                if cost < best - ROUNDING * weight:
                    best, best_side = cost, side
                    if len(branches):
                        _replay(tally, count, moves[:steps])
                        mark_branches(entries, tally, branches)
            found[GAIN, feature, node] = impurity(criterion, weight, terms) - best
            found[SPREAD, feature, node] = two_way_spread(criterion, weight, best_side)
            found[CHOICES, feature, node] = count


@inlined
def _key_by_heaviest(tally: Tally, untried: Ints, keys: Ints) -> None:
    """A key holds the odds of the heaviest untried class above the category itself."""
    heaviest = 0
    for label in range(len(untried)):
        if untried[label] > untried[heaviest]:
            heaviest = label
    untried[heaviest] = 0
    for category in range(len(keys)):
        part = whole = 0
        for pair in range(tally.starts[category], tally.starts[category + 1]):
            part += tally.weights[pair] * (tally.labels[pair] == heaviest)
            whole += tally.weights[pair]
        # Floats that are not negative sort as their bits do.
        keys[category] = np.int64(np.float32(part / (whole - part)).view(np.int32)) << 32 | category


@inlined
def _order(keys: Ints, spare: Ints, buckets: Ints) -> None:
    """Sorts the keys by radix, a byte of their odds at a time, and leaves just the categories."""
    for byte in range(4):
        for bucket in range(256):
            buckets[byte, bucket] = 0
    for at in range(len(keys)):
        for byte in range(4):
            buckets[byte, keys[at] >> 32 + 8 * byte & 255] += 1
    for byte in range(4):
        before = 0
        for bucket in range(256):
            buckets[byte, bucket], before = before, before + buckets[byte, bucket]
        for at in range(len(keys)):
            bucket = keys[at] >> 32 + 8 * byte & 255
            spare[np.uint32(buckets[byte, bucket])] = keys[at]
            buckets[byte, bucket] += 1
        keys, spare = spare, keys
    for at in range(len(keys)):
        keys[at] &= (1 << 32) - 1


@inlined
def _try_moves(
    tally: Tally,
    count: int,
    moves: Ints,
    totals: Ints,
    size: int,
    criterion: Criterion,
    right: Ints,
) -> tuple[float, int, int]:
    """Starts with every category on the left, and finds the best point to stop moving them."""
    for category in range(count):
        tally.branches[category] = 0
    for label in range(len(right)):
        right[label] = 0
    weight, left_terms = summed(criterion, totals)
    right_weight, right_terms, right_rows = 0, 0.0, 0
    best, steps, side = math.inf, 0, 0
    for step in range(len(moves)):
        category = moves[step]
        way = 1 - 2 * tally.branches[category]
        tally.branches[category] += way
        right_rows += way * tally.rows[category]
        for pair in range(tally.starts[category], tally.starts[category + 1]):
            label, moved = tally.labels[pair], way * tally.weights[pair]
            on_left, on_right = totals[label] - right[label], right[label]
            left_terms += term(criterion, on_left - moved) - term(criterion, on_left)
            right_terms += term(criterion, on_right + moved) - term(criterion, on_right)
            right[label] += moved
            right_weight += moved
        if min(right_rows, size - right_rows) >= max(criterion.min_leaf, criterion.quorum):
            cost = impurity(criterion, weight - right_weight, left_terms)
            cost += impurity(criterion, right_weight, right_terms)
            if cost < best - ROUNDING * weight:
                best, steps, side = cost, step + 1, right_weight
    return best, steps, side


@inlined
def _replay(tally: Tally, count: int, moves: Ints) -> None:
    """Sets the branches that these moves lead to, with the first category in the first."""
    for category in range(count):
        tally.branches[category] = 0
    for category in moves:
        tally.branches[category] ^= 1
    flip = tally.branches[0]
    for category in range(count):
        tally.branches[category] ^= flip
