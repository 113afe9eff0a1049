"""Everything that the interpreter, the passes and the code generators rely on."""

import math
from collections.abc import Sequence
from datetime import datetime

from treecompile.ir.errors import TreecompileError
from treecompile.ir.features import EPOCH, TIME_STEP, TRUTH_VALUES, Feature, Kind
from treecompile.ir.nodes import Leaf, Match, Node, Split, Threshold

MOST_NODES = 5_000_000
_MOST_ROWS = 2**53
_NOTHING: frozenset[str] = frozenset()


def require(holds: bool, fault: str) -> None:
    if not holds:
        raise TreecompileError(fault)


def check_schema(schema: Sequence[Feature]) -> None:
    require(len({feature.name for feature in schema}) == len(schema), "two features share a name")
    for feature in schema:
        name = f"feature {feature.name!r}"
        texts = [*feature.values, *(spelling for spelling, _ in feature.spellings)]
        require(len(set(texts)) == len(texts), f"{name} lists a value twice")
        require("" not in texts, f"{name} lists empty text, which means missing")
        require(not (feature.kind.ordered and texts), f"{name} is ordered but lists values")
        require(
            {value for _, value in feature.spellings}.issubset(feature.values),
            f"{name} has a spelling of a value that it does not list",
        )
        if feature.kind is Kind.TRUTH:
            require(feature.values == TRUTH_VALUES, f"{name} must list false and true")


def check_classes(classes: Sequence[object]) -> None:
    require(len({type(label) for label in classes}) == 1, "it needs classes, all of one type")
    require(len(set(classes)) == len(classes), "a class is listed twice")
    require(
        all(math.isfinite(label) for label in classes if isinstance(label, float)),
        "a class is not a finite number",
    )


def check_size(nodes: int) -> None:
    require(
        nodes <= MOST_NODES,
        f"The tree has more than the limit of {MOST_NODES:,} nodes. Train it with --max-leaves",
    )


def check_nodes(nodes: Sequence[Node], schema: Sequence[Feature], class_count: int) -> None:
    require(len(nodes) > 0, "it has no nodes")
    check_size(len(nodes))
    known = [frozenset(feature.values) for feature in schema]
    has_parent = [True] + [False] * (len(nodes) - 1)
    # Most leaves of a large tree are equal to some other.
    leaves: dict[Leaf, int] = {}
    for index, node in enumerate(nodes):
        if isinstance(node, Leaf):
            leaves[node] = index
        elif fault := _split_fault(node, schema, known) or _adopt(index, node, has_parent):
            raise TreecompileError(f"node {index} {fault}")
    for leaf, index in leaves.items():
        if fault := _leaf_fault(leaf, class_count):
            raise TreecompileError(f"node {index} {fault}")
    if not all(has_parent):
        raise TreecompileError(f"node {has_parent.index(False)} cannot be reached from the root")


def _adopt(index: int, node: Split, has_parent: list[bool]) -> str | None:
    size = len(has_parent)
    for child in node.children:
        if not index < child < size:
            if 0 <= child <= index:
                return f"points back to node {child}, which could make a cycle"
            return f"has a child, {child}, that does not exist"
        if has_parent[child]:
            return f"leads to node {child}, which already has a parent"
        has_parent[child] = True
    return None


def _leaf_fault(leaf: Leaf, class_count: int) -> str | None:
    for amounts in (leaf.counts,) if leaf.weights is None else (leaf.counts, leaf.weights):
        if len(amounts) != class_count:
            return "does not have one count for each class"
        if min(amounts) < 0 or not 0 < sum(amounts) < _MOST_ROWS:
            return "has counts that are negative, all zero or too large"
    return None


def _split_fault(
    node: Split, schema: Sequence[Feature], known: Sequence[frozenset[str]]
) -> str | None:
    if not 0 <= node.feature < len(schema):
        return "tests a feature that does not exist"
    if not 0 <= node.missing < len(node.children):
        return "sends missing values to a branch that does not exist"
    if isinstance(node, Threshold):
        return _cut_fault(node.cut, schema[node.feature].kind)
    if isinstance(node, Match):
        return _match_fault(node, known[node.feature])
    return None


def _cut_fault(cut: float, kind: Kind) -> str | None:
    if not math.isfinite(cut):
        return "has a cut that is not finite"
    if kind is Kind.NUMBER:
        return None
    if not kind.ordered:
        return f"cuts a {kind} feature"
    first, last = ((limit - EPOCH) // TIME_STEP[kind] for limit in (datetime.min, datetime.max))
    return None if cut == int(cut) and first <= cut < last else f"has a cut that is not a {kind}"


def _match_fault(node: Match, known: frozenset[str]) -> str | None:
    listed = _NOTHING.union(*node.groups)
    if not 2 <= len(node.groups) == len(node.children):
        return "needs two children or more, and one group of values for each"
    if not 0 <= node.unseen < len(node.children):
        return "sends unseen values to a branch that does not exist"
    if not known or not listed <= known:
        return "matches a value that its feature does not list"
    if len(listed) < sum(map(len, node.groups)):
        return "lists a value twice"
    if not all(node.groups):
        empty = {branch for branch, group in enumerate(node.groups) if not group}
        if empty - {node.missing, node.unseen}:
            return "has a branch that no value takes"
    return None
