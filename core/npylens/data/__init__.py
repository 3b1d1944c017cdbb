"""Columns and datasets, and what can be worked out from their values."""
