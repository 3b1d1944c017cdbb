"""Inspect and convert machine-learning datasets that are too big for RAM."""
