"""A table as a dataset to train on."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import compress
from typing import Any

import numpy as np
import polars as pl
from msgspec import structs
from numpy.typing import NDArray

from treecompile.ir import Feature, Kind, TreecompileError
from treecompile.tables.cells import only_rows
from treecompile.tables.dataset import MISSING, Dataset
from treecompile.tables.frames import label_cells
from treecompile.tables.gathering import Gathered, gather
from treecompile.tables.identifiers import are_integers, is_index_name, numbers_its_rows
from treecompile.tables.inference import infer
from treecompile.tables.labels import Labels, read_labels
from treecompile.tables.notations import DATES, NUMBERS, AmbiguousError
from treecompile.tables.options import DEFAULT_OPTIONS, TableOptions
from treecompile.tables.roles import Roles, assign_roles
from treecompile.tables.sources import open_table
from treecompile.tables.table import Expected, Table
from treecompile.tables.typed import IdentifierError, Rules, Typed
from treecompile.wording import counted, listed, quoted

_ROWS_WORTH_THREADS = 100_000
_TEXT_IDENTIFIER = "Left out as an identifier: {}. --categorical keeps such a column."
_NUMERIC_IDENTIFIER = "Left out as an identifier: {}. --numeric keeps such a column."


def read_dataset(
    data: object,
    label: object = None,
    options: TableOptions = DEFAULT_OPTIONS,
    sample_weight: object = None,
) -> Dataset:
    """`label` is a column's name, the labels themselves, or `None` for the last column."""
    named = (options.features, options.ignore, options.categorical, options.numeric)
    names = {name for group in named for name in group or ()}
    table = open_table(
        data, options, Expected(names | {label} if isinstance(label, str) else names)
    )
    roles = assign_roles(table, label, options)
    label_at = [] if roles.label is None else [roles.label]
    gathered = gather(table, roles.features + label_at, {*roles.categorical, *label_at}, options)

    weights = _weights(sample_weight, len(gathered.places))
    labels = _labels(table, gathered, roles, label, options)
    notes = [*table.notes, *gathered.notes]
    wanted = labels.codes != MISSING
    if unlabelled := len(wanted) - int(np.count_nonzero(wanted)):
        notes.append(f"Left out {counted(unlabelled, 'row')} with no label.")
    if weights is not None:
        if weightless := int(np.count_nonzero(wanted & (weights == 0))):
            notes.append(f"Left out {counted(weightless, 'row')} with a weight of zero.")
        wanted &= weights > 0
        if not len(weights := weights[wanted]):
            raise TreecompileError("Every labelled row has a weight of zero in sample_weight.")
    if not wanted.all():
        columns = {at: only_rows(gathered.columns.pop(at), wanted) for at in roles.features}
        gathered = replace(gathered, columns=columns, places=np.asarray(gathered.places)[wanted])
        used = np.bincount(labels.codes[wanted], minlength=len(labels.classes)) > 0
        codes = (np.cumsum(used, dtype=np.int32) - 1)[labels.codes[wanted]]
        labels = replace(labels, classes=tuple(compress(labels.classes, used)), codes=codes)

    features, remarks = _features(table, gathered, roles, options)
    return Dataset(
        schema=tuple(typed.feature for typed in features),
        columns=tuple(typed.column for typed in features),
        label=roles.label_name,
        classes=labels.classes,
        labels=labels.codes,
        weights=weights,
        label_reason=roles.label_reason,
        notes=(*notes, *_sentences([*remarks, *labels.remarks])),
    )


def _weights(given: Any, rows: int) -> NDArray[np.float64] | None:
    if given is None:
        return None
    try:
        weights = np.asarray(given, dtype=np.float64)
    except (TypeError, ValueError, OverflowError) as error:
        raise TreecompileError(f"sample_weight must hold numbers: {error}.") from error
    if weights.shape != (rows,):
        raise TreecompileError(
            f"sample_weight has the shape {weights.shape}, but needs one weight for each of "
            f"{counted(rows, 'row')}."
        )
    if not (np.isfinite(weights) & (weights >= 0)).all():
        raise TreecompileError("Each weight in sample_weight must be finite, and zero or more.")
    return weights


def _labels(
    table: Table, gathered: Gathered, roles: Roles, label: object, options: TableOptions
) -> Labels:
    name = (roles.label_name or "label") if roles.label is None else table.names[roles.label]
    forced = roles.label in roles.categorical or name in (options.categorical or ())
    rules = Rules(name, options, forced, roles.label in roles.numeric, separator=table.separator)
    with table.blaming(name, gathered.places):
        if roles.label is not None:
            return read_labels(gathered.columns.pop(roles.label), rules, table.untyped)
        cells = label_cells(label)
        if len(cells) != len(gathered.places):
            raise TreecompileError(
                f"{table.source} has {counted(len(gathered.places), 'row')} for "
                f"{counted(len(cells), 'label')}. Give one label for each row."
            )
        return read_labels(cells, rules, untyped=False)


def _features(
    table: Table, gathered: Gathered, roles: Roles, options: TableOptions
) -> tuple[list[Typed], list[tuple[str, str]]]:
    def read(
        at: int, others: Mapping[str, str] | None = None, keep: bool = False
    ) -> Typed | str | None:
        """The column, the sentence that leaves it out, or `None` if it waits for the others."""
        categorical, numeric = at in roles.categorical, at in roles.numeric
        optional = not (keep or categorical or numeric or options.features)
        rules = Rules(
            table.names[at], options, categorical, numeric, optional, others, table.separator
        )
        with table.blaming(rules.name, gathered.places):
            try:
                typed = infer(gathered.columns[at], rules)
            except IdentifierError:
                return _TEXT_IDENTIFIER
            except AmbiguousError:
                if others is not None:
                    raise
                return None
        if optional and (sentence := _identifier(table, at, typed)):
            return sentence
        del gathered.columns[at]
        return _with_decimal(typed, ".") if at in gathered.pointed else typed

    with ThreadPoolExecutor(pl.thread_pool_size()) as pool:
        each = pool.map if len(gathered.places) >= _ROWS_WORTH_THREADS else map
        results = dict(zip(roles.features, each(read, roles.features), strict=True))
    # What a column leaves in doubt, the rest of the table may settle.
    shown = _shown_conventions(r.feature for r in results.values() if isinstance(r, Typed))
    results = {at: result or read(at, shown) for at, result in results.items()}
    if not any(isinstance(result, Typed) for result in results.values()):
        results[roles.features[-1]] = read(roles.features[-1], shown, keep=True)

    features = [result for result in results.values() if isinstance(result, Typed)]
    if shown.get(NUMBERS.field) == ",":
        # A column of integers may later hold 1.234 too.
        features = [_with_decimal(typed, ",") for typed in features]
    remarks = [(r, quoted(table.names[at])) for at, r in results.items() if isinstance(r, str)]
    return features, remarks + [remark for typed in features for remark in typed.remarks]


def _shown_conventions(schema: Iterable[Feature]) -> dict[str, str]:
    """The decimal mark and the date format, where all the columns that show one agree."""
    features, shown = list(schema), {}
    for field in (NUMBERS.field, DATES.field):
        if len(seen := {getattr(feature, field) for feature in features} - {None}) == 1:
            shown[field] = seen.pop()
    return shown


def _with_decimal(typed: Typed, decimal: str) -> Typed:
    if typed.feature.kind is not Kind.NUMBER:
        return typed
    return replace(typed, feature=structs.replace(typed.feature, decimal=decimal))


def _identifier(table: Table, at: int, typed: Typed) -> str | None:
    feature, column = typed.feature, typed.column
    index = at == 0 and table.named and is_index_name(table.header[at])
    if feature.kind is Kind.NUMBER:
        if (index and are_integers(column)) or numbers_its_rows(feature.name, column, at == 0):
            return _NUMERIC_IDENTIFIER
    elif feature.kind is Kind.TEXT and index and len(feature.values) == len(column):
        return _TEXT_IDENTIFIER
    return None


def _sentences(remarks: Iterable[tuple[str, str]]) -> list[str]:
    items = defaultdict(list)
    for sentence, item in remarks:
        items[sentence].append(item)
    return [sentence.format(listed(some)) for sentence, some in items.items()]
