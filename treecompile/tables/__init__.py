"""Files and frames to typed columns, and results back to files."""
