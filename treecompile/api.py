"""The public functions. Each imports what it needs, so that a saved model never loads Numba."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack

from treecompile import ir
from treecompile.distributed import files_matching, is_dask, require_dask
from treecompile.files import read_whole, write_whole
from treecompile.ir import TreecompileError
from treecompile.ir.json_format import from_json, to_json
from treecompile.keywords import TableKeywords, TrainingKeywords, read_keywords, table_options
from treecompile.views.display import Tree, displayed

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from treecompile.evaluation.outcome import Outcome
    from treecompile.evaluation.scores import Scores
    from treecompile.interpreter import Value
    from treecompile.training.learner import Progress
    from treecompile.training.trainer import Trainer
    from treecompile.verification import Report

FilePath = str | os.PathLike[str]


def _silent(_: str) -> None:
    pass


def train(
    data: object,
    label: object = None,
    *,
    sample_weight: object = None,
    **options: Unpack[TrainingKeywords],
) -> Tree:
    """Grows a tree on a path, a frame, an Arrow table, a list of dicts or rows, or a 2-D array.

    `label` is a column's name or the labels themselves; by default, the last column.

    Training keywords: algorithm, prune, max_depth, max_leaves, min_leaf, class_weight, threads.
    Table keywords: features, ignore, names, header, categorical, numeric, missing, separator,
    decimal, encoding, sheet, date_format.

    A Dask frame is trained on where it lies. So is a glob of files, given a `scheduler`.
    """
    if needs_cluster(data, options):
        return displayed(train_remotely(data, label, sample_weight, options, _silent).tree)
    with open_trainer(data, label, sample_weight, options) as trainer:
        return displayed(trainer.fit(_silent)[0])


def needs_cluster(data: object, options: TrainingKeywords) -> bool:
    return options.get("scheduler") is not None or is_dask(data)


def train_remotely(
    data: object,
    label: object,
    sample_weight: object,
    options: TrainingKeywords,
    progress: Progress,
) -> Outcome:
    reading, settings = read_keywords(options)
    if sample_weight is not None:
        raise TreecompileError("Training on Dask takes class_weight, but not sample_weight.")
    require_dask()
    from treecompile.distributed.trainer import train_on_cluster

    return train_on_cluster(data, label, reading, settings, options.get("scheduler"), progress)


def open_trainer(
    data: object, label: object, sample_weight: object, options: TrainingKeywords
) -> AbstractContextManager[Trainer]:
    reading, settings = read_keywords(options)
    if needs_cluster(data, options):
        raise TreecompileError(
            "Folds and curves train many trees, which is not done on a cluster. Train with "
            "--scheduler and save the model; then show it, or evaluate it on --test TABLE."
        )
    if isinstance(data, str) and files_matching(data) and not Path(data).expanduser().is_file():
        raise TreecompileError(f"To train on the files in {data}, add --scheduler local.")
    from treecompile.tables.training import read_dataset

    dataset = read_dataset(data, label, reading, sample_weight)
    from treecompile.training.trainer import trainer_for

    return trainer_for(dataset, settings)


def evaluate(
    source: object,
    label: object = None,
    *,
    test: object = None,
    folds: int | None = None,
    curve: bool = False,
    sample_weight: object = None,
    progress: Progress = _silent,
    **options: Unpack[TrainingKeywords],
) -> Scores:
    """Cross-validates training on a table, or scores a table's tree or a `Tree` on `test`.

    `curve` adds the accuracy under each budget of leaves. Other keywords are those of `train`.
    """
    from treecompile.evaluation.evaluator import evaluate_by_folds, evaluate_on_test
    from treecompile.tables.scoring import read_batches

    if test is not None and folds is not None:
        raise TreecompileError("Give --test or --folds, not both.")
    _refuse_dask(test)
    if test is not None and not curve and needs_cluster(source, options):
        outcome = train_remotely(source, label, sample_weight, options, progress)
        read = partial(read_batches, test, options=read_keywords(options)[0], label=True)
        scores = evaluate_on_test(outcome.tree, read, None, progress)
        return replace(scores, notes=(*outcome.notes, *scores.notes))
    reading = table_options(options) if isinstance(source, ir.Tree) else read_keywords(options)[0]
    truth = label if isinstance(label, str) else True
    read = partial(read_batches, test, options=reading, label=truth)
    if isinstance(source, ir.Tree):
        if test is None or curve:
            raise TreecompileError(
                "A trained model can only be scored on --test TABLE. "
                "To cross-validate or to draw --curve, give the training table instead."
            )
        return evaluate_on_test(source, read, None, progress)
    with open_trainer(source, label, sample_weight, options) as trainer:
        tree, _ = trainer.fit(progress)
        if test is None:
            scores = evaluate_by_folds(trainer, tree, folds, curve, progress)
        else:
            scores = evaluate_on_test(tree, read, trainer if curve else None, progress)
    dataset = trainer.dataset
    told = f"The label is {dataset.label or 'unnamed'} ({dataset.label_reason})."
    return replace(scores, notes=(told, *dataset.notes, *scores.notes))


def predict(
    tree: ir.Tree, data: object, *, threads: int | None = None, **options: Unpack[TableKeywords]
) -> NDArray[Any]:
    """One label for each row. Columns are matched by name, or by position if they have none.

    The result is a NumPy array or, for a Dask frame, a lazy series with the same partitions.
    """
    return _look_up("labels", tree, data, threads, options)


def predict_proba(
    tree: ir.Tree, data: object, *, threads: int | None = None, **options: Unpack[TableKeywords]
) -> NDArray[Any]:
    """Each row's probabilities, with one column for each of `tree.classes`."""
    return _look_up("probabilities", tree, data, threads, options)


def _look_up(
    answer: str, tree: ir.Tree, data: object, threads: int | None, options: TableKeywords
) -> NDArray[Any]:
    if is_dask(data):
        from treecompile.distributed.scoring import score_lazily

        # Dask already gives each core a partition.
        score = partial(_look_up, answer, tree, threads=threads or 1, options=options)
        return score_lazily(_checked(tree), data, score)  # type: ignore[no-any-return]
    import numpy as np

    from treecompile.scoring.scorer import Scorer
    from treecompile.tables.scoring import read_batches
    from treecompile.workers import Workers

    scorer = Scorer.of(_checked(tree))
    with Workers(threads) as workers:
        batches = read_batches(data, tree, table_options(options))
        leaves = np.concatenate([scorer.leaves(batch, workers) for batch in batches])
    return getattr(scorer, answer).take(leaves, axis=0)  # type: ignore[no-any-return]


def emit(
    tree: ir.Tree,
    language: str = "python",
    *,
    name: str | None = None,
    proba: bool = False,
    explain: bool = False,
    dialect: str | None = None,
    package: str | None = None,
    template: FilePath | None = None,
) -> str:
    """The tree as source code: python, c, javascript, java or sql, or by your own `template`."""
    from treecompile import codegen

    return codegen.emit(
        _checked(tree),
        language,
        name=name,
        proba=proba,
        explain=explain,
        dialect=dialect,
        package=package,
        template=None if template is None else Path(template),
    )


def verify(
    tree: ir.Tree,
    path: FilePath,
    *,
    data: object = None,
    language: str | None = None,
    **options: Unpack[TableKeywords],
) -> Report:
    """Runs a generated file and compares it with the interpreter. `data` adds real rows."""
    from treecompile import verification

    _refuse_dask(data)
    rows = () if data is None else _real_rows(tree, data, options)
    return verification.verify(_checked(tree), Path(path), language=language, rows=rows)


def _real_rows(tree: ir.Tree, data: object, options: TableKeywords) -> Iterator[Sequence[Value]]:
    import numpy as np

    from treecompile.scoring.records import records_of
    from treecompile.tables.scoring import read_batches

    for batch in read_batches(data, tree, table_options(options)):
        yield from records_of(tree, batch.columns, np.arange(batch.rows))


def save(tree: ir.Tree, path: FilePath) -> None:
    """Writes the tree as JSON, whole or not at all."""
    write_whole(Path(path), to_json(_checked(tree)))


def load(path: FilePath) -> Tree:
    """Reads and checks a saved tree. It runs no code."""
    return from_json(read_whole(Path(path)), str(path), Tree)


def from_sklearn(
    fitted: object, *, names: Sequence[str] | None = None, label: str | None = None
) -> Tree:
    """A fitted `DecisionTreeClassifier`, or a pipeline that ends in one, as a `Tree`."""
    from treecompile import sklearn

    return sklearn.from_sklearn(fitted, names=names, label=label)


def _refuse_dask(table: object) -> None:
    if is_dask(table):
        raise TreecompileError(
            "These rows are read on this machine. Give a file, or some of the Dask frame's rows, "
            "such as frame.head(100_000)."
        )


def _checked(tree: ir.Tree) -> ir.Tree:
    if not isinstance(tree, ir.Tree):
        raise TreecompileError(f"Expected a Tree from train or load, not {type(tree).__name__}.")
    return tree
