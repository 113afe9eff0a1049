"""From a tree to source code."""
