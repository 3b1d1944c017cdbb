"""Documents against plain dicts, through undo, redo and their files."""

from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from npylens import NpylensError
from npylens.app.work.actions import setting
from npylens.app.work.document import Document
from npylens.app.work.document_file import document_bytes, document_in
from npylens.app.work.history import History
from npylens.data.edit_table import Place

PLACES = st.sampled_from([Place("a"), Place("a", "y"), Place("b\udcff", "y")])
MOVES = st.tuples(PLACES, st.sets(st.integers(0, 12)), st.sampled_from([None, "", "cat", "é"]))


def as_dict(document):
    edits = document.edits
    return {
        (place, row): edits[place].text_at(at)
        for place in edits
        for at, row in enumerate(edits[place].rows.tolist())
    }


@given(st.lists(MOVES, max_size=12))
def test_undo_and_redo_pass_through_every_state(moves):
    history, document, states = History(), Document(), [{}]
    for place, rows, text in moves:
        later = setting(document, place, np.array(sorted(rows), np.int64), text)
        document = document.changed(history.record("A move", document, later))
        state = states[-1] | {(place, row): text for row in rows}
        state = {key: text for key, text in state.items() if text is not None}
        states += [state] if state != states[-1] else []
        assert as_dict(document_in(document_bytes(document, ["x"]), Path("w"))) == state
    for state in states[-2::-1]:
        document = document.changed(history.undo())
        assert as_dict(document) == state
    assert not history.to_undo
    for state in states[1:]:
        document = document.changed(history.redo())
        assert as_dict(document) == state


@given(st.data())
def test_a_damaged_file_is_refused_or_still_a_document(data):
    document = setting(Document(roles={"x": "mask"}), Place("", "y"), np.arange(3), "cat")
    content = bytearray(document_bytes(document, ["x"]))
    place = data.draw(st.integers(0, len(content) - 1))
    with pytest.raises(NpylensError, match="damaged"):
        document_in(bytes(content[:place]), Path("w"))
    content[place] = data.draw(st.integers(0, 255))
    try:
        assert len(as_dict(document_in(bytes(content), Path("w")))) == 3
    except NpylensError as error:
        assert "damaged" in str(error) or "newer" in str(error)
