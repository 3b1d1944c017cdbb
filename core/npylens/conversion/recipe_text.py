"""A recipe as a command or as Python, either of which runs as it is."""

from collections.abc import Mapping
from dataclasses import MISSING, fields
from typing import Any

from npylens.base.errors import NpylensError
from npylens.base.shells import SHELLS, Shell, shell_line
from npylens.conversion.recipe import Recipe
from npylens.data.pairing import pair_arguments
from npylens.formats.open_options import OpenOptions
from npylens.steps import in_table_order
from npylens.steps.spelling import quoted_list
from npylens.steps.step import Step, joined


def command_arguments(recipe: Recipe) -> list[str]:
    """What follows `npylens` on the command line."""
    recipe = recipe.anchored()
    given_numbers = (step.has_own_numbers for step in recipe.steps)
    if recipe.steps != in_table_order(recipe.steps) or any(given_numbers):
        raise NpylensError(
            "These steps have their own order or numbers, which options cannot express. "
            "Save the recipe, and use: npylens run RECIPE.json"
        )
    output = recipe.output
    arguments = ["convert", *map(str, recipe.sources), *_open_arguments(recipe.options)]
    for step in recipe.steps:
        arguments += step.arguments()
    if recipe.seed:
        arguments.append(f"--seed={recipe.seed}")
    for name, value in _given(output).items():
        if value is True:
            arguments.append(f"--{name}")
        elif name != "path":
            arguments += [f"--{name}", str(value)]
    return [*arguments, "-o", output.path]


def _open_arguments(options: OpenOptions) -> list[str]:
    arguments = []
    for name, value in _given(options).items():
        flag = "--" + name.replace("_", "-")
        if name == "classes":
            arguments += [
                f"{flag}={column}={quoted_list(names)}" for column, names in value.items()
            ]
        elif isinstance(value, Mapping):
            arguments += [f"{flag}={column}={choice}" for column, choice in value.items()]
        elif value is True:
            arguments.append(flag)
        else:
            arguments += [flag, joined(value) if name == "resize" else value]
    return arguments


def as_command(recipe: Recipe, shell: Shell = SHELLS[0]) -> str:
    return shell_line(["npylens", *command_arguments(recipe)], shell)


def as_python(recipe: Recipe) -> str:
    recipe = recipe.anchored()
    keywords = {"seed": recipe.seed} if recipe.seed else {}
    keywords |= _given(recipe.output) | _given(recipe.options)
    lines = [f"{[str(source) for source in recipe.sources]!r},", f"{keywords.pop('path')!r},"]
    if recipe.steps:
        lines += ["steps=[", *(f"    {step_code(step)}," for step in recipe.steps), "],"]
    lines += [f"{name}={value!r}," for name, value in keywords.items()]
    return (
        "import npylens\n\nnpylens.convert(\n" + "".join(f"    {line}\n" for line in lines) + ")\n"
    )


def dataset_lines(recipe: Recipe) -> list[str]:
    """Python that opens the sources as `data`, and applies the recipe's steps."""
    recipe = recipe.anchored()
    opened = [repr(str(source)) for source in recipe.sources]
    opened += [f"{name}={value!r}" for name, value in _given(recipe.options).items()]
    lines = ["import npylens", "", f"data = npylens.open({', '.join(opened)})"]
    if recipe.steps:
        lines += ["steps = [", *(f"    {step_code(step)}," for step in recipe.steps), "]"]
        lines.append(f"data = npylens.apply(data, steps, seed={recipe.seed})")
    return lines


def loader_code(recipe: Recipe, x: str | None, y: str | None, batch_size: int = 32) -> str:
    """Python that trains from the sources through the recipe's steps, with no copy written."""
    batches = f"npylens.to_tf(data{pair_arguments(x, y)}, batch_size={batch_size}, shuffle=True)"
    return "\n".join([*dataset_lines(recipe), f"batches = {batches}", ""])


def step_code(step: Step) -> str:
    given = ", ".join(f"{name}={value!r}" for name, value in _given(step).items())
    return f"npylens.{type(step).__name__}({given})"


def _given(instance: Any) -> dict[str, Any]:
    """The fields of a dataclass that differ from their defaults."""
    values = {}
    for field in fields(instance):
        default = field.default if field.default_factory is MISSING else field.default_factory()
        if (value := getattr(instance, field.name)) != default:
            values[field.name] = value
    return values
