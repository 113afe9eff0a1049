"""Breaks long lines."""

from collections.abc import Sequence

WIDTH = 100


def fill(items: Sequence[str], room: int, between: str = " ") -> list[str]:
    """Lines of as many items as fit."""
    lines: list[str] = []
    for item in items:
        if lines and len(lines[-1]) + len(item) < room:
            lines[-1] += between + item
        else:
            lines.append(item)
    return lines


class Layout:
    """Gives text whose later lines are indented relative to its first."""

    def __init__(self, step: str, *, trailing_comma: bool) -> None:
        self.step = step
        self._last = "," if trailing_comma else ""

    def room(self, depth: int) -> int:
        return max(WIDTH - len(self.step) * depth, WIDTH // 2)

    def bracket(
        self,
        head: str,
        items: Sequence[str],
        tail: str,
        depth: int = 0,
        *,
        margin: int = 0,
        packed: bool = True,
    ) -> str:
        """A list on one line if it fits. Otherwise its items are packed, or one to a line.

        `margin` is the width of whatever else the line will hold.
        """
        line = head + ", ".join(items) + tail
        if not items or (len(line) + margin <= self.room(depth) and "\n" not in line):
            return line
        cells = [f"{item}," for item in items[:-1]] + [items[-1] + self._last]
        lines = fill(cells, self.room(depth + 1) if packed else 0)
        return self.indented("\n".join([head, *lines]), 1) + f"\n{tail}"

    def joined(self, terms: Sequence[str], operator: str, depth: int) -> str:
        """Terms with an operator between them, carried on to further lines if need be."""
        cells = [terms[0], *(f"{operator} {term}" for term in terms[1:])]
        return self.indented("\n".join(fill(cells, self.room(depth + 3))), 2)

    def indented(self, text: str, depth: int) -> str:
        return text.replace("\n", "\n" + self.step * depth)
