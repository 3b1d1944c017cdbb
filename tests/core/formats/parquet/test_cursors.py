import numpy as np
import pyarrow as pa

from core.inputs import opened
from npylens.formats.parquet.cursors import cursors
from support import assert_same


def test_a_pass_lets_go_of_the_arrow_batches_that_it_has_left():
    values = np.arange(400)
    table = pa.table({"n": values})
    with pa.ipc.new_stream("a.arrow", table.schema) as writer:
        writer.write_table(table, max_chunksize=100)
    column = opened("a.arrow")["n"]
    cursors.reset()
    for start in 0, 100, 200:
        assert_same(column[start : start + 50], values[start : start + 50])
    assert [each.first for held in cursors._columns.values() for each in held] == [200]
