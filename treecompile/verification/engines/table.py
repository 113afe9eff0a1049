"""The rows that an engine is given."""

import json
from collections.abc import Sequence
from typing import NamedTuple, Protocol

# The name of the row number, which no user's column is likely to have.
ORDER = "treecompile_row_number"
# No answer may depend on the session's time zone, and UTC would hide one that did.
TIME_ZONE = "Asia/Kathmandu"


class Column(NamedTuple):
    # Quoted for the engine.
    name: str
    # It holds doubles, and not text.
    numeric: bool


class Table(NamedTuple):
    # Each column has a number. A row holds its cells by that number, except those that are null.
    columns: dict[int, Column]
    rows: list[dict[int, object]]

    def as_json(self) -> str:
        """An object of text for each row. Every engine can cast these."""
        rows = [
            {"row": str(number)} | {str(column): _text(cell) for column, cell in row.items()}
            for number, row in enumerate(self.rows)
        ]
        return json.dumps(rows, ensure_ascii=False)

    def fields(self, cell: str, double: str) -> str:
        """A select list that reads an object of `as_json`, given a pattern for one of its cells."""
        fields = [f"CAST({cell.format('row')} AS INTEGER) AS {ORDER}"]
        for column, (name, numeric) in self.columns.items():
            value = cell.format(column)
            fields.append(
                f"CAST({value} AS {double}) AS {name}" if numeric else f"{value} AS {name}"
            )
        return ", ".join(fields)


class Engine(Protocol):
    """Making one raises `ToolchainMissing` if the engine is not installed."""

    def select(self, expressions: str, table: Table) -> Sequence[Sequence[object]]: ...


def _text(cell: object) -> object:
    if isinstance(cell, float):
        return repr(cell).replace("inf", "Infinity").replace("nan", "NaN")
    return cell
