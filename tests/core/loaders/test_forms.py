"""What all three loaders share: inputs, weights, transforms and the order of an epoch."""

import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import npylens
from manual import follow
from npylens.loaders import epochs
from support import all_batches, assert_same, pictures, saved

ROWS = 103
A, B = pictures(ROWS, 6, 6), np.random.default_rng(1).random((ROWS, 3), np.float32)
W = np.linspace(0, 1, ROWS, dtype=np.float32)


@pytest.fixture
def data():
    return npylens.open(*saved(a=A, b=B, y=np.arange(ROWS), w=W))


def first_batch(loader, data, *names, **options):
    if loader == "numpy":
        return next(iter(npylens.to_numpy(data, *names, batch_size=5, **options)))
    if loader == "tf":
        return next(npylens.to_tf(data, *names, batch_size=5, **options).as_numpy_iterator())
    from torch.utils.data import DataLoader

    return next(iter(DataLoader(npylens.to_torch(data, *names, **options), 5)))


every_loader = pytest.mark.parametrize("loader", ["numpy", "tf", "torch"])


@every_loader
def test_several_inputs_and_a_weight(data, loader):
    (a, b), y, w = first_batch(loader, data, ["a", "b"], "y", weight="w")
    for got, expected in (a, A), (b, B), (y, np.arange(ROWS)), (w, W):
        assert_same(np.asarray(got), expected[:5])
    x, (y, again) = first_batch(loader, data, {"left": "b", "right": "a"}, ["y", "a"])
    assert_same(np.asarray(x["left"]), B[:5])
    assert_same(np.asarray(again), np.asarray(x["right"]))


@every_loader
@pytest.mark.parametrize(
    "transform", [lambda pair: (pair[0] * 2, pair[1]), lambda x, y: (x * 2, y)], ids=["one", "two"]
)
def test_a_transform_takes_what_the_loader_would_give(data, loader, transform):
    x, y = first_batch(loader, data, "b", "y", transform=transform)
    assert_same(np.asarray(x), B[:5] * 2)
    assert_same(np.asarray(y), np.arange(5))


@given(st.integers(1, 120), st.booleans(), st.integers(1, 4000))
def test_batches_are_the_rows_in_order_however_many_are_read_at_once(
    data, monkeypatch, size, drop, run_bytes
):
    monkeypatch.setattr(epochs, "_RUN_WORKING_BYTES", run_bytes)
    loader = npylens.to_numpy(data, "a", batch_size=size, drop_remainder=drop)
    expected = [A[at : at + size] for at in range(0, ROWS - (size - 1) * drop, size)]
    assert len(loader) == len(expected)
    for got, rows in zip(loader, expected, strict=True):
        assert_same(got, rows)


def test_every_loader_resumes_at_an_epoch_in_the_same_order(data):
    from torch.utils.data import DataLoader

    whole = npylens.to_numpy(data, "y", shuffle=True, seed=3)
    orders = [np.concatenate(list(whole)) for _ in range(4)]
    assert len({order.tobytes() for order in orders}) == 4
    options = {"shuffle": True, "seed": 3, "initial_epoch": 2, "batch_size": 7}
    rows = npylens.to_torch(data, "y")
    torch_batches = DataLoader(rows, 7, sampler=rows.shuffled(seed=3, initial_epoch=2))
    for make in npylens.to_numpy, npylens.to_tf, lambda *_, **__: torch_batches:
        resumed = make(data, "y", **options)
        for order in orders[2:]:
            assert_same(np.concatenate(list(resumed)), order)


@pytest.mark.parametrize("transform", [None, lambda x, y: (x, y)])
def test_torch_gives_whole_batches_to_a_batch_sampler(data, transform):
    from torch.utils.data import BatchSampler, DataLoader, RandomSampler

    rows = npylens.to_torch(data, "a", "y", transform=transform)
    sampler = BatchSampler(RandomSampler(rows), 10, drop_last=False)
    for options in {"sampler": sampler, "batch_size": None}, {"batch_sampler": sampler}:
        x, y = (np.concatenate(parts) for parts in zip(*DataLoader(rows, **options), strict=True))
        assert_same(np.sort(y), np.arange(ROWS))
        assert_same(x, A[y])


def test_numpy_batches_need_no_framework_and_keep_any_dtype(monkeypatch):
    for framework in "tensorflow", "torch":
        monkeypatch.setitem(sys.modules, framework, None)
    days, words = np.arange(4).astype("datetime64[D]"), np.array(["é", "b", "cc", ""])
    batch = next(iter(npylens.to_numpy(npylens.open(*saved(day=days, word=words)))))
    assert_same(batch["day"], days)
    assert_same(batch["word"], words)


@pytest.mark.parametrize(
    ("names", "options", "said"),
    [
        (["a"], {"weight": "w"}, "comes third"),
        ([[], "y"], {}, "empty list"),
        (["a"], {"batch_size": 0}, "1 or more"),
        (["a"], {"initial_epoch": -1}, "count from 0"),
        ([["a", "c"]], {}, "no column named 'c'"),
    ],
)
def test_wrong_arguments_are_refused_at_once(data, names, options, said):
    with pytest.raises(npylens.NpylensError, match=said):
        npylens.to_numpy(data, *names, **options)


def test_a_two_input_keras_model_learns_from_the_rows_that_have_weight():
    import keras

    keras.utils.set_random_seed(0)
    random = np.random.default_rng(0)
    a, b = random.normal(size=(600, 2)).astype("f4"), random.normal(size=(600, 1)).astype("f4")
    y, w = a @ np.float32([1, -2]) + 3 * b[:, 0], (np.arange(600) % 3 > 0).astype("f4")
    y[w == 0] = 100
    data = npylens.open(*saved(a=a, b=b, y=y, w=w))
    inputs = [keras.Input((2,)), keras.Input((1,))]
    model = keras.Model(inputs, keras.layers.Dense(1)(keras.layers.Concatenate()(inputs)))
    model.compile(keras.optimizers.SGD(0.1), "mse")
    batches = npylens.to_tf(data, ["a", "b"], "y", weight="w", batch_size=20, shuffle=True)
    model.fit(batches, epochs=3, verbose=0, shuffle=False)
    np.testing.assert_allclose(model.get_weights()[0].ravel(), [1, -2, 3], atol=0.01)
    assert len(all_batches(batches)[1]) == 600


def test_a_fit_that_is_resumed_ends_with_the_same_weights(data):
    import keras

    def fitted(*stretches):
        model = keras.Sequential([keras.Input((3,)), keras.layers.Dense(1, None, False, "ones")])
        model.compile(keras.optimizers.SGD(0.01), "mse")
        for first, last in stretches:
            batches = npylens.to_tf(data, "b", "y", shuffle=True, initial_epoch=first)
            model.fit(batches, initial_epoch=first, epochs=last, verbose=0, shuffle=False)
        return model.get_weights()[0]

    assert_same(fitted((0, 2), (2, 3)), whole := fitted((0, 3)))
    assert (fitted((0, 2), (0, 1)) != whole).all()


def test_the_examples_in_the_manual_run():
    saved(images=A, labels=np.arange(ROWS))
    made = follow("docs/loaders.md")[0]
    assert_same(next(iter(made["mirrored"]))[0], made["ready"]["x"][:32][:, :, ::-1])
    assert_same(next(iter(made["same_order"]))[1].numpy(), next(iter(made["resumed"]))[1].numpy())
