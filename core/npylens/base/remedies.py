"""Messages whose way out is data: an option and a value, which each front end words its own way."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

_SWITCHES = frozenset(
    ["salvage", "stack", "grey", "skip_bad", "trust_pickle", "upright", "overwrite", "gzip"]
)
# The options that are a step in Python, or a field of one.
_STEP_CALLS = {
    "columns": "Select",
    "rows": "RowRange",
    "keep": "Keep",
    "leave_out": "LeaveOut",
    "drop": "Drop",
    "where": "Where",
    "sample": "Sample",
    "group": "Group",
    "split": "Split",
    "balance": "Balance",
    "fitted": "Fitted",
    "pad": "Pad",
    "divide": "Divide",
    "encode": "Encode",
    "one_hot": "OneHot",
    "dtype": "Cast",
}
_STEP_FIELDS = {
    "against": "Drop(against=…)",
    "stratify": "stratify",
    "target": "targets",
    "group_by_file": "GroupByFile()",
    "crop": "Crop(…, column=…)",
}


@dataclass(frozen=True)
class Remedy:
    """An option to name in a message, as in `"Use " + Remedy("resize", (28, 28)) + "."`."""

    option: str
    value: Any = None
    column: str = ""

    def __add__(self, other: str) -> "Message":
        return Message(self, other)

    def __radd__(self, other: str) -> "Message":
        return Message(other, self)

    @property
    def value_text(self) -> str:
        """As it is typed: `x=int64`, `28,28`, or nothing."""
        value = ",".join(map(str, self.value)) if isinstance(self.value, tuple) else self.value
        return "=".join(str(part) for part in (self.column, value) if part not in ("", None))

    def as_flag(self) -> str:
        return f"--{self.option.replace('_', '-')} {self.value_text}".rstrip()

    def as_python(self) -> str:
        option = self.option
        if option in _STEP_FIELDS:
            return _STEP_FIELDS[option]
        if option in _STEP_CALLS:
            given = [repr(part) for part in (self.column, self.value) if part not in ("", None)]
            return f"{_STEP_CALLS[option]}({', '.join(given) or '…'})"
        if self.value is None:
            return f"{option}=True" if option in _SWITCHES else f"{option}=…"
        value = {self.column: self.value} if self.column else self.value
        return f"{option}={value!r}"


Wording = Callable[[Remedy], str]


class Message(str):
    """As a string, it is worded for Python. Extend it with +, since an f-string keeps only that."""

    parts: tuple[str | Remedy, ...]

    def __new__(cls, *pieces: str | Remedy) -> "Message":
        parts: list[str | Remedy] = []
        for piece in pieces:
            parts += piece.parts if isinstance(piece, Message) else [piece]
        message = super().__new__(cls, _joined(parts, Remedy.as_python))
        message.parts = tuple(parts)
        return message

    def __reduce__(self) -> tuple[Any, ...]:
        return Message, self.parts

    def __add__(self, other: str | Remedy) -> "Message":
        return Message(self, other)

    def __radd__(self, other: str) -> "Message":
        return Message(other, self)


def worded(text: str, wording: Wording) -> str:
    return _joined(list(text.parts), wording) if isinstance(text, Message) else text


def remedies_in(text: str) -> list[Remedy]:
    parts = text.parts if isinstance(text, Message) else ()
    return [part for part in parts if isinstance(part, Remedy)]


def _joined(parts: list[str | Remedy], wording: Wording) -> str:
    return "".join(wording(part) if isinstance(part, Remedy) else part for part in parts)
