"""Stratified folds for cross-validation."""

import numpy as np

from treecompile.arrays import Ints

Fold = tuple[Ints, Ints]


def stratified_folds(
    rows: Ints, labels: Ints, folds: int, used: int | None = None, shuffle: int = 0
) -> list[Fold]:
    """The training rows and the held-out rows of the first `used` folds, always the same ones."""
    # RandomState, unlike NumPy's newer generators, promises the same stream in every release.
    shuffled = np.random.RandomState(1 + shuffle).permutation(len(rows))
    by_class = shuffled[np.argsort(labels[rows[shuffled]].astype(np.uint16), kind="stable")]
    fold_of = np.empty(len(rows), np.int64)
    fold_of[by_class] = np.arange(len(rows)) % folds
    return [(rows[fold_of != fold], rows[fold_of == fold]) for fold in range(used or folds)]
