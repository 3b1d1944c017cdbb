"""The npylens window. It shows what core works out, and reads no data on the main thread."""

# PySide6 reads the source of every module that is imported after it, so numpy and core go first.
import npylens  # noqa: F401
