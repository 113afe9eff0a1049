"""The README's table, code and picture are what the example gives today."""

import doctest
import re
from pathlib import Path

import treecompile
from treecompile.views.svg import tree_svg

ROOT = Path(__file__).parent.parent
README = (ROOT / "README.md").read_text(encoding="utf-8")
TABLE = ROOT / "examples" / "loans.csv"


def block(language):
    return re.search(rf"```{language}\n(.*?)```", README, re.DOTALL)[1]


def test_the_table_and_the_code_are_current(tmp_path, monkeypatch):
    source = treecompile.emit(treecompile.train(TABLE))
    assert TABLE.read_text().startswith(block("csv"))
    assert block("python") + "\n\n" in source

    (tmp_path / "loans.py").write_text(source, encoding="utf-8")
    monkeypatch.syspath_prepend(tmp_path)
    session = doctest.DocTestParser().get_doctest(block("pycon"), {}, "README", None, 0)
    assert tuple(doctest.DocTestRunner().run(session)) == (0, 2)


def test_the_picture_is_current():
    picture = (ROOT / "docs" / "loans.svg").read_text(encoding="utf-8")
    assert picture == tree_svg(treecompile.train(TABLE))


def test_ci_runs_the_test_command():
    assert block("sh").splitlines()[1] in (ROOT / ".ci" / "run").read_text().splitlines()
