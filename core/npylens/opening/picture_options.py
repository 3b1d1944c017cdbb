"""Applies `grey` and `resize` to arrays. Picture files get both from their reader."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import get_args

from npylens.base import limits
from npylens.base.errors import NpylensError
from npylens.base.remedies import Remedy
from npylens.base.wording import listed
from npylens.data.column import Column
from npylens.data.dataset import Dataset
from npylens.data.entry import Entry
from npylens.data.framing import picture_size
from npylens.data.note import Note
from npylens.data.roles import Role
from npylens.data.varying import form_text
from npylens.formats.open_options import OpenOptions, ResizeMode


def require_valid_size(options: OpenOptions) -> None:
    if options.resize_mode not in get_args(ResizeMode):
        raise NpylensError(
            f"{options.resize_mode!r} is no way to resize. Give "
            + Remedy("resize_mode")
            + f" one of: {listed(get_args(ResizeMode))}."
        )
    if not options.resize:
        return
    height, width = options.resize
    if min(height, width) < 1 or height * width > limits.PICTURE_PIXELS:
        raise NpylensError(
            f"Pictures cannot be resized to {height}×{width}. Give "
            + Remedy("resize")
            + f" a height and a width above zero, with at most {limits.PICTURE_PIXELS:,} pixels."
        )


def with_picture_options(data: Dataset, options: OpenOptions, lenient: bool = False) -> Dataset:
    """Roles must be settled, since they say what is a picture and what a mask."""
    notes: list[Note] = []
    if options.resize_mode != "stretch" and not options.resize:
        text: str = Remedy("resize_mode") + " changes nothing without " + Remedy("resize") + "."
        notes.append(Note(text, remedy="unused"))
    if options.resize and options.resize_mode == "fit":
        notes += _padded_masks(data, options.resize)
    has_files = any(entry.storage.medium.resizes for entry in data.entries.values())
    for option, change in ("grey", _grey), ("resize", _resized):
        if not getattr(options, option):
            continue
        arrays = {name: entry for name, entry in data.entries.items() if _holds_pictures(entry)}
        if not (arrays or has_files or lenient):
            raise _no_pictures(option, data)
        changed = {name: change(name, entry, options, notes) for name, entry in arrays.items()}
        names = [name for name, entry in changed.items() if entry is not arrays[name]]
        if has_files and names:
            text = f" also changes {listed(names)}, taken as pictures. If that is wrong, correct "
            notes.append(Note(Remedy(option) + text + Remedy("role") + ".", remedy="role"))
        if not (names or has_files or lenient):
            text = Remedy(option) + " changes nothing here: the pictures are so already."
            notes.append(Note(text, remedy="unused"))
        data = replace(data, entries={**data.entries, **changed})
    return replace(data, notes=(*data.notes, *notes)) if notes else data


def _padded_masks(data: Dataset, size: Sequence[int]) -> Iterator[Note]:
    """Files have been resized already, so their own proportions are not known here."""
    for name, entry in data.entries.items():
        if entry.role.kind != "mask" or entry.role.single:
            continue
        height, width = picture_size(entry.column, entry.role)
        if height and width and height * size[1] == width * size[0] and _holds_pictures(entry):
            continue
        yield Note(
            Remedy("resize_mode", "fit") + f" pads masks of other proportions in {name} with 0, "
            "which then counts as a class. If 0 is not their background, use "
            + Remedy("resize_mode", "fill")
            + ".",
            columns=(name,),
        )


def _holds_pictures(entry: Entry) -> bool:
    return entry.role.pictorial and not entry.role.single and not entry.storage.medium.resizes


def _no_pictures(option: str, data: Dataset) -> NpylensError:
    forms = [f"{name} ({form_text(e.column)}, {e.role})" for name, e in data.entries.items()]
    name, entry = next(iter(data.entries.items()))
    return NpylensError(
        Remedy(option)
        + f" needs a picture in each row, but {entry.storage.path} gives {listed(forms, 8)}. "
        "Say what holds pictures, as in " + Remedy("role", "image:hw", name) + ", or leave it out.",
        remedy="unused",
    )


def _grey(name: str, entry: Entry, options: OpenOptions, notes: list[Note]) -> Entry:
    from npylens.formats.picture.array_pictures import grey_column

    channels = entry.role.channel_grid(entry.column)[1]
    if channels == 1:
        return entry
    if entry.role.kind == "mask":
        text = f" would merge classes of the mask {name}, so that keeps its {channels} channels."
        notes.append(Note(Remedy("grey") + text, remedy="unused", columns=(name,)))
        return entry
    if channels not in (3, 4) or entry.column.value_dtype.kind not in "iuf":
        raise NpylensError(
            Remedy("grey")
            + f" needs three colours, but {name} is {form_text(entry.column)}, taken as "
            f"{entry.role}. Leave it out, and keep one channel with "
            + Remedy("channel", 0, name)
            + ".",
            remedy="unused",
        )
    return _changed(entry, *grey_column(entry.column, entry.role))


def _resized(name: str, entry: Entry, options: OpenOptions, notes: list[Note]) -> Entry:
    from npylens.formats.picture.array_pictures import resized_column

    assert options.resize
    column, role, size = entry.column, entry.role, (options.resize[0], options.resize[1])
    if picture_size(column, role) == size:
        return entry
    if role.kind == "image" and column.value_dtype.kind == "c":
        raise NpylensError(f"Cannot resize {name}: it holds complex numbers. Save its magnitude.")
    if role.kind == "image" and column.value_dtype == "u1" and role.channel_grid(column)[1] == 4:
        planes = replace(role, layout=role.layout.replace("c", "t"), bgr=False)
        text = (
            f"The fourth channel of {name} is taken as alpha, which weighs the others as they are "
            "resized. If it is a band or a frame, use "
        )
        notes.append(Note(text + Remedy("role", str(planes), name) + ".", columns=(name,)))
    return _changed(entry, *resized_column(column, role, size, options.resize_mode))


def _changed(entry: Entry, column: Column, role: Role) -> Entry:
    storage = replace(entry.storage, medium=replace(entry.storage.medium, mappable=False))
    return replace(entry, column=column, role=role, storage=storage, headings=())
