"""An input is open only while it is being worked on, so that its owner can save over it."""

import gc
import threading

import pytest

import npylens
from core.held_files import INPUTS, held_inputs, make_input, save_over_inputs
from npylens.storage.files import holding_files
from support import cli


@pytest.fixture(autouse=True)
def no_collection():
    """Nobody should have to wait for the garbage collector."""
    gc.disable()
    yield
    gc.enable()


@pytest.mark.parametrize("kind", INPUTS)
def test_nothing_is_held_between_calls_or_after_a_loader(kind):
    source = make_input(kind)
    npylens.convert(source, "out")
    assert not held_inputs()
    data = npylens.open(source)
    assert not held_inputs()
    for name in data:
        data[name][:], data[name][[3, 1]]
    assert not held_inputs()
    npylens.stats(data)
    assert not held_inputs()
    earlier = set(threading.enumerate())
    batches = npylens.to_numpy(data, batch_size=1, shuffle=True)
    assert len(list(batches)) == len(data)
    for thread in set(threading.enumerate()) - earlier:
        if thread.name.startswith("npylens"):
            thread.join()
    del batches
    assert not held_inputs()
    save_over_inputs()


def test_nothing_is_held_after_a_refusal():
    source = make_input("npy")
    with pytest.raises(npylens.NpylensError) as _kept_as_in_a_notebook:
        npylens.convert(source, "out", steps=[npylens.Cast("a", "int8")])
    assert not held_inputs()
    cli("check", source, "--json")
    assert not held_inputs()


def test_a_file_stays_open_during_work():
    column = npylens.open(make_input("npy"))["a"]
    with holding_files():
        column[0]
        assert held_inputs()
    assert not held_inputs()
