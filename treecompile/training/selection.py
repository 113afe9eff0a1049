"""Chooses how to grow and how hard to prune, by the errors on held-out rows."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from treecompile.arrays import Floats, Ints
from treecompile.training.draft import Draft
from treecompile.training.pruning.prices import Pruning
from treecompile.training.pruning.pruner import answers, count_leaves, splits_to_keep

LEAVES, WRONG_WEIGHT, WEIGHT, WRONG_ROWS, ROWS = range(5)


class HeldOut(NamedTuple):
    """Rows that a tree was not grown on, singly or in groups, and the leaves that they reach."""

    leaves: Ints
    labels: Ints
    weights: Ints
    rows: Ints


def try_prunings(
    draft: Draft, held: HeldOut, prunings: Sequence[Pruning], unit: float, budget: int | None
) -> Floats:
    """The five figures above, for each pruning."""
    results = []
    for pruning in prunings:
        keep = splits_to_keep(draft, pruning, unit, budget)
        wrong = answers(draft, keep)[held.leaves] != held.labels
        weights, rows = held.weights, held.rows
        results.append(
            (count_leaves(draft, keep), weights @ wrong, weights.sum(), rows @ wrong, rows.sum())
        )
    return np.array(results, np.float64)


def select(results: Floats, tolerance: float) -> tuple[int, float]:
    """The best candidate in `results[fold, candidate, figure]`, and the accuracy to expect.

    For that accuracy, each fold is scored with the candidate that the other folds would choose.
    """
    total = results.sum(axis=0)
    others = total - results if len(results) > 1 else results
    scored = results[np.arange(len(results)), [_best(rest, tolerance) for rest in others]]
    return _best(total, tolerance), float(1 - scored[:, WRONG_ROWS].sum() / scored[:, ROWS].sum())


def _best(results: Floats, tolerance: float) -> int:
    error = results[:, WRONG_WEIGHT] / results[:, WEIGHT]
    least = error.min()
    near = error <= least + tolerance * np.sqrt(least * (1 - least) / results[0, ROWS])
    return int(np.lexsort((error, results[:, LEAVES], ~near))[0])
