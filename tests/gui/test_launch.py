"""What the window imports before its first picture, which is most of the wait for it."""

import json
import subprocess
import sys

import numpy as np

from support import pictures

_LAUNCH = """
import json, os, sys
from npylens_gui.app import launch
window = launch(["x.npy", "y.npy"])
from PySide6.QtCore import QEventLoop
while not (window.tabs.gallery.page and window.row_panel.row):
    QEventLoop().processEvents(QEventLoop.ProcessEventsFlag.WaitForMoreEvents)
window.grab()
print(json.dumps(sorted(sys.modules)), flush=True)
os._exit(0)
"""
_LIBRARIES = {"pyqtgraph", "PIL", "pyarrow", "h5py", "zarr", "scipy", "sklearn", "faiss", "dask"}


def test_the_first_picture_waits_for_no_library_dialog_tab_or_other_format(private_folders):
    np.save("x.npy", pictures(20, 8, 8))
    np.save("y.npy", np.arange(20) % 2)
    done = subprocess.run([sys.executable, "-c", _LAUNCH], capture_output=True, timeout=120)
    assert done.returncode == 0, done.stderr.decode()
    modules = set(json.loads(done.stdout))
    assert not _LIBRARIES & modules
    dialogs = {name for name in modules if name.startswith("npylens_gui.dialogs.")}
    assert dialogs == {"npylens_gui.dialogs.choosers", "npylens_gui.dialogs.remedies"}
    later = ("dialog", "dialogs", "tab", ".overview", "views.table", ".reader", ".writer")
    own = {name for name in modules if name.startswith("npylens") and name.endswith(later)}
    assert own == {"npylens_gui.dialogs", "npylens.formats.npy.reader"}
    assert not {"npylens.health", "npylens.loaders", "npylens.cli"} & modules
