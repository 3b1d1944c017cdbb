"""Predicted classes, from a model that was trained before or after classes were merged."""

import numpy as np
import pytest

import npylens
from npylens.app.display.predictions import Predictions

NAMES = np.array(["cat", "dog", "emu", "fox"])
MERGE = {"cat": "dog"}
BEFORE = np.arange(40) % 4
AFTER = np.maximum(BEFORE - 1, 0)


@pytest.mark.parametrize("as_text", [False, True])
@pytest.mark.parametrize("scored", [False, True])
@pytest.mark.parametrize(("said", "note"), [(BEFORE, "in the source"), (AFTER, "after your")])
def test_either_numbering_is_read_rightly_and_named(said, note, scored, as_text):
    said = np.eye(said.max() + 1)[said] if scored else said
    source = npylens.open({"y": NAMES[BEFORE] if as_text else BEFORE, "guess": said})
    if not as_text:
        source = source.with_entry("y", class_names=tuple(NAMES.tolist()))
    merged = npylens.apply(source, [npylens.Relabel("y", MERGE)])
    predictions = Predictions(merged, "guess", "y", source.entry("y"), MERGE)
    _, predicted = predictions.texts(slice(0, 40))
    assert predicted.tolist() == ["dog", "dog", "emu", "fox"] * 10
    assert note in predictions.description()
