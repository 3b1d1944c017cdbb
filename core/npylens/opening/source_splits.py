"""Makes the splits of a source agree: one role and one list of classes for each column."""

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import TypeVar

from npylens.base.errors import NpylensError
from npylens.base.wording import listed
from npylens.data.dataset import Dataset
from npylens.data.entry import Entry
from npylens.data.note import Guess, Note
from npylens.data.roles import parse_role
from npylens.data.splits import with_joined_names
from npylens.formats.open_options import OpenOptions

Choice = TypeVar("Choice")


def for_each_split(options: OpenOptions, entries: Mapping[str, Entry]) -> OpenOptions:
    """With each joined name replaced by the flat names that it stands for."""

    def spelled_out(given: Mapping[str, Choice]) -> dict[str, Choice]:
        joined = {e.joined_name for e in entries.values()}
        own = {name: given[name] for name in given if name in entries or name not in joined}
        shared = {n: given[e.joined_name] for n, e in entries.items() if e.joined_name in given}
        return shared | own

    return replace(options, role=spelled_out(options.role), classes=spelled_out(options.classes))


def with_splits(data: Dataset, options: OpenOptions) -> Dataset:
    # A split's name becomes part of file names.
    named = {
        name: replace(entry, source_split=re.sub(r"\W", "_", entry.source_split, flags=re.ASCII))
        for name, entry in data.entries.items()
        if not entry.source_split.isidentifier() and entry.source_split
    }
    placed = replace(data, entries=with_joined_names({**data.entries, **named}))
    if not placed.members:
        return data
    entries = dict(placed.entries)
    columns: dict[str, list[str]] = {}
    for names in placed.members.values():
        for joined, flat in names.items():
            columns.setdefault(joined, []).append(flat)
    for flat_names in columns.values():
        _share(entries, flat_names, options)
    return replace(
        placed,
        entries=entries,
        notes=(*data.notes, *_notes(placed, data, list(columns)), *_scales(entries, columns)),
        guesses=(*data.guesses, Guess(f"splits {', '.join(placed.members)}")),
    )


def _share(entries: dict[str, Entry], names: list[str], options: OpenOptions) -> None:
    """The training split has the most rows to guess from, unless the user spoke of another."""
    lead = entries[next((name for name in names if name in options.role), names[0])]
    class_names = next((entries[n].class_names for n in names if entries[n].class_names), ())
    for name in names:
        entry = entries[name]
        if name not in options.role and entry.role != lead.role:
            with suppress(NpylensError):
                entry = replace(entry, role=parse_role(str(lead.role), name, entry.column))
        entries[name] = replace(entry, class_names=entry.class_names or class_names)


def _scales(entries: Mapping[str, Entry], columns: Mapping[str, list[str]]) -> Iterator[Note]:
    """Pictures of 0 to 255 and of 0 to 1 fit one dtype, but no one scaling suits both."""
    for first, *others in columns.values():
        if entries[first].role.kind != "image":
            continue
        ours = entries[first].column.value_dtype
        for other in others:
            theirs = entries[other].column.value_dtype
            if ours.name != theirs.name and {ours.kind, theirs.kind} != {"f"}:
                text = (
                    f"{first} is {ours.name}, but {other} is {theirs.name}. They are joined "
                    "as they are, so check that both are on one scale."
                )
                yield Note(text, columns=(first, other))


def _notes(placed: Dataset, opened: Dataset, joined_names: list[str]) -> Iterator[Note]:
    for split, names in placed.members.items():
        for name in names.values():
            if not opened.entries[name].source_split:
                text = f"{name} has as many rows as the split {split}, and is taken as part of it."
                yield Note(text, columns=(name,))
        if lacking := [name for name in joined_names if name not in names]:
            having = next(m[lacking[0]] for m in placed.members.values() if lacking[0] in m)
            text = f"The split {split} has no {listed(lacking)}."
            yield Note(text, columns=(next(iter(names.values())), having))
