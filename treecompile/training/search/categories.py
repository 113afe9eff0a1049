"""Sums a node's entries by category and class, for the two searches over categories."""

from typing import NamedTuple

import numpy as np

from treecompile.arrays import Ints
from treecompile.jit import inlined, kernel
from treecompile.training.search.entries import (
    CODE_SHIFT,
    ROW_BITS,
    Level,
    amount_of,
    code_of,
    label_of,
    row_of,
)


class Tally(NamedTuple):
    """Only the pairs of category and class that occur are held, so many of either are cheap."""

    # By category. Its pairs are those from `starts[category]` to `starts[category + 1]`.
    starts: Ints
    rows: Ints
    branches: Ints
    # By pair.
    labels: Ints
    weights: Ints


@kernel
def make_tally(level: Level, features: Ints) -> Tally:
    longest = 0
    for feature in features:
        for node in range(len(level.sizes)):
            longest = max(longest, level.ends[feature, node] - level.begins[feature, node])
    space = np.empty((5, longest + 1), np.int64)
    return Tally(space[0], space[1], space[2], space[3], space[4])


@inlined
def count_categories(entries: Ints, amounts: Ints, tally: Tally) -> int:
    """Fills the tally, and returns the number of categories. Missing counts as the last."""
    categories = pairs = at = 0
    while at < len(entries):
        first = entries[np.uint64(at)]
        if at == 0 or (first ^ entries[np.uint64(at - 1)]) >> CODE_SHIFT:
            tally.starts[categories] = pairs
            tally.rows[categories] = 0
            categories += 1
        weight = rows = 0
        while at < len(entries) and not (first ^ entries[np.uint64(at)]) >> ROW_BITS:
            entry_weight, entry_rows = amount_of(amounts, entries[np.uint64(at)])
            weight += entry_weight
            rows += entry_rows
            at += 1
        tally.rows[categories - 1] += rows
        tally.labels[pairs] = label_of(first)
        tally.weights[pairs] = weight
        pairs += 1
    tally.starts[categories] = pairs
    return categories


@inlined
def mark_branches(entries: Ints, tally: Tally, branches: Ints) -> None:
    """Gives each row the branch of its category."""
    category = 0
    for at in range(len(entries)):
        category += at > 0 and code_of(entries[at]) != code_of(entries[at - 1])
        branches[row_of(entries[at])] = tally.branches[category]
