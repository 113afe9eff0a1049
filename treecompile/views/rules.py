"""One rule for each leaf, with all the tests of a feature merged into one condition."""

import math
from collections.abc import Iterator
from typing import NamedTuple

from rich.text import Text

from treecompile.ir import Feature, Kind, Leaf, Match, Presence, Split, Tree
from treecompile.ir.conditions import cut_text
from treecompile.ir.measures import subtree_totals
from treecompile.views.outline import DEFAULT_NOTE, SHORT_LIST, Marked, excluding, marked_features
from treecompile.views.text import append_answer, heading
from treecompile.views.words import printable


class Rule(NamedTuple):
    node: int
    leaf: Leaf
    conditions: list[str]


class _Allowed(NamedTuple):
    """The values of one feature that pass every test so far."""

    values: frozenset[str]
    # Categories that training never saw.
    other: bool
    missing: bool = True
    above: float = -math.inf
    most: float = math.inf


def rules_text(tree: Tree) -> Text:
    text = heading(tree)
    width = len(str(tree.leaf_count))
    for number, rule in enumerate(rules(tree), 1):
        text.append(f"\n{number:>{width}}. ", "dim")
        for position, condition in enumerate(rule.conditions):
            text.append(" and " if position else "if ", "dim")
            text.append(condition)
        text.append(" then " if rule.conditions else "always ", "dim")
        append_answer(text, tree, rule.leaf)
    if len(tree.nodes) > 1:
        text.append(f"\n{DEFAULT_NOTE}", "dim")
    return text


def rules(tree: Tree) -> Iterator[Rule]:
    """The rules in reading order. Conditions are in the order of each feature's first test."""
    marked = marked_features(tree, subtree_totals(tree))
    anything = [_Allowed(frozenset(f.values), f.kind is Kind.TEXT) for f in tree.schema]
    pending: list[tuple[int, dict[int, tuple[_Allowed, str]]]] = [(0, {})]
    while pending:
        index, path = pending.pop()
        node = tree.nodes[index]
        if isinstance(node, Leaf):
            yield Rule(index, node, [words for _, words in path.values()])
            continue
        before = path[node.feature][0] if node.feature in path else anything[node.feature]
        for branch in reversed(range(len(node.children))):
            allowed = _narrow(before, node, branch)
            words = printable(_condition(tree, node.feature, allowed, marked))
            pending.append((node.children[branch], path | {node.feature: (allowed, words)}))


def _narrow(allowed: _Allowed, node: Split, branch: int) -> _Allowed:
    allowed = allowed._replace(missing=allowed.missing and branch == node.missing)
    if isinstance(node, Presence):
        return _Allowed(frozenset(), False, allowed.missing, math.inf) if branch else allowed
    if isinstance(node, Match):
        values = allowed.values.intersection(node.groups[branch])
        if branch != node.unseen:
            return allowed._replace(values=values, other=False)
        return allowed._replace(values=values | allowed.values.difference(*node.groups))
    if branch:
        return allowed._replace(above=max(allowed.above, node.cut))
    return allowed._replace(most=min(allowed.most, node.cut))


def _condition(tree: Tree, index: int, allowed: _Allowed, marked: Marked) -> str:
    feature = tree.schema[index]
    if feature.kind.ordered:
        text = _range(feature, allowed) if allowed.above < allowed.most else None
    else:
        text = _choice(feature, allowed, index in marked.unseen)
    if text is None:
        return f"{feature.name} {'is missing' if allowed.missing else 'has no possible value'}"
    return f"({text}, or missing)" if allowed.missing and index in marked.missing else text


def _range(feature: Feature, allowed: _Allowed) -> str:
    name, kind, above, most = feature.name, feature.kind, allowed.above, allowed.most
    from_low, up_to, over = ("<", "<=", ">") if kind is Kind.NUMBER else ("<=", "<", ">=")
    if math.isinf(most):
        return (
            f"{name} is present" if math.isinf(above) else f"{name} {over} {cut_text(kind, above)}"
        )
    low = "" if math.isinf(above) else f"{cut_text(kind, above)} {from_low} "
    return f"{low}{name} {up_to} {cut_text(kind, most)}"


def _choice(feature: Feature, allowed: _Allowed, mark_other: bool) -> str | None:
    kept, left_out = len(allowed.values), len(feature.values) - len(allowed.values)
    if not left_out and (allowed.other or feature.kind is Kind.TRUTH):
        return f"{feature.name} is present"
    if allowed.other and (mark_other or not kept or kept > max(SHORT_LIST, left_out)):
        return f"{feature.name} {excluding(_listed(set(feature.values) - allowed.values))}"
    return f"{feature.name} {_listed(set(allowed.values))}" if kept else None


def _listed(values: set[str]) -> str:
    """A rule is complete, so it lists every value."""
    listed = ", ".join(sorted(values))
    return f"= {listed}" if len(values) == 1 else f"in {{{listed}}}"
