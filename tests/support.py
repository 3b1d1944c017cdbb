"""Inputs and checks that many tests share."""

import io
import math
import os
import re
import runpy
import subprocess
import sys
from contextlib import redirect_stderr, redirect_stdout
from importlib.util import find_spec
from pathlib import Path
from unittest import mock

import numpy as np
import pytest

needs_links = pytest.mark.skipif(os.name == "nt", reason="needs symbolic links")
# For a test that imports it in another process. conftest.py sees to the others.
needs_tensorflow = pytest.mark.skipif(
    os.name == "nt" and not find_spec("tensorflow"), reason="needs TensorFlow"
)


def allowed_name(name):
    """As odd a file name as this system takes."""
    return re.sub(r'[<>:"|?*\0-\37]', "_", name) if os.name == "nt" else name


def sparse(path, shape, dtype="u1"):
    """An .npy of zeros. Unlike a map, it needs no room in memory on Windows."""
    header = {"descr": np.dtype(dtype).str, "fortran_order": False, "shape": shape}
    with open(path, "wb") as file:
        np.lib.format.write_array_header_1_0(file, header)
        file.seek(math.prod(shape) * np.dtype(dtype).itemsize - 1, os.SEEK_CUR)
        file.write(b"\0")


def pictures(*shape, seed=0):
    return np.random.default_rng(seed).integers(0, 256, shape, dtype=np.uint8)


def assert_same(got, expected):
    """Equal in shape, dtype and every value, NaN included."""
    expected = np.asarray(expected)
    np.testing.assert_array_equal(
        got, expected.astype(expected.dtype.newbyteorder("=")), strict=True
    )


def cli(*arguments, code=0):
    """Runs the command line in this process, and returns (standard output, standard error)."""
    from npylens.cli import main

    out, err = io.StringIO(), io.StringIO()
    with (
        mock.patch.object(sys, "argv", ["npylens", *map(str, arguments)]),
        mock.patch.dict(os.environ, NPYLENS_DEBUG="1"),
        redirect_stdout(out),
        redirect_stderr(err),
        pytest.raises(SystemExit) as stop,
    ):
        main()
    assert (stop.value.code or 0) == code, err.getvalue()
    return out.getvalue(), err.getvalue()


def in_shell(command):
    """Runs an `npylens` command in sh, or on Windows in cmd."""
    program, arguments = command.split(" ", 1)
    subprocess.run(f'"{sys.executable}" -m {program} {arguments}', shell=True, check=True)


def refusal(*arguments):
    return cli(*arguments, code=1)[1]


def saved(**arrays):
    """Saves each array as NAME.npy in the working folder, and returns the file names."""
    for name, array in arrays.items():
        np.save(f"{name}.npy", array)
    return [f"{name}.npy" for name in arrays]


def contents(folder):
    """Every file below a folder, as {relative name: bytes}."""
    paths = sorted(path for path in Path(folder).rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}


def loader_of(folder):
    """The `load` function of an export."""
    return runpy.run_path(str(Path(folder, "load.py")))["load"]


def all_batches(batches):
    """A tf.data.Dataset's batches, joined into numpy arrays of the same structure."""
    import tensorflow as tf

    return tf.nest.map_structure(lambda *parts: np.concatenate(parts), *batches.as_numpy_iterator())
