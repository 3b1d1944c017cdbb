import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import npylens

TABLE = pa.table(
    {
        "a": np.arange(12),
        "number": [-1, 2, 10] * 4,
        "kind": ["cat", "d/g"] * 6,
        "gaps": [1, None, 2] * 4,
        "split": ["train"] * 8 + ["test"] * 4,
    }
)


@pytest.mark.parametrize("keys", [["number"], ["kind"], ["gaps"], ["kind", "number"]])
def test_partitions_are_one_table_with_their_keys_as_columns(keys):
    pq.write_to_dataset(TABLE.select(["a", *keys]), "parts", keys)
    npylens.convert("parts", "out", to="parquet")
    npylens.verify("out", values=True)
    data = npylens.open("parts")
    order = np.argsort(data["a"][:])
    assert sorted(data) == sorted(["a", *keys])
    for name in data:
        np.testing.assert_array_equal(data[name][order], TABLE[name].to_numpy())


def test_a_key_can_name_the_splits():
    pq.write_to_dataset(TABLE, "parts", ["split", "kind"])
    data = npylens.open("parts")
    assert {name: len(rows) for name, rows in data.splits.items()} == {"train": 8, "test": 4}
    assert data.split("test")["a"][:].tolist() == [8, 10, 9, 11]
    assert data.split("test")["kind"][:].tolist() == ["cat", "cat", "d/g", "d/g"]


def test_each_split_can_be_a_partitioned_folder():
    pq.write_to_dataset(TABLE[:8].select(["a", "kind"]), "parts/train", ["kind"])
    pq.write_to_dataset(TABLE[8:].select(["a", "kind"]), "parts/test", ["kind"])
    assert npylens.open("parts").split("test")["a"][:].tolist() == [8, 10, 9, 11]


def test_the_folder_that_is_opened_is_no_partition():
    pq.write_to_dataset(TABLE.select(["a", "kind"]), "parts", ["kind"])
    assert list(npylens.open({"a": "parts/kind=cat"})) == ["a"]
