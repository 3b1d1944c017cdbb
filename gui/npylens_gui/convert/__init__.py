"""The commands and dialogs that build a recipe."""
