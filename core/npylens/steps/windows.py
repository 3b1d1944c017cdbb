"""Cuts consecutive rows into overlapping samples, one chunk at a time."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from npylens.base.errors import NpylensError
from npylens.base.remedies import Remedy
from npylens.base.wording import counted
from npylens.data.column import Array, Column, Concatenated, Counting, Rows
from npylens.data.dataset import Dataset
from npylens.data.derived import Mapped
from npylens.data.entry import Entry
from npylens.data.roles import Role
from npylens.data.tensors import require_one_size
from npylens.steps.dividing import take_splits
from npylens.steps.step import Context, Stage, Step, ready_to_index
from npylens.steps.window_edges import crosses_files, edge_notes, edges_of, has_edges, placed

# From this size on, a read for each window beats one scattered read for all.
_LONG_WINDOW_BYTES = 1 << 14


@dataclass(frozen=True)
class Window(Step):
    """Makes a sample of every `size` rows, `stride` rows apart. No window crosses a split.

    After a Group or GroupByFile, none crosses from one group into the next.
    The `targets` are not cut: they give the row that lies `horizon` after the window's last.
    """

    size: int
    stride: int = 1
    targets: Sequence[str] = ()
    horizon: int = 0

    recipe_name = "window"
    stage = Stage.WINDOW
    repeatable = False

    @property
    def uncut_columns(self) -> Sequence[str]:
        return self.targets

    def apply(self, data: Dataset, context: Context) -> Dataset:
        if self.size < 1 or self.stride < 1 or self.horizon < 0:
            raise NpylensError("A window and its stride are at least 1 row, and its horizon 0.")
        if self.horizon and not self.targets:
            raise NpylensError(
                "A horizon moves the target, but there is none. Add " + Remedy("target") + "."
            )
        targets = [_combined_into(name, data) for name in self.targets]
        for name in data.entries.keys() - set(targets):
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
        data, firsts = self._placed(data, reach, context)
        lasts = {name: _later(rows, reach) for name, rows in firsts.items()}
        starts = Concatenated(list(firsts.values()))
        entries = {name: self._cut(entry, starts) for name, entry in data.entries.items()}
        entries |= take_splits(data.select(targets), lasts).entries if targets else {}
        return replace(take_splits(data, firsts), entries=entries, undivided_rows=None)

    def _placed(
        self, data: Dataset, reach: int, context: Context
    ) -> tuple[Dataset, dict[str, Column]]:
        """The first rows of each split's windows, and the data with notes on them."""
        firsts: dict[str, Column] = {}
        progress, short_runs, crossing = context.work.progress, 0, False
        data = ready_to_index(data, len(data)) if has_edges(data) else data
        for name, rows in data.splits.items():
            edges = edges_of(data, name, progress) if has_edges(data) else None
            crossing = crossing or crosses_files(data, name, edges, reach, self.stride, progress)
            if edges is None:
                firsts[name] = Counting(range(rows.start, rows.stop - reach, self.stride))
                continue
            windows = placed(edges, rows, reach, self.stride)
            if not len(windows.firsts):
                where = f" in the split {name}" if data.split_rows else ""
                raise NpylensError(
                    f"A window needs {counted(reach + 1, 'row')}, but no more than "
                    f"{windows.longest_run:,} that belong together follow one another{where}. "
                    "Choose a shorter window, or save each group's rows together."
                )
            firsts[name], short_runs = windows.firsts, short_runs + windows.short_runs
        for note in edge_notes(data, reach, short_runs, crossing):
            data = data.noting(note)
        return data, firsts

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


def _combined_into(name: str, data: Dataset) -> str:
    """Targets that were combined with one another are one target."""
    for step in data.steps:
        for made, parts in step.made_from.items():
            name = made if name not in data and name in parts else name
    return name


def _later(firsts: Column, reach: int) -> Column:
    if isinstance(firsts, Counting):
        numbers = firsts.numbers
        return Counting(range(numbers.start + reach, numbers.stop + reach, numbers.step))
    return Mapped(firsts, partial(np.add, reach), (), firsts.dtype)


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
