"""Applies steps to small arrays."""

import os

import numpy as np

import npylens
from support import saved


def after(steps, seed=0, options=None, **columns):
    return npylens.apply(npylens.open(*saved(**columns), **(options or {})), steps, seed=seed)


def notes_of(data):
    return " ".join(note.text for note in data.notes)


def sharded(folder, parts):
    os.makedirs(folder, exist_ok=True)
    for number, part in enumerate(parts):
        np.save(f"{folder}/{number}.npy", part)
    return folder
