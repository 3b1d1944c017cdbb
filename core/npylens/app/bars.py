"""Progress bars, for a terminal and for a notebook."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from typing import Any

from npylens.base.progress import Progress, Status
from npylens.storage.files import holding_files

_QUIET_SECONDS = 0.3
_PATIENT_SECONDS = 1.0


class _Bars:
    """One bar for each phase."""

    def __init__(self, patient: bool) -> None:
        self._patient = patient
        self._bar: Any = None
        self._phase, self._began = "", 0.0

    def show(self, status: Status) -> None:
        if status.phase != self._phase:
            self.close()
            self._phase, self._began = status.phase, time.monotonic()
        done = min(status.done, status.total or status.done)
        if self._bar is not None:
            self._bar.total = status.total or None
            self._bar.update(done - self._bar.n)
        elif self._is_due() and sys.stderr:
            self._bar = _bar_class()(
                desc=printable(status.phase),
                total=status.total or None,
                initial=done,
                unit=status.unit if status.unit == "B" else f" {status.unit}",
                unit_scale=True,
                mininterval=0.1 if _is_watched() else 2,
                leave=not self._patient,
            )

    def _is_due(self) -> bool:
        waited = time.monotonic() - self._began
        if self._patient:
            return waited > _PATIENT_SECONDS and _is_watched()
        return self._phase == "Writing" or waited > _QUIET_SECONDS

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()
        self._bar, self._phase = None, ""


def _is_watched() -> bool:
    return _in_notebook() or bool(sys.stderr and sys.stderr.isatty())


def _in_notebook() -> bool:
    return "ipykernel" in sys.modules


def _bar_class() -> Any:
    """tqdm.auto would warn in every notebook that lacks ipywidgets."""
    if _in_notebook() and find_spec("ipywidgets"):
        from tqdm import auto

        return auto.tqdm
    from tqdm import tqdm

    return tqdm


@contextmanager
def shown_progress(patient: bool = False, quiet: bool = False) -> Iterator[Progress]:
    """A quick phase shows no bar. When `patient`, nor does quick writing, and no bar stays.

    The library is patient, and also keeps its bars out of a script's log. This spans one call or
    command, so the inputs are held open for as long.
    """
    bars = _Bars(patient)
    try:
        with holding_files():
            yield Progress(None if quiet else bars.show)
    finally:
        bars.close()


def printable(text: str) -> str:
    """Keeps a label's control characters from acting on the terminal."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)
