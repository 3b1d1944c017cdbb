"""Cleaning a dataset: relabelling, leaving out, undo, and the list of changes."""
