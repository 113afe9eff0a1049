"""The rows that an engine is given."""

import json
from collections.abc import Sequence
from typing import NamedTuple, Protocol

# The name of the row number, which no user's column is likely to have.
ORDER = "treecompile_row_number"


class Column(NamedTuple):
    # Quoted for the engine.
    name: str
    # It holds doubles, and not text.
    numeric: bool


class Table(NamedTuple):
    columns: list[Column]
    rows: list[list[object]]

    def as_json(self) -> str:
        """Lists of text, each starting with its row number. Every engine can cast these."""
        return json.dumps(
            [[str(number), *map(_text, row)] for number, row in enumerate(self.rows)],
            ensure_ascii=False,
        )

    def fields(self, cell: str, double: str, first: int = 0) -> str:
        """A select list that reads a list of `as_json`, given a pattern for one of its cells."""
        fields = [f"CAST({cell.format(first)} AS INTEGER) AS {ORDER}"]
        for position, (name, numeric) in enumerate(self.columns, first + 1):
            value = cell.format(position)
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
