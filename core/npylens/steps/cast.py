"""Changes a column's dtype, and refuses to change its meaning."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from npylens.base.chunking import chunks
from npylens.base.errors import NpylensError
from npylens.base.remedies import Remedy
from npylens.data.column import Array, Column
from npylens.data.dataset import Dataset
from npylens.data.statistics import sampled
from npylens.steps.checked import Function, Unfit, with_values
from npylens.steps.step import Context, Stage, Step

# Up to this size every value is tried while planning. Past it a sample is, and the rest on reading.
_TRIED_WHOLE_BYTES = 64 << 20


@dataclass(frozen=True)
class Cast(Step):
    """Floats may be rounded to fewer digits. Wrapping, overflow and lost fractions are refused."""

    column: str
    dtype: str

    recipe_name = "dtype"
    stage = Stage.VALUES

    def apply(self, data: Dataset, context: Context) -> Dataset:
        old = data[self.column]
        try:
            dtype = np.dtype(self.dtype).newbyteorder("=")
        except (TypeError, ValueError, SyntaxError):
            dtype = np.dtype(object)
        if dtype.kind not in "biufc":
            raise NpylensError(
                f"{self.dtype!r} is not a numeric dtype. Choose one such as uint8 or float32."
            )
        dates = old.value_dtype.kind in "mM" and dtype == np.int64
        if not dates and old.value_dtype.kind not in ("biufc" if dtype.kind == "c" else "biuf"):
            way_out = {"m": "Cast to int64.", "M": "Cast to int64.", "c": "Cast to complex64."}
            raise NpylensError(
                f"Cannot cast {self.column} from {old.value_dtype} to {dtype}. "
                + way_out.get(
                    old.value_dtype.kind,
                    "Use " + Remedy("encode") + " for classes, or pick a field by ::NAME.",
                )
            )
        safe = np.can_cast(old.value_dtype, dtype)
        function: Function = partial(np.asarray, dtype=dtype) if safe else partial(_narrowed, dtype)
        if dates:
            function = _as_whole_numbers
        elif dtype == old.value_dtype:
            return data
        data = data.with_entry(self.column, column=with_values(data, self.column, function, dtype))
        if not safe:
            column = data.present(self.column)
            _try_reading(column if old.nbytes <= _TRIED_WHOLE_BYTES else sampled(column), context)
        return data

    def arguments(self) -> list[str]:
        return ["--dtype", f"{self.column}={self.dtype}"]


def _try_reading(column: Column, context: Context) -> None:
    for rows in chunks(range(len(column)), column.chunk_rows):
        column.read(rows)
        context.work.progress.check()


def _as_whole_numbers(dates: Array) -> Array:
    if (missing := np.isnat(dates)).any():
        reason = (
            "which stands for a missing date, and would become the lowest int64. Leave such rows "
            "out with " + Remedy("drop", ("non_finite",)) + "."
        )
        raise Unfit(dates.astype(str), missing, reason)
    return dates.astype(np.int64)


def _narrowed(dtype: np.dtype[np.generic], rows: Array) -> Array:
    with np.errstate(all="ignore"):
        result = rows.astype(dtype)
    if dtype.kind in "fc":
        overflowed = np.isinf(result)
        if overflowed.any() and (overflowed := overflowed & np.isfinite(rows)).any():
            raise Unfit(rows, overflowed, f"which overflows {dtype}. Choose a wider dtype.")
        return result
    low, high = (
        (0, 1) if dtype.kind == "b" else (np.iinfo(dtype.name).min, np.iinfo(dtype.name).max)
    )
    if rows.dtype.kind == "f":
        # high + 1 is a power of two, so unlike high itself it is exact as a float.
        unfit = ~((rows >= np.float64(low)) & (rows < np.float64(high + 1)) & (result == rows))
    else:
        unfit = (rows < low) | (rows > high)
    if unfit.any():
        raise Unfit(
            rows,
            unfit,
            f"but {dtype} holds only whole numbers from {low} to {high}. Choose a dtype that can "
            "hold it, or leave that row out.",
        )
    return result
