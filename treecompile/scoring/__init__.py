"""Batch prediction: many rows walk a packed tree together."""
