"""The commands that write, and the one that checks what they wrote."""

from dataclasses import replace
from pathlib import Path
from typing import Any, get_args

import click

from npylens.base.threads import Work
from npylens.base.wording import counted, size_text
from npylens.cli.help import Sectioned
from npylens.cli.parsing import all_of, flag, open_options, source_options, trust_option
from npylens.cli.step_options import step_options, steps_from
from npylens.cli.terminal import (
    print_notes,
    print_table,
    quiet_option,
    say_unless_quiet,
    shown_progress,
)
from npylens.conversion.class_counts import class_counts_of
from npylens.conversion.cluster import workers_for
from npylens.conversion.plan import make_plan
from npylens.conversion.recipe import Recipe, load_recipe, save_recipe
from npylens.conversion.run import run_plan
from npylens.conversion.verification import verified_text, verify_output
from npylens.data.note import Guess
from npylens.formats.writers import WRITERS
from npylens.formats.writing import Output, PictureChoice
from npylens.opening.source import Source

_LAYOUT_OPTIONS = "folders", "stack"

running_options = all_of(
    [
        flag("--overwrite", "Replace an older output once the new is whole."),
        flag("--dry-run", "Show the plan and write nothing."),
        click.option("--workers", type=click.IntRange(1, 256), metavar="N", help="Threads to use."),
        click.option("--scheduler", metavar="ADDRESS", help="Run on this Dask cluster."),
    ]
)


@click.command(cls=Sectioned)
@click.option("-o", "--output", metavar="OUT", required=True, help="A folder, or one .npy file.")
@click.option(
    "--to",
    type=click.Choice(list(WRITERS), False),
    default="npy",
    metavar="FORMAT",
    help=f"One of {', '.join(WRITERS)}. Default npy.",
)
@source_options
@step_options
@click.option(
    "--seed", type=int, default=0, metavar="N", help="For sample, split, balance and shuffle."
)
@click.option("--shards", type=click.IntRange(1), metavar="N", help="Files for each split.")
@flag("--gzip", "Compress TFRecords.")
@click.option(
    "--pictures",
    type=click.Choice(get_args(PictureChoice), False),
    metavar="HOW",
    help="Store them as png, jpeg or raw, or keep the files. By default raw in "
    "TFRecords of one size, else keep.",
)
@click.option("--save-recipe", metavar="FILE", help="Also save this job, for npylens run.")
@running_options
def convert(**given: Any) -> None:
    """Merge, clean, split and scale rows, and write them.

    \b
    npylens convert shards/ -o merged.npy
    npylens convert x=images.npy y=labels.npy --to tfrecord -o records
    npylens convert photos/ --resize 224,224 --split train=0.8,val=0.2 -o ready

    Only SOURCE and -o are needed. NAME is a column, as `npylens info` lists them. Steps apply in
    the order listed here, wherever they stand. Running a stopped job again resumes it.
    """
    output = Output(
        given["output"],
        given["to"],
        given["shards"],
        given["gzip"],
        given["overwrite"],
        given["pictures"],
    )
    sources = tuple(Source.parse(text) for text in given["sources"])
    _carry_out(
        Recipe(sources, output, steps_from(given), open_options(given), given["seed"]), given
    )


@click.command()
@click.argument("recipe_file", metavar="RECIPE.json", type=click.Path(path_type=Path))
@click.option("-o", "--output", metavar="OUT", help="Write here instead.")
@trust_option
@quiet_option
@running_options
def run(recipe_file: Path, **given: Any) -> None:
    """Convert as a saved recipe says."""
    recipe = load_recipe(recipe_file)
    output = replace(
        recipe.output,
        path=given["output"] or recipe.output.path,
        overwrite=given["overwrite"] or recipe.output.overwrite,
    )
    options = replace(recipe.options, trust_pickle=given["trust_pickle"])
    _carry_out(replace(recipe, output=output, options=options), given)


def _say_layout(guesses: tuple[Guess, ...], to_stderr: bool) -> None:
    """The guesses that decide what a row is. Not everybody runs `info` before converting."""
    texts = [
        f"{guess.text} (or {guess.correction.as_flag()})"
        for guess in guesses
        if guess.correction and guess.correction.option in _LAYOUT_OPTIONS
    ]
    if texts:
        say_unless_quiet(f"Read as: {'; '.join(texts)}", to_stderr)


def _carry_out(recipe: Recipe, given: dict[str, Any]) -> None:
    dry = given["dry_run"]
    with workers_for(given["workers"], given["scheduler"]) as workers:
        with shown_progress() as progress:
            plan = make_plan(recipe, Work(progress, workers), preview=dry)
            classes = class_counts_of(plan.data, progress) if dry else None
        if given.get("save_recipe"):
            save_recipe(recipe, Path(given["save_recipe"]))
        if dry:
            print_table([*plan.summary(), *(classes.lines() if classes else ())])
        _say_layout(plan.source.guesses, to_stderr=not dry)
        print_notes(plan.notes, to_stderr=not dry)
        if plan.refusal:
            raise plan.refusal
        if dry:
            return
        if plan.resumed:
            say_unless_quiet(
                f"Resuming: {size_text(plan.resumed)} is written already.", to_stderr=True
            )
        with shown_progress() as progress:
            manifest = run_plan(plan, Work(progress, workers))
    rows, size = sum(manifest.splits.values()), manifest.size
    say_unless_quiet(
        f"Wrote {counted(rows, 'row')} ({size_text(size)}) to {plan.recipe.output.path}"
    )


@click.command()
@click.argument("output", metavar="OUT", type=click.Path(path_type=Path))
@flag("--values", "Also compare every value with the source.")
@trust_option
@quiet_option
def verify(output: Path, values: bool, trust_pickle: bool) -> None:
    """Check an output against its manifest."""
    with shown_progress() as progress:
        manifest = verify_output(output, Work(progress), values, trust_pickle)
    say_unless_quiet(verified_text(output, manifest, values))
