import io
import os
import shutil
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

import pytest

from treecompile.cli import main

LOANS = Path(__file__).parents[2] / "examples" / "loans.csv"


class Result(NamedTuple):
    code: int
    out: str
    err: str


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    """Each test runs in a folder of its own, which holds loans.csv."""
    monkeypatch.chdir(tmp_path)
    shutil.copy(LOANS, tmp_path)
    return tmp_path


@pytest.fixture
def run(capsys, monkeypatch):
    """Runs a command line in this process, and checks its exit code."""

    def run(command, *more, code=0, stdin=b""):
        monkeypatch.setattr(sys, "argv", ["treecompile", *command.split(), *more])
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(stdin)))
        with pytest.raises(SystemExit) as stopped:
            main()
        result = Result(stopped.value.code, *capsys.readouterr())
        assert result.code == code, result.err
        assert "A fault in treecompile" not in result.err
        return result

    return run


@pytest.fixture
def refuse(run):
    """Runs a command that must fail with one message and no result, and gives the message."""

    def refuse(command, *more, **options):
        _, out, err = run(command, *more, code=2, **options)
        assert (out, err.count("Error: ")) == ("", 1)
        return err

    return refuse


@pytest.fixture
def spawn():
    """Starts a real process."""

    def spawn(command, env=(), python=(), **streams):
        streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **streams}
        arguments = [sys.executable, *python, "-m", "treecompile", *command.split()]
        return subprocess.Popen(arguments, env={**os.environ, **dict(env)}, **streams)

    return spawn


@pytest.fixture
def model(run):
    run("train loans.csv -o loans.json")
    return Path("loans.json")


@pytest.fixture
def table():
    """Writes rows that are separated by ` / `."""

    def table(rows, name="t.csv"):
        Path(name).write_text(rows.replace(" / ", "\n") + "\n", "utf-8")

    return table
