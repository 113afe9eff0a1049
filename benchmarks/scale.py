"""Trains one tree on Dask, beside XGBoost's Dask interface.

python -m benchmarks.scale [--rows 30000000] [--workers 2] [--classes 2]

Each contender gets a new cluster, reads the same Parquet files, and may grow 4,096 leaves.
"""

import argparse
import logging
import tempfile
import time
from pathlib import Path

import dask.dataframe as dd
import numpy as np
import polars as pl
import psutil
import xgboost.dask
from distributed import Client, LocalCluster

import treecompile
from benchmarks.measuring import heading, row, watching_memory

FEATURES, PART_ROWS, LEAVES = 20, 500_000, 4096


def make_rows(rows, classes, seed):
    """A smooth rule over half of the features, with noise."""
    random = np.random.default_rng(seed)
    x = random.standard_normal((FEATURES, rows), np.float32)
    score = x[0] * x[1] + np.sin(2 * x[2]) + np.abs(x[3]) - 0.8 + x[4:10].sum(axis=0) / 4
    score += 0.3 * random.standard_normal(rows, np.float32)
    label = np.digitize(score, np.linspace(-3, 3, classes + 1)[1:-1])
    return pl.DataFrame({f"x{at}": column for at, column in enumerate(x)} | {"label": label})


def on_files(client, files):
    tree = treecompile.train(str(files), "label", scheduler=client)
    return lambda frame: treecompile.predict(tree, frame)


def on_frame(client, files):
    tree = treecompile.train(dd.read_parquet(files), "label", scheduler=client)
    return lambda frame: treecompile.predict(tree, frame)


def with_xgboost(client, files):
    frame = client.persist(dd.read_parquet(files))
    matrix = xgboost.dask.DaskQuantileDMatrix(client, frame.drop(columns="label"), frame["label"])
    settings = {"objective": "binary:logistic", "eta": 1, "max_depth": 0, "max_leaves": LEAVES}
    tracker = xgboost.collective.Config(tracker_host_ip="127.0.0.1")
    booster = xgboost.dask.train(client, settings, matrix, 1, coll_cfg=tracker)["booster"]
    return lambda frame: booster.inplace_predict(frame.drop("label").to_pandas()) > 0.5


def measure(name, train, limit, folder, options):
    cluster = LocalCluster(
        n_workers=options.workers,
        threads_per_worker=1,
        memory_limit=limit,
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
        silence_logs=logging.ERROR,
    )
    with cluster, Client(cluster) as client:
        # Leaves imports and compilation out of the timing.
        train(client, folder / "warm-up")
        own, workers = psutil.Process().pid, [each.pid for each in cluster.workers.values()]
        with watching_memory(own, *workers, every=0.05) as peaks:
            start = time.perf_counter()
            predict = train(client, folder / "parts")
            seconds = time.perf_counter() - start
    test = make_rows(200_000, options.classes, seed=0)
    accuracy = (predict(test) == test["label"].to_numpy()).mean()
    cells = (
        name,
        limit or "none",
        f"{seconds:.1f}",
        f"{options.rows / seconds:,.0f}",
        f"{accuracy:.2%}",
        f"{max(peaks[pid] for pid in workers) / 1e6:,.0f}",
        f"{peaks[own] / 1e6:,.0f}",
    )
    row(*cells)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=3_000_000)
    parser.add_argument("--workers", type=int, default=2)
    parser.add_argument("--classes", type=int, default=2)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        for name, rows, step in (("warm-up", 20_000, 5000), ("parts", options.rows, PART_ROWS)):
            (folder / name).mkdir()
            for start in range(0, rows, step):
                part = make_rows(min(step, rows - start), options.classes, seed=1 + start)
                part.write_parquet(folder / name / f"{start}.parquet")
        print(f"{options.rows:,} rows, {FEATURES} features, {options.workers} workers")
        names = ("Trainer", "Worker limit", "Seconds", "Rows a second", "Accuracy")
        heading(*names, "Worker peak, MB", "Client peak, MB")
        measure("treecompile, files", on_files, "1 GB", folder, options)
        measure("treecompile, Dask frame", on_frame, "1 GB", folder, options)
        # With more classes, XGBoost would grow a tree for each. It keeps the raw table in memory.
        if options.classes == 2:
            measure("XGBoost, Dask frame", with_xgboost, None, folder, options)


if __name__ == "__main__":
    main()
