"""Any input gives a sound dataset or a `TreecompileError`."""

from contextlib import suppress

from hypothesis import given, settings
from hypothesis import strategies as st

from tests.tables.helpers import batches, contents, read, tree_from, tree_over
from treecompile.ir import TreecompileError

WORDS = (
    *("", " ", "x", "y", "a", "A", "red", "Total", "NA", "-", "true", "inf", "nan", "#", "é", "\0"),
    *("0", "1", "2", "007", "1.5", "1,5", "1.234", "1,234", "1e999", "50%", "$3", "(4)", "9" * 20),
    *("2024-01-05", "03/04/2024", "13/04/24", "0001-01-01T00:00+05:00", "2024-01-05 10:00"),
)
MARKS = (",", ",", ";", "\t", "\n", "\n", "\r", '"', "sep=", "[", "{", "}", "]", ":", "@relation ")
words = st.sampled_from(WORDS)
objects = words | st.none() | st.booleans() | st.floats() | st.integers() | st.dates()
objects |= (
    st.datetimes() | st.times() | st.timedeltas() | st.binary() | st.just([1]) | st.just("\ud800")
)
names = st.lists(st.sampled_from(["x", "y", "a", "column_1"]), min_size=1, max_size=2)
CHOICES = {
    **dict.fromkeys(("features", "ignore", "names", "categorical", "numeric"), names),
    "missing": st.lists(words, max_size=2),
    "header": st.booleans(),
    "separator": st.sampled_from(",; é1"),
    "decimal": st.sampled_from(".,"),
    "encoding": st.sampled_from(["latin-1", "utf-16"]),
    "date_format": st.sampled_from(["%d/%m/%Y", "%Y", "%Y-%m-%d %H:%M"]),
}
options = st.lists(st.sampled_from(list(CHOICES)), max_size=2).flatmap(
    lambda keys: st.fixed_dictionaries({key: CHOICES[key] for key in keys})
)


def grids(cells):
    return st.integers(1, 3).flatmap(
        lambda width: st.lists(st.lists(cells, min_size=width, max_size=width), max_size=6)
    )


tables = st.one_of(
    st.lists(words | st.sampled_from(MARKS), max_size=30).map("".join),
    grids(words).map(lambda rows: "\n".join(map(";".join, rows))),
    grids(words).map(lambda rows: "\n".join(map(";".join, [["x", "a", "y"], *rows]))),
    grids(objects),
    st.lists(st.dictionaries(st.sampled_from("xay"), objects), max_size=5),
    st.binary(max_size=20),
)
MODELS = [tree_from(f"x,y / {row}") for row in ("1.5,a", "2024-01-05,1", "true,true", "red,1.5")]


@settings(max_examples=250)
@given(tables, options, st.sampled_from(MODELS))
def test_nothing_else_is_raised(table, options, model):
    with suppress(TreecompileError):
        batches(table, model, label=True, **options)
    try:
        dataset = read(table, **options)
    except TreecompileError:
        return
    tree_over(dataset.schema, dataset.classes)
    assert {len(column) for column in contents(dataset).values()} == {len(dataset)} != {0}
    assert set(dataset.labels.tolist()) == set(range(len(dataset.classes)))
