"""Grows and prunes a tree on some of a table's rows."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from treecompile.arrays import Floats, Ints
from treecompile.scoring.walk import find_leaves
from treecompile.training.algorithms import Recipe, recipe_for
from treecompile.training.draft import Draft
from treecompile.training.folds import Fold, stratified_folds
from treecompile.training.growth.local import Nursery
from treecompile.training.pruning.prices import Pruning
from treecompile.training.pruning.pruner import splits_to_keep
from treecompile.training.rules import Rules
from treecompile.training.selection import HeldOut, select, try_prunings
from treecompile.training.settings import Settings
from treecompile.training.table import Table

Progress = Callable[[str], None]

SMALL_TABLE_ROWS = 100
_DECISION_TABLE_NUMBERS = 20
_TEN_FOLD_ROWS = 10_000
_ENOUGH_HELD_OUT = 30_000


class Learned(NamedTuple):
    draft: Draft
    # Why the tree was left exact, if it was.
    exact: str | None
    # The training rows that the tree gets wrong but got right before it was pruned.
    given_up: int
    # From the folds that chose the pruning, if any did. A large table holds out only some.
    accuracy: float | None = None
    held_out: bool = False


def learn(nursery: Nursery, rows: Ints, settings: Settings, progress: Progress) -> Learned:
    table = nursery.table
    exact = why_exact(table, rows, settings)
    recipe = recipe_for(settings, exact is not None, not table.ordered.all())
    choices = [(rules, pruning) for rules in recipe.growths for pruning in recipe.prunings]
    accuracy, held_out = None, False
    if len(recipe.prunings) > 1:
        progress("Choosing how hard to prune")
        folds, held_out = plan_folds(table, rows)
        results = [_try(nursery, folds, rules, recipe, settings) for rules in recipe.growths]
        best, accuracy = select(np.concatenate(results, axis=1))
        choices = [choices[best]]

    def finish(rules: Rules, pruning: Pruning) -> tuple[float, Learned]:
        grown = nursery.grow([rows], rules).subtree()
        draft = grown.subtree(keep=splits_to_keep(grown, pruning, table.unit, settings.max_leaves))
        learned = Learned(draft, exact, grown.rows_right - draft.rows_right, accuracy, held_out)
        return pruning.prices(draft, table.unit)[~draft.splits].sum(), learned

    progress("Growing the tree")
    return min((finish(*choice) for choice in choices), key=lambda priced: priced[0])[1]


def plan_folds(table: Table, rows: Ints) -> tuple[list[Fold], bool]:
    """The folds that measure a tree on this many rows, and whether they leave some out."""
    folds = min(10 if len(rows) < _TEN_FOLD_ROWS else 5, len(rows))
    used = min(folds, math.ceil(_ENOUGH_HELD_OUT * folds / len(rows)))
    return stratified_folds(rows, table.labels, folds, used), used < folds


def why_exact(table: Table, rows: Ints, settings: Settings) -> str | None:
    if settings.prune == "none":
        return "--prune none"
    if settings.algorithm == "c45":
        return None
    if len(rows) < SMALL_TABLE_ROWS:
        return f"fewer than {SMALL_TABLE_ROWS} rows"
    return "a decision table" if _is_decision_table(table, rows) else None


def _is_decision_table(table: Table, rows: Ints) -> bool:
    """Whether the rows list every combination of the features' values exactly once."""
    combination, combinations = np.zeros(len(rows), np.int64), 1
    for column, ordered in zip(table.values, table.ordered, strict=True):
        # The first rows are enough to rule out nearly every table with a measurement in it.
        for some in (rows[:1000], rows):
            values, codes = np.unique(column[some], return_inverse=True)
            if ordered and len(values) > _DECISION_TABLE_NUMBERS:
                return False
        combinations *= len(values)
        if len(rows) % combinations:
            return False
        combination = combination * len(values) + codes
    return combinations == len(rows) and bool(np.bincount(combination).max() == 1)


def _try(
    nursery: Nursery, folds: list[Fold], rules: Rules, recipe: Recipe, settings: Settings
) -> Floats:
    table = nursery.table
    forest = nursery.grow([training for training, _ in folds], rules)

    def score(fold: int) -> Floats:
        draft, rows = forest.subtree(fold), folds[fold][1]
        leaves = find_leaves(draft.routes, table.values, rows)
        held = HeldOut(leaves, table.labels[rows], table.weigh(rows), np.ones_like(rows))
        return try_prunings(draft, held, recipe.prunings, table.unit, settings.max_leaves)

    return np.array([score(fold) for fold in range(len(folds))])
