"""Numbers the colours, or the values, of a mask."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from npylens.base.chunking import chunks
from npylens.base.errors import NpylensError
from npylens.base.progress import Progress
from npylens.base.remedies import Remedy
from npylens.base.wording import listed
from npylens.data.classes import Label, label_text
from npylens.data.column import Array, Column
from npylens.data.dataset import Dataset
from npylens.data.entry import Entry
from npylens.data.masks import colour_codes, colour_text, is_jpeg, strays_in
from npylens.data.roles import Role
from npylens.data.varying import form_text, with_axes
from npylens.steps.checked import Checked, CheckedRows, Unfit
from npylens.steps.step import Context

MOST_MASK_CLASSES = 4096


class _Coding:
    """How a mask's pixels hold their classes."""

    def __init__(self, name: str, entry: Entry) -> None:
        column, role = entry.column, entry.role
        self.axis = role.channel_axis(column)
        self.channels = role.channel_grid(column)[1] if self.axis >= 0 else 1
        colours = self.channels in (2, 3, 4) and column.value_dtype == np.uint8
        numbers = self.channels == 1 and column.value_dtype.kind in "biuf"
        if role.single or role.shape or not (colours or numbers):
            raise NpylensError(
                f"{name} ({form_text(column)}, {role}) cannot be numbered as a mask. That needs a "
                "picture in each row, with one channel or with uint8 colours. Correct "
                + Remedy("role")
                + ", or leave out "
                + Remedy("encode", name)
                + "."
            )
        self.reversed = role.bgr and self.channels == 3

    def pixels(self, masks: Array) -> Array:
        """Of a chunk: with colours as a last axis of red, green and blue, or else none."""
        if self.axis < 0:
            return masks
        masks = np.moveaxis(masks, self.axis + 1, -1)
        if self.channels == 1:
            return masks[..., 0]
        return masks[..., ::-1] if self.reversed else masks

    def codes(self, masks: Array) -> Array:
        pixels = self.pixels(masks)
        return colour_codes(pixels) if self.channels > 1 else pixels

    def label(self, code: Label) -> Label:
        return colour_text(int(code), self.channels) if self.channels > 1 else code


def mask_classes(data: Dataset, name: str, context: Context) -> tuple[Label, ...]:
    """In sorted order, so that black is 0. A colour is written as #rrggbb."""
    coding, column = _Coding(name, data.entry(name)), data.present(name)
    tasks = list(chunks(range(len(column)), column.chunk_rows))
    context.work.progress.begin(f"Counting {name}", len(column), "rows")
    found: set[Label] = set()
    for values in context.work.map(partial(_values_in, name, column, coding), tasks):
        found.update(values.tolist())
        if len(found) > MOST_MASK_CLASSES:
            raise NpylensError(
                f"{name} has more than {MOST_MASK_CLASSES:,} different values or colours, so it is "
                "no mask. Name another column."
            )
    return tuple(map(coding.label, sorted(found)))


def _values_in(
    name: str, column: Column, coding: _Coding, rows: slice, progress: Progress
) -> Array:
    parts = []
    for row, mask in enumerate(column.read(rows), rows.start):
        place = column.locate(row)
        pixels = coding.pixels(mask[None])[0]
        flat = pixels.ndim == 2 + (coding.channels > 1)
        if place and is_jpeg(place) and flat and strays_in(pixels, lossy=True):
            raise NpylensError(
                f"{place[0]} is a JPEG, which has blurred its edges, so each stray value there "
                f"would become a class of {name}. Use masks that were saved as PNG."
            )
        parts.append(_distinct(coding.codes(mask[None]).ravel()))
        progress.advance(1)
    values = np.unique(np.concatenate(parts))
    if values.dtype.kind == "f" and not np.isfinite(values).all():
        raise NpylensError(
            f"{name} holds NaN or inf, which is not a class. Add "
            + Remedy("drop", ("non_finite",))
            + " to leave those rows out."
        )
    return values[: MOST_MASK_CLASSES + 1]


def _distinct(codes: Array) -> Array:
    """Only the first pixel of each run is sorted."""
    return np.unique(np.append(codes[:1], codes[1:][codes[1:] != codes[:-1]]))


def numbered_mask(data: Dataset, name: str, classes: Sequence[Label]) -> Dataset:
    """Its class names are the colours or values that the numbers stand for."""
    entry = data.entry(name)
    coding, column = _Coding(name, entry), entry.column
    known = np.array([_code_of(label, coding, name) for label in classes])
    dtype = np.dtype(np.uint8 if len(classes) <= 256 else np.int32)
    function = partial(_numbers, coding, known, dtype)
    axes = [axis for axis in range(len(column.row_shape)) if axis != coding.axis]
    numbered: Column
    if varying := column.varying:
        usual, most = (n // coding.channels for n in (varying.usual_values, varying.most_values))
        varying = replace(with_axes(varying, axes), usual_values=usual, most_values=most)
        numbered = CheckedRows(data, name, function, replace(varying, dtype=dtype))
    else:
        numbered = Checked(data, name, function, [column.sample_shape[a] for a in axes], dtype)
    names = tuple(label_text(label, entry.class_names) for label in classes)
    role = Role("mask", entry.role.layout.replace("c", ""))
    return data.with_entry(name, column=numbered, role=role, class_names=names)


def _code_of(label: Label, coding: _Coding, name: str) -> Label:
    if coding.channels == 1 and not isinstance(label, str):
        return label
    if coding.channels > 1 and re.fullmatch(rf"#[0-9a-fA-F]{{{2 * coding.channels}}}", str(label)):
        return int(str(label)[1:], 16)
    wanted = f"colours such as {coding.label(128)}" if coding.channels > 1 else "numbers"
    raise NpylensError(f"{label!r} cannot be a class of the mask {name}. Its classes are {wanted}.")


def _numbers(coding: _Coding, known: Array, dtype: np.dtype[np.generic], masks: Array) -> Array:
    codes, order = coding.codes(masks), np.argsort(known)
    places = np.searchsorted(known[order], codes).clip(max=len(known) - 1)
    numbers: Array = order[places]
    unfit = known[numbers] != codes
    if unfit.any():
        fitted = listed([coding.label(code) for code in known.tolist()])
        refusal = Unfit(codes, unfit, f"which is not among the fitted classes ({fitted}). Mend it.")
        refusal.value = coding.label(refusal.value)
        raise refusal
    return numbers.astype(dtype)
