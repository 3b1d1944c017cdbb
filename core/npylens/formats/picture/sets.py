"""What a folder of pictures and a TFRecord feature of pictures share: one form for all rows."""

from collections import Counter
from collections.abc import Callable, Sequence

from npylens.base import limits
from npylens.base.errors import NpylensError
from npylens.base.file_names import speaks_of_labels
from npylens.base.progress import Progress
from npylens.base.remedies import Remedy
from npylens.base.threads import Threads
from npylens.formats.open_options import OpenOptions
from npylens.formats.picture.decoding import Form

# Pillow parses headers in Python, so threads gain only where there are many pixels to decode.
_PARALLEL_PIXELS = 200 * 200
_PICTURES_A_TASK = 4


def common_form(forms: Counter[Form], options: OpenOptions, masks: bool) -> Form:
    """The usual depth and size, with channels enough for every picture of that depth."""
    depths: Counter[tuple[str, int]] = Counter()
    sizes: Counter[tuple[int, int]] = Counter()
    for form, count in forms.items():
        depths[form.depth] += count
    dtype, pages = depths.most_common(1)[0][0]
    alike = [form for form in forms if form.depth == (dtype, pages)]
    for form in alike:
        sizes[form.size] += forms[form]
    height, width = options.resize or sizes.most_common(1)[0][0]
    if min(height, width) < 1 or height * width * pages > limits.PICTURE_PIXELS:
        raise NpylensError(
            f"Pictures cannot be resized to {height}×{width}. Give "
            + Remedy("resize")
            + f" a height and a width "
            f"above zero, with at most {limits.PICTURE_PIXELS:,} pixels.",
            "resize",
        )
    kept = [f for f in alike if options.resize or not options.skip_bad or f.size == (height, width)]
    if masks and any(f.palette for f in kept) and all(f.palette or f.channels == 1 for f in kept):
        return Form(height, width, 1, dtype, pages, palette=True)
    colour = any(form.channels > 2 for form in kept)
    alpha = any(form.channels in (2, 4) for form in kept)
    return Form(height, width, 1 if options.grey else 1 + 2 * colour + alpha, dtype, pages)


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
    if len(tasks) > 1 and form.height * form.width > _PARALLEL_PIXELS:
        for _ in Threads().run(some, tasks, Progress()):
            pass
    else:
        for number in range(count):
            action(number)
