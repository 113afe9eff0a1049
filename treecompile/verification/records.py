"""The line format in which a C or Java harness takes cases and gives answers."""

import math
from collections.abc import Iterator, Sequence
from contextlib import suppress

from treecompile.codegen.literals import label_text
from treecompile.codegen.rendering import environment
from treecompile.codegen.targets.records import Records
from treecompile.ir import Tree
from treecompile.verification.cases import Case
from treecompile.verification.runner import Outcome, Raised, last_lines


def harness(template: str, code: Records, feed: str) -> str:
    longest = max(map(len, feed.splitlines()))
    return environment().get_template(template).render(code=code, tree=code.tree, longest=longest)


def feed_for(tree: Tree, cases: Sequence[Case]) -> str:
    """A line for each case, with a word for each tested feature."""
    tested = tree.tested
    return "".join("".join([_word(case.cells[f]) for f in tested]) + "\n" for case in cases)


def _word(cell: object) -> str:
    if isinstance(cell, str):
        return f"x{cell.encode(errors='surrogatepass').hex()} "
    # `-` leaves a field as it starts, which puts that to the test too.
    if cell is None or (isinstance(cell, float) and math.isnan(cell)):
        return "- "
    return f"{cell!r} ".replace("inf", "Infinity")


def outcomes(
    tree: Tree, cases: Sequence[Case], printed: str, doors: tuple[str, str]
) -> Iterator[Outcome]:
    for case, line in zip(cases, last_lines(printed, len(cases)), strict=True):
        word, position, *shares = line.split()
        text = bytes.fromhex(word[1:]).decode(errors="replace")
        yield Outcome(doors[0], "label", case, _label(tree, text, int(position)))
        if shares:
            given = dict(zip(tree.classes, map(float, shares), strict=False))
            yield Outcome(doors[1], "proba", case, given)


def _label(tree: Tree, text: str, position: int) -> object:
    if 0 <= position < len(tree.classes):
        label = tree.classes[position]
        with suppress(ValueError):
            if float(text) == label if isinstance(label, float) else text == label_text(label):
                return label
    return Raised(f"{text!r}, as class number {position}")
