"""Keeps the picture libraries' own warnings and log lines off the terminal."""

import logging
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_LOGGERS = ("tifffile", "imagecodecs", "PIL.TiffImagePlugin")
_errors: ContextVar[list[str] | None] = ContextVar("errors", default=None)


@contextmanager
def logged_errors() -> Iterator[list[str]]:
    """Takes what the libraries log in this thread, and gives the errors among it."""
    errors: list[str] = []
    token = _errors.set(errors)
    try:
        yield errors
    finally:
        _errors.reset(token)


def _is_for_others(record: logging.LogRecord) -> bool:
    errors = _errors.get()
    if errors is not None and record.levelno >= logging.ERROR:
        errors.append(record.getMessage())
    return errors is None


for name in _LOGGERS:
    logging.getLogger(name).addFilter(_is_for_others)
# For the whole process, since `catch_warnings` is not safe among threads.
warnings.filterwarnings("ignore", module=r"PIL\.(Image|\w+Plugin)$", category=UserWarning)
warnings.filterwarnings("ignore", r"Image size \(\d+ pixels\) exceeds", module=r"PIL\.")
