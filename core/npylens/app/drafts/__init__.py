"""Builds recipes for what is open in the window. Nothing here knows Qt."""
