"""Numeric columns that name their rows rather than describe them."""

import re

import numpy as np

from treecompile.tables.dataset import Column
from treecompile.tables.training.distinct import IDENTIFIER_ROWS

# The word stands alone, as in `customer_id`, `ID` and `PassengerId`, but not `paid`.
_IDENTIFIER_NAME = re.compile(
    r"(?i:(?<![a-z])(id|uid|uuid)(?![a-z]))|[a-z](Id|ID|No|Key)$|^(id|ID)[A-Z]"
    r"|(?i:(user|customer|client|order|account|patient|product|row|record|item)_?(id|number)$)"
    r"|(?i:(?<![a-z])(no|nr|key|serial)\.?$|^(#|row|index|idx)$)|编号$|序号$"
)
# What pandas calls the index that it wrote and read back.
_INDEX_NAME = re.compile(r"|Unnamed: 0(\.\d+)?")


def is_index_name(name: str) -> bool:
    return _INDEX_NAME.fullmatch(name) is not None


def numbers_its_rows(name: str, numbers: Column, leading: bool) -> bool:
    if len(numbers) < IDENTIFIER_ROWS:
        return False
    if leading and numbers[0] in (0, 1) and numbers[1] == numbers[0] + 1:
        # Rows that were left out leave gaps, but a measurement would leave many.
        steps = np.diff(numbers)
        if (steps >= 1).all() and (steps == 1).mean() >= 0.9 and are_integers(numbers):
            return True
    if _IDENTIFIER_NAME.search(name) is None:
        return False
    present = numbers[~np.isnan(numbers)]
    return are_integers(present) and IDENTIFIER_ROWS <= len(present) == len(np.unique(present))


def are_integers(numbers: Column) -> bool:
    return bool((numbers == np.rint(numbers)).all())
