"""Generated Python: its checked door, its explanations, and the tools that it must satisfy."""

import ast
import csv
import io
import json
import math
import re
import shutil
import subprocess
import sys
from datetime import UTC, date, datetime, timedelta, timezone
from decimal import Decimal
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.codegen import samples
from tests.codegen.readings import CELLS, MUST_READ, one_column_trees
from tests.codegen.toolchains import load, run, write
from tests.strategies import records, trees
from treecompile.codegen import emit
from treecompile.interpreter import explain, interpret
from treecompile.ir import TreecompileError
from treecompile.verification.cases import cases, dense, row_forms
from treecompile.verification.probes import probes_for

TYPED = [
    *(None, math.nan, 4, 4.0, -999, 1, 0, True, False, Decimal("2.5"), 10**400, [1]),
    *(np.float32(4), np.int64(4), np.bool_(True), np.float32("nan"), np.datetime64("NaT", "s")),
    *(date(2024, 3, 1), datetime(2024, 3, 1, 12), np.datetime64("2024-03-01T12:00:00")),
    *(datetime(2024, 3, 1, 12, tzinfo=zone) for zone in (UTC, timezone(timedelta(hours=2)))),
]
PROGRAMS = {
    "everything": samples.everything,
    "hostile": samples.hostile,
    "truth": lambda: samples.with_labels((False, True)),
    "constant": samples.constant,
    "parts": lambda: samples.chain(400),
    "wide": lambda: samples.many_columns(260),
}


def test_how_it_reads():
    expected = Path(__file__).with_name("loans.py.txt").read_text(encoding="utf-8")
    assert emit(samples.loans()).startswith(expected)


@pytest.mark.parametrize("column", one_column_trees())
def test_classify_row_agrees_with_the_interpreter_or_names_the_cell(column):
    tree = one_column_trees()[column]
    classify_row = load(tree)["classify_row"]
    for cell in [*CELLS, *TYPED]:
        try:
            actual = classify_row({column: cell})
        except ValueError as error:
            assert repr(column) in str(error) and repr(cell) in str(error)
            assert not (isinstance(cell, str) and cell in MUST_READ[column])
        else:
            assert actual == interpret(tree, [cell]), cell


@pytest.mark.parametrize(
    ("column", "cell"),
    [
        ("date", date(2024, 3, 1)),
        ("timestamp", datetime(2024, 3, 1, 12, 0, 0, 500)),
        ("utc", datetime(2024, 3, 1, 13, tzinfo=timezone(timedelta(hours=2)))),
        ("number", Decimal("2.5")),
        ("truth", np.bool_(True)),
    ],
)
def test_classify_row_reads_objects(column, cell):
    tree = one_column_trees()[column]
    assert load(tree)["classify_row"]({column: cell}) == interpret(tree, [cell])


def test_classify_row_reads_a_csv_file_and_needs_only_the_tested_columns():
    table = (
        "Age,Opened,Area,Income,Credit history\n,2024-06-01,URBAN,NA,good\n9,, rural,2500,good\n"
    )
    classify_row = load(samples.loans())["classify_row"]
    assert [classify_row(row) for row in csv.DictReader(io.StringIO(table))] == ["ask", "no"]
    with pytest.raises(KeyError, match="Credit history"):
        classify_row({"Age": 3})


@pytest.mark.parametrize("first", ["1", 1, 1.0, None])
def test_every_tested_cell_is_checked_wherever_the_row_goes(first):
    root = samples.cut(0, 5, samples.NO, samples.cut(1, 5, samples.ASK, samples.YES), missing=0)
    tree = samples.build([samples.number("x"), samples.number("row")], root)
    classify_row = load(tree)["classify_row"]
    for cell in ("1_000", "-nan", "１２", "1.2.3", 10**400):
        with pytest.raises(ValueError, match=f"'row'.*{cell}"):
            classify_row({"x": first, "row": cell})
    for cell, label in ((0, "ask"), ("0", "ask"), ("", "yes"), (None, "yes")):
        assert classify_row({"x": 9, "row": cell}) == classify_row({"x": "9", "row": cell}) == label


def test_a_german_thousand_is_never_a_fraction():
    tree = one_column_trees()["german"]
    with pytest.raises(ValueError, match=r"'german'.*'1\.234'"):
        load(tree)["classify_row"]({"german": "1.234"})
    with pytest.raises(TreecompileError):
        interpret(tree, ["1.234"])


@given(trees(), st.data())
def test_every_function_on_generated_records(tree, data):
    module = load(tree, proba=True, explain=True)
    for record in data.draw(st.lists(records(tree), min_size=5, max_size=5)):
        label = interpret(tree, record)
        assert module["classify"](*record) == label
        assert module["classify_row"](dict(zip(tree.features, record, strict=True))) == label
        assert module["explain"](*record) == explain(tree, record)
        shares = module["classify_proba"](*record)
        assert shares[label] == max(shares.values())


def test_arguments_keep_the_users_words():
    names = ["Credit history", "tearRate", "class", "2nd", "💡", "有几条腿", "A", "a", "float"]
    tree = samples.build([samples.number(name) for name in names], samples.YES)
    code = load(tree)["classify"].__code__
    assert code.co_varnames == (
        *("credit_history", "tear_rate", "class_", "_2nd", "electric_light_bulb"),
        *("有几条腿", "a_2", "a", "float_"),
    )


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("python")
    for name, make in PROGRAMS.items():
        write(folder, f"{name}.py", emit(make()))
        if name not in ("hostile", "wide"):
            write(folder, f"{name}_more.py", emit(make(), proba=True, explain=True))
    return folder


def test_it_imports_nothing(folder):
    for path in folder.glob("*.py"):
        nodes = ast.walk(ast.parse(path.read_bytes()))
        assert not any(isinstance(node, ast.Import | ast.ImportFrom) for node in nodes)


@pytest.mark.parametrize(
    "command", [("ruff", "check", "--isolated", "--no-cache"), ("mypy", "--strict")], ids=min
)
def test_it_satisfies(command, folder):
    run(sys.executable, "-m", *command, ".", folder=folder)


@pytest.mark.parametrize("cell", [".", "-.", "e5", " .e1"])
def test_micropython_refuses_a_number_without_digits(cell, tmp_path):
    write(tmp_path, "m.py", emit(one_column_trees()["number"]))
    ask = f"m.classify_row({{'number': {cell!r}}})"
    script = f"import m\ntry: {ask}\nexcept ValueError as e: print(e)"
    assert f"not {cell!r}" in run("micropython", "-c", script, folder=tmp_path)


def test_micropython_misreads_a_cut_only_as_it_misreads_the_same_value(tmp_path):
    # On x86 it reads 11.081067 one double high, in the file, in a cell and in the caller's code.
    root = samples.cut(0, 11.081067, samples.NO, samples.YES)
    write(tmp_path, "m.py", emit(samples.build([samples.number("x")], root)))
    script = (
        "import m\nfor x in ('11.081067', 11.081067, '11.08106700000001', 11.08106700000001):\n"
        "    print(m.classify_row({'x': x}))"
    )
    assert run("micropython", "-c", script, folder=tmp_path).split() == ["no", "no", "yes", "yes"]


@pytest.mark.parametrize("python", ["python3.8", "micropython"])
@pytest.mark.parametrize("module", ["everything_more", "hostile", "parts_more", "wide"])
def test_it_runs_unchanged_on(python, module, folder):
    # A version manager may put the name on the path without the program.
    if shutil.which(python) and subprocess.run([python, "-c", ""], capture_output=True).returncode:
        pytest.skip(f"{python} does not start")
    tree = PROGRAMS[module.removesuffix("_more")]()
    asked = cases(tree, probes_for(tree, proba=False), row_forms)
    rows = [dense(tree, case.cells, "") for case in asked]
    if python == "micropython":
        # It reads long decimals inexactly, and knows the case and spaces of ASCII only.
        rows = [row for row in rows if not re.search(r"\d{12}|' [^']*[^ -~]|xa0", str(row))]
    rows = rows[:: len(rows) // 300 + 1]
    script = (
        f"import json, sys, {module} as m\n"
        "for line in sys.stdin:\n"
        "    cells = eval(line, {'nan': float('nan'), 'inf': float('inf')})\n"
        "    print(json.dumps(m.classify_row(dict(zip(m.FEATURES, cells)))))"
    )
    flags = ["-X", "heapsize=64M"] if python == "micropython" else ["-B"]
    feed = "".join(f"{row!a}\n" for row in rows)
    printed = run(python, *flags, "-c", script, folder=folder, feed=feed)
    answers = [json.loads(line) for line in printed.split("\n")[:-1]]
    assert answers == [interpret(tree, row) for row in rows]
