"""Cross-validation of the whole learner: each fold chooses its own pruning, without its rows."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from treecompile.arrays import Ints
from treecompile.scoring.walk import find_leaves
from treecompile.training.folds import Fold
from treecompile.training.learner import Progress, learn
from treecompile.training.trainer import Trainer


def cross_validate(trainer: Trainer, folds: Sequence[Fold], progress: Progress) -> Ints:
    """The held-out rows by true class, then by predicted class."""
    table = trainer.nursery.table
    confusion = np.zeros((table.classes, table.classes), np.int64)
    for number, (training, held) in enumerate(folds, 1):
        progress(f"Cross-validating, fold {number} of {len(folds)}")
        draft = learn(trainer.nursery, training, trainer.settings).draft
        predicted = draft.summary.winners[find_leaves(draft.routes, table.values, held)]
        confusion += table.tally(held, predicted, table.classes)[0].T
    return confusion


def accuracy_of(confusion: Ints) -> float:
    return float(confusion.trace() / confusion.sum())


def with_budget(trainer: Trainer, leaves: int) -> Trainer:
    return replace(trainer, settings=replace(trainer.settings, max_leaves=leaves))
