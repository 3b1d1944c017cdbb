"""Each step as a form: its title, its fields, and how their texts are read."""

import csv
import math
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal, get_args

from npylens.app.drafts.presets import Subject, usual_method
from npylens.base.errors import NpylensError
from npylens.health.finding import DROPPABLE
from npylens.health.finding import KINDS as FINDINGS
from npylens.steps.axes import FlipChannels, PickChannel, Reshape, Transpose
from npylens.steps.cast import Cast
from npylens.steps.encode import Encode, OneHot
from npylens.steps.fitted import Fitted
from npylens.steps.pad import Pad
from npylens.steps.rows import Drop, Keep, LeaveOut, RowRange, Select, quoted_list
from npylens.steps.scale import FLOAT_DTYPES, Divide, Method, Normalise
from npylens.steps.split import Balance, Shuffle, Split
from npylens.steps.step import Step, joined
from npylens.steps.windows import Window

Usual = Callable[[Subject], str]
_UNSAID = {("stride", "1"), ("horizon", "0")}
_DTYPES = "uint8 int8 uint16 int16 uint32 int32 uint64 int64 bool float16 float32 float64 complex64"


@dataclass(frozen=True)
class Field:
    name: str
    label: str
    read: Callable[[str], Any] = str
    example: str = ""
    usual: Usual = lambda _: ""
    summary: str = "{}"
    control: Literal["text", "one", "several", "folder", "files"] = "text"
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
        if self.read is _fractions:
            return ", ".join(f"{name}={share}" for name, share in value.items())
        if self.read in (names, _integers, _row_numbers):
            return ", ".join(quoted_list([str(item)]) for item in value)
        return str(value).removesuffix(".0") if self.read is _number else str(value)


@dataclass(frozen=True)
class Kind:
    title: str
    purpose: str
    fields: tuple[Field, ...] = ()


def names(text: str) -> tuple[str, ...]:
    """The reverse of `quoted_list`."""
    return tuple(next(csv.reader([text.strip()], skipinitialspace=True), ()))


def _integer(text: str) -> int:
    """Takes 9,600 as the window shows it, but not 1,5."""
    grouped = re.fullmatch(r"\s*-?\d{1,3}(,\d{3})+\s*", text)
    value = int(text.replace(",", "") if grouped else text)
    if abs(value) >= 1 << 63:
        raise ValueError(text)
    return value


def _integers(text: str) -> tuple[int, ...]:
    return tuple(map(_integer, re.split(r"\s*[,x×]\s*|\s+", text.strip("()[], "))))


def _row_numbers(text: str) -> tuple[int, ...]:
    """1,204 is how the window shows one row, and how the command line lists two."""
    if re.search(r"\d,\d{3}(?!\d)", text):
        raise ValueError(text)
    return _integers(text)


def _number(text: str) -> float:
    if not math.isfinite(value := float(text)):
        raise ValueError(text)
    return value


def _fractions(text: str) -> dict[str, float]:
    pairs = [part.split("=") for part in text.strip(", ").split(",")]
    shares = {name.strip(): _number(share) for name, share in pairs}
    if len(shares) < len(pairs):
        raise ValueError(text)
    return shares


def _first_class(subject: Subject) -> str:
    shown = subject.shown
    return next((name for name in shown if shown.entry(name).role.kind == "class"), "")


def _targets(subject: Subject) -> str:
    others = [name for name in subject.shown if name != subject.main]
    return quoted_list(others) if len(others) == 1 else ""


def _channels_last(subject: Subject) -> str:
    axes = range(len(subject.shown[subject.main].row_shape))
    return joined([*axes[1:], *axes[:1]])


def _largest_shape(subject: Subject) -> str:
    return joined(subject.shown[subject.main].largest_shape)


def _always(text: str) -> Usual:
    return lambda _: text


def _whole(name: str, label: str, example: str, summary: str, **more: Any) -> Field:
    return Field(name, label, _integer, example, summary=summary, **more)


_ARRAY = Field("column", "Array", usual=lambda subject: subject.main, control="one")
_CLASSES = replace(_ARRAY, usual=lambda subject: _first_class(subject) or subject.main)
_RESULT = Field("dtype", "Result", str, "", _always("float32"), "as {}", "one", FLOAT_DTYPES)
_OF_SPLIT = Field("split", "Of split", summary="of {}", empty="Training")
SEED = _whole("seed", "Seed", "0", "{}")
DIVISOR = Field("by", "Divide by", _number, "255", _always("255"), "by {}")

KINDS: dict[type[Step], Kind] = {
    Select: Kind(
        "Pick arrays",
        "Writes only these arrays.",
        (
            Field(
                "columns", "Arrays", names, "", lambda s: quoted_list([*s.shown]), "{}", "several"
            ),
        ),
    ),
    RowRange: Kind(
        "Range of rows",
        "Keeps the rows from the first up to, but not including, the last.",
        (
            _whole("start", "From row", "0", "from {}", empty="The start"),
            _whole("stop", "Up to row", "1000", "up to {}", empty="The end"),
        ),
    ),
    Keep: Kind(
        "Keep classes",
        "Keeps the rows of these classes, by value or by name.",
        (_CLASSES, Field("values", "Classes", names, "0, 1", summary="= {}")),
    ),
    LeaveOut: Kind(
        "Leave out rows",
        "Drops rows by number. You can also mark them in the gallery, with X.",
        (Field("rows", "Rows", _row_numbers, "3, 17, 1204"), _OF_SPLIT),
    ),
    Drop: Kind(
        "Drop findings",
        "Drops what the health check finds. The first of each duplicate stays.",
        (
            Field(
                "kinds", "Findings", names, "", _always("non_finite"), "{}", "several", DROPPABLE
            ),
            Field("against", "Test set", names, "", summary="", control="files", empty="For leaks"),
        ),
    ),
    Split: Kind(
        "Split",
        "Divides the rows at random, or in order if windows are cut.",
        (
            Field(
                "fractions",
                "Shares",
                _fractions,
                "train=0.8, val=0.2",
                _always("train=0.8, val=0.1, test=0.1"),
            ),
            Field("stratify", "Stratify by", summary="by {}", control="one", empty="Nothing"),
        ),
    ),
    Balance: Kind(
        "Balance",
        "Keeps equally many training rows of every class.",
        (_CLASSES, _whole("per_class", "Per class", "500", "× {}", empty="As the rarest has")),
    ),
    Window: Kind(
        "Window",
        "Cuts runs of rows into samples. A target takes the last row.",
        (
            _whole("size", "Rows", "100", "{} rows", usual=_always("10")),
            _whole("stride", "Stride", "1", "every {}", usual=_always("1")),
            Field("targets", "Targets", names, "", _targets, "→ {}", "several", empty="None"),
            _whole("horizon", "Horizon", "0", "+{}", usual=_always("0")),
        ),
    ),
    Fitted: Kind(
        "Repeat fitted steps",
        "Scales and encodes as an earlier output did, with its numbers.",
        (Field("output", "Output", control="folder"),),
    ),
    Pad: Kind(
        "Pad",
        "Fills each row up to one shape with zeros, and cuts longer ones.",
        (_ARRAY, Field("shape", "Row shape", _integers, "20, 4", _largest_shape, "to {}")),
    ),
    Reshape: Kind(
        "Reshape",
        "Gives each row a new shape. One length may be -1.",
        (_ARRAY, Field("shape", "Row shape", _integers, "28, 28, 1", _always("-1"), "to {}")),
    ),
    Transpose: Kind(
        "Transpose",
        "Reorders a row's axes. 1,2,0 moves the channels to the end.",
        (_ARRAY, Field("axes", "Axes", _integers, "1, 2, 0", _channels_last)),
    ),
    FlipChannels: Kind("Flip channels", "Turns BGR into RGB, or back.", (_ARRAY,)),
    PickChannel: Kind(
        "Keep one channel",
        "Keeps one channel of each picture.",
        (_ARRAY, _whole("channel", "Channel", "0", "channel {}", usual=_always("0"))),
    ),
    Divide: Kind("Divide", "Divides every value by one number.", (_ARRAY, DIVISOR, _RESULT)),
    Normalise: Kind(
        "Normalise",
        "unit gives 0…1 and symmetric −1…1. minmax and standard are fitted on the training rows.",
        (
            _ARRAY,
            Field(
                "method",
                "Method",
                usual=lambda subject: usual_method(subject, subject.main),
                control="one",
                options=get_args(Method),
            ),
            _RESULT,
        ),
    ),
    Encode: Kind("Number the classes", "Numbers the classes from 0, in sorted order.", (_CLASSES,)),
    OneHot: Kind("One-hot", "Gives rows with a 1 at the class.", (_CLASSES,)),
    Cast: Kind(
        "Change dtype",
        "Refused if a value would wrap, overflow or lose its fraction.",
        (_ARRAY, replace(_RESULT, options=_DTYPES.split())),
    ),
    Shuffle: Kind("Shuffle", "Puts all rows of each split in random order, by the seed."),
}
