"""What a folder of pictures and a TFRecord feature of pictures share: one form for all rows."""

from collections import Counter
from collections.abc import Callable, Sequence

import numpy as np

from npylens.base import limits
from npylens.base.errors import NpylensError
from npylens.base.file_names import speaks_of_labels
from npylens.base.progress import Progress
from npylens.base.remedies import Remedy
from npylens.base.threads import Threads, has_idle_cores
from npylens.data.column import Array, Varying
from npylens.formats.open_options import OpenOptions
from npylens.formats.picture.form import Form
from npylens.formats.picture.palettes import is_grey, numbers_are_greys, shared_palette

# Pillow parses headers in Python, so threads gain only where there are many pixels to decode.
_PARALLEL_PIXELS = 200 * 200
_PICTURES_A_TASK = 4


def common_form(forms: Counter[Form], options: OpenOptions, masks: bool) -> Form:
    """The usual depth and size, with channels enough for every picture of that depth."""
    depths: Counter[tuple[str, int, int]] = Counter()
    sizes: Counter[tuple[int, int]] = Counter()
    for form, count in forms.items():
        depths[form.depth] += count
    dtype, pages, bands = depths.most_common(1)[0][0]
    alike = [form for form in forms if form.depth == (dtype, pages, bands)]
    for form in alike:
        sizes[(form.turned() if options.upright else form).size] += forms[form]
    height, width = options.resize or sizes.most_common(1)[0][0]
    if min(height, width) < 1 or height * width * pages > limits.PICTURE_PIXELS:
        raise NpylensError(
            f"Pictures cannot be resized to {height}×{width}. Give "
            + Remedy("resize")
            + f" a height and a width "
            f"above zero, with at most {limits.PICTURE_PIXELS:,} pixels.",
            "resize",
        )
    if bands and options.grey and not masks:
        raise NpylensError(
            Remedy("grey") + f" needs colours, but these pictures have {bands} bands. Leave it "
            "out, and pick a band with a PART such as ::0."
        )
    target = Form(height, width, bands, dtype, pages, upright=options.upright)
    if options.resize:
        target = target._replace(resize_mode=options.resize_mode)
    if skips_odd_sizes(forms, options):
        alike = [form for form in alike if form.size == target.size] or alike
    if masks and (classes := _as_classes(Counter({form: forms[form] for form in alike}), target)):
        return classes
    colour = any(form.channels > 2 for form in alike)
    alpha = any(form.channels in (2, 4) for form in alike)
    return target._replace(channels=bands or (1 if options.grey else 1 + 2 * colour + alpha))


def _as_classes(masks: Counter[Form], target: Form) -> Form | None:
    """One channel, if that is how most of the masks hold their classes."""
    numbered = sum(count for form, count in masks.items() if form.palette or form.channels == 1)
    if 2 * numbered < masks.total():
        return None
    palettes = {form.palette for form in masks if form.palette}
    shared, grey = shared_palette(palettes), all(map(is_grey, palettes))
    # A grey file's 255 is the white that a palette of black and white numbers 1.
    beside_greys = grey and any(form.channels == 1 for form in masks)
    if shared and (not beside_greys or all(map(numbers_are_greys, palettes))):
        return target._replace(channels=1, palette=shared)
    return target._replace(channels=1) if grey else None


def skips_odd_sizes(forms: Counter[Form], options: OpenOptions) -> bool:
    """A size is odd only beside one that at least half of the pictures have."""
    sizes: Counter[tuple[int, int]] = Counter()
    for form, count in forms.items():
        sizes[form.size] += count
    return options.skip_bad and not options.resize and 2 * max(sizes.values()) >= sizes.total()


def holds_masks(names: Sequence[str], options: OpenOptions) -> bool:
    """Masks keep their palette's numbers, and are not blended, which would invent classes."""
    if roles := [options.role[name] for name in names if name in options.role]:
        return roles[0].lower().startswith("mask")
    return any(map(speaks_of_labels, names))


def for_each_picture(count: int, form: Form, action: Callable[[int], None]) -> None:
    def some(first: int, _: Progress) -> None:
        for number in range(first, min(first + _PICTURES_A_TASK, count)):
            action(number)

    tasks = range(0, count, _PICTURES_A_TASK)
    if len(tasks) > 1 and form.height * form.width > _PARALLEL_PIXELS and has_idle_cores():
        for _ in Threads().run(some, tasks, Progress()):
            pass
    else:
        for number in range(count):
            action(number)


def varying_sizes(form: Form, sizes: Array) -> Varying:
    """For pictures that are like `form`, but each of its own height and width."""
    shapes = np.tile(form.shape, (len(sizes), 1))
    height = form.layout.index("h")
    shapes[:, height : height + 2] = sizes
    return Varying.of(shapes, np.dtype(form.dtype))


def size_in(shape: Sequence[int], form: Form) -> Sequence[int]:
    """The height and width in a row's shape."""
    height = form.layout.index("h")
    return shape[height : height + 2]
