"""What is asked of a Python or JavaScript file."""

from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from treecompile.codegen.target import Purpose
from treecompile.ir import Tree
from treecompile.passes import simplify
from treecompile.verification.cases import Case, Probe, cases, dynamic_forms, refusals, row_forms
from treecompile.verification.runner import Broken


class Script(NamedTuple):
    """The names of the functions that a file has."""

    label: str
    row: str
    proba: str | None = None
    explain: str | None = None


class Errand(NamedTuple):
    door: str
    purpose: Purpose | Literal["refusal"]
    # The function takes one mapping, and not an argument for each feature.
    by_name: bool
    cases: list[Case]


def errands(tree: Tree, probes: Sequence[Probe], script: Script) -> Iterator[Errand]:
    typed = cases(tree, probes, dynamic_forms)
    yield Errand(script.label, "label", False, typed)
    if script.proba:
        yield Errand(script.proba, "proba", False, typed)
    if script.explain:
        yield Errand(script.explain, "explain", False, typed)
    yield Errand(script.row, "label", True, cases(tree, probes, row_forms, once=True))
    yield Errand(script.row, "refusal", True, list(refusals(tree, simplify(tree).tested)))


def check_constants(tree: Tree, features: object, classes: object) -> None:
    if features != tree.features:
        raise Broken(f"its FEATURES are {features!r}, and the model's are {tree.features!r}.")
    if classes != tree.classes:
        raise Broken(f"its CLASSES are {classes!r}, and the model's are {tree.classes!r}.")
