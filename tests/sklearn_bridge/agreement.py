"""Compares a converted tree with the estimator that it came from."""

import numpy as np
import pandas as pd

from treecompile.interpreter import find_leaf, read_record


def assert_same_answers(fitted, tree, table, tolerance=0.0):
    rows = table.to_dict("records") if isinstance(table, pd.DataFrame) else table.tolist()
    leaves = [find_leaf(tree, read_record(tree, row)) for row in rows]
    answers = [tree.classes[leaf.winner] for leaf in leaves]
    np.testing.assert_equal(answers, fitted.predict(table).tolist())
    np.testing.assert_allclose(
        [tree.probabilities(leaf) for leaf in leaves], fitted.predict_proba(table), rtol=tolerance
    )
