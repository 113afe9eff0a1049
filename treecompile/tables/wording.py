"""Phrases that notes and errors share."""

from collections.abc import Sequence

_MOST_LISTED = 8
_MOST_CHARACTERS = 60


def counted(count: int, thing: str) -> str:
    return f"{count:,} {thing}{'' if count == 1 else 's'}"


def quoted(text: object) -> str:
    shown = str(text)
    return repr(shown if len(shown) <= _MOST_CHARACTERS else f"{shown[:_MOST_CHARACTERS]}...")


def listed(items: Sequence[str]) -> str:
    more = len(items) - _MOST_LISTED
    return ", ".join(items[:_MOST_LISTED]) + (f" and {more:,} more" if more > 0 else "")


def listed_names(names: Sequence[str]) -> str:
    return listed([quoted(name) for name in names])
