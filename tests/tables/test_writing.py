import csv

import polars as pl
import pytest

from tests.tables.helpers import refusal
from treecompile.ir import TreecompileError
from treecompile.tables.writing import write_results

FORMULAS = ["=1+1", "+A1", "-2+3", "@SUM(A1)", " =1", "\tx"]
HARMLESS = ["-1.5", "+7", "-1e-3", "+", "-", "a=b", 'say "two\nlines"']
FRAME = pl.DataFrame({"=name": FORMULAS + HARMLESS, "n": -1})


def rows(path):
    with path.open(newline="", encoding="utf-8") as stream:
        return [row[0] for row in csv.reader(stream)]


@pytest.mark.parametrize("dtype", [pl.String, pl.Categorical, pl.Enum(FORMULAS + HARMLESS)])
def test_formulas_stay_text(tmp_path, dtype):
    frame = FRAME.cast({"=name": dtype})
    (note,) = write_results([frame[:3], frame[3:]], tmp_path / "out.csv", raw=False)
    assert rows(tmp_path / "out.csv") == [f"'{cell}" for cell in ["=name", *FORMULAS]] + HARMLESS
    assert "7 cells" in note


def test_raw_parquet_and_json_lines_are_exact(tmp_path):
    assert write_results([FRAME], tmp_path / "out.csv", raw=True) == []
    assert rows(tmp_path / "out.csv") == ["=name", *FORMULAS, *HARMLESS]
    for name, read in (("out.parquet", pl.read_parquet), ("out.jsonl", pl.read_ndjson)):
        assert write_results([FRAME[:3], FRAME[3:]], tmp_path / name, raw=False) == []
        assert read(tmp_path / name).to_dicts() == FRAME.to_dicts()


def test_standard_output(capsysbinary):
    write_results([pl.DataFrame({"prediction": ["狗"]})] * 2, None, raw=False)
    assert capsysbinary.readouterr().out.decode() == "prediction\n狗\n狗\n"


@pytest.mark.parametrize("name", ["out.csv", "out.parquet", "out.jsonl"])
def test_a_failure_leaves_the_old_file(tmp_path, name):
    def frames():
        yield FRAME
        raise TreecompileError("line 9 is bad")

    (tmp_path / name).write_text("old")
    assert refusal(write_results, frames(), tmp_path / name, raw=False) == "line 9 is bad"
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_an_unknown_extension(tmp_path):
    assert ".csv, .parquet or .jsonl" in refusal(write_results, [FRAME], tmp_path / "a.xls", False)
