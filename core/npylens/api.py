"""The functions of the public library. Each is a thin door into the layers below."""

import os
import warnings
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, Literal

from npylens.base.errors import NpylensWarning, require_extra
from npylens.base.progress import Progress
from npylens.base.threads import Work
from npylens.data.dataset import Dataset
from npylens.formats.open_options import OpenOptions
from npylens.loaders.epochs import Epochs, Order
from npylens.loaders.feed import Feed, Names, Transform
from npylens.loaders.numpy_data import NumpyBatches
from npylens.loaders.tf_data import tf_batches
from npylens.opening import open_sources
from npylens.opening.source import Source
from npylens.steps import apply_steps, idle_seed_notes, require_steps
from npylens.steps.step import Context, Step

PathText = str | os.PathLike[str]
Sources = PathText | Mapping[str, PathText]

# Writers and frameworks are imported on first use, which keeps them out of the window's start-up.


def _parsed(sources: Sequence[Sources]) -> tuple[Source, ...]:
    parsed = []
    for given in sources:
        named = given.items() if isinstance(given, Mapping) else [("", given)]
        parsed += [Source.parse(os.fspath(text), name) for name, text in named]
    return tuple(parsed)


def _warn(notes: Iterable[str]) -> None:
    for note in notes:
        warnings.warn(str(note), NpylensWarning, stacklevel=3)


def open(*sources: Sources, **options: Any) -> Dataset:
    """Opens `[NAME=]PATH[::PART]` strings, or a dict of names and paths, without loading them.

    The keywords are the Open options: role, classes, stack, id, grey, resize, skip_bad, salvage,
    raw, trust_pickle, folders, cells, encoding, upright and row_axis.
    """
    if not sources:
        raise TypeError(
            'Name at least one source, as in open("x=images.npy") or open({"x": path}).'
        )
    data = open_sources(_parsed(sources), OpenOptions(**options), Progress())
    data.require_undamaged()
    _warn(note.text for note in data.notes)
    return data


def apply(data: Dataset, steps: Sequence[Step], *, seed: int = 0) -> Dataset:
    """A lazy view of `data` after the steps. Numbers that they need are fitted now."""
    applied = apply_steps(data, steps, Context(seed=seed))
    known = {note.text for note in data.notes}
    _warn(note.text for note in applied.notes if note.text not in known)
    _warn(idle_seed_notes(steps, seed))
    return applied


def convert(
    sources: Sources | Sequence[Sources],
    output: PathText,
    *,
    steps: Sequence[Step] = (),
    seed: int = 0,
    to: str = "npy",
    shards: int | None = None,
    gzip: bool = False,
    overwrite: bool = False,
    pictures: Literal["keep", "png", "jpeg", "raw"] | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    **options: Any,
) -> None:
    """Does what `npylens convert` does, resuming included. Other keywords are as for `open`."""
    from npylens.conversion.cluster import workers_for
    from npylens.conversion.plan import make_plan
    from npylens.conversion.recipe import Recipe
    from npylens.conversion.run import run_plan
    from npylens.formats.writing import Output

    if isinstance(sources, Dataset):
        raise TypeError(
            "convert takes the sources and steps themselves, so that it can record them."
        )
    require_steps(steps)
    listed = [sources] if isinstance(sources, str | os.PathLike | Mapping) else sources
    where = Output(os.fspath(output), to, shards, gzip, overwrite, pictures)
    recipe = Recipe(_parsed(listed), where, tuple(steps), OpenOptions(**options), seed)
    with workers_for(workers, scheduler) as pool:
        work = Work(Progress(), pool)
        plan = make_plan(recipe, work)
        _warn(plan.notes)
        run_plan(plan, work)


def verify(output: PathText, *, values: bool = False, trust_pickle: bool = False) -> None:
    """Raises NpylensError unless the output is whole. `values` also compares it with its source."""
    from npylens.conversion.verification import verify_output

    verify_output(Path(output), Work(), values, trust_pickle)


def to_numpy(
    data: Dataset,
    x: Names | None = None,
    y: Names | None = None,
    *,
    weight: str | None = None,
    split: str | None = None,
    batch_size: int = 32,
    shuffle: bool = False,
    seed: int = 0,
    initial_epoch: int = 0,
    drop_remainder: bool = False,
    transform: Transform | None = None,
) -> NumpyBatches:
    """Batches of numpy arrays: (x, y) pairs, one named column, or dicts of all.

    `x` and `y` may each be a list or a dict of names, and `weight` comes third. Each pass is the
    next epoch, to which `shuffle` gives a new order. The default split is the training split.
    """
    feed = Feed.of(data, x, y, weight, split, transform)
    order = Order(len(feed), shuffle, seed, initial_epoch)
    return NumpyBatches(Epochs(feed, order, batch_size, drop_remainder))


def to_tf(
    data: Dataset,
    x: Names | None = None,
    y: Names | None = None,
    *,
    weight: str | None = None,
    split: str | None = None,
    batch_size: int = 32,
    shuffle: bool = False,
    seed: int = 0,
    initial_epoch: int = 0,
    drop_remainder: bool = False,
    transform: Transform | None = None,
) -> Any:
    """The batches of `to_numpy`, as a `tf.data.Dataset` of known length."""
    feed = Feed.of(data, x, y, weight, split, transform)
    order = Order(len(feed), shuffle, seed, initial_epoch)
    return tf_batches(Epochs(feed, order, batch_size, drop_remainder))


def to_torch(
    data: Dataset,
    x: Names | None = None,
    y: Names | None = None,
    *,
    weight: str | None = None,
    split: str | None = None,
    transform: Transform | None = None,
) -> Any:
    """A `torch.utils.data.Dataset` of rows, shaped as in `to_numpy`. Give it to a DataLoader."""
    require_extra("torch", "torch")
    from npylens.loaders.torch_data import TorchRows

    return TorchRows(Feed.of(data, x, y, weight, split, transform))
