"""One column at a time: its cells, and how people write numbers, dates and categories."""
