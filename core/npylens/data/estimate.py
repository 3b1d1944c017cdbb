"""What a dataset costs in memory."""

from dataclasses import dataclass

import numpy as np

from npylens.data.column import Column
from npylens.data.dataset import Dataset

# The rest of a budget is left to Python, the framework and the model.
USABLE_SHARE = 0.8
# Both are measured, by the tests too. A pipeline holds batches being read, waiting and in use.
_BATCHES_IN_FLIGHT = 7
_COPIES_IN_TENSOR_SLICES = 4
_ORDER_BYTES_PER_ROW = 8


@dataclass(frozen=True)
class Cost:
    label: str
    bytes: int
    meaning: str = ""
    beside: int = 0
    """What must be in memory too, such as the array that this is a copy of."""

    def fits(self, budget: int) -> bool:
        return self.bytes + self.beside <= budget


def free_memory() -> int:
    """Bytes that a new program could take without swapping."""
    import psutil

    return int(psutil.virtual_memory().available)


def memory_costs(column: Column, batch_size: int = 32) -> list[Cost]:
    """The size of one array in each usual form. Only real numbers have the float forms."""
    costs = [Cost("as stored", column.nbytes, f"The whole array as {column.value_dtype}.")]
    rows = min(batch_size, len(column))
    if not is_real(column):
        return [*costs, Cost(f"batch of {batch_size:,}", rows * column.row_bytes, "One batch.")]
    divided, values = _divided_dtype(column), column.value_count
    original = 0 if column.value_dtype == np.float32 else column.nbytes
    also = "It has to fit beside X."
    return [
        *costs,
        Cost("as float32", values * 4, f'The result of X.astype("float32"). {also}', original),
        Cost(
            "X/255.0", values * divided.itemsize, f"The result is {divided}. {also}", column.nbytes
        ),
        Cost(f"batch of {batch_size:,}", rows * _float_row_bytes(column), "One batch as float32."),
    ]


def loading_costs(dataset: Dataset, x: str, batch_size: int = 32) -> tuple[Cost, ...]:
    """The peak of each way to load every column, where `x` is the one that is scaled."""
    column = dataset[x]
    stored, stored_row = dataset.stored_bytes
    rows = min(batch_size, len(column))
    batch = rows * (stored_row - column.row_bytes + _float_row_bytes(column))
    streaming = _BATCHES_IN_FLIGHT * batch + 2 * rows * column.row_bytes
    costs = [Cost("np.load", stored, "Every array, as stored.")]
    if is_real(column):
        divided = _divided_dtype(column)
        costs += [
            Cost(
                "X/255.0",
                stored + column.value_count * divided.itemsize,
                f"The arrays, and a {divided} copy of {x}.",
            ),
            Cost(
                'astype("float32")',
                stored + column.value_count * 4,
                f"The arrays, and a float32 copy of {x}.",
            ),
        ]
    return (
        *costs,
        Cost(
            "from_tensor_slices",
            _COPIES_IN_TENSOR_SLICES * stored,
            "The arrays, and the three copies that TensorFlow makes before its first batch.",
        ),
        Cost("one batch", batch, f"{rows:,} rows, with {x} as float32."),
        Cost(
            "streaming",
            streaming + _ORDER_BYTES_PER_ROW * len(column),
            "A few batches read ahead from disk, and the shuffled order.",
        ),
    )


def is_real(column: Column) -> bool:
    return column.value_dtype.kind in "biuf"


def _float_row_bytes(column: Column) -> int:
    return column.row_values * 4 if is_real(column) else column.row_bytes


def _divided_dtype(column: Column) -> np.dtype[np.generic]:
    """Dividing by a Python float keeps a float dtype, and makes float64 of any other."""
    return column.value_dtype if column.value_dtype.kind == "f" else np.dtype(np.float64)
