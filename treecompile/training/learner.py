"""Grows and prunes a tree on some of a table's rows."""

import math
from collections.abc import Sequence
from itertools import chain

import numpy as np

from treecompile.arrays import Floats, Ints
from treecompile.progress import Progress, silent
from treecompile.scoring.walk import find_leaves
from treecompile.training.algorithms import recipe_for
from treecompile.training.draft import Draft
from treecompile.training.folds import Fold, stratified_folds
from treecompile.training.growth.local import EXACT_ROWS, Nursery
from treecompile.training.lookahead import look_ahead
from treecompile.training.pruning.prices import Pruning
from treecompile.training.pruning.raising import raise_subtrees
from treecompile.training.rules import Rules
from treecompile.training.selection import HeldOut, Learned, follow, try_prunings
from treecompile.training.settings import Settings
from treecompile.training.table import Table

_TEN_FOLD_ROWS = 10_000
_ENOUGH_HELD_OUT = 30_000
_STEADY_ROWS, _MOST_SHUFFLES = 4_000, 4


def learn(nursery: Nursery, rows: Ints, settings: Settings, progress: Progress = silent) -> Learned:
    table = nursery.table
    recipe = recipe_for(settings, len(rows), not table.ordered.all())
    folds: list[Fold] = []
    held_out = False
    if len(recipe.prunings) > 1:
        folds, held_out = plan_folds(table, rows, recipe.repeats)
    # The tree on all the rows, if it is sure to be needed, shares the threads with the folds.
    beside = [(rows, rows[:0])] * (len(recipe.growths) == 1 and len(rows) <= EXACT_ROWS)
    ready: list[Draft] = []

    def measure(rules: Rules) -> Floats:
        def score(draft: Draft, rows: Ints) -> Floats:
            leaves = find_leaves(draft.routes, table.values, rows)
            held = HeldOut(leaves, table.labels[rows], table.weigh(rows), np.ones_like(rows))
            return try_prunings(draft, held, recipe.prunings, table.unit, settings.max_leaves)

        def try_batch(batch: Sequence[Fold]) -> list[Floats]:
            forest, results = nursery.grow([training for training, _ in batch], rules), []
            for root, (_, held) in enumerate(batch):
                draft = forest.subtree(root) if len(batch) > 1 else forest
                if len(held):
                    results.append(score(draft, held))
                else:
                    ready.append(draft)
            return results

        progress("Choosing how hard to prune")
        jobs = beside + folds
        batches = nursery.in_batches(try_batch, jobs, [len(training) for training, _ in jobs])
        return np.array(list(chain.from_iterable(batches)))

    def grow(rules: Rules, pruning: Pruning) -> tuple[Draft, int]:
        progress("Growing the tree")
        grown = ready.pop() if ready else nursery.grow([rows], rules)
        if recipe.rivals:
            progress("Looking for better splits")
            grown = look_ahead(nursery, rows, grown, recipe.rivals, pruning, settings.max_leaves)
        raised = raise_subtrees(table, rows, grown, pruning) if recipe.raises_subtrees else grown
        return raised, grown.rows_right

    return follow(recipe, measure, grow, table.unit, settings.max_leaves, held_out)


def plan_folds(table: Table, rows: Ints, repeats: bool = False) -> tuple[list[Fold], bool]:
    """The folds that measure a tree on this many rows, and whether they leave some out."""
    folds = min(10 if len(rows) < _TEN_FOLD_ROWS else 5, len(rows))
    used = min(folds, math.ceil(_ENOUGH_HELD_OUT * folds / len(rows)))
    shuffles = min(_MOST_SHUFFLES, math.ceil(_STEADY_ROWS / len(rows))) if repeats else 1
    planned = (stratified_folds(rows, table.labels, folds, used, n) for n in range(shuffles))
    return list(chain.from_iterable(planned)), used < folds
