"""The one input of every split search.

An entry packs a value's code, a class and a row into one integer. A node's entries for a feature
are sorted by code, with missing values last, and those of a category also by class. An entry
stands for one training row, or for the many rows in a cell of a histogram.
"""

from typing import Any, NamedTuple

import numpy as np

from treecompile.arrays import Floats, Ints
from treecompile.jit import inlined

ROW_BITS, LABEL_BITS = 26, 10
CODE_SHIFT = ROW_BITS + LABEL_BITS
MISSING_CODE = (1 << (63 - CODE_SHIFT)) - 1
# `amounts` for entries that are each one row of weight one.
PLAIN = np.empty((0, 2), np.int64)


class Level(NamedTuple):
    """The nodes that are being split."""

    entries: Ints
    # `entries[begins[feature, node]:ends[feature, node]]` are one node's, on one feature.
    begins: Ints
    ends: Ints
    # By an entry's row: its weight, and how many training rows it stands for.
    amounts: Ints
    # By node: the weight of each class, and the number of training rows.
    totals: Ints
    sizes: Ints
    # By node: the gain that a cut must reach to matter. A search raises it to its own gain less
    # the leeway. Threads may overwrite each other's bars, since any of them is safe.
    bars: Floats
    leeway: Floats

    @staticmethod
    def can_hold(rows: int) -> bool:
        return rows < 1 << ROW_BITS


@inlined
def most_entries(level: Level, features: Ints) -> int:
    most = 0
    for feature in features:
        for node in range(len(level.sizes)):
            most = max(most, level.ends[feature, node] - level.begins[feature, node])
    return most


@inlined
def entry(code: Any, label: Any, row: Any) -> Any:
    return code << CODE_SHIFT | label << ROW_BITS | row


@inlined
def code_of(packed: int) -> int:
    return packed >> CODE_SHIFT


@inlined
def label_of(packed: int) -> int:
    return packed >> ROW_BITS & (1 << LABEL_BITS) - 1


@inlined
def row_of(packed: Any) -> Any:
    return packed & (1 << ROW_BITS) - 1


@inlined
def amount_of(amounts: Ints, packed: int) -> tuple[int, int]:
    if len(amounts) == 0:
        return 1, 1
    return amounts[row_of(packed), 0], amounts[row_of(packed), 1]
