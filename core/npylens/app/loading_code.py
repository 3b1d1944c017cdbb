"""From a finished output to training: the code that loads it, and a trial of its load.py."""

import os
import subprocess
import sys
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path

from npylens.base.errors import NpylensError, explained
from npylens.base.progress import Progress
from npylens.base.shells import shell_line
from npylens.formats.manifest import Manifest, manifest_path
from npylens.formats.writers import output_format

_POLL_SECONDS = 0.1


def loading_code(output: Path, manifest: Manifest) -> str:
    """Python that runs as it is, from any folder."""
    loading_lines = output_format(manifest.to).loading_lines.load()
    lines = loading_lines(manifest_path(output).parent, manifest)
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
