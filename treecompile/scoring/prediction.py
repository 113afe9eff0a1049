"""A tree's answers for a whole table, as one array."""

from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from treecompile.ir import Tree
from treecompile.scoring.scorer import Scorer
from treecompile.tables.options import DEFAULT_OPTIONS, TableOptions
from treecompile.tables.scoring import read_batches
from treecompile.tables.scoring.matching import plain_array
from treecompile.workers import Workers


def look_up(
    answer: Literal["labels", "probabilities"],
    tree: Tree,
    data: Any,
    threads: int | None,
    options: TableOptions | None,
) -> NDArray[Any]:
    scorer = Scorer.of(tree)
    with Workers(threads) as workers:
        if options is None and (array := plain_array(data, tree)) is not None:
            leaves = scorer.leaves_of_array(array, workers)
        else:
            batches = read_batches(data, tree, options or DEFAULT_OPTIONS)
            leaves = np.concatenate([scorer.leaves(batch, workers) for batch in batches])
    return getattr(scorer, answer).take(leaves, axis=0)  # type: ignore[no-any-return]
