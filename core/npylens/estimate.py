"""What a dataset costs in memory, and how to load it on a given machine."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, fields

import numpy as np

from npylens.column import Column
from npylens.dataset import Dataset
from npylens.sources.spec import OpenOptions, Source
from npylens.wording import size_text

# The rest of a budget is left to Python, the framework and the model.
USABLE_SHARE = 0.8
_BATCHES_IN_FLIGHT = 4
_ORDER_BYTES_PER_ROW = 8


@dataclass(frozen=True)
class Cost:
    label: str
    bytes: int
    meaning: str = ""

    def fits(self, budget: int) -> bool:
        return self.bytes <= budget


@dataclass(frozen=True)
class Advice:
    costs: tuple[Cost, ...]
    sentence: str
    code: str


def free_memory() -> int:
    """Bytes that a new program could take without swapping."""
    import psutil

    return int(psutil.virtual_memory().available)


def memory_costs(column: Column, batch_size: int = 32) -> list[Cost]:
    """The size of one array in each usual form. Only real numbers have the float forms."""
    costs = [Cost("as stored", column.nbytes, f"The whole array as {column.dtype}.")]
    rows = min(batch_size, len(column))
    if not _is_real(column):
        return [*costs, Cost(f"batch of {batch_size:,}", rows * column.row_bytes, "One batch.")]
    divided = _divided_dtype(column)
    return [
        *costs,
        Cost("as float32", _values(column) * 4, 'The result of X.astype("float32").'),
        Cost("X/255.0", _values(column) * divided.itemsize, f"The result of X/255.0 is {divided}."),
        Cost(f"batch of {batch_size:,}", rows * _float_row_bytes(column), "One batch as float32."),
    ]


def loading_costs(dataset: Dataset, x: str, batch_size: int = 32) -> tuple[Cost, ...]:
    """The peak of each way to load every column, where `x` is the one that is scaled."""
    column = dataset[x]
    stored = sum(dataset[name].nbytes for name in dataset)
    stored_row = sum(dataset[name].row_bytes for name in dataset)
    rows = min(batch_size, len(column))
    batch = rows * (stored_row - column.row_bytes + _float_row_bytes(column))
    streaming = _BATCHES_IN_FLIGHT * (batch + rows * column.row_bytes)
    costs = [Cost("np.load", stored, "Every array, as stored.")]
    if _is_real(column):
        divided = _divided_dtype(column)
        costs += [
            Cost(
                "X/255.0",
                stored + _values(column) * divided.itemsize,
                f"The arrays, and a {divided} copy of {x}.",
            ),
            Cost(
                'astype("float32")',
                stored + _values(column) * 4,
                f"The arrays, and a float32 copy of {x}.",
            ),
        ]
    return (
        *costs,
        Cost("from_tensor_slices", 2 * stored, "The arrays, and TensorFlow's own copy of them."),
        Cost("one batch", batch, f"{rows:,} rows, with {x} as float32."),
        Cost(
            "streaming",
            streaming + _ORDER_BYTES_PER_ROW * len(column),
            "A few batches read ahead from disk, and the shuffled order.",
        ),
    )


def advise(
    dataset: Dataset,
    sources: Sequence[Source],
    options: OpenOptions,
    x: str,
    y: str | None,
    batch_size: int,
    budget: int,
) -> Advice:
    """How to train on `dataset`, which `sources` and `options` open, within `budget` bytes."""
    costs = loading_costs(dataset, x, batch_size)
    peak = {cost.label: cost.bytes for cost in costs}
    stored, streaming = peak["np.load"], peak["streaming"]
    whole, usable = peak.get('astype("float32")', stored), budget * USABLE_SHARE
    lines = ["import npylens", "", _opening(sources, options)]
    scaled = dataset.entry(x).role.kind == "image" and dataset[x].dtype in (np.uint8, np.uint16)
    if whole <= usable:
        sentence = f"It fits: loading it all peaks at {size_text(whole)} of {size_text(budget)}."
        if peak.get("X/255.0", 0) > usable:
            sentence += (
                f" Scale it in place as below, since X/255.0 takes {size_text(peak['X/255.0'])}."
            )
        lines += _loading_whole(dataset, x, y, scaled)
        return Advice(costs, sentence, "\n".join(lines) + "\n")
    way_out = f"Stream it from disk, which takes about {size_text(streaming)}."
    if streaming > usable:
        smaller = max(1, int(batch_size * usable / streaming))
        way_out = f"Even streaming takes {size_text(streaming)}: try batches of {smaller:,}."
    if stored <= usable:
        problem = f"It fits as stored, but making it float32 peaks at {size_text(whole)}"
    else:
        problem = f"It is too big to load: as stored it takes {size_text(stored)}"
    if scaled:
        lines.append(f"data = npylens.apply(data, [npylens.Normalise({x!r}, 'unit')])")
    target = f", y={y!r}" if y else ""
    lines.append(
        f"batches = npylens.to_tf(data, x={x!r}{target}, batch_size={batch_size}, shuffle=True)"
    )
    lines.append("# model.fit(batches, epochs=10)")
    sentence = f"{problem}, and there is {size_text(budget)} of memory. {way_out}"
    return Advice(costs, sentence, "\n".join(lines) + "\n")


def _loading_whole(dataset: Dataset, x: str, y: str | None, scaled: bool) -> list[str]:
    cast = ".astype('float32', copy=False)" if _is_real(dataset[x]) else ""
    lines = [f"x = data[{x!r}][:]{cast}"]
    if scaled:
        lines.append(f"x /= {np.iinfo(dataset[x].dtype).max}  # in place, so nothing is copied")
    return [*lines, f"y = data[{y!r}][:]"] if y else lines


def _opening(sources: Sequence[Source], options: OpenOptions) -> str:
    arguments = [repr(str(source)) for source in sources]
    for option in fields(options):
        if value := getattr(options, option.name):
            arguments.append(f"{option.name}={value!r}")
    return "data = npylens.open(\n" + "".join(f"    {text},\n" for text in arguments) + ")"


def _is_real(column: Column) -> bool:
    return column.dtype.kind in "biuf"


def _values(column: Column) -> int:
    return math.prod(column.shape)


def _float_row_bytes(column: Column) -> int:
    return math.prod(column.sample_shape) * 4 if _is_real(column) else column.row_bytes


def _divided_dtype(column: Column) -> np.dtype[np.generic]:
    """Dividing by a Python float keeps a float dtype, and makes float64 of any other."""
    return column.dtype if column.dtype.kind == "f" else np.dtype(np.float64)
