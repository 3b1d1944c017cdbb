import subprocess
import sys
import tracemalloc

import numpy as np
import pytest

from npylens.app.advice import advise
from npylens.base.progress import Progress
from npylens.data.column import InMemory
from npylens.data.estimate import loading_costs, memory_costs
from npylens.formats.open_options import OpenOptions
from npylens.opening import open_sources
from npylens.opening.source import Source
from support import all_batches, allowed_name, assert_same, pictures

# Prints a peak. For streaming, mapped pages are not counted, since the system takes them back.
MEASURE = """
import sys
import numpy as np, tensorflow as tf, npylens

def status(field):
    return next(int(line.split()[1]) * 1024 for line in open("/proc/self/status") if field in line)

list(npylens.to_tf(npylens.open("y.npy"), shuffle=True))
list(tf.data.Dataset.from_tensor_slices(np.zeros(4)).batch(2))
before = status("VmRSS")
if sys.argv[1] == "streaming":
    before = status("RssAnon")
    exec(sys.argv[2])
    print(max(np.sort(x, axis=None).size and status("RssAnon") for x, y in batches) - before)
else:
    arrays = np.load("x.npy"), np.load("y.npy")
    next(iter(tf.data.Dataset.from_tensor_slices(arrays).batch(32)))
    print(status("VmHWM") - before)
"""


def opened(x, options=None, name="x"):
    np.save(path := allowed_name('it\'s "x".npy'), x)
    np.save("y.npy", np.arange(len(x)) % 3)
    sources = [Source(path, name).anchored(), Source("y.npy").anchored()]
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
    np.load("y.npy")  # What its first call sets up is no part of the peak.
    tracemalloc.start()
    arrays = [np.load(source.path) for source in sources]
    convert(arrays[0])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    estimates = {cost.label: cost.bytes for cost in loading_costs(dataset, "x")}
    assert estimates[label] == pytest.approx(peak, rel=0.02)


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
@pytest.mark.parametrize(("way", "least"), [("from_tensor_slices", 0.7), ("streaming", 0.3)])
def test_peaks_cover_what_tensorflow_takes(way, least):
    np.lib.format.open_memmap("x.npy", "w+", np.uint8, (6000, 128, 128)).flush()
    np.save("y.npy", np.arange(6000) % 3)
    sources = [Source("x.npy").anchored(), Source("y.npy").anchored()]
    dataset = open_sources(sources, OpenOptions(), Progress())
    advice = advise(dataset, sources, OpenOptions(), "x", "y", 600, 10**6)
    command = [sys.executable, "-c", MEASURE, way, advice.code]
    measured = int(subprocess.run(command, capture_output=True, check=True).stdout)
    estimate = next(cost.bytes for cost in advice.costs if cost.label == way)
    assert least * estimate < measured < 1.2 * estimate


def test_code_runs_for_one_split_of_an_archive_a_cut_off_file_and_fields():
    x = pictures(40, 8, 8)
    np.savez("d.npz", x_train=x, y_train=np.arange(40) % 2, x_test=x[:7])
    np.save("fields.npy", np.array([(1, 0.5)] * 3, [("a", "i8"), ("b", "f4")]))
    np.save("cut.npy", x)
    with open("cut.npy", "r+b") as file:
        file.truncate(128 + 64 * 30 + 1)

    def streamed(path, *names):
        whole = open_sources([Source(path)], OpenOptions(), Progress())
        exec(advise(whole, [Source(path)], OpenOptions(), *names, 4, 10).code, made := {})
        return all_batches(made["batches"])

    assert streamed("d.npz", "x_train", "y_train")[0].shape == (40, 8, 8)
    assert streamed("cut.npy", "cut", None).shape == (30, 8, 8)
    assert_same(streamed("fields.npy", "fields", None)["b"], np.full(3, 0.5, "f4"))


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


def test_a_copy_fits_only_beside_its_original():
    costs = {cost.label: cost for cost in memory_costs(InMemory(pictures(100, 10)))}
    assert costs["X/255.0"].bytes == 8000
    assert costs["X/255.0"].fits(9000) and not costs["X/255.0"].fits(8999)
