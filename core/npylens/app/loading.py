"""From a finished output to training: the code that loads it, and a trial of its load.py."""

import math
import os
import subprocess
import sys
from collections.abc import Mapping
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path

from npylens.base.errors import NpylensError, explained
from npylens.base.progress import Progress
from npylens.conversion.recipe_text import pair_arguments, shell_line
from npylens.data.dataset import Dataset
from npylens.formats.manifest import Manifest, manifest_path
from npylens.formats.writers import output_format

Pair = tuple[str | None, str | None]
_TARGET_WORDS = {"y", "label", "labels", "target", "targets", "class"}
_POLL_SECONDS = 0.1


def pair_of(data: Dataset) -> Pair:
    """The likeliest input and target. None for both stands for dicts of all columns."""
    return _pair({name: (data.entry(name).role.kind, data[name].sample_shape) for name in data})


def _pair(columns: Mapping[str, tuple[str, tuple[int, ...]]]) -> Pair:
    def is_target(name: str) -> bool:
        return bool(_TARGET_WORDS & set(name.lower().replace("-", "_").split("_")))

    def as_input(name: str) -> tuple[bool, bool, bool, int]:
        kind, shape = columns[name]
        size = 0 if kind == "image" else math.prod(shape)
        return not is_target(name), kind == "image", kind not in ("class", "mask"), size

    def as_target(name: str) -> tuple[bool, bool]:
        return is_target(name), columns[name][0] in ("class", "mask")

    x = max(columns, key=as_input)
    if len(columns) > 2 and not columns[x][1]:
        return None, None
    others = [name for name in columns if name != x]
    usable = [name for name in others if columns[name][0] != "text" or is_target(name)]
    return x, max(usable, key=as_target, default=None)


def loading_code(output: Path, manifest: Manifest) -> str:
    """Python that runs as it is, from any folder."""
    x, y = _pair({name: (c.role.split(":")[0], c.shape) for name, c in manifest.columns.items()})
    loading_lines = output_format(manifest.to).loading_lines.load()
    lines = loading_lines(manifest_path(output).parent, manifest, pair_arguments(x, y))
    return "\n".join([*lines, "# model.fit(batches, epochs=10)", ""])


def try_loader(output: Path, progress: Progress) -> str:
    """What an export's load.py prints. In its own process, since TensorFlow is large."""
    if find_spec("tensorflow") is None:
        install = shell_line([sys.executable, "-m", "pip", "install", "tensorflow"])
        raise NpylensError(
            "TensorFlow is not installed where npylens runs. The export does not need it, but "
            f"this test does. Install it with: {install}"
        )
    script = output / "load.py"
    with explained("read", script):
        script.stat()
    progress.begin("Starting TensorFlow")
    with subprocess.Popen(
        [sys.executable, "-P", str(script)],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        encoding="utf-8",
        errors="replace",
        env=os.environ | {"PYTHONIOENCODING": "utf-8", "TF_CPP_MIN_LOG_LEVEL": "2"},
    ) as process:
        try:
            printed, complaints = _output_of(process, progress)
        finally:
            process.kill()
    if process.returncode:
        lines = complaints.splitlines() or [f"It ended with code {process.returncode}."]
        raise NpylensError(
            f"TensorFlow could not load {output}. {lines[-1]}\nVerify shows whether its files "
            "are whole.",
            details=lines,
        )
    return printed


def _output_of(process: subprocess.Popen[str], progress: Progress) -> tuple[str, str]:
    while True:
        progress.check()
        with suppress(subprocess.TimeoutExpired):
            return process.communicate(timeout=_POLL_SECONDS)
