"""The Windows job by mouse and keyboard, from its file to a Keras model that learns."""

import numpy as np
import pytest

from gui import conftest
from gui.clicks import choose, click, dialog, press_button
from gui.converting import add_step, clipboard, job_lines, use_tool
from support import all_batches

pytest_plugins = ["gui.job_fixtures"]
new_window, window, settle = conftest.new_window, conftest.window, conftest.settle

# Keras says this of every tf.data.Dataset.
pytestmark = pytest.mark.filterwarnings("ignore:`shuffle=True` was passed")


def test_from_a_table_to_a_falling_loss(window, commands, pick_file, planned, settle, qtbot):
    import keras

    table = np.random.default_rng(0).normal(50, 10, (4000, 18))
    table[:, 17] = (table[:, 0] - table[:, 1]) / 10
    np.save("table.npy", table)
    pick_file("table.npy")
    use_tool(window, "Open")
    settle()

    convert = use_tool(window, "Convert…")
    press_button(convert, "Slice into arrays…")
    qtbot.waitUntil(dialog().confirm.isEnabled)
    click(dialog().confirm)
    planned()
    add_step(convert, "Split", fractions="train=0.8, val=0.2")
    add_step(convert, "Window", size="8", stride="2")
    add_step(convert, "Reshape", shape="2, 2, 2, 17")
    add_step(convert, "Normalise")
    add_step(convert, "Shuffle")
    choose(convert.options.format, "TFRecords")
    click(planned().confirm)
    settle()

    (finished,) = job_lines(window)
    press_button(finished, "Test with TensorFlow")
    qtbot.waitUntil(lambda: not dialog().task.active, timeout=120_000)
    assert "x: (32, 2, 2, 2, 17) float32" in dialog().text.toPlainText()
    press_button(dialog(), "Close")
    press_button(finished, "Loading code")
    press_button(dialog(), "Copy")
    exec(clipboard(), loaded := {})

    x, y = all_batches(loaded["val_batches"])
    scaled = (table[:, :17] - table[:3200, :17].mean(0)) / table[:3200, :17].std(0)
    lasts = np.arange(3207, 4000, 2)
    lasts = lasts[np.argsort(table[lasts, 17])]
    np.testing.assert_array_equal(np.sort(y), table[lasts, 17])
    windows = scaled[lasts[:, None] + np.arange(-7, 1)].reshape(x.shape)
    np.testing.assert_allclose(x[np.argsort(y)], windows, atol=1e-5)

    keras.utils.set_random_seed(0)
    model = keras.Sequential(
        [keras.Input(x.shape[1:]), keras.layers.Flatten(), keras.layers.Dense(1)]
    )
    model.compile(keras.optimizers.Adam(0.01), "mse")
    losses = model.fit(loaded["batches"], epochs=3, verbose=0).history["loss"]
    assert losses[-1] < 0.5 * losses[0]
