"""Rows that reach every leaf, and that would show a wrong turn at any test.

Sitting on a cut is not enough: both sides may give that row the same answer. So for each value
at a test, a search also picks the other features so that another branch would answer otherwise.
"""

from collections.abc import Hashable, Iterable, Iterator
from itertools import count

from treecompile.codegen.vocabulary import Vocabulary
from treecompile.interpreter import Value
from treecompile.ir import Feature, Leaf, Match, Split, Threshold, Tree
from treecompile.ir.features import fold
from treecompile.passes import Answer, answer_of, simplify
from treecompile.passes.regions import (
    Categories,
    Interval,
    Known,
    Region,
    anything,
    divide,
    only_missing,
)
from treecompile.verification.cases import Probe, is_writable

# A search gives up after this many nodes. It takes two subtrees that nearly always agree.
_PATIENCE = 5_000
# Up to this size, a match's branches are all set against each other, with every known value.
_FEW_BRANCHES, _FEW_VALUES = 6, 32


def probes_for(tree: Tree, *, proba: bool) -> list[Probe]:
    probes: list[Probe] = []
    for shares in (False, True) if proba else (False,):
        simple = _Prober(simplify(tree, proba=shares), tree.tested)
        probes += simple.probes(answer_of(tree, proba=shares))
    # The saved tree is probed too, so that a fault in a pass cannot hide a test.
    probes += _Prober(tree, tree.tested).probes(None)
    return list(dict.fromkeys(probes))


class _Prober:
    def __init__(self, tree: Tree, tested: tuple[int, ...]) -> None:
        self.tree = tree
        self.start = [anything(feature) for feature in tree.schema]
        self.unseen = [_unseen(feature) for feature in tree.schema]
        self.usual: list[Value] = [None] * len(tree.schema)
        for feature in tested:
            self.usual[feature] = self._example(feature, self.start[feature], 0.0)

    def probes(self, answer: Answer | None) -> Iterator[Probe]:
        """With no `answer`, takes each value at each test; with one, makes each value count."""
        yield Probe(tuple(self.usual), None)
        stack: list[tuple[int, Known]] = [(0, {})]
        while stack:
            index, known = stack.pop()
            node = self.tree.nodes[index]
            if isinstance(node, Leaf):
                continue
            feature = node.feature
            parts = divide(known.get(feature, self.start[feature]), node)
            for branch, part in parts:
                stack.append((node.children[branch], {**known, feature: part}))
                for value in self._trials(node, branch, part):
                    exact = {**known, feature: _only(part, value)}
                    if answer is None:
                        yield self._probe(exact, feature, value)
                        continue
                    for rival in _rivals(node, branch):
                        pair = node.children[branch], node.children[rival]
                        found = self._witness(pair, exact, answer)
                        if found is None and isinstance(value, float):
                            found = self._witness(pair, {**known, feature: part}, answer)
                        if found is not None:
                            yield self._probe(found, feature, value)

    def _trials(self, node: Split, branch: int, part: Region) -> Iterator[Value]:
        """The values on which a branch is tried."""
        if part.missing:
            yield None
        if not part.present:
            return
        if isinstance(part, Interval):
            if not isinstance(node, Threshold):
                yield self._example(node.feature, part, 0.0)
                return
            yield self._example(node.feature, part, node.cut)
            if not part.whole:
                # The far end is an infinity, or the cut of a test above.
                yield self._example(node.feature, part, part.high if branch else part.low)
            return
        values = self.tree.schema[node.feature].values
        if len(values) > _FEW_VALUES:
            values = node.groups[branch] if isinstance(node, Match) else ()
        yield from dict.fromkeys(
            [*filter(part.__contains__, values), self._example(node.feature, part, 0.0)]
        )

    def _witness(self, pair: tuple[int, int], known: Known, answer: Answer) -> Known | None:
        """Narrows what is known until two subtrees answer differently."""
        stack: list[tuple[int, Known, Hashable]] = [(pair[0], known, None)]
        for _ in range(_PATIENCE):
            if not stack:
                break
            index, known, first = stack.pop()
            node = self.tree.nodes[index]
            if not isinstance(node, Leaf):
                region = known.get(node.feature) or self.start[node.feature]
                parts = divide(region, node)
                if len(parts) == 1:
                    stack.append((node.children[parts[0][0]], known, first))
                    continue
                # Leaves are tried first, since they end the search soonest.
                parts.sort(key=lambda part: not self.tree.nodes[node.children[part[0]]].children)
                stack += [(node.children[b], {**known, node.feature: p}, first) for b, p in parts]
            elif first is None:
                stack.append((pair[1], known, answer(node)))
            elif answer(node) != first:
                return known
        return None

    def _probe(self, known: Known, focus: int, near: Value) -> Probe:
        values = self.usual.copy()
        for feature, region in known.items():
            aim = near if feature == focus and isinstance(near, float) else 0.0
            values[feature] = self._example(feature, region, aim)
        return Probe(tuple(values), focus)

    def _example(self, feature: int, region: Region, aim: float) -> Value:
        if not region.present:
            return None
        if isinstance(region, Interval):
            value = min(max(aim, region.low), region.high)
            step = region.after if value < region.high else region.before
            column = self.tree.schema[feature]
            while column.missing and not is_writable(Vocabulary(column), value):
                value = step(value)
            return value
        return self.unseen[feature] if region.inverted else min(region.values)


def _only(region: Region, value: Value) -> Region:
    if value is None:
        return only_missing(region)
    if isinstance(value, str):
        return Categories(frozenset((value,)), False, False)
    return Interval(value, value, False, isinstance(region, Interval) and region.whole)


def _rivals(node: Split, branch: int) -> list[int]:
    """The branches that a value might take by mistake."""
    width = len(node.children)
    others: Iterable[int] = range(width)
    if isinstance(node, Match) and width > _FEW_BRANCHES:
        others = {node.unseen, node.missing, (branch + 1) % width}
    return sorted(other for other in others if other != branch)


def _unseen(feature: Feature) -> str:
    taken = set(map(fold, (*feature.values, *dict(feature.spellings), *feature.missing)))
    return next(text for n in count(1) if (text := f"unseen {n}") not in taken)
