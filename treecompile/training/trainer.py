"""A dataset in, trees out."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace

import numpy as np

from treecompile.ir import Tree
from treecompile.progress import Progress
from treecompile.tables.dataset import Dataset
from treecompile.training.exactness import why_exact
from treecompile.training.finishing import to_tree
from treecompile.training.growth.local import Nursery
from treecompile.training.learner import learn
from treecompile.training.selection import Learned
from treecompile.training.settings import Settings
from treecompile.training.table import Table
from treecompile.training.weights import row_weights
from treecompile.workers import Workers


@dataclass(frozen=True)
class Trainer:
    dataset: Dataset
    nursery: Nursery
    # As the user gave them, except that a table to be left exact is not pruned.
    settings: Settings
    exact_because: str | None
    scale: int | None

    def fit(self, progress: Progress, cls: type[Tree] = Tree) -> tuple[Tree, Learned]:
        """A subclass of `Tree` made here is checked once, and not again on conversion."""
        learned = learn(self.nursery, np.arange(len(self.dataset)), self.settings, progress)
        return to_tree(learned, self.dataset, self.settings.algorithm, self.scale, cls), learned


@contextmanager
def trainer_for(dataset: Dataset, settings: Settings) -> Iterator[Trainer]:
    with Workers(settings.threads) as workers:
        weights, scale = row_weights(dataset, settings.class_weight)
        table = Table.of(dataset, weights, workers)
        if because := why_exact(table, settings):
            settings = replace(settings, prune="none")
        yield Trainer(dataset, Nursery(table, workers), settings, because, scale)
