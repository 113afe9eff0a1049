"""Text and truth values, and which spellings are one value."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from itertools import count
from unicodedata import normalize

import numpy as np
from numpy.typing import NDArray

from treecompile.ir import Feature
from treecompile.ir.features import fold
from treecompile.tables.columns.cells import Coded
from treecompile.tables.dataset import MISSING, UNSEEN

# A spelling is rare beside one that is this many times as common.
_RARITY = 3
# Case is all that tells `AA` from `Aa`.
_FEWEST_LETTERS = 3


def likeness(text: str) -> str:
    """What spellings share that differ in case, spaces, width or how accents are stored."""
    return fold(normalize("NFKC", text))


def rare_spellings(column: Coded, texts: Sequence[str | None]) -> dict[str, str]:
    """Each rare spelling of a common value, with that value."""
    # Folding them all as one text shows quickly that no two are alike.
    at_once = likeness("\0".join(filter(None, texts))).split("\0")
    if len(set(at_once)) == len(at_once):
        return {}
    counts = Counter[str]()
    for text, rows in zip(texts, column.counts.tolist(), strict=True):
        if text is not None:
            counts[text] += rows
    commonest, merged = common_spellings(counts), {}
    for text, rows in counts.items():
        common = commonest.get(likeness(text), text)
        if rows * _RARITY <= counts[common] or rows == 1 < counts[common]:
            merged[text] = common
    return merged


def common_spellings(counts: Mapping[str, int]) -> dict[str, str]:
    """By likeness, the spelling with the most rows, unless short ones differ in case alone."""
    alike = defaultdict(list)
    for text in sorted(counts):
        alike[likeness(text)].append(text)
    return {
        key: max(texts, key=counts.__getitem__)
        for key, texts in alike.items()
        if len(texts) == 1 or sum(map(str.isalpha, key)) >= _FEWEST_LETTERS
    }


class CategoryCoder:
    """Turns trimmed texts into their positions in a feature's values."""

    def __init__(self, feature: Feature) -> None:
        exact: dict[str | None, int] = dict(zip(feature.values, count()))
        self._exact = exact | {None: MISSING} | {text: exact[to] for text, to in feature.spellings}

    def __call__(self, texts: Iterable[str | None]) -> NDArray[np.int32]:
        exact = self._exact
        return np.array([exact[t] if t in exact else self._loosely(t) for t in texts], np.int32)

    def _loosely(self, text: str | None) -> int:
        return self._folded.get(fold(text or ""), UNSEEN)

    @cached_property
    def _folded(self) -> dict[str, int]:
        folded: dict[str, int] = {}
        for spelling, code in self._exact.items():
            key = fold(spelling or "")
            folded[key] = code if folded.get(key, code) == code else UNSEEN
        return folded


def spellings_of(
    spelled: Sequence[str], texts: Sequence[str | None], merged: dict[str, str]
) -> tuple[tuple[str, str], ...]:
    """Every other way that a value was written, with and without the spaces around it."""
    padded = {
        raw: merged.get(text, text)
        for raw, text in zip(spelled, texts, strict=True)
        if text is not None and raw != text
    }
    return tuple(sorted((merged | padded).items()))
