"""Scores a learner by cross-validation, or a tree on a test table."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

import numpy as np

from treecompile.arrays import Ints
from treecompile.evaluation.scores import CurvePoint, Scores
from treecompile.evaluation.validation import accuracy_of, cross_validate, remembering, with_budget
from treecompile.ir import Label, Leaf, Tree, TreecompileError
from treecompile.ir.measures import importance, pool
from treecompile.progress import Progress
from treecompile.scoring.scorer import Scorer
from treecompile.tables.dataset import MISSING
from treecompile.tables.scoring import Batch
from treecompile.training.folds import Fold, stratified_folds
from treecompile.training.trainer import Trainer
from treecompile.wording import counted
from treecompile.workers import Workers

_DEFAULT_FOLDS = 10
# Each fold trains on nearly every row, so a fold for each row would take quadratic time.
_MOST_FOLDS = 1000
_BUDGETS = (1, 2, 3, 4, 6, 8, 12, *(1 << power for power in range(4, 13)))
# Many more classes than the model has means that the wrong column was taken for the label.
_MOST_STRANGERS = 20


def evaluate_by_folds(
    trainer: Trainer, tree: Tree, folds: int | None, curve: bool, progress: Progress
) -> Scores:
    """`tree` is the one that `trainer` grows on all its rows."""
    labels = trainer.nursery.table.labels
    if len(labels) < 2:
        raise TreecompileError("One row cannot be cross-validated. Give more, or --test TABLE.")
    folds = min(_DEFAULT_FOLDS, len(labels)) if folds is None else folds
    if not 2 <= folds <= len(labels):
        raise TreecompileError(
            f"Cannot cross-validate {counted(len(labels), 'labelled row')} with --folds {folds}: "
            "it needs two folds or more, and a row for each."
        )
    if folds > _MOST_FOLDS:
        raise TreecompileError(f"--folds is over the limit of {_MOST_FOLDS:,}. Ten is usual.")
    parts = stratified_folds(np.arange(len(labels)), labels, folds)
    return score_folds(trainer, tree, parts, curve, progress)


def score_folds(
    trainer: Trainer, tree: Tree, folds: Sequence[Fold], curve: bool, progress: Progress
) -> Scores:
    confusion, points = cross_validate(trainer, folds, progress, _budgets(tree) if curve else ())
    every_row = confusion.sum() == len(trainer.dataset)
    method = f"{len(folds)}-fold cross-validation" if every_row else "held-out rows"
    scores = _scores(method, tree, tree.classes, confusion)
    return _with_curve(scores, points) if curve else scores


def evaluate_on_test(
    tree: Tree,
    read: Callable[[Sequence[int]], Iterable[Batch]],
    curve_from: Trainer | None,
    progress: Progress,
) -> Scores:
    """`read` gives batches of some features. It is called once, since the table may be a pipe."""
    smaller = {}
    if curve_from is not None:
        trainer = remembering(curve_from)
        smaller = {n: with_budget(trainer, n).fit(progress)[0] for n in _budgets(tree)}
    progress("Scoring the test table")
    batches = read(sorted({index for each in (tree, *smaller.values()) for index in each.tested}))
    batches = list(batches) if smaller else batches
    notes: list[str] = []
    scores = _scores("the test table", tree, *_confuse(tree, batches, notes))
    scores = replace(scores, notes=tuple(notes))
    points = [
        CurvePoint(leaves, accuracy_of(_confuse(each, batches, [])[1]))
        for leaves, each in smaller.items()
    ]
    return scores if curve_from is None else _with_curve(scores, points)


def _confuse(
    tree: Tree, batches: Iterable[Batch], notes: list[str]
) -> tuple[tuple[Label, ...], Ints]:
    """The tree's classes and any others that the rows have, and the confusion among them."""
    scorer, known = Scorer.of(tree), len(tree.classes)
    rows = {label: np.zeros(known, np.int64) for label in tree.classes}
    unlabelled, most = 0, 2 * known + _MOST_STRANGERS
    with Workers() as workers:
        for batch in batches:
            assert batch.labels is not None
            labelled = batch.labels.codes != MISSING
            notes += batch.notes
            unlabelled += batch.rows - int(labelled.sum())
            predicted = scorer.winners[scorer.leaves(batch, workers)][labelled]
            cells = batch.labels.codes[labelled].astype(np.int64) * known + predicted
            counts = np.bincount(cells, minlength=len(batch.labels.classes) * known)
            for label, row in zip(batch.labels.classes, counts.reshape(-1, known), strict=True):
                rows[label] = rows.get(label, 0) + row
            if len(rows) > most:
                break
    confusion = np.array(list(rows.values()))
    if not confusion[:known].any() or len(rows) > most:
        raise TreecompileError(
            "The test table's labels are not the model's classes. "
            "Name the column of true labels with --label."
        )
    if unlabelled:
        notes.append(f"Left out {counted(unlabelled, 'test row')} with no label.")
    return tuple(rows), np.pad(confusion, ((0, 0), (0, len(rows) - known)))


def _scores(method: str, tree: Tree, classes: tuple[Label, ...], confusion: Ints) -> Scores:
    commonest = Leaf(pool(tree.leaves).counts).winner
    baseline = float(confusion[commonest].sum() / confusion.sum())
    matrix = tuple(map(tuple, confusion.tolist()))
    return Scores(method, classes, matrix, baseline, tree.leaf_count, importance(tree))


def _budgets(tree: Tree) -> list[int]:
    return [leaves for leaves in _BUDGETS if leaves < tree.leaf_count]


def _with_curve(scores: Scores, points: list[CurvePoint]) -> Scores:
    return replace(scores, curve=(*points, CurvePoint(scores.leaves, scores.accuracy)))
