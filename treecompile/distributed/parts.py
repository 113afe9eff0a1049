"""A table in parts, each of which a worker reads with the same code as one machine would."""

import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import dask
import numpy as np
import polars as pl

from treecompile.arrays import Floats
from treecompile.distributed import files_matching, is_dask
from treecompile.distributed.cluster import Cluster, Remote
from treecompile.ir import TreecompileError
from treecompile.tables.frames import without_index
from treecompile.tables.options import TableOptions
from treecompile.tables.roles import Roles, assign_roles
from treecompile.tables.sources import open_table
from treecompile.tables.table import Chunk, Expected, Table

CHANGED = (
    "The table changed between two readings. Train on files that stay as they are, "
    "or persist() a frame whose rows are random or shuffled."
)
_WHOLE_FILE_BYTES = 128_000_000
_SLICE_CELLS = 10_000_000


@dataclass(frozen=True)
class Part:
    """One task's view of its part. Columns go by their positions in the first part."""

    number: int
    table: Table
    positions: dict[int, int]

    def chunks(self) -> Iterator[tuple[Chunk, Floats]]:
        """Each chunk, with a lot from 0 to 1 for each row that is the same at every reading."""
        lots = np.random.RandomState(self.number)
        for chunk in self.table.chunks(list(self.positions.values())):
            if len(chunk.places):
                yield chunk, lots.random_sample(len(chunk.places))

    def read(self, chunk: Chunk, at: int, reader: Callable[..., Any]) -> Any:
        return self.table.read(chunk, self.positions[at], reader)


@dataclass(frozen=True)
class _Reading:
    names: dict[int, str]
    options: TableOptions
    expected: Expected

    def __call__(
        self, work: Callable[..., Any], number: int, name: str, data: Any, plan: Any
    ) -> Any:
        table = replace(open_table(data, self.options, self.expected), source=name)
        positions = {at: table.find(column, "training") for at, column in self.names.items()}
        return work(Part(number, table, positions), plan)


class Parts:
    """The client's view. It reads only the first part's header."""

    def __init__(self, data: Any, label: Any, options: TableOptions) -> None:
        self._frame, self._files = None, []
        if is_dask(data) and hasattr(data, "columns"):
            if is_dask(label) and label.ndim == 1:
                name = "label" if label.name is None else str(label.name)
                data, label = data.assign(**{name: label}), name
            self._frame, source = data, "The Dask frame"
            first = dask.dataframe.utils.make_meta(data)
        elif isinstance(data, str | os.PathLike) and data != "-":
            source = os.fsdecode(data)
            self._files = files_matching(source)
            if not self._files:
                raise TreecompileError(
                    f"No file matches {source}. Give a path that this machine and the workers share."
                )
            first = self._files[0]
        else:
            raise TreecompileError(
                "A cluster trains on a Dask frame, or on files such as 'parts/*.parquet'. "
                "For any other table, leave out --scheduler."
            )
        if not isinstance(label, str | int | None):
            raise TreecompileError("On Dask, the label is a column's name or a Dask series.")
        named = (options.features, options.ignore, options.categorical, options.numeric)
        names = {name for group in named for name in group or ()}
        self._expected = Expected(names | {label} if isinstance(label, str) else names)
        self.options = options
        self.table = replace(open_table(first, options, self._expected), source=source)
        self.roles: Roles = assign_roles(self.table, label, options)
        assert self.roles.label is not None
        self.label = self.roles.label
        self._pieces = [piece for file in self._files for piece in _pieces(file)]

    def __len__(self) -> int:
        return len(self._pieces) if self._frame is None else int(self._frame.npartitions)

    def map(
        self, cluster: Cluster, work: Callable[..., Any], plan: object, features: Sequence[int]
    ) -> list[Remote]:
        """Runs `work(part, plan)` on every part, which holds these features and the label."""
        wanted, pieces = sorted({*features, self.label}), self._pieces
        if (frame := self._frame) is not None:
            if self.options.names is None:
                frame = frame[list(frame.columns[wanted])]
            pieces = [(f"Partition {n}", each) for n, each in enumerate(frame.to_delayed())]
        names = {at: self.table.names[at] for at in wanted}
        read = dask.delayed(_Reading(names, self.options, self._expected).__call__, name="read")
        shared = dask.delayed(plan, traverse=False)
        tasks = [read(work, number, *piece, shared) for number, piece in enumerate(pieces)]
        return list(cluster.client.compute(tasks))


def _pieces(file: Path) -> list[tuple[str, object]]:
    """A file is streamed by one task, unless it is large and its rows can be reached directly."""
    if file.stat().st_size <= _WHOLE_FILE_BYTES or file.suffix.lower() not in (".parquet", ".pq"):
        return [(str(file), file)]
    table = open_table(file, TableOptions(), Expected())
    scan = without_index(pl.scan_parquet(file, glob=False, hive_partitioning=False))
    step = max(1, _SLICE_CELLS // len(table.names))
    return [
        (f"{file} after row {start}", scan.slice(start, step))
        for start in range(0, table.rows, step)
    ]
