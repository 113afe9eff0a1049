"""Which tables get the exact tree by default, because pruning could only lose their rules."""

import numpy as np

from treecompile.training.settings import Settings
from treecompile.training.table import Table

_SMALL_TABLE_ROWS = 100
_DECISION_TABLE_NUMBERS = 20


def why_exact(table: Table, settings: Settings) -> str | None:
    if settings.prune == "none" or settings.algorithm == "c45":
        return None
    if len(table) < _SMALL_TABLE_ROWS:
        return f"the table has fewer than {_SMALL_TABLE_ROWS} rows"
    return "the table lists every combination once" if _is_decision_table(table) else None


def _is_decision_table(table: Table) -> bool:
    combination, combinations = np.zeros(len(table), np.int64), 1
    for column, ordered in zip(table.values, table.ordered, strict=True):
        # The first rows are enough to rule out nearly every table with a measurement in it.
        for some in (column[:1000], column):
            values, codes = np.unique(some, return_inverse=True)
            if ordered and len(values) > _DECISION_TABLE_NUMBERS:
                return False
        combinations *= len(values)
        if len(table) % combinations:
            return False
        combination = combination * len(values) + codes
    return combinations == len(table) and bool(np.bincount(combination).max() == 1)
