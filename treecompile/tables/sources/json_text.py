"""JSON and JSON Lines."""

import json
import re
from collections import Counter
from typing import Any

from treecompile.ir import TreecompileError
from treecompile.tables.sources.content import Content


def read_json(content: Content) -> Any:
    """The rows, records or columns in one JSON value, or in one on each line."""
    text, values, end = content.whole_text(), [], 0
    decode, gap = json.JSONDecoder(object_pairs_hook=_object).raw_decode, re.compile(r"\s*")
    try:
        while (end := gap.match(text, end).end()) < len(text):  # type: ignore[union-attr]
            value, end = decode(text, end)
            values.append(value)
    except (ValueError, RecursionError) as error:
        raise TreecompileError(f"{content.name} is not valid JSON: {error}. Correct it.") from error
    if len(values) > 1 or isinstance(values[0], list):
        return values if len(values) > 1 else values[0]
    parts = list(values[0].values())
    lists = [part for part in parts if isinstance(part, list)]
    wrapped = [part for part in lists if part and isinstance(part[0], dict)]
    if len(wrapped) == 1:
        return wrapped[0]
    if parts and all(isinstance(part, dict) for part in parts):
        raise TreecompileError(
            f"{content.name} is an object of objects. Write it as a list of records, as pandas "
            'does with orient="records".'
        )
    return values[0] if lists and len(lists) == len(parts) else values


def _object(pairs: list[tuple[str, object]]) -> dict[str, object]:
    if len(record := dict(pairs)) < len(pairs):
        key = Counter(key for key, _ in pairs).most_common(1)[0][0]
        raise ValueError(f"a record repeats the key {key!r}")
    return record
