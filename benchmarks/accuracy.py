"""Accuracy and size by ten-fold cross-validation, on a folder of tables with the label last.

Run: python -m benchmarks.accuracy FOLDER. If the folder has a `peers.csv` with the columns
table, learner, accuracy and leaves, only its tables are used, and its figures are shown too.
"""

import sys
import time
from functools import partial
from pathlib import Path
from statistics import fmean, geometric_mean

import numpy as np
import pandas as pd
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.tree import DecisionTreeClassifier

import treecompile
from benchmarks.measuring import heading, row


def ours(features, labels, training, **options):
    tree = treecompile.train(features[training], labels[training], threads=1, **options)
    return treecompile.predict(tree, features[~training]), tree.leaf_count


def tuned_scikit_learn(features, labels, training):
    features = pd.get_dummies(features, dummy_na=True).to_numpy(np.float32)
    # A tie goes to the first candidate, which is the larger alpha.
    grid = {"ccp_alpha": [*np.geomspace(3e-2, 3e-5, 11), 0]}
    folds = KFold(5, shuffle=True, random_state=0)
    search = GridSearchCV(DecisionTreeClassifier(random_state=0), grid, cv=folds)
    model = search.fit(features[training], labels[training]).best_estimator_
    return model.predict(features[~training]), model.get_n_leaves()


LEARNERS = {
    **{name: partial(ours, algorithm=name) for name in ("id3", "c45", "cart", "auto")},
    "auto --max-leaves 16": partial(ours, algorithm="auto", max_leaves=16),
    "auto --max-leaves 8": partial(ours, algorithm="auto", max_leaves=8),
    "scikit-learn, grid search": tuned_scikit_learn,
}


def cross_validate(learner, table):
    features, labels = table.iloc[:, :-1], table.iloc[:, -1].to_numpy(str)
    fold = np.empty(len(table), int)
    fold[np.random.RandomState(0).permutation(len(table))] = np.arange(len(table)) % 10
    results = [learner(features, labels, fold != number) for number in range(10)]
    right = [(found == labels[fold == number]).mean() for number, (found, _) in enumerate(results)]
    return 100 * fmean(right), fmean(leaves for _, leaves in results)


def summary(name, accuracies, leaves, seconds=""):
    row(name, f"{fmean(accuracies):.2f}", f"{geometric_mean(leaves):.1f}", seconds)


def main(folder, *only):
    paths = {path.name.split(".")[0]: path for path in sorted(Path(folder).glob("*.csv*"))}
    peers = pd.read_csv(paths.pop("peers")) if "peers" in paths else None
    names = list(paths) if peers is None else peers["table"].unique()
    tables = [pd.read_csv(paths[name], keep_default_na=False, na_values=[""]) for name in names]
    heading(
        f"Learner, on {len(tables)} tables",
        "Mean accuracy, %",
        "Geometric mean of leaves",
        "Seconds",
    )
    for name, learner in LEARNERS.items():
        if not only or name in only:
            start = time.perf_counter()
            results = [cross_validate(learner, table) for table in tables]
            summary(name, *zip(*results, strict=True), f"{time.perf_counter() - start:.0f}")
    if peers is not None:
        for name, figures in peers.groupby("learner"):
            summary(f"{name} (from peers.csv)", figures["accuracy"], figures["leaves"])


if __name__ == "__main__":
    main(*sys.argv[1:])
