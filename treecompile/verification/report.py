"""Compares a file's answers with the interpreter's, and says where they differ."""

from collections.abc import Iterable
from typing import NamedTuple

from treecompile.interpreter import Value, find_leaf, reasons
from treecompile.ir import Leaf, Tree
from treecompile.verification.runner import Outcome, Raised
from treecompile.wording import counted

_MOST_SHOWN = 5


class Mismatch(NamedTuple):
    row: dict[str, object]
    # The function, or SQL expression, that was asked.
    door: str
    expected: object
    actual: object

    def __str__(self) -> str:
        return (
            f"{self.door} on {self.row!r}\n"
            f"    the model gives {self.expected!r}\n"
            f"    the file gives  {self.actual!r}"
        )


class Report(NamedTuple):
    # What ran the file, such as `gcc`.
    runner: str
    probes: int
    rows: int
    mismatches: tuple[Mismatch, ...] = ()
    # Why the file could not be built or run.
    failure: str | None = None

    @property
    def ok(self) -> bool:
        return not self.mismatches and self.failure is None

    def __bool__(self) -> bool:
        return self.ok

    def __str__(self) -> str:
        if self.failure is not None:
            return f"The file does not run under {self.runner}: {self.failure}"
        rows = counted(self.probes, "probe row")
        if self.rows:
            rows += f" and {counted(self.rows, 'real row')}"
        if self.ok:
            return f"The file agrees with the model on {rows}, run by {self.runner}."
        total = len(self.mismatches)
        lines = [f"The file differs from the model in {counted(total, 'answer')} on {rows}:"]
        lines += [f"  {mismatch}" for mismatch in self.mismatches[:_MOST_SHOWN]]
        if total > _MOST_SHOWN:
            lines.append(f"  and {total - _MOST_SHOWN:,} more")
        return "\n".join(lines)


def compare(tree: Tree, outcomes: Iterable[Outcome]) -> tuple[Mismatch, ...]:
    leaves: dict[tuple[Value, ...], Leaf] = {}
    mismatches = []
    tested = set(tree.tested)
    for door, purpose, case, actual in outcomes:
        leaf = leaves.get(case.values)
        if leaf is None:
            leaf = leaves[case.values] = find_leaf(tree, list(case.values))
        expected: object = tree.classes[leaf.winner]
        if purpose == "proba":
            expected = dict(zip(tree.classes, tree.probabilities(leaf), strict=True))
        elif purpose == "explain":
            expected = expected, reasons(tree, list(case.values))
        elif purpose == "refusal":
            expected = Raised("an error")
            if isinstance(actual, Raised):
                continue
        # Types count: 1 is neither True nor 1.0.
        if type(actual) is not type(expected) or actual != expected:
            shown = [f for f, value in enumerate(case.values) if f in tested or value is not None]
            row = {tree.schema[feature].name: case.cells[feature] for feature in shown}
            mismatches.append(Mismatch(row, door, expected, actual))
    return tuple(mismatches)
