"""Feeds training straight from a dataset, with no converted copy."""
