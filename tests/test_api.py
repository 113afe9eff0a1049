"""What the public functions do with their arguments."""

import pytest

import treecompile
from treecompile import TreecompileError

ROWS = [{"x": 1, "y": "a"}, {"x": 2, "y": "a"}, {"x": 8, "y": "b"}, {"x": 9, "y": "b"}]


@pytest.fixture(scope="module")
def tree():
    return treecompile.train(ROWS)


def test_true_labels_may_come_separately_and_win_over_a_column(tree):
    assert treecompile.evaluate(tree, ["a", "b"], test=[[0], [3]]).accuracy == 0.5
    assert treecompile.evaluate(tree, list("bbab"), test=ROWS).confusion == ((0, 1), (2, 1))


@pytest.mark.parametrize("count", [3, 5])
def test_there_must_be_one_true_label_for_each_row(tree, count):
    with pytest.raises(TreecompileError, match=f"4 rows for {count} labels"):
        treecompile.evaluate(tree, ["a"] * count, test=ROWS)


def test_paths_may_start_at_home(tree, tmp_path, monkeypatch):
    for variable in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(variable, str(tmp_path))
    treecompile.save(tree, "~/model.json")
    assert treecompile.load(tmp_path / "model.json") == treecompile.load("~/model.json") == tree


@pytest.mark.parametrize(
    ("call", "named"),
    [
        (lambda tree: treecompile.save("model.json", tree), "Expected a Tree"),
        (lambda tree: treecompile.interpret("model.json", [1]), "Expected a Tree"),
        (lambda tree: treecompile.explain(None, [1]), "Expected a Tree"),
        (lambda tree: treecompile.save(tree, None), "path"),
        (lambda tree: treecompile.load("a\0"), "path"),
        (lambda tree: treecompile.verify(tree, treecompile.emit(tree)), "path"),
        (lambda tree: treecompile.verify(tree, "model.py", seperator=";"), "separator"),
        (lambda tree: treecompile.predict(tree, ROWS, threads="2"), "threads"),
        (lambda tree: treecompile.evaluate(ROWS, folds=2.5), "folds"),
        (lambda tree: treecompile.evaluate(tree, test=ROWS, sample_weight=[1] * 4), "training"),
    ],
)
def test_a_wrong_argument_is_our_own_error(tree, call, named):
    with pytest.raises(TreecompileError, match=named):
        call(tree)
