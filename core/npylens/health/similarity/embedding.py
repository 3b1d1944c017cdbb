"""One embedding for each row: from its pixels or values, from a column, or by a model."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np

from npylens.base.errors import NpylensError
from npylens.base.likeness import DEFAULT_EMBEDDING, MODEL_PREFIX
from npylens.base.progress import Progress
from npylens.base.remedies import Remedy
from npylens.base.wording import listed, shape_text
from npylens.data.column import Array, Rows
from npylens.data.dataset import Dataset
from npylens.data.prediction_names import named_like_predictions
from npylens.health.similarity import models, pixels, thumbnails, values
from npylens.health.similarity.passes import each_chunk, gathered, sample_of
from npylens.health.similarity.store import Kept, identity_of, kept
from npylens.health.subjects import Part, Table, tables_of

_TRAIT_WIDTH = 95
_REST_WEIGHT = 2
_FIT_ROWS = 5000
_MOST_OWN_WIDTH = 1024

Read = Callable[[Rows], Array]


@dataclass(frozen=True, eq=False)
class Embedding:
    """Vectors are float32, read from the disk cache, and compared by Euclidean distance."""

    parts: Sequence[Part]
    stored: Kept
    fingerprints: Read
    """Near for copies. For a blank picture, zero."""
    disguises: Callable[[Rows], Iterable[Array]] = lambda rows: ()
    """The fingerprints of altered copies."""
    manner: Read | None = None
    """For sketches of pictures, what tells a broken one."""
    precise: bool = False
    """Its values have long tails, which a byte each cannot hold."""
    scaling: values.Scaling | None = field(default=None, repr=False)

    def __len__(self) -> int:
        return len(self.stored.column)

    @property
    def sketched(self) -> bool:
        return self.manner is not None

    def traits(self, progress: Progress) -> Read:
        """Near for rows of one kind."""
        if not self.sketched:
            return self.fingerprints
        make = partial(_reduced_traits, self.stored)
        return _reader(kept(f"traits of {self.stored.identity}", make, progress))


def whole_table(data: Dataset) -> Table:
    """The columns of a joined dataset, running through all of its splits."""
    data.require_paired()
    tables = tables_of(replace(data, split_rows={}))
    if not tables:
        raise NpylensError("There are no rows to compare. Open a dataset that has some.")
    return tables[0]


def subject_of(data: Dataset, choice: str, ignored: Sequence[str] = ()) -> list[Part]:
    """The columns that `choice` embeds."""
    table = whole_table(data)
    if choice != DEFAULT_EMBEDDING and not choice.startswith(MODEL_PREFIX):
        return [_own_part(data, choice)]
    guesses = [name for name in data if named_like_predictions(name, data.entry(name))]
    left_out = {*ignored, *guesses}
    inputs = [part for part in table.inputs if part.name not in left_out and values.usable(part)]
    pictures = [part for part in inputs if part.role.pictorial]
    texts = [part for part in inputs if part.role.kind == "text" and not part.column.varying]
    if choice != DEFAULT_EMBEDDING and not (pictures or texts):
        raise NpylensError(
            f"A model embeds pictures or text, and {listed(list(data))} holds neither. Set a role "
            "with " + Remedy("role") + ", or use " + Remedy("embedding", DEFAULT_EMBEDDING) + "."
        )
    if not inputs:
        raise NpylensError(
            f"Cannot compare the rows of {listed(list(data))}: such values repeat by chance. Open "
            "the images or features too, or set a role with " + Remedy("role") + "."
        )
    return pictures[:1] or (inputs if choice == DEFAULT_EMBEDDING else texts[:1])


def _own_part(data: Dataset, name: str) -> Part:
    entry = data.entry(name)
    column = entry.column
    if column.varying or column.dtype.kind not in "biuf" or column.row_values < 2 or entry.absent:
        raise NpylensError(
            f"{name} has rows of {shape_text(column.row_shape)} {column.value_dtype}, and an "
            "embedding needs a vector of numbers in every row of every split. Name another column, "
            "or use " + Remedy("embedding", DEFAULT_EMBEDDING) + "."
        )
    return Part(data.joined_name(name), column, entry.role)


def embed(
    data: Dataset,
    parts: Sequence[Part],
    choice: str,
    progress: Progress,
    like: Embedding | None = None,
) -> Embedding:
    """`like` is the embedding that this one will be compared with."""
    data.require_unchanged(progress)
    part, rows = parts[0], range(len(parts[0].column))
    source: list[object] = [list(data.files), [(each.column, each.role) for each in parts]]
    phase = f"Embedding {listed([each.name for each in parts], 3)}"

    def stored(function: Callable[[slice], Array], size: int, *method: object) -> Kept:
        identity = identity_of([*method, *source], progress)
        return kept(identity, lambda p: each_chunk(phase, rows, function, p, size), progress)

    if choice.startswith(MODEL_PREFIX):
        name = choice.removeprefix(MODEL_PREFIX)
        identity = identity_of(["model", *models.model_identity(name), *source], progress)
        vectors = kept(identity, partial(models.model_vectors, name, part), progress)
        return Embedding(parts, vectors, _reader(vectors))
    if choice != DEFAULT_EMBEDDING:
        vectors = stored(partial(_own_vectors, part), values.chunk_rows(parts), "own")
        return Embedding(parts, vectors, _reader(vectors), precise=True)
    if part.role.pictorial:
        size = min(part.column.chunk_rows, 512)
        return _of_sketches(parts, stored(partial(_sketches, part), size, "sketches"))
    scaling = like.scaling if like else None
    scaling = scaling or values.Scaling(parts, sample_of(rows, _FIT_ROWS), progress)
    scaled = partial(scaling.vectors, parts)
    vectors = stored(scaled, values.chunk_rows(parts), "values", like and like.stored.identity)
    return Embedding(parts, vectors, _reader(vectors), precise=True, scaling=scaling)


def _reader(vectors: Kept) -> Read:
    return lambda rows: vectors.column.read(rows).astype(np.float32, copy=False)


def _own_vectors(part: Part, rows: slice) -> Array:
    """As they are, since their maker chose their scale."""
    with np.errstate(over="ignore"):
        vectors = part.column.read(rows).astype(np.float32).reshape(-1, part.values)
    return values.narrowed(np.nan_to_num(vectors, nan=0, posinf=0, neginf=0), _MOST_OWN_WIDTH)


def _sketches(part: Part, rows: slice) -> Array:
    return pixels.sketches(thumbnails.squares(part, rows, pixels.SIDE))


def _of_sketches(parts: Sequence[Part], sketches: Kept) -> Embedding:
    read, side = sketches.column.read, thumbnails.usual_side(parts[0])
    return Embedding(
        parts,
        sketches,
        lambda rows: pixels.fingerprints(read(rows)),
        lambda rows: pixels.disguises(read(rows), side),
        lambda rows: pixels.manner(read(rows)),
    )


def _reduced_traits(sketches: Kept, progress: Progress) -> Iterator[Array]:
    """The main components, and the length of what they leave out, which marks an outlier."""
    from sklearn.decomposition import PCA

    def traits(rows: Rows) -> Array:
        return pixels.traits(sketches.column.read(rows))

    everything = range(len(sketches.column))
    sample = gathered(traits, sample_of(everything, _FIT_ROWS), progress, 256)
    with np.errstate(all="ignore"):
        fitted = PCA(min(_TRAIT_WIDTH, len(sample)), random_state=0, copy=False).fit(sample)
    del sample

    def reduced(rows: slice) -> Array:
        centred = traits(rows) - fitted.mean_
        main = centred @ fitted.components_.T
        rest = np.sqrt(np.maximum((centred**2).sum(axis=1) - (main**2).sum(axis=1), 0))
        return np.column_stack([main, _REST_WEIGHT * rest]).astype(np.float16)

    return each_chunk("Describing pictures", everything, reduced, progress, 256)
