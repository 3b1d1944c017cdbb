"""How to load a dataset on a given machine: a sentence, and code that runs as it is."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from npylens.base.wording import size_text
from npylens.conversion.recipe import Recipe
from npylens.conversion.recipe_text import dataset_lines, loader_code
from npylens.data.dataset import Dataset
from npylens.data.estimate import USABLE_SHARE, Cost, is_real, loading_costs
from npylens.formats.open_options import OpenOptions
from npylens.formats.writing import Output
from npylens.opening.source import Source
from npylens.steps.rows import Select
from npylens.steps.scale import Normalise
from npylens.steps.step import Step


@dataclass(frozen=True)
class Advice:
    costs: tuple[Cost, ...]
    sentence: str
    code: str


def advise(
    opened: Dataset,
    sources: Sequence[Source],
    options: OpenOptions,
    x: str,
    y: str | None,
    batch_size: int,
    budget: int,
    faint: bool = False,
) -> Advice:
    """How to train on `x` and its family within `budget` bytes. `faint` pictures are not scaled."""
    dataset = opened.family_of(x)
    is_image = dataset.entry(x).role.kind == "image"
    scaled = is_image and dataset[x].value_dtype in (np.uint8, np.uint16) and not faint
    costs = loading_costs(dataset, x, batch_size)
    peak = {cost.label: cost.bytes for cost in costs}
    stored, streaming = peak["np.load"], peak["streaming"]
    whole, usable = peak.get('astype("float32")', stored), budget * USABLE_SHARE
    recipe = Recipe(tuple(sources), Output(""), options=_as_shown(dataset, options))
    if whole <= usable:
        sentence = f"It fits: loading it all peaks at {size_text(whole)} of {size_text(budget)}."
        if (divided := peak.get("X/255.0", 0)) > usable:
            sentence += f" Make it float32 as below, since X/255.0 takes {size_text(divided)}."
        return Advice(costs, sentence, _loading_code(recipe, dataset, x, y, scaled))
    way_out = f"Stream it from disk, which takes about {size_text(streaming)}."
    if streaming > usable:
        smaller = max(1, int(min(batch_size, len(dataset)) * usable / streaming))
        way_out = f"Even streaming takes {size_text(streaming)}: " + (
            f"try batches of {smaller:,}." if smaller < batch_size else "it needs more memory."
        )
    if stored <= usable:
        problem = f"It fits as stored, but making it float32 peaks at {size_text(whole)}"
    else:
        fault = "It is too big to load" if stored > budget else "Loading it leaves no room to train"
        problem = f"{fault}: as stored it takes {size_text(stored)}"
    sentence = f"{problem}, and there is {size_text(budget)} of memory. {way_out}"
    return Advice(costs, sentence, _streaming_code(recipe, opened, x, y, scaled, batch_size))


def _as_shown(dataset: Dataset, options: OpenOptions) -> OpenOptions:
    """The window shows the sound rows of a damaged source, which code has to ask for."""
    remedies = {note.remedy for note in dataset.notes if note.level != "info"}
    switches: dict[str, Any] = dict.fromkeys(remedies & {"salvage", "skip_bad"}, True)
    return replace(options, classes={}, **switches)


def _loading_code(recipe: Recipe, dataset: Dataset, x: str, y: str | None, scaled: bool) -> str:
    cast = ".astype('float32', copy=False)" if is_real(dataset[x]) else ""
    lines = [*dataset_lines(recipe), f"x = data[{x!r}][:]{cast}"]
    if scaled and not dataset[x].varying:
        lines.append(f"x /= {np.iinfo(dataset[x].dtype).max}  # in place, so nothing is copied")
    lines += [f"y = data[{y!r}][:]"] if y else []
    return "\n".join(lines) + "\n"


def _streaming_code(
    recipe: Recipe, dataset: Dataset, x: str, y: str | None, scaled: bool, batch_size: int
) -> str:
    named = [name for name in (x, y) if name]
    steps: list[Step] = [] if set(dataset) == set(named) else [Select(named)]
    steps += [Normalise(x)] if scaled else []
    # Fields become columns of their own, so their batches are dicts.
    fielded = any(dataset[name].dtype.names for name in named)
    first, second = (None, None) if fielded else (x, y)
    code = loader_code(replace(recipe, steps=tuple(steps)), first, second, batch_size)
    return code + "# model.fit(batches, epochs=10)\n"
