"""Dialogs that ask how to open or show a dataset."""
