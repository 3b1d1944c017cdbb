"""Cuts consecutive rows into overlapping samples, one chunk at a time."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from npylens.base.errors import NpylensError
from npylens.base.remedies import Remedy
from npylens.base.wording import counted
from npylens.data.column import Array, Column, Concatenated, Counting, Rows
from npylens.data.dataset import Dataset
from npylens.data.entry import Entry
from npylens.data.roles import Role
from npylens.data.tensors import require_one_size
from npylens.steps.split import take_splits
from npylens.steps.step import Context, Stage, Step

# From this size on, a read for each window beats one scattered read for all.
_LONG_WINDOW_BYTES = 1 << 14


@dataclass(frozen=True)
class Window(Step):
    """Makes a sample of every `size` rows, `stride` rows apart. No window crosses a split.

    The `targets` are not cut: they give the row that lies `horizon` after the window's last.
    """

    size: int
    stride: int = 1
    targets: Sequence[str] = ()
    horizon: int = 0

    recipe_name = "window"
    stage = Stage.WINDOW
    repeatable = False

    def apply(self, data: Dataset, context: Context) -> Dataset:
        if self.size < 1 or self.stride < 1 or self.horizon < 0:
            raise NpylensError("A window and its stride are at least 1 row, and its horizon 0.")
        if self.horizon and not self.targets:
            raise NpylensError(
                "A horizon moves the target, but there is none. Add " + Remedy("target") + "."
            )
        for name in data.entries.keys() - set(self.targets):
            if data[name].varying:
                require_one_size(name, data.entry(name), "be cut into windows")
        reach = self.size - 1 + self.horizon
        for name, rows in data.splits.items():
            if len(rows) <= reach:
                where = f"the split {name}" if data.split_rows else "the dataset"
                raise NpylensError(
                    f"A window needs {counted(reach + 1, 'row')}, but {where} has only "
                    f"{len(rows):,}. Choose a shorter window, or give it more rows."
                )
        firsts = {
            name: Counting(range(rows.start, rows.stop - reach, self.stride))
            for name, rows in data.splits.items()
        }
        lasts = {
            name: Counting(range(rows.start + reach, rows.stop, self.stride))
            for name, rows in data.splits.items()
        }
        starts = Concatenated(list(firsts.values()))
        entries = {name: self._cut(entry, starts) for name, entry in data.entries.items()}
        entries |= take_splits(data.select(self.targets), lasts).entries if self.targets else {}
        return replace(take_splits(data, firsts), entries=entries)

    def _cut(self, entry: Entry, starts: Column) -> Entry:
        role = entry.role
        if role.pictorial and not role.single:
            role = replace(
                role, layout="t" + role.layout, shape=role.shape and (self.size, *role.shape)
            )
        else:
            role = Role("vector" if entry.column.dtype.kind in "biuf" else "other")
        return replace(entry, column=_Windows(entry.column, starts, self.size), role=role)

    def renamed(self, new_name: Callable[[str], str]) -> Step:
        return replace(self, targets=tuple(dict.fromkeys(map(new_name, self.targets))))

    def arguments(self) -> list[str]:
        arguments = ["--window", str(self.size), "--stride", str(self.stride)]
        arguments += [f"--target={name}" for name in self.targets]
        return arguments + (["--horizon", str(self.horizon)] if self.horizon else [])


class _Windows(Column):
    def __init__(self, source: Column, starts: Column, size: int) -> None:
        self.source, self.starts, self.size = source, starts, size
        self.shape, self.dtype = (len(starts), size, *source.sample_shape), source.dtype

    def read(self, rows: Rows) -> Array:
        starts = self.starts.read(rows)
        out = np.empty((len(starts), *self.sample_shape), self.dtype)
        if not len(starts):
            return out
        first, end = int(starts.min()), int(starts.max()) + self.size
        if self.row_bytes >= _LONG_WINDOW_BYTES:
            for window, start in zip(out, starts.tolist(), strict=True):
                self.source.read_into(slice(start, start + self.size), window)
            return out
        places = starts[:, None] + np.arange(self.size)
        if end - first <= places.size:
            return np.take(self.source.read(slice(first, end)), places - first, axis=0)
        return self.source.read(places.ravel()).reshape(out.shape)

    def locate(self, row: int) -> tuple[str, int] | None:
        return self.source.locate(int(self.starts[row]))

    @property
    def working_bytes(self) -> int:
        return self.size * (self.source.working_bytes + 16) + self.row_bytes
