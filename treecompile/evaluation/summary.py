"""Trains a tree and measures it, for the summary that follows training."""

import numpy as np

from treecompile.evaluation.outcome import Outcome
from treecompile.evaluation.validation import accuracy_of, cross_validate
from treecompile.scoring.records import records_of
from treecompile.training.learner import Progress, plan_folds
from treecompile.training.trainer import Trainer

_SAMPLE_ROWS = 1000


def train_and_measure(trainer: Trainer, progress: Progress) -> Outcome:
    dataset = trainer.dataset
    tree, learned = trainer.fit(progress)
    accuracy, held_out = learned.accuracy, learned.held_out
    if accuracy is None and len(dataset) > 1:
        folds, held_out = plan_folds(trainer.nursery.table, np.arange(len(dataset)))
        accuracy = accuracy_of(cross_validate(trainer, folds, progress))
    spread = np.linspace(0, len(dataset) - 1, min(len(dataset), _SAMPLE_ROWS)).astype(np.int64)
    return Outcome(
        tree,
        dataset.label_reason,
        dataset.notes,
        trainer.settings.prune != "none",
        trainer.exact_because,
        learned.given_up,
        accuracy,
        held_out,
        records_of(tree, dict(enumerate(dataset.columns)), spread),
    )
