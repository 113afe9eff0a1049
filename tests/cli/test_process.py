"""The program as a whole: help, failures and its surroundings."""

import sys
from functools import partial
from pathlib import Path

import pytest

import treecompile
from treecompile.cli import main


@pytest.mark.parametrize(
    "command", ["", "compile", "train", "predict", "verify", "show", "evaluate"]
)
def test_help_has_examples(run, command):
    assert f"treecompile {command}" in run(f"{command} --help").out.partition("Examples:")[2]


def test_version(run):
    assert run("--version").out == f"treecompile {treecompile.__version__}\n"


@pytest.mark.parametrize(
    "line",
    [
        "compile absent.csv",
        "train absent.csv",
        "show absent.json",
        "evaluate loans.json --test absent.csv",
        "predict absent.json loans.csv",
        "predict loans.json absent.csv",
        "verify loans.json absent.py",
    ],
)
def test_an_absent_file_is_named(refuse, model, line):
    assert "absent." in refuse(line)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("train loans.csv -o loans.py", "compile -o loans.py"),
        ("train loans.csv --class-weight 3", "LABEL=WEIGHT"),
    ],
)
def test_a_slip_is_told_the_way_out(refuse, line, message):
    assert message in refuse(line)


def test_an_empty_name_is_refused(refuse):
    assert "name is empty" in refuse("show", "")


def test_the_bytes_depend_on_neither_hash_seed_nor_threads(run, spawn):
    line = "compile loans.csv --prune none --proba"
    runs = [spawn(f"{line} --threads {n}", {"PYTHONHASHSEED": str(n)}) for n in (1, 2, 3)]
    assert {each.communicate()[0].decode() for each in runs} == {run(line).out}


@pytest.mark.parametrize("line", ["compile loans.json -o loans.py", "show loans.json -o loans.svg"])
def test_a_saved_model_needs_no_heavy_library(spawn, model, line):
    process = spawn(line, python=["-X", "importtime"], text=True)
    imported = {row.rpartition("|")[2].strip() for row in process.communicate()[1].splitlines()}
    assert process.returncode == 0
    assert imported & {"jinja2", "numpy", "numba", "polars"} == {"jinja2"}


def test_results_are_utf_8_in_any_locale(run, spawn, table):
    table("有几条腿,y / 4,狗 / 2,鸡")
    run("train t.csv -o t.json")
    process = spawn("show t.json", {"PYTHONIOENCODING": "ascii"})
    assert "狗" in process.communicate()[0].decode()


@pytest.mark.parametrize(
    "line",
    ["show loans.json", "predict loans.json loans.csv", "evaluate loans.json --test loans.csv"],
)
def test_a_closed_pipe_is_quiet_and_no_mismatch(spawn, model, line):
    with spawn(line) as process:
        process.stdout.close()
        assert b"Error" not in process.stderr.read()
    assert process.returncode == 141


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
def test_a_full_disk_is_one_message(spawn, model):
    with Path("/dev/full").open("wb") as full:
        process = spawn("show loans.json", stdout=full, text=True)
    (message,) = process.communicate()[1].splitlines()
    assert (process.returncode, message[:7]) == (2, "Error: ")


@pytest.mark.parametrize("line", ["show loans.json", "compile loans.json"])
def test_a_result_that_only_partly_fits_is_an_error(spawn, model, line):
    resource = pytest.importorskip("resource", reason="needs POSIX limits")
    limit = partial(resource.setrlimit, resource.RLIMIT_FSIZE, (100, 100))
    env = {"PYTHONUNBUFFERED": "1", "PYTHONDONTWRITEBYTECODE": "1"}
    with Path("result").open("wb") as result:
        process = spawn(line, env, stdout=result, preexec_fn=limit, text=True)
    assert "Error: Cannot use standard output" in process.communicate()[1]
    assert process.returncode == 2


def test_the_result_is_written_though_nobody_reads_the_notices(spawn, model):
    with spawn("compile loans.json -o loans.py") as process:
        process.stderr.close()
    assert process.returncode == 0
    assert Path("loans.py").exists()


def test_closed_streams_do_no_harm(model, monkeypatch):
    monkeypatch.setattr(sys, "argv", ["treecompile", "compile", "loans.json", "-o", "loans.py"])
    for name in ("stdin", "stdout", "stderr"):
        monkeypatch.setattr(sys, name, None)
    with pytest.raises(SystemExit, match="0"):
        main()
    assert Path("loans.py").exists()
