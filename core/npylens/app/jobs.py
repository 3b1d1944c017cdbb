"""Carries out conversions for the window, and finds those that never finished, even after a kill.

The planner and the runner are imported on first use, which keeps them out of the window's launch.
"""

import hashlib
import os
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec
import platformdirs

from npylens.base.errors import NpylensError
from npylens.base.progress import Progress
from npylens.base.threads import Work
from npylens.conversion.recipe import Recipe
from npylens.data.dataset import Dataset
from npylens.formats.manifest import Manifest, journal_path
from npylens.storage.durable import write_atomically

if TYPE_CHECKING:
    from npylens.conversion.run import Unfinished


@dataclass(frozen=True)
class Order:
    """A recipe, and how to run it."""

    title: str
    recipe: Recipe
    opened: Dataset | None = None
    """Its sources, so that what is converted is what was seen."""
    threads: int | None = None
    scheduler: str | None = None


class Started(msgspec.Struct, frozen=True):
    title: str
    output: str
    format_version: int = 1


def carry_out(order: Order, progress: Progress) -> tuple[Manifest, tuple[str, ...]]:
    """Returns the manifest and the plan's notes."""
    from npylens.conversion.cluster import workers_for
    from npylens.conversion.plan import make_plan
    from npylens.conversion.run import run_plan

    progress.begin("Connecting" if order.scheduler else "Planning")
    with workers_for(order.threads, order.scheduler) as workers:
        work = Work(progress, workers)
        plan = make_plan(order.recipe, work, order.opened)
        output = plan.destination.path
        # A job matters more than the note of it.
        with suppress(OSError, NpylensError, UnicodeError):
            _notes().mkdir(parents=True, exist_ok=True)
            write_atomically(_note(output), msgspec.json.encode(Started(order.title, str(output))))
        try:
            return run_plan(plan, work), plan.notes
        finally:
            if not os.path.lexists(journal_path(output)):
                forget(output)


def started_jobs() -> list[Started]:
    """Those that are not known to have ended."""
    found = []
    for path in sorted(_notes().glob("*.json")):
        with suppress(OSError, msgspec.DecodeError, UnicodeError):
            found.append(msgspec.json.decode(path.read_bytes(), type=Started))
    return [job for job in found if job.format_version == 1]


def left_of(output: Path) -> "Unfinished | None":
    """What a started job has left. One that left nothing is forgotten."""
    from npylens.conversion.run import unfinished

    if not os.path.isdir(output.parent):
        raise NpylensError(
            f"{output.parent} is gone, so the unfinished {output.name} cannot be resumed. If it "
            "lies on another drive, connect that and open npylens again."
        )
    if not (left := unfinished(output)):
        forget(output)
    return left


def give_up(output: Path) -> None:
    """Deletes an unfinished job's files."""
    from npylens.conversion.run import discard

    discard(output)
    forget(output)


def forget(output: Path) -> None:
    with suppress(OSError):
        _note(output).unlink()


def _notes() -> Path:
    """A file for each job, so that several windows cannot undo each other's notes."""
    return platformdirs.user_config_path("npylens", False) / "unfinished"


def _note(output: Path) -> Path:
    return _notes() / f"{hashlib.sha256(os.fsencode(output)).hexdigest()[:32]}.json"
