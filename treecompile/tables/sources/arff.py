"""Weka's ARFF, dense or sparse."""

import re
from dataclasses import replace

from treecompile.ir import TreecompileError
from treecompile.tables.columns.cells import Cells, coded
from treecompile.tables.columns.conversion import from_document
from treecompile.tables.options import TableOptions
from treecompile.tables.sources.content import Content
from treecompile.tables.table import Table, one_chunk, own_header

# liac-arff knows no dates, and would cut the fraction off what Weka reads as any other number.
_TYPES = re.compile(
    r"""^(\s*@attribute\s+(?:'[^']*'|"[^"]*"|\S+)\s+)(?:(date)\b.*|integer\s*)$""", re.I | re.M
)


def open_arff(content: Content, options: TableOptions) -> Table:
    import arff

    text = re.sub("\r\n?", "\n", content.whole_text())
    text = _TYPES.sub(lambda match: match[1] + ("string" if match[2] else "real"), text)
    try:
        loaded = arff.loads(text)
    except (arff.ArffException, ValueError, IndexError, TypeError) as error:
        raise TreecompileError(f"Cannot read {content.name} as ARFF. {error}") from error
    attributes, rows = loaded["attributes"], loaded["data"]
    if not rows:
        raise TreecompileError(f"{content.name} has no rows after @data.")

    def cells(at: int) -> Cells:
        column = from_document(row[at] for row in rows)
        nominal = isinstance(attributes[at][1], list)
        return replace(coded(column), declared=True) if nominal else column

    header = own_header(content.name, [name for name, _ in attributes], options)
    return Table(content.name, header, one_chunk(len(rows), cells), len(rows), untyped=True)
