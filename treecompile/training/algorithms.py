"""Each algorithm as a configuration of the one grower and the one pruner."""

from dataclasses import dataclass, replace

from treecompile.training.pruning.prices import CostComplexity, ErrorBased, Pruning, Unpruned
from treecompile.training.rules import Rules
from treecompile.training.settings import Settings

_CONFIDENCES = (0.5, 0.35, 0.25, 0.15, 0.1, 0.05, 0.02, 0.01, 1e-3, 1e-4, 1e-5, 1e-7, 1e-10)
_ERROR_BASED = tuple(map(ErrorBased, _CONFIDENCES))
_COST_COMPLEXITY = tuple(CostComplexity(0.4 * 1.5**step) for step in range(16))


@dataclass(frozen=True)
class Recipe:
    """Where there are several ways to grow or to prune, held-out rows choose among them."""

    growths: tuple[Rules, ...]
    prunings: tuple[Pruning, ...]


_RECIPES = {
    "id3": Recipe((Rules(match_charge=True),), _ERROR_BASED),
    "c45": Recipe((Rules(gain_ratio=True, quorum=2, cut_charge=1),), (ErrorBased(0.25),)),
    "cart": Recipe((Rules(gini=True, subsets=True, match_charge=True),), _COST_COMPLEXITY),
    "auto": Recipe((Rules(subsets=True, cut_charge=1, match_charge=True),), _ERROR_BASED),
}


def recipe_for(settings: Settings, exact: bool, has_categories: bool) -> Recipe:
    """An `exact` tree fits every row that can be told apart."""
    recipe = _RECIPES[settings.algorithm]
    growths = [
        replace(rules, min_leaf=int(settings.min_leaf or 1), max_depth=settings.max_depth)
        for rules in recipe.growths
    ]
    if settings.max_leaves is not None:
        # A branch for each category can spend the whole budget, so two-way splits compete.
        growths += [replace(rules, subsets=True) for rules in growths if has_categories]
    if exact:
        growths = [replace(rules, quorum=0, cut_charge=0, match_charge=False) for rules in growths]
    return Recipe(tuple(dict.fromkeys(growths)), (Unpruned(),) if exact else recipe.prunings)
