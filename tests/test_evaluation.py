from functools import partial

import numpy as np
import pytest

import treecompile
from treecompile import TreecompileError
from treecompile.training.folds import stratified_folds

TRAINING = [{"x": x, "y": "low" if x < 6 else "high"} for x in range(10)]


def test_scores_on_a_test_table_match_a_count_by_hand():
    pairs = [(0, "low"), (1, "low"), (2, "high"), (9, "high"), (8, "other"), (3, None)]
    test = [{"y": y, "x": x} for x, y in pairs]
    for source in (TRAINING, treecompile.train(TRAINING)):
        scores = treecompile.evaluate(source, test=test)
        assert scores.classes == ("high", "low", "other")
        assert scores.confusion == ((1, 1, 0), (0, 2, 0), (1, 0, 0))
        assert (scores.accuracy, scores.baseline, scores.balanced_accuracy) == (0.6, 0.4, 0.5)
        assert [(c.precision, c.recall) for c in scores.by_class] == [
            (0.5, 0.5),
            (2 / 3, 1),
            (None, 0),
        ]
        assert (scores.leaves, scores.importance) == (2, {"x": 1.0})
        assert "Left out 1 test row with no label." in scores.notes


@pytest.mark.parametrize("options", [{"prune": "none"}, {"algorithm": "auto"}])
def test_pure_noise_scores_no_better_than_chance(options):
    rng = np.random.default_rng(0)
    scores = treecompile.evaluate(rng.random((400, 8)), rng.integers(0, 2, 400), folds=5, **options)
    assert scores.rows == 400
    assert scores.accuracy < 0.57


def test_the_curve_is_what_each_budget_scores():
    x = np.random.default_rng(0).random((300, 1))
    labels = (x[:, 0] * 4).astype(int)
    curve = treecompile.evaluate(x, labels, folds=3, curve=True).curve
    assert [point.leaves for point in curve] == [1, 2, 3, 4]
    assert [point.accuracy for point in curve] == pytest.approx([0.3, 0.55, 0.8, 1], abs=0.06)
    assert curve[1].accuracy == treecompile.evaluate(x, labels, folds=3, max_leaves=2).accuracy


@pytest.mark.parametrize("algorithm", ["id3", "c45", "auto"])
def test_budgets_that_share_their_growth_score_as_they_do_alone(algorithm):
    rng = np.random.default_rng(0)
    rows = [{"x": rng.random(), "c": "pqrs"[rng.integers(4)]} for _ in range(200)]
    labels = [(row["x"] * 4 + rng.random()) // 1 % 2 + (row["c"] > "q") for row in rows]
    evaluate = partial(treecompile.evaluate, rows, labels, folds=2, algorithm=algorithm)
    for leaves, accuracy in evaluate(curve=True).curve[1:4]:
        assert accuracy == evaluate(max_leaves=leaves).accuracy


def test_folds_hold_each_row_out_once_and_keep_the_class_mix():
    labels = np.repeat([0, 1], [80, 20])
    folds = stratified_folds(np.arange(100), labels, 10)
    assert sorted(np.concatenate([held for _, held in folds])) == list(range(100))
    for training, held in folds:
        assert sorted([*training, *held]) == list(range(100))
        assert labels[held].sum() == 2


def test_what_cannot_be_measured_is_refused():
    with pytest.raises(TreecompileError, match="--test"):
        treecompile.evaluate(treecompile.train(TRAINING))
    with pytest.raises(TreecompileError, match="--folds 11"):
        treecompile.evaluate(TRAINING, folds=11)
    with pytest.raises(TreecompileError, match="One row"):
        treecompile.evaluate(TRAINING[:1])
    with pytest.raises(TreecompileError, match="limit of 1,000"):
        treecompile.evaluate(TRAINING * 200, folds=2000)
    with pytest.raises(TreecompileError, match="not the model's classes"):
        treecompile.evaluate(TRAINING, test=[{"x": 1, "y": "red"}])
