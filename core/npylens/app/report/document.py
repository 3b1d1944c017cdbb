"""The HTML report: one file, with no script, that fetches nothing."""

from collections.abc import Sequence
from datetime import date

from npylens import health
from npylens.app.display.scene import Scene
from npylens.app.report.distributions import class_tables, value_charts
from npylens.app.report.examples import Examples, splits_of, spread
from npylens.app.report.facts import columns_table, headline, more, reading
from npylens.app.report.figures import bar, gallery, rows_table
from npylens.app.report.markup import Content, Html, markup, style, table, tag
from npylens.base.remedies import Remedy, worded
from npylens.base.shells import options_text
from npylens.base.threads import Work
from npylens.base.version import VERSION
from npylens.base.wording import counted, listed, size_text
from npylens.data.dataset import Dataset
from npylens.data.estimate import USABLE_SHARE, free_memory, loading_costs
from npylens.steps.fixes import step_for

SIGNATURE = '<!DOCTYPE html><html lang="en"><head><meta name="generator" content="npylens'
_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"
_COLUMNS, _CLASSES, _FINDINGS, _TABLE_ROWS = 60, 40, 40, 12
# In pixels, to match the style sheets.
_SIDE, _LARGE_SIDE, _GAP, _SHELF_WIDTH, _PAGE_WIDTH = 80, 120, 8, 880, 1040


def report_html(data: Dataset, title: str, work: Work, quick: bool) -> str:
    """`quick` measures a sample, and looks for no faults."""
    progress = work.progress
    examples = Examples.of(data, progress)
    findings = None if quick else health.check(data, work)
    splits = splits_of(data)
    of_split = examples.split and f"of {examples.split}"
    measured = splits[examples.split] if splits else data
    sections = [
        ("Columns", "", _columns(data)),
        ("Findings", "", _findings(data, findings, examples)),
        ("Examples", of_split, _examples(examples)),
        ("Classes", "", class_tables(data, progress)),
        ("Values", of_split if splits else "", value_charts(measured, not quick, progress)),
        ("Memory", of_split and f"to load {examples.split}", _memory(examples.scene)),
    ]
    sections = [section for section in sections if section[2]]
    head = markup(
        tag("meta", charset="utf-8"),
        tag("meta", http_equiv="Content-Security-Policy", content=_POLICY),
        tag("meta", name="viewport", content="width=device-width, initial-scale=1"),
        tag("title", title),
        style("rows", "report"),
    )
    links = (tag("a", name, href=f"#{name.lower()}") for name, _, _ in sections)
    body = tag(
        "body.npylens",
        tag("header", tag("h1", title), tag("p", headline(data)), tag("nav", links)),
        (
            tag("section", tag("h2", name, " ", tag("span.muted", remark)), part, id=name.lower())
            for name, remark, part in sections
        ),
        tag("footer.muted", f"Made by npylens {VERSION} on {date.today()}."),
    )
    return f'{SIGNATURE} {VERSION}">{head}</head>{body}</html>\n'


def _columns(data: Dataset) -> Content:
    return (
        tag("div.card", columns_table(data, _COLUMNS)),
        reading(data),
        [tag("p.warning", worded(note.text, Remedy.as_flag)) for note in data.notes],
    )


def _across(examples: Examples, side: int = _SIDE, width: int = _SHELF_WIDTH) -> int:
    return max(1, width // (examples.box(side)[0] + _GAP))


def _examples(examples: Examples) -> Content:
    scene, count, across = examples.scene, examples.count, _across(examples)
    if not count:
        return None
    if scene.single:
        return tag("div.card", gallery(examples, spread(1, 1), 640, captions=False))
    if scene.tabular:
        return tag("div.card", rows_table(examples, spread(count, _TABLE_ROWS)))
    shelves, classes = examples.shelves(_CLASSES, across)
    if not shelves:
        rows = spread(count, 4 * _across(examples, _LARGE_SIDE, _PAGE_WIDTH))
        return tag("div.card", gallery(examples, rows, _LARGE_SIDE))
    examples.progress.begin("Drawing", len(shelves), "classes")
    lines = []
    for shelf in shelves:
        name = tag(
            "div", tag("b", tag("bdi", shelf.name)), tag("p.muted", counted(shelf.count, "row"))
        )
        lines.append(tag("div.shelf", name, gallery(examples, shelf.rows, _SIDE, captions=False)))
        examples.progress.advance(1)
    return tag("div.card", lines), more(classes - len(shelves), "smaller class", "smaller classes")


def _findings(
    data: Dataset, findings: Sequence[health.Finding] | None, examples: Examples
) -> Content:
    if findings is None:
        return tag("p.muted", "This is a quick report, so the rows were not checked.")
    if not findings:
        return tag("p.card.good", "Every row was checked, and nothing was found.")
    cards = [_finding(data, finding, examples) for finding in findings[:_FINDINGS]]
    return cards, more(len(findings) - len(cards), "finding")


def _finding(data: Dataset, finding: health.Finding, examples: Examples) -> Html:
    place = [data.joined_name(finding.column), finding.split]
    parts: list[Content] = [
        tag("h3", finding.title, " ", tag("span.muted", " in ".join(filter(None, place)))),
        tag("p", worded(finding.message, Remedy.as_flag)),
    ]
    if len(finding.rows):
        rows = finding.side_by_side()
        if drawn := _examples_for(data, finding, examples):
            parts.append(gallery(drawn, rows[: _across(drawn)], _SIDE))
        else:
            rest = ", …" if len(rows) > 12 else ""
            parts.append(tag("p.muted", f"Rows {listed(rows[:12].tolist(), 12)}{rest}"))
    if finding.fix:
        options = options_text(step_for(finding.fix, ()).arguments())
        parts.append(tag("p.muted", "To fix it, convert with ", tag("code", options)))
    return tag("div.card.finding", parts)


def _examples_for(data: Dataset, finding: health.Finding, usual: Examples) -> Examples | None:
    """Of the split and the columns in which the finding counts its rows."""
    name = finding.column
    if finding.split and finding.split in (splits := splits_of(data)):
        data, name = splits[finding.split], data.joined_name(name)
    if name not in data.entries:
        return None
    scene = Scene.of(data.family_of(name), None, usual.progress)
    return None if scene.tabular or scene.single else Examples(scene, finding.split, usual.progress)


def _memory(scene: Scene) -> Content:
    costs, free = loading_costs(scene.dataset, scene.main), free_memory()
    largest = max(1, *(cost.bytes for cost in costs))
    lines = []
    for cost in costs:
        fits = cost.fits(int(USABLE_SHARE * free))
        verdict = tag("span.good", "fits") if fits else tag("span.bad", "does not fit")
        length = bar(cost.bytes / largest, "" if fits else "over")
        meaning = tag("span.muted", cost.meaning)
        lines.append([tag("code", cost.label), meaning, size_text(cost.bytes), length, verdict])
    return (
        tag("div.card", table(["Way", "Holds", "Peak", "", ""], lines, range(2, 3))),
        tag("p.muted", f"The machine that made this report had {size_text(free)} free."),
    )
