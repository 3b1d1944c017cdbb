"""Steps and other dataclasses as the JSON of recipes and manifests."""

from collections.abc import Mapping, Sequence
from dataclasses import fields, replace
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from npylens.base.errors import NpylensError
from npylens.base.wording import listed
from npylens.steps.step import Step


def step_to_json(step: Step) -> dict[str, Any]:
    values = msgspec.json.decode(msgspec.json.encode(step, enc_hook=_plain))
    given = {key: value for key, value in values.items() if value is not None}
    return {"step": step.recipe_name, **given}


def _plain(value: object) -> object:
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    if isinstance(value, range):
        return list(value)
    if isinstance(value, np.dtype | type):
        return np.dtype(value).name
    return str(value)


def step_among(kinds: Sequence[type[Step]], document: Mapping[str, Any], where: Path) -> Step:
    values = dict(document)
    name = values.pop("step", None)
    kind = next((kind for kind in kinds if kind.recipe_name == name), None)
    if kind is None:
        raise NpylensError(
            f"{where} has a step {name!r} that this npylens does not know. "
            f"The steps are: {listed([kind.recipe_name for kind in kinds], 30)}."
        )
    return from_json(values, kind, f"the {name} step of {where}")  # type: ignore[no-any-return]


def from_json(values: Mapping[str, Any], kind: Any, what: str) -> Any:
    """A dataclass from its JSON fields. A misspelt field is refused, not ignored."""
    known = [field.name for field in fields(kind)]
    if unknown := sorted(set(values) - set(known)):
        raise NpylensError(
            f"{unknown[0]!r} has no meaning in {what}. Its fields: {listed(known, 20)}."
        )
    try:
        made = msgspec.convert(values, kind)
    except msgspec.ValidationError as error:
        raise NpylensError(f"There is a mistake in {what}: {error}. Correct it.") from error
    lists = {name: tuple(value) for name, value in vars(made).items() if isinstance(value, list)}
    return replace(made, **lists)
