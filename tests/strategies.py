"""Hypothesis strategies for valid trees with awkward names and values, and for their records."""

import math
from datetime import date, datetime

from hypothesis import strategies as st

from treecompile.ir import Feature, Kind, Leaf, Match, Presence, Threshold, Tree
from treecompile.ir.features import TRUTH_VALUES, iso_text

AWKWARD = (
    *('12" pipe', "it's", "a\\", "x*/y", '"""', "{{ 7*7 }}", "??/", "\\u000a", "</script>"),
    *("two\nlines", "class", "int", "order", "None", "float", "classify", "2nd", "💡"),
    *("A+", "A-", "a+ve", "A", "a", "4", "007", "有几条腿", "red", "blue", "row", "NA"),
)
texts = st.sampled_from(AWKWARD)
numbers = st.sampled_from([0.0, -1.5, 0.1, 2500.0, 1.2e-7]) | st.floats(
    allow_nan=False, allow_infinity=False
)
CUTS = {
    Kind.NUMBER: numbers,
    Kind.DATE: st.integers(-30_000, 30_000).map(float),
    Kind.TIMESTAMP: st.sampled_from([86_399.0]) | st.integers(-(10**9), 2 * 10**9).map(float),
}


@st.composite
def features(draw, name):
    kind = draw(st.sampled_from(Kind))
    if kind is Kind.TEXT:
        values = tuple(sorted(draw(st.sets(texts, min_size=2, max_size=6))))
        return Feature(name, kind, values, (("RED", "red"),) if "red" in values else ())
    if kind is Kind.TRUTH:
        spellings = (("FALSE", "false"), ("TRUE", "true")) if draw(st.booleans()) else ()
        return Feature(name, kind, TRUTH_VALUES, spellings)
    return Feature(name, kind)


@st.composite
def splits(draw, schema, first_child):
    index = draw(st.integers(0, len(schema) - 1))
    feature = schema[index]
    pair = (first_child, first_child + 1)
    if draw(st.integers(0, 5)) == 5:
        return Presence(index, pair)
    if feature.kind.ordered:
        return Threshold(index, draw(CUTS[feature.kind]), pair, draw(st.integers(0, 1)))
    listed = draw(st.lists(st.sampled_from(feature.values), min_size=2, unique=True))
    width = draw(st.integers(2, len(listed)))
    groups = tuple(tuple(sorted(listed[branch::width])) for branch in range(width))
    branches = st.integers(0, width - 1)
    children = tuple(range(first_child, first_child + width))
    return Match(index, groups, children, draw(branches), draw(branches))


@st.composite
def trees(draw, most_splits=12):
    names = draw(st.lists(texts, min_size=1, max_size=5, unique=True))
    schema = tuple(draw(features(name)) for name in names)
    labels = draw(st.sampled_from([texts, st.integers(-5, 99), st.booleans(), numbers]))
    classes = tuple(sorted(draw(st.sets(labels, min_size=2, max_size=4))))
    counts = st.tuples(*[st.integers(0, 9)] * len(classes)).filter(any)
    nodes = [None]
    for _ in range(draw(st.integers(0, most_splits))):
        index = draw(st.sampled_from([i for i, node in enumerate(nodes) if node is None]))
        nodes[index] = draw(splits(schema, len(nodes)))
        nodes += [None] * len(nodes[index].children)
    nodes = tuple(node or Leaf(draw(counts)) for node in nodes)
    return Tree(schema, classes, nodes, label=draw(st.none() | texts))


def records(tree):
    """Tuples in feature order, of the types that a generated `classify` takes."""
    return st.tuples(*(st.none() | _values(tree, index) for index in range(len(tree.schema))))


def _values(tree, index):
    feature = tree.schema[index]
    if feature.kind is Kind.TRUTH:
        return st.booleans()
    if feature.kind is Kind.TEXT:
        return st.sampled_from([*feature.values, *dict(feature.spellings), "never seen"])
    cuts = [n.cut for n in tree.nodes if isinstance(n, Threshold) and n.feature == index] or [0.0]
    if feature.kind is Kind.NUMBER:
        beside = [math.nextafter(cut, way) for cut in cuts for way in (-math.inf, math.inf)]
        return st.sampled_from(cuts + beside) | st.floats()
    beside = [iso_text(feature.kind, cut + step) for cut in cuts for step in (0, 1)]
    if feature.kind is Kind.DATE:
        return st.sampled_from(beside) | st.dates().map(date.isoformat)
    return st.sampled_from(beside) | st.datetimes().map(
        lambda moment: datetime.isoformat(moment, timespec="seconds")
    )
