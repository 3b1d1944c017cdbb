"""Runs the command line and sends it a signal at its Nth step of writing: SIGNAL N ARGUMENTS..."""

import itertools
import os
import signal
import sys

from npylens.base.progress import Progress
from npylens.cli import main
from npylens.formats.npy import writer as npy

npy.PIECE_BYTES = 1 << 21
name, moment, *sys.argv[1:] = sys.argv[1:]
steps = itertools.count(1)
# A shell starts background jobs with SIGINT ignored, and children inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)


def counted(function):
    def call(*arguments, **keywords):
        if next(steps) == int(moment):
            if name == "SIGKILL":
                os.kill(os.getpid(), 9)  # Windows ends the process with this as its code.
            signal.raise_signal(getattr(signal, name))
        return function(*arguments, **keywords)

    return call


for owner, attribute in (Progress, "advance"), (os, "fsync"), (os, "replace"), (os, "unlink"):
    setattr(owner, attribute, counted(getattr(owner, attribute)))
try:
    main()
finally:
    print(next(steps) - 1)
