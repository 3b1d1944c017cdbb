"""Help, as a new user reads it."""

import re
import shlex

import numpy as np
import pytest

import npylens
from core.inputs import save_picture
from npylens.cli import command
from npylens.steps import STEPS
from support import cli, pictures, saved


def sections(name):
    """The options under each heading, by their first long flag."""
    found = re.findall(r"^(\S.*):\n((?:  .*\n)+)", cli(name, "--help")[0], re.MULTILINE)
    return {title: re.findall(r"^  (?:-\w, )?(--[\w-]+)", text, re.M) for title, text in found}


@pytest.mark.parametrize("name", command.commands)
def test_every_option_is_listed_once_among_a_dozen_at_most(name):
    listed = sections(name).values()
    options = (option.opts for option in command.commands[name].params)
    flags = [next((flag for flag in each if flag.startswith("--")), None) for each in options]
    assert sorted(flag for each in listed for flag in each) == sorted({"--help", *flags} - {None})
    assert max(map(len, listed)) <= 12


def test_convert_starts_with_the_output_and_lists_steps_in_their_order():
    listed = sections("convert")
    assert next(iter(listed)) == "Output"
    steps = ["--" + step.recipe_name.replace("_", "-") for step in STEPS]
    shown = [flag for title in listed if title.startswith("Steps") for flag in listed[title]]
    assert [flag for flag in shown if flag in steps] == steps[1:]  # Select is --columns.


def test_the_examples_of_convert_run():
    rows = pictures(10, 8, 8, 3)
    for number, row in enumerate(rows):
        save_picture(f"photos/{'cat' if number % 2 else 'dog'}/{number}.png", row)
    npylens.convert({"x": rows}, "shards", shards=2)
    saved(images=rows, labels=np.arange(10) % 2)
    examples = re.findall(r"^  npylens (convert .*)", cli("convert", "--help")[0], re.MULTILINE)
    assert ["Wrote 10 rows" in cli(*shlex.split(each))[0] for each in examples] == [True] * 3
