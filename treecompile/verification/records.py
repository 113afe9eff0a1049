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


def harness(template: str, code: Records, cases: Sequence[Case]) -> tuple[str, str]:
    """A program and its input: a line for each case, with a word for each feature in play."""
    columns = enumerate(zip(*(case.values for case in cases), strict=True))
    given = {feature for feature, values in columns if values.count(None) < len(values)}
    fed = sorted(given.union(code.tree.tested))
    lines = ["".join([_word(case.cells[feature]) for feature in fed]) for case in cases]
    context = {"tree": code.tree, "features_fed": fed, "longest": max(map(len, lines))}
    return environment().get_template(template).render(context, code=code), "\n".join([*lines, ""])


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
