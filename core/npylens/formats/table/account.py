"""What the user asks of a table, and the account of how it was read, which the cache keeps."""

import json
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import msgspec

from npylens.base.remedies import Remedy

Said = tuple[str | Remedy, ...]
"""The parts of a Message."""


class Asked(NamedTuple):
    """The open options that concern one table. None leaves a matter to be guessed."""

    encoding: str | None
    separator: str | None
    header: str | None
    cells: Mapping[str, str]
    """By heading."""


def keys_by_place(cells: Mapping[str, str], headings: Sequence[str]) -> dict[int, str]:
    """The keys of `cells`, by the place of the column that each means."""
    keys = {}
    for key in cells:
        alike = [n for n, name in enumerate(headings) if (name or "0").lower() == key.lower()]
        if key in headings or len(alike) == 1:
            keys[headings.index(key) if key in headings else alike[0]] = key
    return keys


class Account(msgspec.Struct, frozen=True):
    encoding: str
    separator: str
    has_header: bool
    notes: list[Said]
    column_notes: dict[str, Said]

    def as_text(self) -> str:
        # Unlike msgspec, json can write a file name that is not UTF-8.
        return json.dumps(msgspec.to_builtins(self))

    @staticmethod
    def of(text: str) -> "Account":
        return msgspec.convert(json.loads(text), Account)
