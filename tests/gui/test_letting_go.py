"""An idle window holds no input, so that its owner can save over it."""

import pytest

from core.held_files import INPUTS, held_inputs, make_input, save_over_inputs


@pytest.mark.parametrize("kind", INPUTS)
def test_an_idle_window_holds_no_input(kind, open_paths, settle):
    workspace = open_paths(make_input(kind))
    assert workspace.scene and not held_inputs()
    save_over_inputs()
    workspace.look_for_changes()
    settle()
    assert workspace.stale
    workspace.reload()
    settle()
    assert not workspace.stale and not held_inputs()
