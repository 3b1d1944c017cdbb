import tracemalloc

import numpy as np
import pytest

from npylens.advice import advise
from npylens.column import InMemory
from npylens.estimate import loading_costs, memory_costs
from npylens.progress import Progress
from npylens.sources import OpenOptions, Source, open_sources
from support import pictures


def opened(x, options=None, name="x"):
    np.save('it\'s "x".npy', x)
    np.save("y.npy", np.arange(len(x)) % 3)
    sources = [Source('it\'s "x".npy', name).anchored(), Source("y.npy").anchored()]
    options = options or OpenOptions()
    return open_sources(sources, options, Progress()), sources, options


@pytest.mark.parametrize("dtype", ["bool", "uint8", "int64", "float16", "float32", "float64"])
def test_sizes_are_numpys(dtype):
    x = pictures(100, 6, 6).astype(dtype)
    arrays = x, x.astype("float32"), x / 255.0, x[:32].astype("float32")
    assert [cost.bytes for cost in memory_costs(InMemory(x))] == [a.nbytes for a in arrays]


def test_text_has_no_float_form():
    costs = memory_costs(InMemory(np.array(["a", "bc"])))
    assert [(cost.label, cost.bytes) for cost in costs] == [("as stored", 16), ("batch of 32", 16)]


@pytest.mark.parametrize(
    ("label", "convert"),
    [("np.load", np.asarray), ("X/255.0", lambda x: x / 255.0), ('astype("float32")', np.float32)],
)
def test_peaks_match_what_numpy_allocates(label, convert):
    dataset, sources, _ = opened(pictures(4000, 32, 32))
    tracemalloc.start()
    arrays = [np.load(source.path) for source in sources]
    convert(arrays[0])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    estimates = {cost.label: cost.bytes for cost in loading_costs(dataset, "x")}
    assert estimates[label] == pytest.approx(peak, rel=0.02)


def test_code_for_data_that_fits_loads_it_scaled():
    x = pictures(50, 3, 8, 8)
    advice = advise(*opened(x, OpenOptions(role={"x": "image:chw"})), "x", "y", 32, 10**9)
    exec(advice.code, names := {})
    assert advice.sentence.startswith("It fits")
    np.testing.assert_array_equal(names["x"], x.astype("float32") / 255, strict=True)
    np.testing.assert_array_equal(names["y"], np.arange(50) % 3)


def test_code_for_data_that_does_not_fit_streams_it_to_tensorflow():
    x, name = pictures(2000, 8, 8), "a'\"b"
    advice = advise(*opened(x, name=name), name, "y", 16, 100_000)
    exec(advice.code, names := {})
    assert "too big to load" in advice.sentence
    batches = list(names["batches"].as_numpy_iterator())
    assert batches[0][0].shape == (16, 8, 8)
    total = sum(batch.sum(dtype=np.float64) for batch, _ in batches)
    assert total == pytest.approx(x.sum() / 255)


def test_a_batch_that_is_too_big_gets_a_size_that_fits():
    arguments = (*opened(pictures(2000, 32, 32)), "x", "y")
    sentence = advise(*arguments, 1000, 10**6).sentence
    smaller = int(sentence.rstrip(".").rsplit(maxsplit=1)[1])
    assert "Even streaming" in sentence
    assert "Stream it" in advise(*arguments, smaller, 10**6).sentence
