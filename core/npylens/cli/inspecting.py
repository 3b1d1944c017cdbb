"""The commands that only read: info, stats, check and show."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

import click

from npylens.app.figures_json import notes_json, statistics_json
from npylens.base.errors import NpylensError
from npylens.base.progress import Progress
from npylens.base.shells import options_text
from npylens.base.threads import Work
from npylens.base.wording import counted, listed, shape_text, size_text
from npylens.cli.help import Sectioned
from npylens.cli.parsing import flag, json_option, open_options, source_options
from npylens.cli.step_options import against_option, likeness_options
from npylens.cli.terminal import (
    print_json,
    print_notes,
    print_table,
    printable,
    say_unless_quiet,
    shown_progress,
)
from npylens.data.dataset import Dataset
from npylens.data.entry import Entry
from npylens.data.estimate import free_memory, memory_costs
from npylens.data.note import Guess
from npylens.data.statistics import Figures
from npylens.formats.open_options import OpenOptions
from npylens.opening import open_sources
from npylens.opening.source import Source
from npylens.steps.rows import open_second_dataset

_MOST_LINES = 64
_CHECK_NEEDS = {
    "embedding": "similar",
    "cut": "similar",
    "predictions": "similar",
    "scores": "similar",
    "map": "scores",
}


def _open(texts: tuple[str, ...], options: OpenOptions, progress: Progress) -> Dataset:
    data = open_sources([Source.parse(text) for text in texts], options, progress)
    data.require_undamaged()
    return data


@click.command(cls=Sectioned)
@source_options
@click.option(
    "--batch-size",
    type=click.IntRange(1),
    default=32,
    metavar="N",
    help="For the memory of a batch. Default 32.",
)
@json_option
def info(batch_size: int, as_json: bool, **given: Any) -> None:
    """Show shapes, dtypes, roles and memory costs."""
    with shown_progress() as progress:
        data = _open(given["sources"], open_options(given), progress)
    free = free_memory()
    if as_json:
        columns = {name: _facts(entry, batch_size) for name, entry in data.entries.items()}
        read_as = [guess.text for guess in data.guesses]
        document = {"columns": columns, "splits": _split_sizes(data), "read_as": read_as}
        print_json(document | {"free_memory": free, "notes": notes_json(data)})
        return
    if data.guesses:
        click.echo(printable(f"Read as: {'; '.join(map(_guess_text, data.guesses))}"))
    for name, entry in data.entries.items():
        column, storage = entry.column, entry.storage
        shape = shape_text((len(column), *column.row_shape))
        click.echo(f"{printable(name)}: {shape} {column.value_dtype}, {entry.role}")
        place = storage.facts()
        costs = [
            (cost.label, size_text(cost.bytes), "fits" if cost.fits(free) else "does not fit")
            for cost in memory_costs(column, batch_size)
        ]
        print_table([("on disk", size_text(storage.size), ", ".join(place)), *costs], "  ")
    if len(sizes := _split_sizes(data)) > 1:
        click.echo("Splits: " + " · ".join(f"{name} {rows:,}" for name, rows in sizes.items()))
    click.echo(f"Free memory: {size_text(free)}")
    print_notes(notes_json(data))


def _guess_text(guess: Guess) -> str:
    return f"{guess.text} (or {guess.correction.as_flag()})" if guess.correction else guess.text


def _split_sizes(data: Dataset) -> dict[str, int]:
    """Empty if the columns differ in length."""
    try:
        return {name: len(rows) for name, rows in data.splits.items()}
    except NpylensError:
        return {}


def _facts(entry: Entry, batch_size: int) -> dict[str, Any]:
    column, values = entry.column, entry.column.value_count
    return {
        "shape": column.shape,
        "row_shape": column.row_shape,
        "dtype": str(column.value_dtype),
        "role": entry.role.kind,
        "full_role": str(entry.role),
        "order": entry.storage.order,
        "files": entry.storage.shards,
        "bytes_on_disk": entry.storage.size,
        "bytes": column.nbytes,
        "bytes_float32": 4 * values,
        "bytes_float64": 8 * values,
        "bytes_batch": memory_costs(column, batch_size)[-1].bytes,
        "class_names": entry.class_names,
    }


@click.command(cls=Sectioned)
@source_options
@json_option
def stats(as_json: bool, **given: Any) -> None:
    """Work out exact statistics over the finite values."""
    with shown_progress() as progress:
        data = _open(given["sources"], open_options(given), progress)
        document = statistics_json(data, Work(progress))
    if as_json:
        print_json(document)
        return
    columns = document["columns"]
    keys = list(asdict(Figures(None, None, None, None, 0, 0)))
    lines = [["", *keys]]
    for name, figures in columns.items():
        channels = enumerate(figures.get("channels", [])[:_MOST_LINES])
        for title, line in (name, figures), *((f"  [{k}]", line) for k, line in channels):
            lines.append([title, *(_number_text(line[key]) for key in keys)])
    print_table(lines)
    for name, figures in columns.items():
        if classes := figures.get("classes"):
            click.echo(f"\n{printable(name)}: {counted(len(classes), 'class', 'classes')}")
            names = {str(k): text for k, text in enumerate(data.entry(name).class_names)}
            shown = list(classes.items())[:_MOST_LINES]
            print_table([(value, f"{n:,}", names.get(value, "")) for value, n in shown], "  ")
            if len(classes) > len(shown):
                click.echo("  ... --json lists them all.")
    print_notes(notes_json(data))


def _number_text(number: float | None) -> str:
    return "-" if number is None else str(number) if isinstance(number, int) else f"{number:.7g}"


@click.command(cls=Sectioned)
@source_options
@against_option
@click.option(
    "--most-rows",
    type=click.IntRange(0),
    default=1000,
    metavar="N",
    help="Rows of a finding in JSON. Default 1000.",
)
@flag("--similar", "Rank look-alikes, doubtful labels and outliers.")
@likeness_options
@click.option("--predictions", metavar="NAME", help="Judge the labels by this column.")
@click.option(
    "--scores", metavar="FILE.npz", type=click.Path(path_type=Path), help="Save every row's scores."
)
@flag("--map", "Also save each row's place on a 2-D map.")
@flag("--strict", "Exit 1 if anything is found.")
@json_option
def check(
    against: tuple[str, ...], most_rows: int, strict: bool, as_json: bool, **given: Any
) -> None:
    """Find duplicates, leaks, NaN and other faults."""
    from npylens import health
    from npylens.health.coverage import coverage_text
    from npylens.steps.fixes import step_for

    for option, needed in _CHECK_NEEDS.items():
        if given[option] and not given[needed]:
            raise click.UsageError(f"--{option} needs --{needed}.")
    options = open_options(given)
    with shown_progress() as progress:
        data = _open(given["sources"], options, progress)
        other = open_second_dataset(against, options, progress) if against else None
        if given["similar"]:
            from npylens.app.similar import DEFAULT_EMBEDDING, Asked, check_similar

            asked = Asked(
                given["embedding"] or DEFAULT_EMBEDDING, given["predictions"] or "", given["cut"]
            )
            saving = given["scores"], given["map"]
            findings = check_similar(data, Work(progress), other, asked, *saving)
        else:
            findings = health.check(data, Work(progress), other)
    if as_json:
        print_json(health.findings_json(findings, most_rows))
    else:
        for finding in findings:
            click.echo(printable(f"{finding.kind} ({finding.column}): {finding.message}"))
            shown = finding.rows if finding.scores is None else finding.side_by_side()
            if rows := shown[:10].tolist():
                more = ", ..." if len(finding.rows) > len(rows) else ""
                click.echo(f"  rows {listed(rows, 10)}{more}")
            if finding.fix:
                step = step_for(finding.fix, against, given["embedding"], given["cut"])
                click.echo(printable(f"  to fix it, convert with {options_text(step.arguments())}"))
        click.echo(f"{counted(len(findings), 'finding')}." if findings else "Nothing found.")
        if not findings:
            click.echo(coverage_text(data, bool(against)))
            if given["similar"]:
                click.echo("Similar rows were compared too.")
    print_notes([note.text for note in data.notes], to_stderr=as_json)
    if strict and findings:
        raise NpylensError(f"{counted(len(findings), 'finding')}, and --strict was given.")


@click.command(cls=Sectioned)
@click.option(
    "-o",
    "--output",
    metavar="FILE",
    required=True,
    type=click.Path(path_type=Path),
    help="A .png contact sheet, or an .html report.",
)
@source_options
@flag("--quick", "Measure a sample, and look for no faults.")
def show(output: Path, quick: bool, **given: Any) -> None:
    """Draw a contact sheet or a report, with no display."""
    from npylens.app.report.saving import require_report_path, save_report

    require_report_path(output)
    with shown_progress() as progress:
        data = _open(given["sources"], open_options(given), progress)
        save_report(data, output, Work(progress), quick)
    print_notes(notes_json(data), to_stderr=True)
    say_unless_quiet(printable(f"Wrote {output}"))
