"""Shows the first of a great many pictures or shards before all of them have been checked.

A first look comes from an opening of a few of the files, so its counts, shapes and notes are not
those of the source. It has no saved work, and nothing that converts or reports is ever given one.
"""

from dataclasses import dataclass, replace

import numpy as np

from npylens.app.visits import Opened, Visit, open_visit
from npylens.app.work.bringing import Desk, with_work
from npylens.base.errors import NpylensError
from npylens.base.progress import Progress
from npylens.data.column import Counting, Indices
from npylens.formats.glance import Glance

Before = tuple[Opened, Desk] | None
"""What is open now."""


@dataclass(frozen=True)
class FirstLook:
    opened: Opened


@dataclass(frozen=True)
class Checked:
    """All of the sources, exactly."""

    opened: Opened
    desk: Desk
    places: Indices | None = None
    """After a first look, the row that each of its rows has turned out to be, or -1."""


def open_or_look(visit: Visit, before: Before, progress: Progress) -> Checked | FirstLook:
    """Sources without a great many files are opened only once."""
    if before and before[0].visit.sources[0] == visit.sources[0]:
        return open_all(visit, before, None, progress)  # The user keeps their place in them.
    glance = Glance(source.path for source in visit.sources)
    try:
        opened = open_visit(visit, progress, glance)
    except NpylensError:
        if not glance.cut:
            raise
        return open_all(visit, before, None, progress)  # It may be for lack of the other files.
    if not glance.cut:
        return Checked(*with_work(opened, before, progress))
    scene = opened.scene
    if not scene.pictures or scene.single:
        return open_all(visit, before, None, progress)
    rows = Counting(range(min(len(scene.dataset), glance.rows)))
    scene = replace(scene, dataset=scene.dataset.take(rows))
    scene.prepare()
    return FirstLook(replace(opened, scene=scene))


def open_all(visit: Visit, before: Before, look: FirstLook | None, progress: Progress) -> Checked:
    opened, desk = with_work(open_visit(visit, progress), before, progress)
    return Checked(opened, desk, _places(look.opened, opened, progress) if look else None)


def _places(first: Opened, whole: Opened, progress: Progress) -> Indices:
    """By their files, since the order is only known once all names are."""
    few, every = (each.scene.dataset[each.scene.main] for each in (first, whole))
    waiting: dict[object, list[int]] = {}
    for row in range(len(few)):
        waiting.setdefault(few.locate(row), []).append(row)
    places = np.full(len(few), -1)
    for row in range(len(every)):
        if not waiting:
            break
        progress.check()
        if rows := waiting.get(file := every.locate(row)):
            places[rows.pop(0)] = row
            if not rows:
                del waiting[file]
    return places
