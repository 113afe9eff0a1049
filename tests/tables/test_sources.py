import gzip
import io
import json
import subprocess
import sys
from datetime import UTC, date, datetime, timedelta, timezone
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pytest

from tests.tables.helpers import contents, read, refusal, scored, tree_from
from treecompile.tables.training import read_dataset

COLUMNS = {
    "size": [1.5, None, 0.1234567890123],
    "count": [1, 2, None],
    "day": [date(2024, 1, 5), None, date(1960, 12, 31)],
    "ok": [True, None, False],
    "colour": ["red", None, "NA"],
    "y": [10, 30, 10],
}
EXPECTED = COLUMNS | {"day": ["2024-01-05", None, "1960-12-31"], "ok": ["true", None, "false"]}
FRAME = pl.DataFrame(COLUMNS)
ARFF = """% A comment
@RELATION things
@attribute size real
@attribute 'count' integer
@attribute day date "yyyy-MM-dd"
@attribute ok {TRUE, FALSE}
@attribute colour {red, NA, unused}
@attribute y {10, 30}
@data
1.5,1,2024-01-05,TRUE,red,10
?,2,?,?,?,30
0.1234567890123,?,1960-12-31,FALSE,'NA',10
"""


def written(method):
    stream = io.BytesIO()
    method(stream)
    return stream.getvalue()


def workbook(fill):
    xlsxwriter = pytest.importorskip("xlsxwriter")
    stream = io.BytesIO()
    with xlsxwriter.Workbook(stream) as book:
        fill(book)
    return stream.getvalue()


def arrow():
    return pytest.importorskip("pyarrow").table(COLUMNS)


def indexed_parquet():
    frame = arrow().to_pandas().set_axis([7, 3, 5])
    return frame.to_parquet()


SOURCES = {
    "Polars": lambda: FRAME,
    "lazy Polars": FRAME.lazy,
    "pandas": lambda: pd.DataFrame(COLUMNS),
    "pandas objects": lambda: pd.DataFrame(COLUMNS, dtype=object),
    "pandas nullable": lambda: pd.DataFrame(COLUMNS).convert_dtypes(),
    "pandas on Arrow": lambda: arrow().to_pandas(types_mapper=pd.ArrowDtype),
    "Arrow": arrow,
    "dicts": FRAME.to_dicts,
    "columns": lambda: COLUMNS,
    "rows under a header": lambda: [FRAME.columns, *FRAME.rows()],
    "CSV": lambda: written(FRAME.write_csv),
    "Parquet": lambda: written(FRAME.write_parquet),
    "Parquet with an index": indexed_parquet,
    "JSON": lambda: written(FRAME.write_json),
    "wrapped JSON": lambda: f'{{"rows": 3, "data": {FRAME.write_json()}}}',
    "JSON Lines": lambda: gzip.compress(written(FRAME.write_ndjson)),
    "Excel": lambda: workbook(lambda book: FRAME.write_excel(book, position="C3")),
    "ARFF": lambda: ARFF,
}


@pytest.mark.parametrize("make", SOURCES.values(), ids=SOURCES)
def test_every_source_gives_the_same_table(make):
    assert contents(read(make())) == EXPECTED
    assert repr(read(make()).classes) == "(10, 30)"
    assert scored(make(), tree_from(FRAME)) | {"y": [10, 30, 10]} == EXPECTED


def test_paths_and_standard_input(tmp_path, monkeypatch, small_chunks):
    long = pl.concat([FRAME] * 20)
    for write in (long.write_parquet, long.write_csv):
        path = tmp_path / "a [1] *.data"
        path.write_bytes(written(write))
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(path.read_bytes())))
        for data in (path, str(path), "-"):
            assert contents(read_dataset(data)) == {k: v * 20 for k, v in EXPECTED.items()}
    assert "Cannot read" in refusal(read_dataset, tmp_path / "absent.csv")
    assert "Cannot read" in refusal(read_dataset, tmp_path)


def test_pandas_needs_no_pyarrow():
    script = (
        "import sys; sys.modules['pyarrow'] = None\n"
        "import pandas as pd\n"
        "from treecompile.tables.training import read_dataset\n"
        "frame = pd.DataFrame({'n': [1, None], 'c': ['u', None], 'y': 'a'}).convert_dtypes()\n"
        "print([column.tolist() for column in read_dataset(frame).columns])"
    )
    assert (
        subprocess.check_output([sys.executable, "-c", script]).strip() == b"[[1.0, nan], [0, -1]]"
    )


NOON = datetime(2024, 1, 5, 12, tzinfo=timezone(timedelta(hours=2)))


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (pd.Categorical([3, None, 1], categories=[3, 2, 1]), ["3", None, "1"]),
        (pl.Series(["2", "1"], dtype=pl.Enum(["2", "unused", "1"])), ["2", "1"]),
        (pl.Series(["v", None, "u"], dtype=pl.Categorical), ["v", None, "u"]),
        ([np.float32(0.5), np.int8(2), pd.NA], [0.5, 2, None]),
        ([Decimal("0.1"), Decimal("2")], [0.1, 2]),
        (pl.Series([Decimal("0.1")]), [0.1]),
        ([1, "2.5", "NA", float("nan")], [1, 2.5, None, None]),
        ([4, "5more", 4.0], ["4", "5more", "4"]),
        ([2**53, 2**53 + 1], [str(2**53), str(2**53 + 1)]),
        (np.array([np.inf, -np.inf]), [np.inf, -np.inf]),
        (np.ma.masked_array([1, 2], [False, True]), [1, None]),
        (np.array(["2024-01-05", "NaT"], "datetime64[ns]"), ["2024-01-05", None]),
        ([NOON, NOON.astimezone(UTC)], ["2024-01-05T10:00:00"] * 2),
        (pd.Series([NOON, None]), ["2024-01-05T10:00:00", None]),
        (pd.Series([NOON]).dt.tz_convert("Asia/Tokyo"), ["2024-01-05T10:00:00"]),
    ],
)
def test_typed_cells(cells, expected):
    assert contents(read({"x": cells, "y": ["a"] * len(cells)}))["x"] == expected


@pytest.mark.parametrize("dtype", [np.float64, np.float32, np.int16, np.int64])
def test_large_arrays(dtype):
    array = np.random.default_rng(0).integers(0, 5, (9_000, 6)).astype(dtype)
    dataset = read(array, ignore="column_2")
    assert np.array_equal(np.transpose(dataset.columns), array[:, [0, 2, 3, 4]])
    assert np.shares_memory(dataset.columns[0], array) == (dtype is np.float64)
    assert repr(dataset.classes) == repr(tuple(np.arange(5, dtype=dtype).tolist()))


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (7, "not a table"),
        ([], "is empty"),
        ([1, 2], "a row of type int"),
        ([[1, "a"], [2]], "row 2: the row has 1 value"),
        (np.ones(3), "1 dimension"),
        (np.ones((0, 3)), "no rows"),
        ([{"x": [1], "y": "a"}], "column 'x': it holds list values"),
        (pd.DataFrame([[1, 2, 3]], columns=["x", "x", "y"]), "both named 'x'"),
        ('[{"x": 1, "y": "a"},\n{"x": }]', "line 2"),
        ('{"x": 1, "x": 2, "y": "a"}', "repeats the key 'x'"),
        (ARFF + "1,2\n", "line 13"),
        (written(FRAME.write_parquet)[:-9], "as Parquet"),
        (b"PK\x03\x04 no workbook", "as a workbook"),
    ],
)
def test_refusals(data, message):
    assert message in refusal(read, data)


def test_a_key_that_few_records_have_is_not_the_label():
    records = [{"x": 1, "y": "a"}, {"x": 2, "y": "b"}, {"x": 3, "y": "b", "note": "new"}]
    assert read(json.dumps(records)).label == "y"


def test_sheets_titles_merged_cells_and_totals():
    def fill(book):
        book.add_worksheet("Notes").write_column(0, 0, ["About", "this"])
        sheet = book.add_worksheet("Rules")
        sheet.merge_range(0, 0, 0, 2, "Shipping rules")
        rows = [
            ["zone", "kg", "y"],
            ["", 1, "a"],
            ["", 2.5, "b"],
            [],
            ["far", 4, "b"],
            ["Total", 7.5],
        ]
        for at, row in enumerate(rows, 2):
            sheet.write_row(at, 0, row)
        sheet.merge_range(3, 0, 4, 0, "near")

    expected = {"zone": ["near", "near", "far"], "kg": [1, 2.5, 4], "y": ["a", "b", "b"]}
    for sheet in (None, "rules", "2"):
        assert contents(read(workbook(fill), sheet=sheet)) == expected
    assert "Skipped the totals in row 8." in read(workbook(fill)).notes
    assert "'Notes', 'Rules'" in refusal(read, workbook(fill), sheet="Data")
