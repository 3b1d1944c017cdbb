"""Lays the rows out on a plane, so that similar rows lie together."""

import io
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from functools import partial

import numpy as np

from npylens.base.errors import NpylensError
from npylens.base.progress import Progress
from npylens.data.column import Array
from npylens.health.similarity.passes import each_chunk, gathered, sample_of
from npylens.health.similarity.store import kept
from npylens.health.similarity.survey import Survey, one_thread_each

MOST_FITTED_ROWS = 5000
_ANCHORS = 5
_FIT = """
import io, sys, numpy as np
from sklearn.manifold import TSNE
vectors, answer = np.load(sys.stdin.buffer), io.BytesIO()
fit = TSNE(perplexity=min(30, (len(vectors) - 1) / 3), max_iter=500, angle=0.7, random_state=0)
np.save(answer, fit.fit_transform(vectors))
sys.stdout.buffer.write(answer.getvalue())
"""


def map_of(survey: Survey, progress: Progress) -> Array:
    """(rows, 2). t-SNE places a sample, and every other row goes beside its nearest of those."""
    return np.asarray(kept(f"map of {survey.identity}", partial(_places, survey), progress).column)


def _places(survey: Survey, progress: Progress) -> Iterator[Array]:
    import faiss

    everything = range(len(survey.remoteness))
    progress.begin("Drawing the map")
    sample = gathered(survey.traits, sample_of(everything, MOST_FITTED_ROWS), progress)
    anchors = _fitted(sample, progress)
    if len(sample) == len(everything):
        yield anchors
        return
    index = faiss.IndexFlatL2(sample.shape[1])
    index.add(sample)
    spacing = float(anchors.std()) / np.sqrt(len(anchors))

    def place(rows: slice) -> Array:
        near = anchors[index.search(survey.traits(rows), _ANCHORS)[1]]
        # The mean of anchors in two clusters would lie in neither, so take the most central one.
        apart = np.linalg.norm(near[:, :, None] - near[:, None], axis=-1).sum(axis=2)
        central = near[np.arange(len(near)), apart.argmin(axis=1)][:, None]
        pulls = (near - central).clip(-3 * spacing, 3 * spacing).mean(axis=1)
        scatter = np.random.default_rng(rows.start).normal(0, spacing / 2, pulls.shape)
        return np.asarray(central[:, 0] + pulls + scatter, np.float32)

    with one_thread_each():
        yield from each_chunk("Placing rows on the map", everything, place, progress)


def _fitted(vectors: Array, progress: Progress) -> Array:
    """In a process of its own, since scikit-learn's t-SNE cannot be stopped in any other way."""
    vectors = np.pad(vectors - vectors.mean(axis=0), ((0, 0), (0, 1)))
    if len(vectors) < 5 or not vectors.any():
        return vectors[:, :2]
    with tempfile.TemporaryFile() as question:
        np.save(question, vectors / vectors.std())
        question.seek(0)
        with subprocess.Popen(
            [sys.executable, "-P", "-c", _FIT],
            stdin=question,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            env=os.environ | {"OMP_WAIT_POLICY": "passive", "OPENBLAS_NUM_THREADS": "1"},
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        ) as process:
            try:
                answer, complaint = _outcome(process, progress)
            finally:
                process.kill()
    if process.returncode:
        cause = complaint.decode(errors="replace").strip().rpartition("\n")[2]
        raise NpylensError(f"Cannot draw the map: {cause}. Try again, or with another embedding.")
    return np.asarray(np.load(io.BytesIO(answer)), np.float32)


def _outcome(process: "subprocess.Popen[bytes]", progress: Progress) -> tuple[bytes, bytes]:
    while True:
        progress.check()
        with suppress(subprocess.TimeoutExpired):
            return process.communicate(timeout=0.1)
