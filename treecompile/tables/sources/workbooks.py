"""Excel and OpenDocument workbooks."""

import io
import zipfile
from functools import partial
from itertools import chain
from typing import Any

from treecompile.ir import TreecompileError
from treecompile.ir.features import fold
from treecompile.tables.columns.cells import Cells, from_objects
from treecompile.tables.layout.bounds import HEAD_ROWS, find_layout
from treecompile.tables.options import TableOptions
from treecompile.tables.sources.content import Content, require_unpacked_size
from treecompile.tables.sources.memory import text_rows
from treecompile.tables.table import Chunk, Expected, Table, one_chunk
from treecompile.wording import counted, listed_names, quoted


def open_workbook(content: Content, options: TableOptions, expected: Expected) -> Table:
    sheet, notes = _sheet(content, options.sheet)
    source = f"{content.name}, sheet {quoted(sheet.name)}"
    top, left = sheet.start or (0, 0)
    grid = sheet.to_python()
    head = text_rows(grid[:HEAD_ROWS])
    layout = find_layout(source, "row", head, options, expected)
    _unmerge(grid, sheet.merged_cell_ranges or (), top, left, layout.skip)

    columns, rows, places, empty = layout.columns, [], [], 0
    for place, row in enumerate(grid[layout.skip :], top + layout.skip + 1):
        if any(cell != "" for cell in row[: columns.start] + row[columns.stop :]):
            raise TreecompileError(
                f"{source}, row {place}: a cell lies outside the table's "
                f"{counted(len(columns), 'column')}. Remove it, or give its column a name."
            )
        if len(columns) > 1 and row.count("") == len(row):
            empty += 1
        else:
            rows.append(row)
            places.append(place)
    if not rows:
        raise TreecompileError(f"{source} has a header but no rows.")
    if empty:
        notes.append(f"Skipped {counted(empty, 'empty row')}.")

    def cells(at: int) -> Cells:
        column = (row[columns[at]] for row in rows)
        return from_objects([None if cell == "" else whole_as_int(cell) for cell in column])

    chunks = one_chunk(Chunk(places, cells))
    notes += layout.notes
    return Table(source, layout.header, chunks, len(rows), layout.named, untyped=True, notes=notes)


def whole_as_int(cell: Any) -> Any:
    """For formats that have one type of number."""
    return int(cell) if type(cell) is float and cell.is_integer() and abs(cell) < 2**53 else cell


def _sheet(content: Content, wanted: str | None) -> tuple[Any, list[str]]:
    """The sheet of that name or number, or else the first visible one that holds a table."""
    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    stream = io.BytesIO(content.whole())
    try:
        members = zipfile.ZipFile(stream).infolist() if zipfile.is_zipfile(stream) else []
        parts = {part.filename: part.file_size for part in members}
        require_unpacked_size(content.name, sum(parts.values()))
        stream.seek(0)
        book = CalamineWorkbook.from_filelike(stream)
        # The library cannot list the merged cells of OpenDocument, the one format with this part.
        load = partial(book.get_sheet_by_name, load_merged_cells="content.xml" not in parts)
        names = book.sheet_names
        if wanted is not None:
            numbered = {str(number): name for number, name in enumerate(names, 1)}
            known = numbered | {fold(name): name for name in names}
            if fold(wanted) not in known:
                raise TreecompileError(
                    f"{content.name} has no sheet {quoted(wanted)}. "
                    f"Its sheets are {listed_names(names)}."
                )
            return load(known[fold(wanted)]), []
        shown = [s.name for s in book.sheets_metadata if s.visible == SheetVisibleEnum.Visible]
        # A sheet of one column is more likely notes than the table.
        sheets = chain(
            (s for s in map(load, shown) if s.height > 1 and s.width > 1),
            (s for s in map(load, shown) if s.height),
        )
        sheet = next(sheets, None)
    except (CalamineError, zipfile.BadZipFile, NotImplementedError, UnicodeError, OSError) as error:
        raise TreecompileError(
            f"Cannot read {content.name} as a workbook: {error}. If it is an archive, unpack it."
        ) from error
    if sheet is None:
        raise TreecompileError(f"{content.name} is empty. It needs columns and rows.")
    note = f"Read the sheet {quoted(sheet.name)}, one of {len(shown)}. --sheet picks another."
    return sheet, [note] if len(shown) > 1 else []


def _unmerge(grid: list[list[Any]], ranges: Any, top: int, left: int, skip: int) -> None:
    """Gives each cell of a merged range below the header the value that the range shows."""
    for (first_row, first_column), (last_row, last_column) in ranges:
        row, start = first_row - top, first_column - left
        if skip <= row < len(grid) and 0 <= start < len(grid[row]):
            stop = min(last_column - left + 1, len(grid[row]))
            # A caption across the whole table is not a row of equal values.
            if stop - start < len(grid[row]):
                for cells in grid[row : last_row - top + 1]:
                    cells[start:stop] = [grid[row][start]] * (stop - start)
