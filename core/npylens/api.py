"""The functions of the public library. Each is a thin door into the layers below."""

from __future__ import annotations

import os
import warnings
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from numpy.typing import ArrayLike

from npylens.app.bars import shown_progress
from npylens.base.errors import NpylensError, NpylensWarning, require_extra
from npylens.base.threads import Work
from npylens.base.wording import listed
from npylens.conversion.lineage import applied, opened, recipe_for
from npylens.data.dataset import Dataset
from npylens.formats.open_options import OpenOptions
from npylens.opening.arrays import ArraySource
from npylens.opening.source import Source

if TYPE_CHECKING:
    from npylens.loaders.feed import Names, Transform
    from npylens.loaders.numpy_data import NumpyBatches
    from npylens.steps.step import Step

PathText = str | os.PathLike[str]
Sources = PathText | ArrayLike | Mapping[str, PathText | ArrayLike]

# Writers and frameworks are imported on first use, which keeps them out of the window's start-up.


def _parsed(sources: Sequence[Sources]) -> tuple[Source, ...]:
    parsed = []
    default_names = iter(["x", "y"])
    for given in sources:
        if isinstance(given, list | tuple):
            raise TypeError('Give sources one by one, as open(*paths), or a list as {"x": values}.')
        named = given.items() if isinstance(given, Mapping) else [("", given)]
        for name, source in named:
            if isinstance(source, str | os.PathLike):
                parsed.append(Source.parse(os.fspath(source), name))
            elif isinstance(source, Dataset):
                raise TypeError("This Dataset is open already. Use it as it is.")
            elif name := str(name) or next(default_names, ""):
                parsed.append(ArraySource.of(name, source))
            else:
                raise TypeError('Name more than two arrays, as in open({"a": a, "b": b, "y": y}).')
    return tuple(parsed)


def _dataset(data: Dataset) -> Dataset:
    if not isinstance(data, Dataset):
        raise TypeError(f"This takes a Dataset, not {type(data).__name__}. Use npylens.open first.")
    return data


def _warn(notes: Iterable[str]) -> None:
    for note in notes:
        warnings.warn(str(note), NpylensWarning, stacklevel=3)


def open(*sources: Sources, **options: Any) -> Dataset:
    """Opens `[NAME=]PATH[::PART]` strings, arrays, or a dict that names either, without copying.

    The keywords are the Open options: role, classes, stack, id, grey, resize, skip_bad, salvage,
    raw, trust_pickle, folders, cells, encoding, separator, header, upright, row_axis and
    resize_mode. The same name twice appends the second source's rows.
    """
    if not sources:
        raise TypeError(
            'Name at least one source, as in open("x=images.npy") or open({"x": path}).'
        )
    with shown_progress(patient=True) as progress:
        data = opened(_parsed(sources), OpenOptions(**options), progress)
    _warn(note.text for note in data.notes)
    return data


def apply(data: Dataset, steps: Sequence[Step], *, seed: int = 0) -> Dataset:
    """A lazy view of `data` after the steps. Numbers that they need are fitted now."""
    from npylens.steps import idle_seed_notes

    with shown_progress(patient=True) as progress:
        result = applied(_dataset(data), steps, seed, Work(progress))
    known = {note.text for note in data.notes}
    _warn(note.text for note in result.notes if note.text not in known)
    _warn(idle_seed_notes(steps, seed))
    return result


def stats(data: Dataset) -> dict[str, Any]:
    """Exact statistics of every column: what `npylens stats --json` prints."""
    from npylens.app.figures_json import statistics_json

    with shown_progress(patient=True) as progress:
        return statistics_json(_dataset(data), Work(progress))


def check(
    data: Dataset,
    *,
    against: Dataset | None = None,
    most_rows: int | None = 1000,
    similar: bool = False,
    embedding: str | None = None,
    cut: float | None = None,
    predictions: str | None = None,
    scores: PathText | None = None,
    map: bool = False,
) -> dict[str, Any]:
    """Faults that spoil training: what `npylens check --json` prints.

    `against` is a test set to find leaks in. `most_rows=None` lists every row of a finding.
    `similar` also ranks look-alikes, doubtful labels and outliers, by `embedding`: "pixels", a
    column or "hf:MODEL". `cut` is the least score of a look-alike. `scores` is an .npz file for
    all scores, and for the `map`.
    """
    from npylens import health

    if most_rows is not None and most_rows < 0:
        raise NpylensError(f"Cannot list {most_rows} rows. Choose 0 or more, or None for all.")
    if not similar and (embedding or cut or predictions or scores):
        raise TypeError("embedding, cut, predictions and scores need similar=True.")
    if map and not scores:
        raise TypeError("map needs scores, the file that it is saved in.")
    other = None if against is None else _dataset(against)
    with shown_progress(patient=True) as progress:
        if similar:
            from npylens.app.similar import DEFAULT_EMBEDDING, Asked, check_similar

            asked = Asked(embedding or DEFAULT_EMBEDDING, predictions or "", cut)
            path = Path(scores) if scores else None
            findings = check_similar(_dataset(data), Work(progress), other, asked, path, map)
        else:
            findings = health.check(_dataset(data), Work(progress), other)
    return health.findings_json(findings, most_rows)


def show(data: Dataset, output: PathText, *, quick: bool = False) -> None:
    """Writes a .png contact sheet or an .html report, as `npylens show` does."""
    from npylens.app.report.saving import save_report

    with shown_progress(patient=True) as progress:
        save_report(_dataset(data), Path(output), Work(progress), quick)


def convert(
    sources: Dataset | Sources | Sequence[Sources],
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
    quiet: bool = False,
    **options: Any,
) -> None:
    """Does what `npylens convert` does, resuming included, with sources or with a Dataset.

    `quiet` shows no progress bar. Other keywords are as for `open`.
    """
    from npylens.conversion.cluster import workers_for
    from npylens.conversion.plan import make_plan, plan_as_it_is
    from npylens.conversion.recipe import Recipe
    from npylens.conversion.run import run_plan
    from npylens.formats.writing import Output
    from npylens.steps import require_steps

    require_steps(steps)
    where = Output(os.fspath(output), to, shards, gzip, overwrite, pictures)
    if isinstance(sources, Dataset) and options:
        raise TypeError(f"This Dataset is open already. Give {listed(list(options))} to open.")
    alone = isinstance(sources, str | os.PathLike | Mapping) or hasattr(sources, "__array__")
    several: Any = [sources] if alone else sources
    parsed = () if isinstance(sources, Dataset) else _parsed(several)
    with workers_for(workers, scheduler) as pool, shown_progress(True, quiet) as progress:
        work, choices = Work(progress, pool), OpenOptions(**options)
        if isinstance(sources, Dataset) or any(isinstance(s, ArraySource) for s in parsed):
            data = sources if isinstance(sources, Dataset) else opened(parsed, choices, progress)
            data = applied(data, steps, seed, work) if steps else data
            plan = plan_as_it_is(*recipe_for(data, where, progress), data, work)
        else:
            plan = make_plan(Recipe(parsed, where, tuple(steps), choices, seed), work)
        known = {note.text for note in sources.notes} if isinstance(sources, Dataset) else ()
        _warn(note for note in plan.notes if note not in known)
        run_plan(plan, work)


def verify(output: PathText, *, values: bool = False, trust_pickle: bool = False) -> None:
    """Raises NpylensError unless the output is whole. `values` also compares it with its source."""
    from npylens.conversion.verification import verify_output

    with shown_progress(patient=True) as progress:
        verify_output(Path(output), Work(progress), values, trust_pickle)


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
    from npylens.loaders.epochs import Epochs, Order
    from npylens.loaders.feed import Feed
    from npylens.loaders.numpy_data import NumpyBatches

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
    from npylens.loaders.epochs import Epochs, Order
    from npylens.loaders.feed import Feed
    from npylens.loaders.tf_data import tf_batches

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
    from npylens.loaders.feed import Feed

    require_extra("torch", "torch")
    from npylens.loaders.torch_data import TorchRows

    return TorchRows(Feed.of(data, x, y, weight, split, transform))
