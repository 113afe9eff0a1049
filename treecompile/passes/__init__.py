"""Rewrites that make a tree smaller and never change an answer."""

from treecompile.ir import Tree
from treecompile.passes.merge import Answer, answer_of, merge_equal_branches
from treecompile.passes.settle import drop_settled_tests

__all__ = ["Answer", "answer_of", "simplify"]


def simplify(tree: Tree, *, proba: bool = False) -> Tree:
    """A tree with the same labels or, with `proba`, the same probabilities."""
    return tree.derived(
        f"simplified, {proba=}",
        lambda: merge_equal_branches(drop_settled_tests(tree), answer_of(tree, proba=proba)),
    )
