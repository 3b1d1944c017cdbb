"""Batches of numpy arrays, read ahead by threads."""

from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

from npylens.base.chunking import chunks
from npylens.base.threads import DEFAULT_THREADS
from npylens.data.column import Array
from npylens.loaders.epochs import Epochs


class NumpyBatches:
    """Each pass over it is the next epoch."""

    def __init__(self, epochs: Epochs) -> None:
        self._epochs = epochs

    def __len__(self) -> int:
        return self._epochs.batch_count

    def __iter__(self) -> Iterator[Any]:
        epochs = self._epochs
        for run in self._runs(epochs.order.next_epoch()):
            for rows in chunks(range(len(run[0])), epochs.batch_size):
                yield epochs.feed.given([values[rows] for values in run])

    def _runs(self, epoch: int) -> Iterator[list[Array]]:
        ahead: deque[Future[list[Array]]] = deque()
        pool = ThreadPoolExecutor(DEFAULT_THREADS, "npylens")
        try:
            for start in self._epochs.run_starts:
                ahead.append(pool.submit(self._epochs.read_run, epoch, start))
                if len(ahead) > DEFAULT_THREADS:
                    yield ahead.popleft().result()
            while ahead:
                yield ahead.popleft().result()
        finally:
            # The garbage collector may get here on any thread, so nothing is waited for.
            pool.shutdown(wait=False, cancel_futures=True)
