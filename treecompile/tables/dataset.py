"""Typed columns: what reading gives to training and scoring."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from treecompile.ir import Feature, Label

# An ordered feature is float64, with NaN for missing; dates and timestamps are whole days and
# seconds. Any other is int32: a position in `Feature.values`, or one of the two codes below.
# A column may be a read-only or strided view of the caller's data.
Column = NDArray[Any]
MISSING = -1
UNSEEN = -2


@dataclass(frozen=True)
class Labels:
    classes: tuple[Label, ...]
    # Each row's position in `classes`, or `MISSING` if it has no label.
    codes: NDArray[np.int32]
    remarks: tuple[tuple[str, str], ...] = ()


@dataclass(frozen=True)
class Dataset:
    """The labelled rows of a table."""

    schema: tuple[Feature, ...]
    columns: tuple[Column, ...]
    label: str | None
    # Sorted. `labels` holds each row's position in it.
    classes: tuple[Label, ...]
    labels: NDArray[np.int32]
    # Each row's weight as the user gave it: finite and above zero.
    weights: NDArray[np.float64] | None = None
    # Why that column is the label, such as "the last column".
    label_reason: str = ""
    # One sentence for each thing that reading skipped, left out, merged or assumed.
    notes: tuple[str, ...] = ()

    def __len__(self) -> int:
        return len(self.labels)
