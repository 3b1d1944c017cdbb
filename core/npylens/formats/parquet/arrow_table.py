"""An Arrow file, also called Feather, or a stream, as `save_to_disk` writes.

Its groups are its record batches. pyarrow reads each of them whole.
"""

from collections.abc import Iterator
from typing import Any

import pyarrow as pa

from npylens.base.chunking import CHUNK_BYTES
from npylens.data.entry import Medium
from npylens.formats.parquet import ARROW_MAGIC
from npylens.formats.parquet.leaves import Leaf
from npylens.formats.parquet.messages import Message, batches_of_file, messages_of_stream
from npylens.formats.parquet.table import Counts, Table
from npylens.storage.files import File
from npylens.storage.stream import stream_of

# A guess, since a header gives only the size after compression.
_USUAL_SHRINKAGE = 3


class ArrowTable(Table):
    medium = Medium("Arrow", headings=True, streams=True)

    def __init__(self, file: File) -> None:
        self.file, self._has_footer = file, file.read(0, len(ARROW_MAGIC)) == ARROW_MAGIC
        self.is_cut_off = False
        self._preludes: list[Message] = []
        """A stream's schema and dictionaries, without which a batch cannot be read."""
        self._batches: list[Message] = []
        try:
            if self._has_footer:
                self._batches = batches_of_file(file)
            else:
                for message in messages_of_stream(file):
                    (self._preludes if message.rows is None else self._batches).append(message)
        except EOFError:
            if self._has_footer or not self._preludes:
                raise ValueError("it is cut off, or a header is wrong") from None
            self.is_cut_off = True
        super().__init__(file, [batch.rows or 0 for batch in self._batches])
        opened = pa.ipc.open_file(stream_of(file)) if self._has_footer else self._stream([], [])
        self.schema = opened.schema
        self.whole_bytes = max(map(_decoded_bytes, self._batches), default=0)

    def _stream(self, batches: list[Message], fields: list[int]) -> Any:
        end = batches[0].start if batches else self._preludes[0].end
        messages = [message for message in self._preludes if message.start < end] + batches
        # In numpy's memory, a long pass now and then holds one batch more.
        buffer = pa.allocate_buffer(sum(each.end - each.start for each in messages))
        data, pieces, filled = memoryview(buffer).cast("B"), [], 0
        for message in messages:
            pieces.append((message.start, data[filled : filled + message.end - message.start]))
            filled += message.end - message.start
        self.file.read_pieces(pieces)
        return pa.ipc.open_stream(buffer, options=_only(fields))

    def counts(self, leaf: Leaf, group: int) -> Counts:
        batch = self._batches[group]
        nodes = batch.nodes[list(leaf.nodes)]
        share = 1 if leaf.of_bytes else nodes[-1, 0] / max(batch.nodes[:, 0].sum(), 1)
        size = int((batch.end - batch.start) * share)
        if not batch.compressed and leaf.dtype.kind != "U" and not leaf.of_bytes:
            size = int(nodes[-1, 0]) * leaf.dtype.itemsize
        return Counts(int(nodes[-1, 0]), bool(nodes[:, 1].any()), size)

    def held_bytes(self, leaf: Leaf, group: int) -> int:
        batch = self._batches[group]
        return self.counts(leaf, group).stored_bytes if self._has_footer else _decoded_bytes(batch)

    def arrays(self, leaf: Leaf, group: int) -> Iterator[Any]:
        fields = [leaf.places[0]]
        if self._has_footer:
            batch = pa.ipc.open_file(stream_of(self.file), options=_only(fields)).get_batch(group)
        else:
            batch = next(iter(self._stream([self._batches[group]], fields)))
        batch.validate(full=True)
        array = batch.column(0)
        step = max(1, len(array) * CHUNK_BYTES // max(array.get_total_buffer_size(), 1))
        return (array.slice(start, step) for start in range(0, len(array), step))


def _only(fields: list[int]) -> Any:
    return pa.ipc.IpcReadOptions(included_fields=fields, use_threads=False)


def _decoded_bytes(batch: Message) -> int:
    return (batch.end - batch.start) * (1 + _USUAL_SHRINKAGE * batch.compressed)
