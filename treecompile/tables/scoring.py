"""A table as batches of the columns that a tree tests."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import polars as pl
from msgspec import structs

from treecompile.ir import Feature, Kind, Label, Tree, TreecompileError
from treecompile.ir.features import TRUTH_VALUES
from treecompile.tables.columns.cells import CellError, Cells, Coded, as_series, coded
from treecompile.tables.columns.conversion import from_any
from treecompile.tables.columns.notations import Notation, Readings
from treecompile.tables.dataset import MISSING, Column
from treecompile.tables.encoding import Encoder, notation_of, written_texts
from treecompile.tables.matching import match_features, trained_places
from treecompile.tables.options import DEFAULT_OPTIONS, TableOptions
from treecompile.tables.sources import open_table
from treecompile.tables.table import Expected, Table
from treecompile.tables.training.labels import Labels, require_label_each
from treecompile.workers import read_ahead


@dataclass(frozen=True)
class Batch:
    rows: int
    # The tested features, by position in the schema.
    columns: dict[int, Column]
    kept: pl.DataFrame | None = None
    # Its classes are the tree's, followed by any others that this batch holds.
    labels: Labels | None = None
    notes: tuple[str, ...] = ()


def read_batches(
    data: object,
    tree: Tree,
    options: TableOptions = DEFAULT_OPTIONS,
    keep: Sequence[str] = (),
    label: object = None,
    tested: Sequence[int] | None = None,
) -> Iterator[Batch]:
    """At least one batch, of the `tested` features or else those that the tree tests.

    `label` is the true labels, their column's name, or `True` for the model's own column.
    """
    keep = [keep] if isinstance(keep, str) else keep
    label_name = label if isinstance(label, str) else tree.label
    names = [*tree.features, *keep, *filter(None, [label_name])]
    table = open_table(data, options, Expected(names, tree.schema, bool(trained_places(tree))))
    positions = match_features(table, tree, partial(_holds_classes, table, tree))
    encoders = _encoders(table, tree.schema, tested or tree.tested, positions, options)
    kept = list(dict.fromkeys(table.find(name, "--keep") for name in keep))
    in_table = label is True or isinstance(label, str)
    label_at = [_label_position(table, label_name, positions)] if in_table else []
    given = None if in_table or label is None else _given_labels(tree, options, label)

    notes, rows = tuple(table.notes), 0
    chunks = table.chunks([*(positions[index] for index in encoders), *kept, *label_at])
    for chunk in read_ahead(chunks) if table.untyped else chunks:
        columns = {
            index: table.read(chunk, positions[index], encoder)
            for index, encoder in encoders.items()
        }
        frame = {table.names[at]: table.read(chunk, at, as_series) for at in kept}
        start, rows, labels = rows, rows + len(chunk.places), None
        if in_table:
            labels = table.read(chunk, label_at[0], partial(_true_labels, tree, options))
        elif given is not None:
            if rows > len(given.codes):
                continue
            labels = Labels(given.classes, given.codes[start:rows])
        yield Batch(
            len(chunk.places),
            columns,
            pl.DataFrame(frame) if kept else None,
            labels,
            notes + chunk.notes,
        )
        notes = ()
    if given is not None:
        require_label_each(table.source, rows, len(given.codes))


def _encoders(
    table: Table,
    schema: Sequence[Feature],
    wanted: Sequence[int],
    positions: Mapping[int, int],
    options: TableOptions,
) -> dict[int, Encoder]:
    surveys: dict[str, dict[int, set[str]]] = {}

    def survey(index: int) -> list[str]:
        """What the whole column allows or, if that leaves a choice, what all of its kind do."""
        notation = notation_of(schema[index])
        if notation.field not in surveys:
            surveys[notation.field] = _survey(table, notation, schema, positions)
        allowed = surveys[notation.field]
        return sorted(set.intersection(*allowed.values()) or allowed[index])

    encoders = {}
    for index in wanted:
        feature = schema[index]
        if index not in positions:
            raise table.absent(feature.name, "the model")
        if options.missing:
            feature = structs.replace(feature, missing=(*feature.missing, *options.missing))
        encoders[index] = Encoder(
            feature, getattr(options, notation_of(feature).field), partial(survey, index)
        )
    return encoders


def _survey(
    table: Table, notation: Notation, schema: Sequence[Feature], positions: Mapping[int, int]
) -> dict[int, set[str]]:
    """Reads the whole table for the conventions that each column of one notation allows."""
    alike = [i for i in positions if schema[i].kind.ordered and notation_of(schema[i]) is notation]
    allowed = {index: set(notation.conventions) for index in alike}
    for chunk in table.chunks([positions[index] for index in alike]):
        for index in alike:
            column = table.read(chunk, positions[index], coded)
            if len(allowed[index]) > 1 and column.values.dtype == pl.String:
                texts = written_texts(column, schema[index].missing)
                allowed[index] &= set(Readings(notation, texts).fitting)
    return allowed


def _label_position(table: Table, name: str | None, features: Mapping[int, int]) -> int:
    last = len(table.names) - 1
    if name is not None and (
        (table.header[last] and table.named) or table.lookup(name) is not None
    ):
        return table.find(name, "the true labels (--label)")
    if last in features.values():
        raise TreecompileError(
            f"{table.source} has no column of true labels. Name one with --label."
        )
    return last


def _holds_classes(table: Table, tree: Tree, at: int) -> bool:
    chunk = next(table.chunks([at]))
    try:
        codes = table.read(chunk, at, partial(_true_labels, tree, DEFAULT_OPTIONS)).codes
    except TreecompileError:
        return False
    return bool(
        np.count_nonzero(codes >= len(tree.classes)) <= np.count_nonzero(codes != MISSING) / 4
    )


def _given_labels(tree: Tree, options: TableOptions, labels: object) -> Labels:
    try:
        return _true_labels(tree, options, from_any(labels))
    except CellError as error:
        raise TreecompileError(f"The true labels: {error}") from error


def _true_labels(tree: Tree, options: TableOptions, cells: Cells) -> Labels:
    first = tree.classes[0]
    missing = (*(options.missing or ()), *(tree.schema[0].missing if tree.schema else ()))
    column = coded(cells)
    distinct = Coded(column.values, np.arange(len(column.values)), objects=column.objects)
    values: list[Label | None]
    if isinstance(first, str):
        names = tuple(map(str, tree.classes))
        codes = Encoder(Feature("", Kind.TEXT, names, missing=missing))(distinct)
        values = [
            names[code] if code >= 0 else text
            for code, text in zip(codes, column.texts(missing), strict=True)
        ]
    elif isinstance(first, bool):
        codes = Encoder(Feature("", Kind.TRUTH, TRUTH_VALUES, missing=missing))(column)
        column, values = Coded(pl.Series([False, True]), codes), [False, True]
    else:
        numbers = np.full(len(column.values) + 1, np.nan)
        numbers[column.codes] = Encoder(Feature("", Kind.NUMBER, missing=missing), options.decimal)(
            column
        )
        exact = pl.Series(column.texts(()), dtype=pl.String).cast(pl.Int64, strict=False)
        values = [
            _number_label(n, e, type(first))
            for n, e in zip(numbers[:-1].tolist(), exact, strict=True)
        ]
    classes = {label: code for code, label in enumerate(tree.classes)}
    found = [
        MISSING if value is None or not count else classes.setdefault(value, len(classes))
        for value, count in zip(values, column.counts, strict=True)
    ]
    return Labels(tuple(classes), column.spread(np.array(found, np.int32), MISSING))


def _number_label(number: float, exact: int | None, kind: type) -> Label | None:
    if number != number:
        return None
    if kind is int and number.is_integer():
        return int(number) if exact is None else exact
    return number
