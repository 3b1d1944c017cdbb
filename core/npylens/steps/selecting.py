"""Lets later steps use columns that a Select leaves out, as when splitting by an id."""

from collections.abc import Sequence
from dataclasses import replace

from npylens.base.errors import NpylensError
from npylens.base.wording import listed
from npylens.data.dataset import Dataset
from npylens.steps.step import Stage, Step


def selection_for(
    select: Step, steps: Sequence[Step], data: Dataset
) -> tuple[list[str], list[str]]:
    """The columns to keep, with a combined one as its parts, and those to carry along for now."""
    made = {
        name: parts
        for step in steps
        if step.stage != Stage.NAMES
        for name, parts in step.made_from.items()
    }
    own = [part for name in select.kept_columns for part in made.get(name, (name,))]
    own += [part for parts in made.values() for part in parts]
    own = [name for name in dict.fromkeys(own) if name in data or name not in made]
    known = {data.joined_name(name) for name in own}
    splits = {data.entry(flat).source_split for name in own for flat in data.flat_names(name)}
    consulted = (data.joined_name(name) for step in steps for name in step.consulted(data))
    carried = [
        flat
        for name in dict.fromkeys(consulted)
        if name in data and name not in known
        for flat in data.flat_names(name)
        if not data.members or data.entry(flat).source_split in splits
    ]
    return own, carried


def selected(select: Step, steps: Sequence[Step], data: Dataset) -> tuple[Dataset, frozenset[str]]:
    """Also gives the names, flat and joined, of the columns that are only carried along."""
    own, carried = selection_for(select, steps, data)
    if not own:
        raise NpylensError(f"No column is selected. Choose from: {listed(list(data.entries))}.")
    names = frozenset([*carried, *map(data.joined_name, carried)])
    return replace(data.select([*own, *carried]), steps=(*data.steps, select)), names


def without(data: Dataset, names: frozenset[str]) -> Dataset:
    kept = [name for name in data.entries if name not in names]
    return data if len(kept) == len(data.entries) else data.select(kept)
