"""The options of `npylens convert` that stand for steps."""

from functools import partial
from typing import Any, get_args

import click

from npylens.cli.parsing import (
    Form,
    all_of,
    flag,
    for_column,
    height_width,
    integers,
    names,
    once_each,
    repeated,
)
from npylens.steps import in_table_order
from npylens.steps.axes import FlipChannels, PickChannel, Reshape, Transpose
from npylens.steps.cast import Cast
from npylens.steps.combine import Combine
from npylens.steps.crop import Crop
from npylens.steps.edits import Edits
from npylens.steps.encode import Encode, OneHot
from npylens.steps.fitted import Fitted
from npylens.steps.groups import Group, GroupByFile
from npylens.steps.pad import Pad
from npylens.steps.relabel import Relabel
from npylens.steps.rename import Rename
from npylens.steps.rows import Drop, Keep, LeaveOut, RowRange, Select
from npylens.steps.sample import Sample, sample_size
from npylens.steps.scale import FLOAT_DTYPES, Divide, Method, Normalise
from npylens.steps.spelling import pairs_in
from npylens.steps.split import Balance, Fold, Shuffle, Split
from npylens.steps.step import Step
from npylens.steps.where import Where
from npylens.steps.windows import Window


def _row_range(text: str) -> RowRange:
    start, stop = (int(end) if end.strip() else None for end in text.split(":"))
    return RowRange(start, stop)


def _left_out(text: str) -> LeaveOut:
    split, _, rows = text.rpartition("=")
    return LeaveOut(integers(rows), split.strip() or None)


def _fractions(text: str) -> dict[str, float]:
    pairs = (part.split("=") for part in text.split(","))
    return once_each(((name.strip(), float(share)) for name, share in pairs), "--split")


def _fold(text: str) -> tuple[int, int]:
    fold, folds = map(int, text.split("/"))
    return fold, folds


def _crop(text: str) -> Crop:
    name, _, size = text.rpartition("=")
    return Crop(*height_width(size), name or None)


def _method(text: str) -> str:
    if text.lower() not in get_args(Method):
        raise ValueError(text)
    return text.lower()


def _number(name: str, metavar: str, least: int, text: str) -> Any:
    return click.option(name, type=click.IntRange(least), metavar=metavar, help=text)


against_option = click.option(
    "--against", metavar="SOURCE", multiple=True, help="A second dataset, to find leaks."
)
likeness_options = all_of(
    [
        click.option(
            "--embedding",
            metavar="pixels|NAME|hf:MODEL",
            help="What rows are compared by. Default pixels.",
        ),
        click.option(
            "--cut", type=float, metavar="SCORE", help="The least score of a look-alike, up to 1."
        ),
    ]
)
step_options = all_of(
    [
        repeated("--columns", Form("NAME,...", names), "Use only these columns."),
        repeated("--edits", Form("FILE.csv", Edits), "Relabel and leave out the rows it lists."),
        repeated(
            "--relabel",
            for_column("FROM:TO,...", partial(pairs_in, mark=":"), True),
            "Rename or merge classes.",
        ),
        repeated("--rows", Form("A:B", _row_range), "Use only rows A to B-1."),
        repeated("--keep", for_column("V,...", names, True), "Keep the rows of these classes."),
        repeated("--where", Form("EXPR", Where), 'Keep rows where "age>=18" or "y!=guess".'),
        repeated(
            "--leave-out",
            Form("[SPLIT=]ROW,...", _left_out),
            "Drop these source rows, by default of train.",
        ),
        repeated("--drop", Form("KIND,...", names), "Drop what check finds, as in duplicate,leak."),
        against_option,
        likeness_options,
        click.option("--sample", type=Form("N|FRACTION", sample_size), help="Keep random rows."),
        repeated("--group", str, "Keep rows that share its value together."),
        flag("--group-by-file", "Keep the rows of one file together."),
        click.option(
            "--split",
            type=Form("train=0.8,val=0.2", _fractions),
            help="Divide the rows into splits.",
        ),
        click.option(
            "--fold", type=Form("K/N", _fold), help="Make fold K of N val, the rest train."
        ),
        click.option(
            "--stratify", metavar="NAME", help="Keep these classes' shares in each split."
        ),
        repeated("--balance", str, "Keep equally many train rows of each class."),
        _number("--per-class", "N", 1, "How many rows --balance keeps of each."),
        _number("--window", "ROWS", 1, "Make a sample of this many consecutive rows."),
        _number("--stride", "ROWS", 1, "Rows from one window to the next. Default 1."),
        repeated("--target", str, "Take this column from the window's last row."),
        _number("--horizon", "K", 0, "Take the target K rows later."),
        click.option(
            "--fitted", metavar="OUT", help="Repeat the value steps of an earlier output."
        ),
        repeated("--combine", for_column("A,B,...", names, True), "Join columns into one vector."),
        repeated("--pad", for_column("SHAPE", integers), "Pad or cut each row to this shape."),
        repeated("--crop", Form("[NAME=]H,W", _crop), "Keep the centre of pictures and masks."),
        repeated("--reshape", for_column("SHAPE", integers), "Reshape each row."),
        repeated("--transpose", for_column("AXES", integers), "Reorder a row's axes, as in 1,2,0."),
        repeated("--flip-channels", str, "Turn BGR into RGB."),
        repeated("--channel", for_column("K", int), "Keep one channel."),
        repeated("--divide", for_column("NUMBER", float), "Divide, giving float32."),
        repeated(
            "--normalise",
            for_column("|".join(get_args(Method)), _method),
            "Scale to float32, as fitted on the train split.",
            "--normalize",
        ),
        repeated("--encode", str, "Number the classes from 0."),
        repeated("--one-hot", str, "Turn classes into one-hot rows."),
        repeated("--dtype", for_column("DTYPE", str), "Cast. Refused if a value does not fit."),
        flag("--shuffle", "Shuffle all rows of each split."),
        repeated("--rename", Form("OLD=NEW", partial(pairs_in, mark="=")), "Rename a column."),
    ]
)
_NEEDS = {
    "against": "drop",
    "embedding": "drop",
    "cut": "drop",
    "per_class": "balance",
    "stride": "window",
    "target": "window",
    "horizon": "window",
}


def steps_from(given: dict[str, Any]) -> tuple[Step, ...]:
    for option, needed in _NEEDS.items():
        if given[option] and not given[needed]:
            raise click.UsageError(f"--{option.replace('_', '-')} needs --{needed}.")
    steps: list[Step] = [*given["rows"], *given["where"], *_value_steps(given), *_splits(given)]
    steps += [Relabel(*pair) for pair in given["relabel"]]
    steps += [Sample(given["sample"])] if given["sample"] is not None else []
    steps += [Select(sum(given["columns"], ()))] if given["columns"] else []
    steps += [Keep(*pair) for pair in given["keep"]]
    steps += [*given["edits"], *given["leave_out"]]
    steps += [
        Drop(kinds, given["against"], given["embedding"], given["cut"]) for kinds in given["drop"]
    ]
    steps += [Balance(name, given["per_class"]) for name in given["balance"]]
    if given["window"]:
        stride, horizon = given["stride"] or 1, given["horizon"] or 0
        steps.append(Window(given["window"], stride, given["target"], horizon))
    if given["shuffle"]:
        steps.append(Shuffle())
    if given["rename"]:
        pairs = (pair for each in given["rename"] for pair in each.items())
        steps.append(Rename(once_each(pairs, "--rename")))
    return in_table_order(steps)


def _splits(given: dict[str, Any]) -> list[Step]:
    if given["split"] and given["fold"]:
        raise click.UsageError("Give --split or --fold, not both.")
    if given["stratify"] and not (given["split"] or given["fold"]):
        raise click.UsageError("--stratify needs --split or --fold.")
    steps: list[Step] = [Group(name) for name in given["group"]]
    if given["group_by_file"]:
        steps.append(GroupByFile())
    if given["split"]:
        steps.append(Split(given["split"], given["stratify"]))
    if given["fold"]:
        fold, folds = given["fold"]
        steps.append(Fold(fold, folds, given["stratify"]))
    return steps


def _value_steps(given: dict[str, Any]) -> list[Step]:
    dtypes = once_each(given["dtype"], "--dtype")
    methods = once_each(given["normalise"], "--normalise")
    divisors = once_each(given["divide"], "--divide")
    # Scaling goes straight to a float --dtype, so float64 does not pass through float32.
    scaled = (methods.keys() | divisors.keys()) - {*given["encode"], *given["one_hot"]}
    direct = {name: dtypes.pop(name) for name in scaled if dtypes.get(name) in FLOAT_DTYPES}
    steps: list[Step] = [Fitted(given["fitted"])] if given["fitted"] else []
    steps += [Combine(*pair) for pair in given["combine"]]
    steps += [Pad(*pair) for pair in given["pad"]]
    steps += given["crop"]
    steps += [Reshape(*pair) for pair in given["reshape"]]
    steps += [Transpose(*pair) for pair in given["transpose"]]
    steps += [FlipChannels(name) for name in given["flip_channels"]]
    steps += [PickChannel(*pair) for pair in given["channel"]]
    for name, by in divisors.items():
        dtype = direct.get(name, "float32")
        steps.append(Divide(name, by, max(dtype, "float32") if name in methods else dtype))
    steps += [Normalise(name, how, direct.get(name, "float32")) for name, how in methods.items()]
    steps += [Encode(name) for name in given["encode"]]
    steps += [OneHot(name) for name in given["one_hot"]]
    return steps + [Cast(*pair) for pair in dtypes.items()]
