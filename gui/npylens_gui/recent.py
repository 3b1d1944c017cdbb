"""Remembers what was opened, and how each was last shown."""

from dataclasses import replace

from npylens.app.visits import Visit
from npylens_gui.settings import Settings

_MOST_REMEMBERED = 50


def recent_visits(settings: Settings) -> list[Visit]:
    """Newest first."""
    return [_untrusting(visit) for visit in settings.items("recent", 1, Visit) if visit.sources]


def remember(settings: Settings, visit: Visit) -> None:
    others = [other for other in recent_visits(settings) if other.sources != visit.sources]
    settings.set_items("recent", 1, [_untrusting(visit), *others][:_MOST_REMEMBERED])


def forget_visits(settings: Settings) -> None:
    settings.set_items("recent", 1, [])


def _untrusting(visit: Visit) -> Visit:
    return replace(visit, options=replace(visit.options, trust_pickle=False))
