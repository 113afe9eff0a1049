"""Rows aimed at tests that the model does not have, which someone has added to the file."""

import random
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress

from treecompile.codegen.vocabulary import Vocabulary
from treecompile.interpreter import Value, read_value
from treecompile.ir import Feature, Tree, TreecompileError
from treecompile.passes.regions import Interval, anything
from treecompile.verification.cases import Probe, is_writable

_TEST = re.compile(r"\b(if|elif|case|when|in)\b|[<>=?]", re.IGNORECASE)
_TEXT = re.compile(r"""(?=(["'])((?:(?!\1).)+)\1)""")
_NUMBER = re.compile(r"(?<![\w.])-?(?:\d[\d_]*\.?\d*|\.\d+)(?:[eE][-+]?\d+)?")
_ROWS = 5_000
# An added test may join conditions on this many features.
_MOST_AT_ONCE = 3


def probes_for_additions(
    tree: Tree, source: str, generated: str, probes: Sequence[Probe]
) -> list[Probe]:
    """The model's own probes, with values on and beside the literals of unfamiliar lines."""
    familiar = set(map(str.strip, generated.splitlines()))
    added = "\n".join(line for line in source.splitlines() if line.strip() not in familiar)
    if not (tree.schema and _TEST.search(added)):
        return []
    literals = {text for _, text in _TEXT.findall(added)}
    literals |= {number.replace("_", "") for number in _NUMBER.findall(added)}
    suspects = [[None, *_values(feature, sorted(literals))] for feature in tree.schema]
    chance = random.Random(0)
    rows = []
    for _ in range(_ROWS):
        values = list(chance.choice(probes).values)
        for feature in chance.choices(range(len(values)), k=chance.randint(1, _MOST_AT_ONCE)):
            values[feature] = chance.choice(suspects[feature])
        rows.append(Probe(tuple(values), None))
    return list(dict.fromkeys(rows))


def _values(feature: Feature, literals: list[str]) -> Iterator[Value]:
    # An enum's member names a category without quoting it.
    yield from feature.values
    region, vocabulary = anything(feature), Vocabulary(feature)
    # SQL takes these for a code, or for missing, and so they are not the text that they seem.
    doubles = {text for code in (None, *feature.values) for text in vocabulary.as_doubles(code)}
    for literal in literals:
        with suppress(TreecompileError, OverflowError):
            value = read_value(feature, literal)
            if isinstance(value, float) and isinstance(region, Interval):
                for near in (region.before(value), value, region.after(value)):
                    if is_writable(vocabulary, near):
                        yield near
            elif isinstance(value, str) and value.isprintable() and value not in doubles:
                yield value
