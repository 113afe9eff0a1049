"""Generated Spark SQL beside a pandas UDF around scikit-learn, for the same tree.

Run: python -m benchmarks.generated_spark
"""

import os
import sys
import tempfile
import warnings
from functools import partial

import pandas as pd
import pyspark.sql
from pyspark.sql import functions

import treecompile
from benchmarks.generated import best_seconds, synthetic
from treecompile.verification.engines.embedded import local_spark

SAMPLE, COPIES = 100_000, 20


def total(frame, label):
    return frame.select(functions.sum(label)).first()[0]


def pandas_udf(fitted):
    @functions.pandas_udf("long")
    def predict(*columns: pd.Series) -> pd.Series:
        return pd.Series(fitted.predict(pd.concat(columns, axis=1).to_numpy()))

    return predict


def main():
    warnings.simplefilter("ignore", FutureWarning)
    os.environ["PYSPARK_PYTHON"] = sys.executable
    spark = local_spark(pyspark.sql)
    print("| Leaves | Spark SQL | pandas UDF | Speed-up |\n| ---: | ---: | ---: | ---: |")
    for leaves in (16, 64, 500):
        fitted, rows = synthetic(leaves, SAMPLE)
        tree = treecompile.from_sklearn(fitted)
        with tempfile.TemporaryDirectory() as folder:
            for copy in range(COPIES):
                pd.DataFrame(rows, columns=tree.features).to_parquet(f"{folder}/{copy}.parquet")
            frame = spark.read.parquet(folder)
            ours = functions.expr(treecompile.emit(tree, "sql", dialect="spark"))
            labels = ours, pandas_udf(fitted)(*tree.features)
            jobs = [partial(total, frame, label) for label in labels]
            assert jobs[0]() == jobs[1]()
            sql, udf = (
                seconds / SAMPLE / COPIES * 1e9 for seconds in best_seconds(*jobs, repeats=2)
            )
        print(
            f"| {leaves} | {sql:.0f} ns a row | {udf:.0f} ns a row | {udf / sql:.1f} |", flush=True
        )


if __name__ == "__main__":
    main()
