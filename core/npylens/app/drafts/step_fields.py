"""Each step as a form: its title, its fields, and what is usual in them."""

import re
from dataclasses import replace
from typing import Any, get_args

from npylens.app.drafts.field import (
    Field,
    Kind,
    Usual,
    class_pairs,
    count_or_share,
    fractions,
    name_pairs,
    names,
    number,
    row_numbers,
    whole_number,
    whole_numbers,
)
from npylens.app.drafts.presets import Subject, usual_method
from npylens.data.framing import picture_size
from npylens.health.finding import DROPPABLE
from npylens.steps.axes import FlipChannels, PickChannel, Reshape, Transpose
from npylens.steps.cast import Cast
from npylens.steps.combine import Combine
from npylens.steps.crop import Crop
from npylens.steps.edits import Edits
from npylens.steps.encode import Encode, OneHot
from npylens.steps.fitted import Fitted
from npylens.steps.groups import Group, GroupByFile
from npylens.steps.pad import Pad
from npylens.steps.relabel import Relabel
from npylens.steps.rename import Rename
from npylens.steps.rows import Drop, Keep, LeaveOut, RowRange, Select
from npylens.steps.sample import Sample
from npylens.steps.scale import FLOAT_DTYPES, Divide, Method, Normalise
from npylens.steps.spelling import quoted_list
from npylens.steps.split import Balance, Fold, Shuffle, Split
from npylens.steps.step import Step, joined
from npylens.steps.where import Where
from npylens.steps.windows import Window

_GROUP_NAME = re.compile(r"group|patient|subject|user|session|speaker|(^|_)(id|run)$", re.I)
_DTYPES = "uint8 int8 uint16 int16 uint32 int32 uint64 int64 bool float16 float32 float64 complex64"


def _single_values(subject: Subject) -> list[str]:
    return [name for name in subject.shown if subject.shown[name].row_shape in ((), (1,))]


def _likely_group(subject: Subject) -> str:
    singles = _single_values(subject)
    return next((name for name in singles if _GROUP_NAME.search(name)), "")


def _number_columns(subject: Subject) -> str:
    """Those of a table, without what looks like its labels and ids."""
    shown, others = subject.shown, (_first_class(subject), _likely_group(subject))
    singles = (name for name in _single_values(subject) if name not in others)
    return quoted_list([name for name in singles if shown[name].dtype.kind in "biuf"])


def _shorter_side(subject: Subject) -> str:
    entry = subject.shown.entry(subject.main)
    if not entry.role.pictorial or entry.role.single:
        return ""
    return str(min((side for side in picture_size(entry.column, entry.role) if side), default=""))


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
    return Field(name, label, whole_number, example, summary=summary, **more)


_ARRAY = Field("column", "Array", usual=lambda subject: subject.main, control="one")
_CLASSES = replace(_ARRAY, usual=lambda subject: _first_class(subject) or subject.main)
_RESULT = Field("dtype", "Result", str, "", _always("float32"), "as {}", "one", FLOAT_DTYPES)
_OF_SPLIT = Field("split", "Of split", summary="of {}", empty="Training")
_STRATIFY = Field("stratify", "Stratify by", summary="by {}", control="one", empty="Nothing")
SEED = _whole("seed", "Seed", "0", "{}")
DIVISOR = Field("by", "Divide by", number, "255", _always("255"), "by {}")

KINDS: dict[type[Step], Kind] = {
    Select: Kind(
        "Pick arrays",
        "Writes only these arrays.",
        (
            Field(
                "columns",
                "Arrays",
                names,
                "",
                lambda s: quoted_list([*s.shown.entries]),
                "{}",
                "several",
            ),
        ),
    ),
    Edits: Kind(
        "Apply an edits file",
        "Relabels and leaves out the rows that a CSV lists. Your edits here apply without it.",
        (Field("path", "File", control="file"),),
    ),
    Relabel: Kind(
        "Relabel classes",
        "Changes each class before a colon to the one after it. That renames or merges them.",
        (_CLASSES, Field("classes", "Changes", class_pairs, "cat:pet, dog:pet")),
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
    Where: Kind(
        "Keep rows where",
        "Compares an array with a value or another array, by ==, !=, <, <=, > or >=.",
        (Field("condition", "Condition", example="age >= 18"),),
    ),
    LeaveOut: Kind(
        "Leave out rows",
        "Drops rows by number. You can also mark them in the gallery, with X.",
        (Field("rows", "Rows", row_numbers, "3, 17, 1204"), _OF_SPLIT),
    ),
    Drop: Kind(
        "Drop findings",
        "Drops what the health check finds. The first of each duplicate stays.",
        (
            Field(
                "kinds", "Findings", names, "", _always("non_finite"), "{}", "several", DROPPABLE
            ),
            Field("against", "Test set", names, "", summary="", control="files", empty="For leaks"),
            Field(
                "embedding",
                "Look-alikes by",
                summary="by {}",
                control="one",
                empty="Pixels or values",
            ),
            Field(
                "cut", "From a score of", number, "0.8", summary="from {}", empty="The default cut"
            ),
        ),
    ),
    Sample: Kind(
        "Sample",
        "Keeps random rows of each split: a number of them, or a share.",
        (Field("size", "Rows or share", count_or_share, "1000, 0.1 or 10%", _always("0.1")),),
    ),
    Group: Kind(
        "Group by array",
        "Rows with one value go to one split or fold, and no window holds two values.",
        (replace(_ARRAY, usual=_likely_group),),
    ),
    GroupByFile: Kind(
        "Group by file",
        "The rows of one file go to one split or fold, and no window runs into the next file.",
    ),
    Split: Kind(
        "Split",
        "Divides the rows at random, or in order if windows are cut.",
        (
            Field(
                "fractions",
                "Shares",
                fractions,
                "train=0.8, val=0.2",
                _always("train=0.8, val=0.1, test=0.1"),
            ),
            _STRATIFY,
        ),
    ),
    Fold: Kind(
        "Fold",
        "For cross-validation: makes one fold the split val, and the others train.",
        (
            _whole("fold", "Fold", "1", "{}", usual=_always("1")),
            _whole("folds", "Of", "5", "of {}", usual=_always("5")),
            _STRATIFY,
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
    Combine: Kind(
        "Combine",
        "Replaces these arrays by one vector a row.",
        (
            Field("column", "Name", example="features", usual=_always("features")),
            Field("parts", "Arrays", names, "", _number_columns, "= {}", "several"),
        ),
    ),
    Pad: Kind(
        "Pad",
        "Fills each row up to one shape with zeros, and cuts longer ones.",
        (_ARRAY, Field("shape", "Row shape", whole_numbers, "20, 4", _largest_shape, "to {}")),
    ),
    Crop: Kind(
        "Crop",
        "Keeps the centre of pictures and masks alike.",
        (
            _whole("height", "Height", "224", "{}", usual=_shorter_side),
            _whole("width", "Width", "224", "× {}", usual=_shorter_side),
            Field("column", "Only", summary="of {}", control="one", empty="All pictures"),
        ),
    ),
    Reshape: Kind(
        "Reshape",
        "Gives each row a new shape. One length may be -1.",
        (_ARRAY, Field("shape", "Row shape", whole_numbers, "28, 28, 1", _always("-1"), "to {}")),
    ),
    Transpose: Kind(
        "Transpose",
        "Reorders a row's axes. 1,2,0 moves the channels to the end.",
        (_ARRAY, Field("axes", "Axes", whole_numbers, "1, 2, 0", _channels_last)),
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
    Rename: Kind(
        "Rename",
        "Writes arrays under other names. All other steps use the old ones.",
        (Field("names", "Old=new", name_pairs, "x=image, y=label"),),
    ),
}
