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
    most_entries,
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
    space = np.empty((5, most_entries(level, features) + 1), np.int64)
    return Tally(space[0], space[1], space[2], space[3], space[4])


@inlined
def count_categories(entries: Ints, amounts: Ints, tally: Tally) -> int:
    """Fills the tally, and returns the number of categories. Missing counts as the last."""
    # Each entry writes its running sums, so there is no branch for the processor to guess.
    category = pair = -1
    previous, weight, rows = -1, 0, 0
    for at in range(len(entries)):
        packed = entries[at]
        same_pair = (packed ^ previous) >> ROW_BITS == 0
        same_category = (packed ^ previous) >> CODE_SHIFT == 0
        own_weight, own_rows = amount_of(amounts, packed)
        weight, rows = weight * same_pair + own_weight, rows * same_category + own_rows
        pair, category, previous = pair + 1 - same_pair, category + 1 - same_category, packed
        tally.labels[np.uint64(pair)], tally.weights[np.uint64(pair)] = label_of(packed), weight
        tally.rows[np.uint64(category)], tally.starts[np.uint64(category + 1)] = rows, pair + 1
    tally.starts[0] = 0
    return category + 1


@inlined
def mark_branches(entries: Ints, tally: Tally, branches: Ints) -> None:
    """Gives each row the branch of its category."""
    category = 0
    for at in range(len(entries)):
        category += at > 0 and code_of(entries[at]) != code_of(entries[at - 1])
        branches[row_of(entries[at])] = tally.branches[category]
