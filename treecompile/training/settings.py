"""The training options, as users give them."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any, Literal, get_args

from treecompile.ir import TreecompileError

Algorithm = Literal["id3", "c45", "cart", "auto"]
Prune = Literal["auto", "none"]
ClassWeight = Literal["balanced"] | Mapping[Any, float]


@dataclass(frozen=True)
class Settings:
    algorithm: Algorithm = "id3"
    prune: Prune = "auto"
    max_depth: int | None = None
    max_leaves: int | None = None
    min_leaf: int | None = None
    class_weight: ClassWeight | None = None
    threads: int | None = None

    def __post_init__(self) -> None:
        for name, choices in (("algorithm", Algorithm), ("prune", Prune)):
            if str(getattr(self, name)) not in get_args(choices):
                self._refuse(name, f"one of {', '.join(get_args(choices))}")
        for name, least in (("max_depth", 0), ("max_leaves", 1), ("min_leaf", 1), ("threads", 1)):
            value = getattr(self, name)
            if value is not None and not (
                isinstance(value, Integral) and least <= int(value) < 2**31
            ):
                self._refuse(name, f"a whole number from {least}")
        if isinstance(self.class_weight, Mapping):
            if not all(
                isinstance(w, Real) and 0 < w < math.inf for w in self.class_weight.values()
            ):
                self._refuse("class_weight", "a number above 0 for each label")
        elif self.class_weight is not None and str(self.class_weight) != "balanced":
            self._refuse("class_weight", "`balanced`, or a weight for each label")

    def _refuse(self, name: str, wanted: str) -> None:
        flag = name.replace("_", "-")
        raise TreecompileError(f"--{flag} must be {wanted}, not {getattr(self, name)!r}.")
