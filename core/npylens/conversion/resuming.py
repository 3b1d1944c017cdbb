"""Tells whether a recipe and its inputs are those of an unfinished job."""

import os
import re
from dataclasses import replace

from npylens.base.errors import NpylensError
from npylens.base.version import VERSION
from npylens.conversion.journal import Job, Journal
from npylens.conversion.recipe import Recipe
from npylens.data.dataset import Dataset
from npylens.formats.manifest import Input
from npylens.storage.files import File, valid_text
from npylens.storage.identity import Identity

_RESUMABLE_VERSIONS = {"1.0.0", VERSION}
_SPELLED_BYTE = re.compile(r"\\x([89a-f][0-9a-f])")


def inputs_of(data: Dataset) -> list[Input]:
    return list(_by_input(data))


def identities_of(data: Dataset) -> list[Identity | None]:
    """In the order of `inputs_of`."""
    return [file.identity for file in _by_input(data).values()]


def _by_input(data: Dataset) -> dict[Input, File]:
    files = (file.on_disk for file in data.files)
    return {Input(valid_text(f.path), f.size, f.modified_ns): f for f in files}


def with_inputs(data: Dataset, journal: Journal) -> Dataset:
    opened = _by_input(data)
    files = [opened.get(i) or File(i.path, i.size, i.modified_ns) for i in journal.job.inputs]
    return replace(data, files=files)


def continues(journal: Journal, recipe: Recipe, source: Dataset) -> bool:
    """Steps add inputs of their own, such as a test set, after those of the sources."""
    inputs = inputs_of(source)
    added = [File.at(i.path) for i in journal.job.inputs[len(inputs) :] if os.path.isfile(i.path)]
    if len(added) and not any(step.adds_inputs for step in recipe.steps):
        return False
    return not difference_from(
        journal, recipe, inputs_of(replace(source, files=[*source.files, *added]))
    )


def difference_from(journal: Journal, recipe: Recipe, inputs: list[Input]) -> str:
    job = journal.job
    if job.npylens_version not in _RESUMABLE_VERSIONS:
        return f"it was started by npylens {job.npylens_version}"
    identity = recipe.identity()
    if changed := [key for key in identity if identity[key] != job.recipe.get(key)]:
        return f"the recipe has changed in its {' and '.join(changed)}"
    if inputs != job.inputs:
        paths = sorted(file.path for file in set(inputs) ^ set(job.inputs)) or [inputs[0].path]
        return f"the input {paths[0]} has changed"
    if path := replaced_input(job):
        return f"the input {path} has changed: another file of its size and time is in its place"
    return ""


def replaced_input(job: Job) -> str | None:
    for recorded, identity in zip(job.inputs, job.identities, strict=False):
        try:
            path = _real_path(recorded.path)
            File(path, recorded.size, recorded.modified_ns, identity).check_unchanged()
        except NpylensError:
            return recorded.path
    return None


def _real_path(recorded: str) -> str:
    """Undoes `valid_text`."""
    if "\\x" not in recorded or os.path.exists(recorded):
        return recorded
    return _SPELLED_BYTE.sub(lambda byte: chr(0xDC00 + int(byte[1], 16)), recorded)
