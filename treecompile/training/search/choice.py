"""Chooses each node's feature, from what the searches found."""

import math
from typing import NamedTuple

from treecompile.arrays import Flags, Floats, Ints
from treecompile.jit import inlined, kernel
from treecompile.training.search.criteria import CHOICES, GAIN, ROUNDING, SPREAD

NO_SPLIT = -1


class Preferences(NamedTuple):
    """The fields of `Rules` that bear on the choice."""

    gini: bool
    gain_ratio: bool
    # C4.5 stops where nothing gains, but an exact tree must go on, or XOR is lost.
    needs_gain: bool
    cut_charge: float
    free_categories: float
    strict: bool


@kernel
def choose_features(
    found: Floats,
    ordered: Flags,
    totals: Ints,
    sizes: Ints,
    rules: Preferences,
    merits: Floats,
    chosen: Ints,
) -> None:
    """Fills `chosen`. Ties go to the earlier column."""
    for node in range(len(sizes)):
        weight, squares, classes = 0, 0.0, 0
        for label in range(totals.shape[1]):
            weight += totals[node, label]
            squares += float(totals[node, label]) ** 2
            classes += totals[node, label] > 0
        # What a charge of one bit costs. A chance association sets the rate for Gini.
        rate, tie = weight / sizes[node], ROUNDING * weight
        if rules.gini:
            rate *= 2 * math.log(2) * (1 - squares / weight / weight) / max(classes - 1, 1)
        for feature in range(len(ordered)):
            charge = _charge(rules, ordered[feature], found[CHOICES, feature, node], classes)
            merit = found[GAIN, feature, node] - charge * rate
            barred = rules.strict and not ordered[feature] and merit < -tie
            merits[feature] = -math.inf if barred else merit
        if rules.gain_ratio:
            _take_ratios(merits, found, node, ordered, weight, rules.needs_gain)
        best, first = -math.inf, NO_SPLIT
        for feature in range(len(ordered)):
            best = max(best, merits[feature])
        for feature in range(len(ordered) - 1, -1, -1):
            first = feature if merits[feature] >= best - tie else first
        chosen[node] = first if best > -math.inf else NO_SPLIT


@inlined
def _charge(rules: Preferences, ordered: bool, choices: float, classes: int) -> float:
    """The bits that a split pays for the gain that chance could explain."""
    if ordered:
        return rules.cut_charge * math.log2(max(choices, 1.0)) if rules.cut_charge else 0.0
    return (choices > rules.free_categories) * (choices - 1) * (classes - 1) * (1 / math.log(2))


@inlined
def _take_ratios(
    gains: Floats, found: Floats, node: int, ordered: Flags, weight: int, needs_gain: bool
) -> None:
    total, counted, useful = 0.0, 0, 0
    for feature in range(len(gains)):
        useful += gains[feature] > ROUNDING * weight
        # As in J48, a match that gains nothing still lowers the average, which has a little slack.
        if gains[feature] > (ROUNDING * weight if ordered[feature] else -math.inf):
            total += gains[feature]
            counted += 1
    least = total / max(counted, 1) - 1e-3 * weight
    for feature in range(len(gains) if useful or needs_gain else 0):
        gain = gains[feature]
        eligible = gain > ROUNDING * weight and gain >= least
        gains[feature] = gain / found[SPREAD, feature, node] * weight if eligible else -math.inf
