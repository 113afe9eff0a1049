"""Compile a table into a decision tree that you can read and commit as code."""
