"""Grows and prunes a tree on some of a table's rows."""

import math
from collections.abc import Callable, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np

from treecompile.arrays import Floats, Ints
from treecompile.scoring.walk import find_leaves
from treecompile.training.algorithms import Recipe, recipe_for
from treecompile.training.draft import Draft
from treecompile.training.folds import Fold, stratified_folds
from treecompile.training.growth.local import Nursery
from treecompile.training.lookahead import look_ahead
from treecompile.training.pruning.prices import Pruning
from treecompile.training.pruning.pruner import price_of, prune
from treecompile.training.pruning.raising import raise_subtrees
from treecompile.training.rules import Rules
from treecompile.training.selection import HeldOut, select, try_prunings
from treecompile.training.settings import Settings
from treecompile.training.table import Table

Progress = Callable[[str], None]

_TEN_FOLD_ROWS = 10_000
_ENOUGH_HELD_OUT = 30_000
_STEADY_ROWS, _MOST_SHUFFLES = 4_000, 4


class Learned(NamedTuple):
    draft: Draft
    # The training rows that the tree gets wrong but got right before it was pruned.
    given_up: int
    # From the folds that chose the pruning, if any did. A large table holds out only some.
    accuracy: float | None = None
    held_out: bool = False


def learn(
    nursery: Nursery, rows: Ints, settings: Settings, progress: Progress = lambda _: None
) -> Learned:
    table = nursery.table
    recipe = recipe_for(settings, len(rows), not table.ordered.all())
    choices = [(rules, pruning) for rules in recipe.growths for pruning in recipe.prunings]
    accuracy, held_out = None, False
    if len(recipe.prunings) > 1:
        progress("Choosing how hard to prune")
        folds, held_out = plan_folds(table, rows, recipe.repeats)
        results = [_try(nursery, folds, rules, recipe, settings) for rules in recipe.growths]
        best, accuracy = select(np.concatenate(results, axis=1), recipe.tolerance)
        choices = [choices[best]]

    def finish(rules: Rules, pruning: Pruning) -> tuple[float, Learned]:
        progress("Growing the tree")
        grown = nursery.grow([rows], rules).subtree()
        if recipe.rivals:
            progress("Looking for better splits")
            grown = look_ahead(nursery, rows, grown, recipe.rivals, pruning, settings.max_leaves)
        raised = raise_subtrees(table, rows, grown, pruning) if recipe.raises_subtrees else grown
        draft = prune(raised, pruning, table.unit, settings.max_leaves)
        learned = Learned(draft, grown.rows_right - draft.rows_right, accuracy, held_out)
        return price_of(draft, pruning, table.unit), learned

    return min((finish(*choice) for choice in choices), key=lambda priced: priced[0])[1]


def plan_folds(table: Table, rows: Ints, repeats: bool = False) -> tuple[list[Fold], bool]:
    """The folds that measure a tree on this many rows, and whether they leave some out."""
    folds = min(10 if len(rows) < _TEN_FOLD_ROWS else 5, len(rows))
    used = min(folds, math.ceil(_ENOUGH_HELD_OUT * folds / len(rows)))
    shuffles = min(_MOST_SHUFFLES, math.ceil(_STEADY_ROWS / len(rows))) if repeats else 1
    planned = (stratified_folds(rows, table.labels, folds, used, n) for n in range(shuffles))
    return list(chain.from_iterable(planned)), used < folds


def _try(
    nursery: Nursery, folds: list[Fold], rules: Rules, recipe: Recipe, settings: Settings
) -> Floats:
    table = nursery.table

    def score(draft: Draft, rows: Ints) -> Floats:
        leaves = find_leaves(draft.routes, table.values, rows)
        held = HeldOut(leaves, table.labels[rows], table.weigh(rows), np.ones_like(rows))
        return try_prunings(draft, held, recipe.prunings, table.unit, settings.max_leaves)

    def try_batch(batch: Sequence[Fold]) -> list[Floats]:
        forest = nursery.grow([training for training, _ in batch], rules)
        return [score(forest.subtree(root), held) for root, (_, held) in enumerate(batch)]

    return np.concatenate(nursery.in_batches(try_batch, folds, [len(rows) for rows, _ in folds]))
