import sys

import numpy as np
import pytest

import npylens
from support import all_batches, assert_same, pictures, saved


@pytest.fixture
def data():
    return npylens.open(*saved(x=pictures(103, 6, 6), y=np.arange(103), name=np.array(["é"] * 103)))


def test_tf_batches_have_a_known_length_and_static_shapes(data):
    batches = npylens.to_tf(data, x="x", y="y", batch_size=10)
    assert len(batches) == 11
    assert batches.element_spec[0].shape.as_list() == [None, 6, 6]
    x, y = all_batches(batches)
    assert_same(x, pictures(103, 6, 6))
    assert_same(y, np.arange(103))
    whole = npylens.to_tf(data, batch_size=10, drop_remainder=True)
    assert (len(whole), whole.element_spec["y"].shape.as_list()) == (10, [10])
    assert all_batches(whole)["name"][0] == "é".encode()


def test_each_epoch_is_a_new_full_shuffle_that_the_seed_repeats(data):
    def epochs(seed):
        batches = npylens.to_tf(data, x="x", y="y", shuffle=True, seed=seed)
        return all_batches(batches.repeat(2))

    x, y = epochs(0)
    assert_same(x, pictures(103, 6, 6)[y])
    assert_same(np.sort(y.reshape(2, 103)), np.tile(np.arange(103), (2, 1)))
    assert (y[:103] != y[103:]).any()
    assert_same(epochs(0)[1], y)
    assert (epochs(1)[1] != y).any()


def test_loaders_pick_a_split_and_default_to_training(data):
    data = npylens.apply(data, [npylens.Split({"val": 0.3, "train": 0.7})])
    assert_same(all_batches(npylens.to_tf(data, "y", split="val")), data.split("val")["y"][:])
    assert len(npylens.to_torch(data)) == 72
    with pytest.raises(npylens.NpylensError, match="val, train"):
        npylens.to_tf(data, split="test")


def test_a_file_saved_over_between_epochs_is_an_error_not_a_crash(data):
    import tensorflow as tf

    batches = npylens.to_tf(data, "x", shuffle=True)
    all_batches(batches)
    np.save("x.npy", pictures(1, 6, 6))
    with pytest.raises(tf.errors.OpError, match="changed on disk"):
        all_batches(batches)


def test_torch_reads_in_spawned_workers(data):
    from torch.utils.data import DataLoader

    rows = npylens.to_torch(npylens.apply(data, [npylens.Normalise("x")]), x="x", y="y")
    loader = DataLoader(rows, 16, shuffle=True, num_workers=2, multiprocessing_context="spawn")
    x, y = (np.concatenate(parts) for parts in zip(*loader, strict=True))
    assert_same(np.sort(y), np.arange(103))
    assert_same(x, (pictures(103, 6, 6)[y] / 255).astype("f4"))
    assert npylens.to_torch(data)[-1]["name"] == "é"


@pytest.mark.parametrize(
    ("loader", "module"), [(npylens.to_tf, "tensorflow"), (npylens.to_torch, "torch")]
)
def test_a_missing_extra_says_how_to_install_it(data, monkeypatch, loader, module):
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(npylens.NpylensError, match=f"pip install {module}"):
        loader(data)
