"""Turns rows into pictures, captions and cells. Nothing here changes what is converted."""
