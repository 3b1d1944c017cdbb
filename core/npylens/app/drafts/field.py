"""A field of a step's form, and the ways that its text is read."""

import csv
import math
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from npylens.app.drafts.presets import Subject
from npylens.base.errors import NpylensError
from npylens.health.finding import DROPPABLE
from npylens.health.finding import KINDS as FINDINGS
from npylens.steps.sample import sample_size
from npylens.steps.spelling import pairs_in, quoted_list, quoted_pairs

Usual = Callable[[Subject], str]
_UNSAID = {("stride", "1"), ("horizon", "0")}


@dataclass(frozen=True)
class Field:
    name: str
    label: str
    read: Callable[[str], Any] = str
    example: str = ""
    usual: Usual = lambda _: ""
    summary: str = "{}"
    control: Literal["text", "one", "several", "folder", "file", "files"] = "text"
    options: Sequence[str] | None = None
    """What "one" and "several" choose from. None stands for the columns."""
    empty: str = ""
    """What an empty text means. Without this, the field must be filled in."""

    def caption(self, option: str) -> str:
        return FINDINGS.get(option, option) if self.options is DROPPABLE else option

    def brief(self, text: str) -> str:
        """For the step's line in a list. What is as usual goes without saying."""
        if not text or (self.name, text) in _UNSAID:
            return ""
        if self.options is DROPPABLE:
            text = ", ".join(map(self.caption, names(text)))
        return self.summary.format(text)

    def value(self, text: str) -> Any:
        if not text.strip():
            if not self.empty:
                example = f", as in {self.example}" if self.example else ""
                raise NpylensError(f"“{self.label}” is empty. Fill it in{example}.")
            return () if self.read is names else None
        try:
            return self.read(text)
        except (ValueError, csv.Error):
            raise NpylensError(
                f"“{text}” cannot be read as “{self.label}”. Write it as in {self.example}."
            ) from None

    def text(self, value: Any) -> str:
        if value is None:
            return ""
        if self.read is fractions:
            return ", ".join(f"{name}={share}" for name, share in value.items())
        if self.read in (class_pairs, name_pairs):
            return quoted_pairs(value, ":" if self.read is class_pairs else "=", ", ")
        if self.read in (names, whole_numbers, row_numbers):
            return ", ".join(quoted_list([str(item)]) for item in value)
        return str(value).removesuffix(".0") if self.read is number else str(value)


@dataclass(frozen=True)
class Kind:
    title: str
    purpose: str
    fields: tuple[Field, ...] = ()


def names(text: str) -> tuple[str, ...]:
    """The reverse of `quoted_list`."""
    return tuple(next(csv.reader([text.strip()], skipinitialspace=True), ()))


def whole_number(text: str) -> int:
    """Takes 9,600 as the window shows it, but not 1,5."""
    grouped = re.fullmatch(r"\s*-?\d{1,3}(,\d{3})+\s*", text)
    value = int(text.replace(",", "") if grouped else text)
    if abs(value) >= 1 << 63:
        raise ValueError(text)
    return value


def whole_numbers(text: str) -> tuple[int, ...]:
    return tuple(map(whole_number, re.split(r"\s*[,x×]\s*|\s+", text.strip("()[], "))))


def row_numbers(text: str) -> tuple[int, ...]:
    """1,204 is how the window shows one row, and how the command line lists two."""
    if re.search(r"\d,\d{3}(?!\d)", text):
        raise ValueError(text)
    return whole_numbers(text)


def number(text: str) -> float:
    if not math.isfinite(value := float(text)):
        raise ValueError(text)
    return value


def fractions(text: str) -> dict[str, float]:
    pairs = [part.split("=") for part in text.strip(", ").split(",")]
    shares = {name.strip(): number(share) for name, share in pairs}
    if len(shares) < len(pairs):
        raise ValueError(text)
    return shares


def class_pairs(text: str) -> dict[str, str]:
    return pairs_in(text, ":")


def name_pairs(text: str) -> dict[str, str]:
    return pairs_in(text, "=")


def count_or_share(text: str) -> float:
    return whole_number(text) if "," in text else sample_size(text)
