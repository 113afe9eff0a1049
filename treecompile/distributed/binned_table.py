"""The client's handle on the blocks that the workers hold."""

import math
from collections import defaultdict
from collections.abc import Callable
from operator import attrgetter

import numpy as np

from treecompile.arrays import Floats, Ints
from treecompile.distributed.blocks import (
    Binning,
    Block,
    Summary,
    bin_part,
    join_blocks,
    join_summaries,
)
from treecompile.distributed.cluster import Cluster, Remote
from treecompile.distributed.parts import Parts
from treecompile.training.finishing import choose_cut

# Large enough that tasks are few, and small enough to spill and read back one at a time.
_BLOCK_BYTES = 48_000_000


class BinnedTable:
    def __init__(self, cluster: Cluster, parts: Parts, binning: Binning) -> None:
        self.cluster, self.widths = cluster, binning.widths
        self.schema = tuple(binning.reader.features.values())
        # The blocks of a lane share a worker, which adds up their counts before it sends any.
        self.lanes = _pack(
            cluster, parts.map(cluster, bin_part, binning, list(binning.reader.features))
        )
        summary: Summary = self.collect(attrgetter("summary"), join_summaries)
        self.counts = summary.counts
        # An empty bin takes its least value from the next, which keeps them in order.
        self._least = [np.minimum.accumulate(r[::-1, 0])[::-1] for r in summary.ranges]
        self._greatest = [r[:, 1] for r in summary.ranges]

    def collect(
        self, work: Callable[..., object], combine: Callable[..., object], *arguments: object
    ) -> Remote:
        """Runs `work` on every block, and fetches the combined result."""
        cluster = self.cluster
        results = [cluster.run(work, block, *arguments) for lane in self.lanes for block in lane]
        return cluster.fetch(cluster.reduce(combine, results))

    def gather(self) -> tuple[Floats, Ints]:
        """Every row's bins and class. Only for a small table."""
        block: Block = self.collect(join_blocks, join_blocks)
        return np.array(block.columns(), np.float64), block.labels

    def place_cut(self, feature: int, below: int, above: int) -> tuple[int, float, float]:
        """For a cut between two bins: the last bin on its left, and the gap in real values."""
        least, greatest = self._least[feature], self._greatest[feature]
        low, high = float(greatest[below]), float(least[above])
        cut = choose_cut(self.schema[feature].kind, low, high)
        last = max(below, int(np.searchsorted(least, cut, "right")) - 1)
        if last > below and greatest[last] > cut:
            # Held-out rows may lie in that bin, and could not be counted on both sides.
            low, high = float(greatest[last]), float(least[last + 1])
        return last, low, high


def _pack(cluster: Cluster, parts: list[Remote]) -> list[list[Remote]]:
    """Joins the binned parts into blocks where they lie."""
    sizes = cluster.fetch(cluster.client.map(attrgetter("nbytes"), parts, pure=False))
    holders, threads = cluster.client.who_has(parts), cluster.client.nthreads()
    by_worker = defaultdict(list)
    for part, size in zip(parts, sizes, strict=True):
        by_worker[min(holders.get(part.key, ()), default="")].append((part, size))
    parts.clear()
    lanes = []
    while by_worker:
        worker, held = by_worker.popitem()
        ends, width = np.cumsum([size for _, size in held]), threads.get(worker, 1)
        count = width * math.ceil(ends[-1] / _BLOCK_BYTES / width)
        groups = defaultdict(list)
        for (part, size), end in zip(held, ends.tolist(), strict=True):
            groups[(end - size // 2) * count // (ends[-1] + 1)].append(part)
        blocks = [cluster.run(join_blocks, *group, near=worker) for group in groups.values()]
        lanes += [blocks[start::width] for start in range(min(width, len(blocks)))]
    return lanes
