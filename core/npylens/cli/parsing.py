"""The forms that option values take, and the Open options that every command shares."""

import csv
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import fields
from typing import Any, TypeVar, get_args

import click

from npylens.base.remedies import Remedy
from npylens.cli.terminal import quiet_option
from npylens.formats.open_options import CELL_KINDS, SEPARATORS, OpenOptions, ResizeMode

Command = TypeVar("Command", bound=Callable[..., Any])


class Form(click.ParamType):  # type: ignore[type-arg]
    """A value read by `parse`, which raises ValueError unless the text looks like `name`."""

    def __init__(self, name: str, parse: Callable[[str], Any]) -> None:
        self.name, self._parse = name, parse

    def get_metavar(self, param: click.Parameter, ctx: click.Context) -> str:
        return self.name

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        try:
            return self._parse(value)
        except (ValueError, csv.Error):
            self.fail(f"{value!r} is not of the form {self.name}.", param, ctx)


def names(text: str) -> tuple[str, ...]:
    """Separated by commas. A name that holds one goes in double quotes, as in CSV."""
    if not text:
        raise ValueError(text)
    return tuple(next(csv.reader([text], skipinitialspace=True)))


def integers(text: str) -> tuple[int, ...]:
    return tuple(int(part) for part in re.split("[,x×]", text.strip("()[], ")))


def height_width(text: str) -> tuple[int, int]:
    height, width = integers(text)
    return height, width


def for_column(value: str, parse: Callable[[str], Any], free_text: bool = False) -> Form:
    """NAME=VALUE. An = belongs to the name, unless the value is `free_text` and can hold one."""

    def split(text: str) -> tuple[str, Any]:
        name, equals, rest = text.partition("=") if free_text else text.rpartition("=")
        if not name or not equals:
            raise ValueError(text)
        return name, parse(rest)

    return Form(f"NAME={value}", split)


def once_each(pairs: Iterable[tuple[str, Any]], flag: str) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for name, value in pairs:
        if name in found:
            raise click.UsageError(f"{flag} is given twice for {name}.")
        found[name] = value
    return found


def all_of(options: Sequence[Callable[[Any], Any]]) -> Callable[[Command], Command]:
    def decorate(command: Command) -> Command:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


def flag(name: str, text: str) -> Callable[[Any], Any]:
    return click.option(name, is_flag=True, help=text)


def repeated(name: str, form: Any, text: str, *aliases: str) -> Callable[[Any], Any]:
    metavar = "NAME" if form is str else None
    return click.option(name, *aliases, type=form, multiple=True, metavar=metavar, help=text)


trust_option = flag("--trust-pickle", "Unpack a pickle. This runs any code in it.")
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
source_options = all_of(
    [
        click.argument("sources", metavar="SOURCE...", nargs=-1, required=True),
        repeated("--role", for_column("ROLE", str), "Correct a guessed role, as in x=image:chw."),
        repeated("--classes", for_column("A,B,...", names, True), "Name the classes 0, 1, ..."),
        flag("--stack", "Take each file as one row."),
        click.option("--id", metavar="NAME", help="Join picture files to a table by this column."),
        click.option("--grey", "--gray", is_flag=True, help="Read pictures as grey."),
        click.option("--resize", type=Form("H,W", height_width), help="Resize pictures and masks."),
        click.option(
            "--resize-mode",
            type=click.Choice(get_args(ResizeMode), False),
            default="stretch",
            metavar="MODE",
            help="stretch (default), fit (pads) or fill (crops).",
        ),
        flag("--skip-bad", "Leave out unmatched, bad and odd-sized files."),
        flag("--salvage", "Use the whole rows of a cut-off file."),
        click.option(
            "--raw", metavar="DTYPE:SHAPE", help="Read a headerless file, as in uint8:28,28."
        ),
        trust_option,
        click.option(
            "--folders",
            type=click.Choice(["classes", "sets"], False),
            metavar="classes|sets",
            help="Subfolders are classes, or columns of pairs.",
        ),
        flag("--upright", "Apply the EXIF rotation of pictures."),
        repeated(
            "--cells",
            for_column("KIND", str.lower),
            f"KIND is one of {', '.join(CELL_KINDS)}.",
        ),
        click.option("--encoding", metavar="NAME", help="Such as utf-8 or cp1250."),
        click.option(
            "--separator",
            type=click.Choice(list(SEPARATORS), False),
            metavar="KIND",
            help=f"One of {', '.join(SEPARATORS)}.",
        ),
        click.option(
            "--header",
            type=click.Choice(["yes", "no"], False),
            metavar="yes|no",
            help="Whether the first row names the columns.",
        ),
        repeated("--row-axis", for_column("K", int), "Say which axis counts the rows."),
        quiet_option,
    ]
)


def open_options(given: dict[str, Any]) -> OpenOptions:
    values = {field.name: given[field.name] for field in fields(OpenOptions)}
    for name in "role", "classes", "cells", "row_axis":
        values[name] = once_each(values[name], Remedy(name).as_flag())
    return OpenOptions(**values)
