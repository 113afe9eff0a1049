"""Cells as files have them, and for each kind of column a tree that shows how one was read."""

from functools import cache

from tests.codegen.samples import ASK, NO, YES, build, cut, match, number, presence, text
from treecompile.ir import Feature, Kind
from treecompile.ir.features import TRUTH_VALUES

_BLANKS = ["", "  ", "NA", "n/a", "?", "NaN", "-", "#N/A", "null"]
_NUMBERS = ["1", " 2.5 ", "-3", "+.5", "4.", "1e3", "1E-2", "inf", "-Infinity", "0.234", "-999"]
_MOMENTS = ["2024-03-01", "2024-02-29", "2024-03-01T12:00", "2024-03-01 12:00:01.5", "0001-01-01"]
_WORDS = ["red", " RED ", "dark  Blue", "aa", "AA", "aA", "4", "4.0", "green", "unknown", "Unknown"]
_WORDS += ["UNKNOWN"]
MUST_READ = {
    "number": [*_BLANKS, *_NUMBERS, "1.234"],
    "declared": [*_BLANKS, *_NUMBERS, "broken"],
    "german": [*_BLANKS, *_NUMBERS, "1234.567"],
    "date": [*_BLANKS, *_MOMENTS],
    "timestamp": [*_BLANKS, *_MOMENTS],
    "utc": [*_BLANKS, *_MOMENTS, "2024-03-01T12:00:01Z", "2024-03-01T11:00:00+00:00"],
    "truth": [*_BLANKS, "true", " False", "TRUE"],
    "declared_truth": [*_BLANKS, "true", "false", "0"],
    "text": [*_BLANKS, *_WORDS],
}
CELLS = [
    *dict.fromkeys(cell for cells in MUST_READ.values() for cell in cells),
    *(
        "1,5",
        "1_000",
        "１２",
        "0x10",
        "1 000",
        "5%",
        "-nan",
        "+NAN",
        "e5",
        "-.",
        " .e1",
        "e",
        ".",
        "1e",
        "--1",
        "info",
        "yes",
        "0",
    ),
    *("03/04/2024", "2023-02-29", "2024-13-01", "2024-00-10", "2024-3-1", "0000-01-01", "20240301"),
    *(
        "2024-03-01T24:00:00",
        "2024-03-01T12:60",
        "2024-03-01T13:00:00+02:00",
        "2024-03-01Z",
        "None",
    ),
]
_NOON = 1_709_294_400


@cache
def one_column_trees():
    def ordered(feature, at):
        return build([feature], presence(0, cut(0, at, NO, YES), ASK))

    values = ["red", "dark blue", "aa", "AA", "4", "Unknown"]
    colours = match(0, [(["red", "aa", "4"], NO), (["dark blue", "AA", "Unknown"], YES), ([], ASK)])
    truth = match(0, [(["false"], NO), (["true"], YES), ([], ASK)])
    trees = [
        ordered(number("number"), 2),
        ordered(number("declared", missing=("-999", "broken")), 2),
        ordered(number("german", decimal=","), 2),
        ordered(Feature("date", Kind.DATE), _NOON // 86_400 - 1),
        ordered(Feature("timestamp", Kind.TIMESTAMP), _NOON),
        ordered(Feature("utc", Kind.TIMESTAMP, utc=True), _NOON - 1),
        build([Feature("truth", Kind.TRUTH, TRUTH_VALUES)], truth),
        build([Feature("declared_truth", Kind.TRUTH, TRUTH_VALUES, missing=("0",))], truth),
        build([text("text", values, missing=("unknown",))], presence(0, colours, NO)),
    ]
    return {tree.features[0]: tree for tree in trees}
