"""Saves health findings as JSON."""

import os
from collections.abc import Sequence
from pathlib import Path

import msgspec

from npylens.base.errors import NpylensError, explained
from npylens.health import Finding, findings_json
from npylens.storage.durable import write_atomically


def save_findings(findings: Sequence[Finding], path: Path) -> None:
    """Lists every row. Replaces only other findings, so that a slip cannot cost data."""
    if os.path.lexists(path):
        with explained("read", path), open(path, "rb") as file:
            start = b"".join(file.read(100).split())
        if not (start.startswith(b'{"format_version":') and b'"findings":' in start):
            raise NpylensError(
                f"{path} exists and holds no findings, so it is left alone. Choose another name."
            )
    write_atomically(path, msgspec.json.encode(findings_json(findings, None)) + b"\n")
