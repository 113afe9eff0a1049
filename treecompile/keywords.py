"""The keywords of the public functions, which mirror the command line's flags."""

import difflib
from collections.abc import Mapping, Sequence
from typing import Any, TypedDict

from treecompile.ir import TreecompileError
from treecompile.tables.options import TableOptions
from treecompile.training.settings import Algorithm, ClassWeight, Prune, Settings


class TableKeywords(TypedDict, total=False):
    features: Sequence[str] | None
    ignore: Sequence[str] | None
    names: Sequence[str] | None
    header: bool | None
    categorical: Sequence[str] | None
    numeric: Sequence[str] | None
    missing: Sequence[str] | None
    separator: str | None
    decimal: str | None
    encoding: str | None
    sheet: str | None
    date_format: str | None


class TrainingKeywords(TableKeywords, total=False):
    algorithm: Algorithm
    prune: Prune
    max_depth: int | None
    max_leaves: int | None
    min_leaf: int | None
    class_weight: ClassWeight | None
    threads: int | None
    # A Dask scheduler's address, a `distributed.Client`, or "local".
    scheduler: object


def table_options(keywords: Mapping[str, Any]) -> TableOptions:
    _refuse_unknown(keywords, TableKeywords.__optional_keys__)
    return TableOptions(**keywords)


def read_keywords(keywords: Mapping[str, Any]) -> tuple[TableOptions, Settings]:
    _refuse_unknown(keywords, TrainingKeywords.__optional_keys__)
    reading = {key: keywords[key] for key in keywords.keys() & TableKeywords.__optional_keys__}
    training = {key: keywords[key] for key in keywords.keys() - {*reading, "scheduler"}}
    return TableOptions(**reading), Settings(**training)


def _refuse_unknown(keywords: Mapping[str, Any], known: frozenset[str]) -> None:
    for key in sorted(keywords.keys() - known):
        near = difflib.get_close_matches(key, known, 1)
        hint = f"Did you mean {near[0]}?" if near else f"It takes {', '.join(sorted(known))}."
        raise TreecompileError(f"This call has no keyword {key!r}. {hint}")
