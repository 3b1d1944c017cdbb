"""Folders of files that are one row each: which are classes, and which are sets that pair up."""
