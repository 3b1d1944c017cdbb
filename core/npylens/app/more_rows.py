"""Appends sources to those that are open."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from npylens.base.errors import NpylensError
from npylens.data.dataset import Dataset
from npylens.opening.source import Source


def with_names(sources: Sequence[Source], data: Dataset) -> list[Source]:
    """Only a NAME can be given twice. A source of one array takes that array's."""
    named, taken = [], {source.name for source in sources}
    for source in sources:
        name = source.name or _name_for(source, data, alone=len(sources) == 1)
        if not source.name and name in taken:
            raise NpylensError(
                "These files were opened one by one. Open their folder instead, and append to that."
            )
        taken.add(name)
        named.append(replace(source, name=name))
    return named


def _name_for(source: Source, data: Dataset, alone: bool) -> str:
    storages = {name: entry.storage for name, entry in data.entries.items()}
    own = [
        name
        for name, storage in storages.items()
        if not storage.medium.from_names
        and (alone or Path(storage.path).is_relative_to(source.path))
    ]
    if source.parts and source.parts[-1] in own:
        return source.parts[-1]
    if len(own) < 2:
        return own[0] if own else ""
    return "data" if source.is_pattern else Path(source.path).stem.replace("=", "_")


def with_more(named: Sequence[Source], paths: Mapping[str, str]) -> tuple[Source, ...]:
    """Each new path gets the PARTs of the source that it follows."""
    lasts = {source.name: source for source in named}
    more = [replace(lasts[name], path=path).anchored() for name, path in paths.items() if path]
    if not more:
        raise NpylensError("Choose the files whose rows are to follow.")
    return *named, *more
