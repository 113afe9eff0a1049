"""Cuts a grown tree back, by a strength or to a budget of leaves."""
