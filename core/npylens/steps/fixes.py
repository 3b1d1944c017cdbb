"""The step that answers each health finding."""

from collections.abc import Sequence

from npylens.base.likeness import LOOK_ALIKES
from npylens.health import Fix
from npylens.health.finding import LEAKS
from npylens.steps.axes import PickChannel
from npylens.steps.cast import Cast
from npylens.steps.rows import Drop
from npylens.steps.split import Balance, Shuffle
from npylens.steps.step import Step


def step_for(
    fix: Fix, against: Sequence[str] = (), embedding: str | None = None, cut: float | None = None
) -> Step:
    """`against` is the SOURCEs of the second dataset that was checked, if any."""
    likeness = (embedding, cut) if fix.kind in LOOK_ALIKES else (None, None)
    return {
        "drop": Drop((fix.kind,), tuple(against) if fix.kind in LEAKS else (), *likeness),
        "shuffle": Shuffle(),
        "balance": Balance(fix.column),
        "narrow": Cast(fix.column, fix.dtype),
        "grey": PickChannel(fix.column),
    }[fix.action]
