"""Windows starts the window with no console, so a failure at start would leave no trace."""

import io
import os
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NoReturn


class _Unseen(io.StringIO):
    """Stands in for the console."""


@contextmanager
def failures_shown() -> Iterator[None]:
    """With no console, what is printed before the program ends here is shown in a box."""
    if sys.stderr is not None:
        yield
        return
    sys.stdout = sys.stderr = unseen = _Unseen()
    try:
        yield
    except SystemExit as stop:
        _show_box(stop.code if isinstance(stop.code, str) else unseen.getvalue())
        raise
    except Exception as error:
        place = "".join(traceback.format_tb(error.__traceback__, limit=-3))
        _show_box(
            f"npylens could not start: {type(error).__name__}: {str(error)[-1500:]}\n\n"
            f"Install it again, or press Ctrl+C to copy this for a bug report.\n\n{place}"
        )
        raise SystemExit(1) from error
    finally:
        # Libraries print progress without asking whether there is a console.
        sys.stdout = sys.stderr = open(os.devnull, "w", encoding="utf-8")  # noqa: SIM115


def stop_now(message: str) -> NoReturn:
    """For where no exception can be raised."""
    if isinstance(sys.stderr, _Unseen):
        _show_box(message)
    print(message, file=sys.stderr, flush=True)
    os._exit(1)


def _show_box(text: str) -> None:
    """By Windows itself, since Qt may be what failed."""
    if sys.platform == "win32":
        import ctypes

        warning_in_front = 0x10030
        ctypes.windll.user32.MessageBoxW(None, text, "npylens", warning_in_front)
