import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import tensorflow as tf
from hypothesis import given
from hypothesis import strategies as st

import npylens
from npylens.data.column import InMemory
from npylens.formats import sharding
from npylens.formats.tfrecord.encoding import RecordEncoder, RecordLayout
from support import all_batches, assert_same, cli, loader_of, pictures, refusal, saved

DTYPES = "? u1 i1 u2 i2 u4 i4 u8 i8 f2 f4 f8 c8 c16".split()  # noqa: SIM905


def any_bits(dtype, *shape):
    """Every bit pattern is a value, so extremes and NaN payloads are among them."""
    raw = pictures(*shape, np.dtype(dtype).itemsize)
    return (raw % 2 if dtype == "?" else raw).view(dtype).reshape(shape)


def every_kind(dtypes):
    shapes = (), (3,), (2, 3)
    return {f"{np.dtype(d).name}_{len(s)}d": any_bits(d, 70, *s) for d in dtypes for s in shapes}


def export(*options, **columns):
    sources = [f"{name}={file}" for name, file in zip(columns, saved(**columns), strict=True)]
    cli("convert", *sources, "--to", "tfrecord", "-o", "d[1]", *options)
    return loader_of("d[1]")


@pytest.mark.parametrize("options", [("--shards", 3), ("--gzip",)])
def test_every_dtype_comes_back_bit_for_bit(options):
    columns = every_kind(DTYPES) | {"empty": np.zeros((70, 0), "f4")}
    swapped = {name: v.astype(v.dtype.newbyteorder(">"), order="F") for name, v in columns.items()}
    batches = export(*options, **swapped)(batch_size=32)
    assert len(batches) == 3
    for name, got in all_batches(batches).items():
        expected = columns.pop(name)
        assert (got.dtype, got.shape, got.tobytes()) == (
            expected.dtype,
            expected.shape,
            expected.tobytes(),
        )
    assert not columns
    npylens.verify("d[1]", values=True)


def test_tensorflow_datasets_reads_an_export():
    import tensorflow_datasets as tfds

    columns = every_kind(set(DTYPES) - {"u4"}) | {"text": np.array(["a", "né"] * 35)}
    export("--split", "train=0.5,val=0.5", "--shards", 2, row=np.arange(70), **columns)
    builder = tfds.builder_from_directory(Path("d[1]").rename("plain"))
    assert builder.info.splits["val"].num_examples == 35
    got = all_batches(builder.as_dataset(split="val").batch(16))
    columns["text"] = np.strings.encode(columns["text"]).astype(object)
    for name, values in columns.items():
        assert_same(got[name], values[got["row"]])


TEXT = st.text(st.characters(codec="utf-8", exclude_characters="\0"), max_size=200)


@given(st.lists(st.tuples(st.integers(-(2**63), 2**63 - 1), TEXT, TEXT), min_size=1), st.booleans())
def test_protobuf_and_tensorflow_read_any_integer_and_text(rows, with_text):
    chunk = {"number": np.array([row[0] for row in rows])}
    chunk |= {"words": np.array([row[1:] for row in rows])} if with_text else {}
    layout = RecordLayout({name: InMemory(values) for name, values in chunk.items()})
    Path("records").write_bytes(RecordEncoder(layout, len(rows) + 1).encode(chunk))
    for record, (number, *words) in zip(tf.data.TFRecordDataset("records"), rows, strict=True):
        features = tf.train.Example.FromString(record.numpy()).features.feature
        assert features["number"].int64_list.value == [number]
        assert features["words"].bytes_list.value == [w.encode() for w in words] * with_text


def test_users_text_stays_text_in_the_loader():
    name, label = 'a"""$x\\', "'); raise SystemExit #\n"
    saved(y=np.array([label, "b"]), z=np.array([b"\xff\0a", b""]))
    sources = {name: "y.npy", "z": "z.npy", "coded": "y.npy"}
    npylens.convert(sources, "out", to="tfrecord", steps=[npylens.Encode("coded")])
    y, z = all_batches(loader_of("out")(x=name, y="z"))
    assert (y.tolist(), z.tolist()) == ([label.encode(), b"b"], [b"\xff\0a", b""])


def test_shuffling_crosses_shards_and_changes_with_each_epoch():
    batches = export("--shards", 5, x=np.arange(1000))(batch_size=100, shuffle=True, x="x")
    first, second = all_batches(batches), all_batches(batches)
    assert_same(np.sort(first), np.arange(1000))
    assert len(set(first[:100] // 200)) == 5
    assert (first != second).any()


def test_the_loader_raises_for_a_short_or_missing_shard():
    load = export("--shards", 2, x=pictures(10, 4, 4))
    shard = Path("d[1]/data-train.tfrecord-00001-of-00002")
    os.truncate(shard, shard.stat().st_size // 5 * 4)
    with pytest.raises(OSError, match="00001-of-00002 has"):
        load()
    shard.unlink()
    with pytest.raises(FileNotFoundError, match="00001-of-00002 is missing"):
        load()


def test_shards_follow_the_wanted_size(monkeypatch):
    monkeypatch.setattr(sharding, "SHARD_BYTES", 100_000)
    export(x=pictures(1000, 32, 32))
    sizes = [path.stat().st_size for path in Path("d[1]").glob("data-*")]
    assert len(sizes) == 11 and all(90_000 < size < 110_000 for size in sizes)


def test_fields_become_features_and_foreign_dtypes_are_refused():
    table = np.array([(1.5, 2), (2.5, 3)], [("size", "f8"), ("label", "i2")])
    assert_same(all_batches(export(table=table)())["label"], table["label"])
    saved(when=np.array(["2020-01-01"], "M8[D]"))
    assert "--dtype when=int64" in refusal("convert", "when.npy", "--to", "tfrecord", "-o", "out")


def test_converting_imports_neither_tensorflow_nor_qt():
    script = (
        "import sys, npylens.cli; npylens.convert('x.npy', 'out', to='tfrecord');"
        "assert not {'tensorflow', 'PySide6', 'torch', 'distributed'} & set(sys.modules)"
    )
    saved(x=pictures(3, 4, 4))
    subprocess.run([sys.executable, "-c", script], check=True)
