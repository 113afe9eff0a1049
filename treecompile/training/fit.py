"""A dataset in, a tree out."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import numpy as np

from treecompile.ir import Feature, Label, Origin, Tree
from treecompile.tables.dataset import Dataset
from treecompile.training.finishing import to_nodes
from treecompile.training.growth.local import Nursery
from treecompile.training.learner import Learned, Progress, learn
from treecompile.training.settings import Settings
from treecompile.training.table import Table
from treecompile.training.weights import row_weights
from treecompile.workers import Workers


def fit(dataset: Dataset, settings: Settings, progress: Progress) -> tuple[Tree, Learned]:
    with nursery_for(dataset, settings) as nursery:
        learned = learn(nursery, np.arange(len(dataset)), settings, progress)
    unit = None if nursery.table.weights is None else nursery.table.unit
    tree = assemble(learned, dataset.schema, dataset.classes, dataset.label, settings, unit)
    return tree, learned


@contextmanager
def nursery_for(dataset: Dataset, settings: Settings) -> Iterator[Nursery]:
    with Workers(settings.threads) as workers:
        weights, unit = row_weights(dataset, settings.class_weight)
        yield Nursery(Table.of(dataset, weights, unit, workers), workers)


def assemble(
    learned: Learned,
    schema: tuple[Feature, ...],
    classes: Sequence[Label],
    label: str | None,
    settings: Settings,
    unit: int | None,
) -> Tree:
    accuracy = None if learned.accuracy is None else round(learned.accuracy, 4)
    origin = Origin(settings.algorithm, accuracy, learned.held_out)
    return Tree(schema, tuple(classes), to_nodes(learned.draft, schema, unit), label, origin=origin)
