"""Pickled arrays: explained, and unpacked in another process only when the user trusts them."""

import os
import pickle
import subprocess
import sys
import tempfile
from functools import partial

import numpy as np

from npylens.base import limits
from npylens.base.errors import NpylensError
from npylens.base.progress import Progress
from npylens.base.remedies import Remedy
from npylens.base.wording import size_text
from npylens.data.entry import Medium
from npylens.data.note import Note
from npylens.data.stored import Stored
from npylens.data.varying import StoredRows
from npylens.formats.found import Found, Opening, Probe, refused
from npylens.formats.pickle.unpickle import SHAPES_ENDING
from npylens.formats.raw.reader import read_raw
from npylens.storage.cache import Derived
from npylens.storage.files import File

_RISK = (
    "Unpickling can run any code, so it is not done unasked. If you trust where the file came "
    "from, use " + Remedy("trust_pickle") + " to unpack it into plain arrays."
)

_PICKLE = Medium("pickle", unpickled=True)


def read_pickle(probe: Probe, opening: Opening) -> list[Found]:
    if opening.options.trust_pickle:
        return read_pickled(probe.file, opening)
    if opening.options.raw:
        return read_raw(probe, opening)
    raise NpylensError(
        f"{probe.file.path} is a plain Python pickle, not an .npy file. " + _RISK,
        "trust_pickle",
        [probe.file.path],
    )


def read_pickled(file: File, opening: Opening, member: str = "") -> list[Found]:
    label = f"{member} in {file.path}" if member else file.path
    if not opening.options.trust_pickle:
        raise NpylensError(
            f"{label} holds pickled Python objects, as np.save makes of a dict, of [image, label] "
            f"pairs or of rows of unequal length. " + _RISK,
            "trust_pickle",
            [file.path],
        )
    if file.size > limits.PICKLE_BYTES:
        raise NpylensError(
            f"{file.path} is {size_text(file.size)}, and the limit for pickles is "
            f"{size_text(limits.PICKLE_BYTES)}. Save its arrays one by one with np.save."
        )
    source = Derived(file, partial(_unpack, member), f"pickle 2 {member}")
    arrays: list[Found] = []
    for slot in source.load(opening.progress).slots:
        if not slot.dtype:
            part = f"Part {slot.member} of {label}" if slot.member else label
            arrays.append(refused(slot.member, file.path, NpylensError(f"{part} {slot.note}")))
            continue
        column = Stored(source, slot.offset, slot.shape, np.dtype(slot.dtype), file.path)
        if slot.member.endswith(SHAPES_ENDING):
            arrays[-1].column = StoredRows(arrays[-1].column, column[:])
            continue
        notes = (Note(f"{label} was unpacked from a pickle."),)
        found = Found(column, _PICKLE, file.path, slot.size, slot.member, notes)
        found.scalar = slot.scalar
        arrays.append(found)
    return arrays


def _unpack(member: str, file: File, entry: str, progress: Progress) -> None:
    progress.begin(f"Unpickling {file.name}")
    # -P keeps the working folder, where the data may lie, off the module path.
    command = [sys.executable, "-P", "-m", "npylens.formats.pickle.unpickle", member, entry]
    with tempfile.TemporaryFile() as given, tempfile.TemporaryFile() as output:
        pickle.dump(file, given)
        given.seek(0)
        child = subprocess.Popen(command, stdin=given, stdout=output, stderr=output)
        try:
            while child.poll() is None:
                progress.advance(0)
                try:
                    child.wait(0.05)
                except subprocess.TimeoutExpired:
                    continue
        finally:
            child.kill()
            child.wait()
        output.seek(max(0, output.seek(0, os.SEEK_END) - 2000))
        said = output.read().decode(errors="replace").strip().splitlines()
    if child.returncode or not os.path.getsize(entry):
        reason = said[-1].rstrip(".") if said else "the process ended, perhaps for lack of memory"
        raise NpylensError(
            f"{file.path} could not be unpickled: {reason}. Load it in the environment that wrote "
            "it, and save its arrays with np.save."
        )
