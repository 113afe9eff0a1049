"""Finds the best split of each node on each feature."""
