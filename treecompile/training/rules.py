"""The settings that turn the one grower into ID3, C4.5 or CART."""

import math
from dataclasses import dataclass

import numpy as np

from treecompile.arrays import Flags, Floats, Ints
from treecompile.training.search.criteria import CHOICES, GAIN, ROUNDING, SPREAD, Criterion

NO_SPLIT = -1


@dataclass(frozen=True)
class Rules:
    gini: bool = False
    # Part categories in two, instead of giving each a branch.
    subsets: bool = False
    # C4.5: the best gain ratio among the splits of at least average gain.
    gain_ratio: bool = False
    quorum: int = 0
    # The share of log2(candidates) bits that a cut pays for having been chosen.
    cut_charge: float = 0.0
    # A match on more categories than this pays for the gain that they would show by chance.
    free_categories: float = math.inf
    # Whether a match that gains less than it pays is barred, and not just the last resort.
    strict: bool = False
    min_leaf: int = 1
    max_depth: int | None = None

    @property
    def criterion(self) -> Criterion:
        return Criterion(self.gini, self.min_leaf, self.quorum, self.cut_charge > 0)

    def can_split(self, counts: Ints, depths: Ints) -> Flags:
        sizes = counts.sum(axis=1)
        mixed = (counts.max(axis=1) < sizes) & (sizes >= 2 * max(self.min_leaf, self.quorum))
        return mixed if self.max_depth is None else mixed & (depths < self.max_depth)  # type: ignore[no-any-return]

    def choose(self, found: Floats, ordered: Flags, totals: Ints, sizes: Ints) -> Ints:
        """The feature that each node splits on, or `NO_SPLIT`. Ties go to the earlier column."""
        weight = totals.sum(axis=1)
        merit = found[GAIN]
        if self.cut_charge or (self.free_categories < math.inf and not ordered.all()):
            merit = merit - self._charge(found[CHOICES], ordered, totals) * (weight / sizes)
        tie = ROUNDING * weight
        if self.strict:
            merit = np.where((merit < -tie) & ~ordered[:, None], -np.inf, merit)
        if self.gain_ratio:
            ratio = _gain_ratio(merit, found[SPREAD], ordered, weight) * weight
            # C4.5 stops where nothing gains, but an exact tree must go on, or XOR is lost.
            stuck = np.isinf(ratio).all(axis=0) & (self.quorum == 0)
            merit = np.where(stuck, merit, ratio)
        best = merit.max(axis=0)
        return np.where(best > -np.inf, (merit >= best - tie).argmax(axis=0), NO_SPLIT)

    def leeway(self, totals: Ints, sizes: Ints) -> Floats:
        """How far below a node's best cut another may gain, and still matter to the choice."""
        if self.gain_ratio:
            return np.full(len(sizes), np.inf)
        return self.cut_charge * np.log2(sizes) * totals.sum(axis=1) / sizes  # type: ignore[no-any-return]

    def _charge(self, choices: Floats, ordered: Flags, totals: Ints) -> Floats:
        charge = np.zeros_like(choices)
        if self.cut_charge:
            charge[ordered] = self.cut_charge * np.log2(np.maximum(choices[ordered], 1))
        if not ordered.all():
            categories = choices[~ordered]
            freedom = (categories - 1) * (np.count_nonzero(totals, axis=1) - 1)
            charge[~ordered] = np.where(categories > self.free_categories, freedom / math.log(2), 0)
        if self.gini:
            # A chance association is worth this much Gini gain for each bit of information gain.
            shares = totals / totals.sum(axis=1, keepdims=True)
            freedom = np.maximum(np.count_nonzero(totals, axis=1) - 1, 1)
            charge *= 2 * math.log(2) * (1 - (shares**2).sum(axis=1)) / freedom
        return charge


def _gain_ratio(gain: Floats, spread: Floats, ordered: Flags, weight: Ints) -> Floats:
    useful = gain > ROUNDING * weight
    # As in J48, a match that gains nothing still lowers the average, which has a little slack.
    counted = useful | (np.isfinite(gain) & ~ordered[:, None])
    average = np.where(counted, gain, 0).sum(axis=0) / np.maximum(counted.sum(axis=0), 1)
    eligible = useful & (gain >= average - 1e-3 * weight)
    return np.divide(gain, spread, out=np.full_like(gain, -np.inf), where=eligible)
