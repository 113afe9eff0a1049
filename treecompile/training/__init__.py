"""Typed columns to a tree: search for splits, grow, prune, and choose how hard to prune."""
