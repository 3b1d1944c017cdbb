"""The similarity check as the command line, Python and the window ask for it."""

import os
import zipfile
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from npylens import health
from npylens.app.display.predictions import Predictions
from npylens.base.chunking import chunks
from npylens.base.errors import NpylensError, explained
from npylens.base.likeness import DEFAULT_EMBEDDING
from npylens.base.progress import Progress
from npylens.base.remedies import Remedy
from npylens.base.threads import Work
from npylens.data.column import Array
from npylens.data.dataset import Dataset
from npylens.data.prediction_names import could_predict, named_like_labels, named_like_predictions
from npylens.health.similarity.embedding import whole_table
from npylens.health.similarity.layout import map_of
from npylens.health.similarity.rankings import findings_of, score_arrays
from npylens.health.similarity.survey import Survey, survey
from npylens.health.similarity.suspects import Doubts, Labels, doubt
from npylens.storage.durable import partial_path, sync_file
from npylens.storage.replacing import replace_file

__all__ = ["DEFAULT_EMBEDDING", "Asked", "check_similar", "label_of", "survey_of"]

SCORES_VERSION = 1


@dataclass(frozen=True)
class Asked:
    embedding: str = DEFAULT_EMBEDDING
    predictions: str = ""
    cut: float | None = None
    """The least score of a look-alike, in place of the default."""


def label_of(data: Dataset, predictions: str = "") -> str:
    """The column of classes to judge, if there is one."""
    names = [part.name for part in whole_table(data).labels if part.role.kind == "class"]
    names = [name for name in names if name in data and name != predictions]
    names = [name for name in names if not named_like_predictions(name, data.entry(name))] or names
    return next(filter(named_like_labels, names), names[0] if names else "")


def survey_of(
    data: Dataset, asked: Asked, progress: Progress, against: Dataset | None = None
) -> Survey:
    data = data.joined()
    name = data.joined_name(asked.predictions)
    label, doubts = label_of(data, name), None
    if name:
        if not could_predict(data.entry(name)):
            raise NpylensError(
                f"{name} holds neither classes nor a score for each class. Name another column "
                "with " + Remedy("predictions") + "."
            )
        if not label:
            raise NpylensError(
                f"There are no labels to compare {name} with. Open them too, or give a column the "
                "role class with " + Remedy("role") + "."
            )
        doubts = partial(_doubts_by, Predictions(data, name, label), progress)
    return survey(data, progress, asked.embedding, against, label, doubts, [name], asked.cut)


def _doubts_by(predictions: Predictions, progress: Progress, labels: Labels) -> Doubts:
    data, keys = predictions.dataset, predictions.keys
    confidence = list(keys.values())[-1]
    scores = np.zeros(len(data), np.float32)
    suggested = labels.classes[labels.codes].astype(predictions.labels.dtype)
    by_text = {predictions.true_text(label): label for label in labels.classes.tolist()}
    absent = data.entry(predictions.name).absent
    for members in (rows for split, rows in data.splits.items() if split not in absent):
        for rows in chunks(members, predictions.classes.chunk_rows):
            loss = keys[predictions.loss_key].read(rows)
            if predictions.scored:
                own, best = np.exp(-loss), confidence.read(rows)
                rival = np.where(best > own, best, np.minimum(own, 1 - own))
                scores[rows] = np.nan_to_num(doubt(own, rival))
                suggested[rows] = predictions.classes.read(rows)
            else:
                said = zip(predictions.texts(rows)[1].tolist(), suggested[rows], strict=True)
                scores[rows] = loss
                suggested[rows] = [by_text.get(text, given) for text, given in said]
            progress.check()
    scores[labels.codes < 0] = 0
    return Doubts(labels, scores, suggested)


def check_similar(
    data: Dataset,
    work: Work,
    against: Dataset | None,
    asked: Asked,
    scores: Path | None = None,
    with_map: bool = False,
) -> list[health.Finding]:
    """The exact findings and the ranked ones, gravest first."""
    if scores:
        _require_scores_path(scores, [data, against] if against else [data])
    found = survey_of(data, asked, work.progress, against)
    if scores:
        placed = {"map": map_of(found, work.progress)} if with_map else {}
        _save(scores, score_arrays(found) | placed)
    ranked = list(findings_of(found))
    del found
    return health.check(data, work, against, ranked)


def _require_scores_path(path: Path, datasets: Sequence[Dataset]) -> None:
    """Only other scores are replaced, so that a slip of the hand cannot cost data."""
    if not os.path.lexists(path):
        return
    with explained("read", path):
        if any(path.samefile(file.on_disk.path) for data in datasets for file in data.files):
            raise NpylensError(f"{path} is one of the inputs. Save the scores under another name.")
        if zipfile.is_zipfile(path):
            with zipfile.ZipFile(path) as archive:
                if archive.comment.startswith(b"npylens scores"):
                    return
    raise NpylensError(
        f"{path} exists and holds no scores, so it is left alone. Choose another name."
    )


def _save(path: Path, arrays: dict[str, Array]) -> None:
    """The version is the archive's comment, so that every array has a value for each row."""
    with explained("write", path):
        path.parent.mkdir(parents=True, exist_ok=True)
        with open(partial_path(path), "w+b") as file:
            np.savez(file, **arrays)  # type: ignore[arg-type]
            with zipfile.ZipFile(file, "a") as archive:
                archive.comment = b"npylens scores %d" % SCORES_VERSION
            file.flush()
            sync_file(file.fileno())
        replace_file(partial_path(path), path)
