"""The user's work on a dataset: edits, roles, class names and the draft recipe."""
