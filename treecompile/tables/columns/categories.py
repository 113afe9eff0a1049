"""Text and truth values, and which spellings are one value."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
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


def rare_spellings(column: Coded, texts: Sequence[str | None]) -> dict[str, str]:
    """Each rare spelling of a common value, with that value. Accents may be stored either way."""
    # Folding them all as one text shows quickly that no two are alike.
    at_once = fold(normalize("NFC", "\0".join(filter(None, texts)))).split("\0")
    if len(set(at_once)) == len(at_once):
        return {}
    alike = defaultdict[str, Counter[str]](Counter)
    for text, rows in zip(texts, column.counts.tolist(), strict=True):
        if text is not None:
            alike[fold(normalize("NFC", text))][text] += rows
    merged = {}
    for folded, counts in alike.items():
        if len(counts) > 1 and sum(map(str.isalpha, folded)) >= _FEWEST_LETTERS:
            common = max(sorted(counts), key=counts.__getitem__)
            for text, rows in counts.items():
                if rows * _RARITY <= counts[common] or rows == 1 < counts[common]:
                    merged[text] = common
    return merged


def category_coder(feature: Feature) -> Callable[[Iterable[str | None]], NDArray[np.int32]]:
    """Gives a function from trimmed texts to their positions in the feature's values."""
    exact: dict[str | None, int] = dict(zip(feature.values, count()))
    exact |= {spelling: exact[value] for spelling, value in feature.spellings}
    folded: dict[str, int] = {}

    def loosely(text: str | None) -> int:
        if text is None:
            return MISSING
        if not folded:
            for spelling, code in exact.items():
                key = fold(spelling or "")
                folded[key] = code if folded.get(key, code) == code else UNSEEN
        return folded.get(fold(text), UNSEEN)

    return lambda texts: np.array(
        [exact[text] if text in exact else loosely(text) for text in texts], np.int32
    )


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
