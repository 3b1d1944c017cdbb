"""Tasks for helper processes, which must be able to import them."""

import os

from npylens import NpylensError


def process_of(task, progress, load=None, only_in=None):
    progress.advance(10)
    if only_in and only_in != os.getpid():
        os._exit(1)
    return os.getpid()


def fail_on_one(task, progress):
    if task == 1:
        raise NpylensError("Task 1 is bad.")


def endless(first_process, task, progress):
    """Only a helper counts, so any progress shows that one is at work."""
    while True:
        progress.advance(int(os.getpid() != first_process))
