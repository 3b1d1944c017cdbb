"""The steps in groups, in the order in which they apply, each with the reason for its place."""

from dataclasses import dataclass

from npylens.steps import STEPS
from npylens.steps.step import Stage, Step


@dataclass(frozen=True)
class Phase:
    title: str
    first: Stage
    reason: str

    @property
    def step_types(self) -> list[type[Step]]:
        return [step for step in STEPS if phase_of(step) is self]


PHASES = (
    Phase("Arrays and labels", Stage.COLUMNS, "First, so that filters see the corrected labels."),
    Phase("Keep or drop rows", Stage.ROWS, "Before the split, so that its shares stay true."),
    Phase("Split and balance", Stage.GROUPS, "Before any fit, so that test rows leak into none."),
    Phase("Windows", Stage.BEFORE_WINDOW, "After the split, so that no two splits share a row."),
    Phase(
        "Shapes and values", Stage.VALUES, "After the split, to be fitted on training rows alone."
    ),
    Phase("Order and names", Stage.ORDER, "Last, since other steps need the old order and names."),
)


def phase_of(step_type: type[Step]) -> Phase:
    return next(phase for phase in reversed(PHASES) if phase.first <= step_type.stage)
