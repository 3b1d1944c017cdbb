"""Checks the open dataset, and lists what was found."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QFileDialog, QMenu, QPushButton, QWidget

from npylens.app.drafts.presets import Subject
from npylens.app.drafts.slicing import sources_of
from npylens.app.findings_file import save_findings
from npylens.app.work.checking import check_kept
from npylens.app.work.document import Document
from npylens.app.work.edited import only_kept
from npylens.base.progress import Progress
from npylens.base.threads import Work
from npylens.base.wording import counted, listed
from npylens.data.column import Column
from npylens.data.dataset import Dataset
from npylens.formats.open_options import OpenOptions
from npylens.health import Finding
from npylens.health.coverage import coverage_text
from npylens.opening.source import Source
from npylens.steps.fixes import step_for
from npylens.steps.rows import open_second_dataset
from npylens.steps.step import Step
from npylens_gui.controls import (
    Elided,
    across,
    action,
    button,
    down,
    empty,
    framed,
    label,
    literal,
    scrolling,
    styled,
    tip,
)
from npylens_gui.convert.drafting import Drafting
from npylens_gui.health.card import FindingCard
from npylens_gui.jobs.phrases import problem_text, progress_text
from npylens_gui.views.waiting import ProgressLine
from npylens_gui.workers import Newest
from npylens_gui.workspace import Workspace

_CARDS_AT_ONCE = 30
_MOST_GROUPS = 8
_INTRODUCTION = (
    "One pass over the data looks for NaN, blank rows, duplicates, conflicting labels, rows on "
    "another scale, faults in the labels and wasted bytes. It looks for leaks between "
    "splits, and into a test set that you choose. Nothing is changed."
)


@dataclass(frozen=True)
class Report:
    data: Dataset
    against: tuple[str, ...]
    findings: list[Finding]
    coverage: str


class HealthTab(QWidget):
    def __init__(
        self, workspace: Workspace, drafting: Drafting, convert: Callable[[], object]
    ) -> None:
        super().__init__()
        self._workspace, self._drafting = workspace, drafting
        self._checks = Newest(workspace.workers)
        self._data: Dataset | None = None
        self._test_set: list[Source] = []
        self._awaited: Finding | None = None
        self.report: Report | None = None
        self.cards: list[FindingCard] = []
        self.run = button("Run check", self._run, "primary", "health")
        self.test_set = QPushButton(autoDefault=False)
        self.test_set.setMenu(menu := QMenu(self))
        menu.aboutToShow.connect(partial(self._list_test_sets, menu))
        self.save = button("Save as JSON…", self._save, picture="save")
        self.bar, self.status = ProgressLine(), Elided(kind="muted")
        self.bar.setFixedWidth(220)
        cancel = button("Cancel", self._reset, "link")
        self._progress = framed(across(self.bar, 4, self.status, None, cancel))
        self.verdict, self.remark = label(kind="title"), label(kind="muted", wrap=True)
        self._checked = Document()
        self.outdated = label(
            "You have edited rows since. Check again to see what is left.", "warning"
        )
        self._list, self._steps = down(), Elided()
        line = across(self._steps, None, button("Convert…", convert, "link"), margins=(10, 4, 5, 4))
        self._recipe = framed(line, "info")
        texts = self.verdict, self.remark, self.outdated
        found = scrolling(down(*texts, self._list, None, margins=(0, 4, 0, 0)))
        head = across(self.run, self.test_set, None, self.save)
        self.setLayout(down(head, self._progress, found, self._recipe, margins=(14, 10, 14, 12)))
        self.setFocusProxy(self.run)
        self._timer = QTimer(self, interval=200)
        self._timer.timeout.connect(self._show_progress)
        workspace.changed.connect(self._follow_data)
        for signal in (drafting.changed, workspace.marks.changed):
            signal.connect(self._show_recipe)
        self._follow_data()

    def choose_test_set(self, sources: Sequence[Source]) -> None:
        self._test_set = [source.anchored() for source in sources]
        names = [source.name or os.path.basename(source.path) for source in sources]
        shown = self.fontMetrics().elidedText(
            listed(names, 2) or "none", Qt.TextElideMode.ElideMiddle, 170
        )
        self.test_set.setText(literal(f"Test set: {shown}"))
        hint = "\n".join(map(str, sources)) or "A second dataset, to find rows that are in both"
        self.test_set.setToolTip(tip(hint))
        if sources:
            self._run()

    def _list_test_sets(self, menu: QMenu) -> None:
        def files() -> None:
            if paths := QFileDialog.getOpenFileNames(self, "Test set", beside)[0]:
                self.choose_test_set([Source(path) for path in paths])

        def folder() -> None:
            if path := QFileDialog.getExistingDirectory(self, "Test set", beside):
                self.choose_test_set([Source(path)])

        subject = self._drafting.subject
        beside = os.path.dirname(subject.sources[0].path)
        menu.clear()
        families = [] if subject.joins else subject.whole.families()
        others = [names for names in families if subject.main not in names]
        for names in others[:_MOST_GROUPS]:
            choose = partial(self.choose_test_set, sources_of(subject, names))
            menu.addAction(action(menu, literal(listed(names, 3)), choose))
        menu.addActions([action(menu, "Files…", files), action(menu, "Folder…", folder)])
        if self._test_set:
            menu.addAction(action(menu, "None", partial(self.choose_test_set, ())))

    def _follow_data(self) -> None:
        """Findings hold until a column or its role changes."""
        awaited, self._awaited = self._awaited, None
        subject = self._drafting.subject if self._workspace.opened else None
        data = _checked_part(subject) if subject else None
        if not (data and self._data and _same(data, self._data)):
            if not (data and self._data and _same_columns(data, self._data)):
                self.choose_test_set(())
            self._data = data
            self._reset()
        elif awaited:
            self._show_rows(awaited)

    def _reset(self) -> None:
        self._checks.cancel()
        self._show(None, "What would spoil training?", _INTRODUCTION)

    def _run(self) -> None:
        assert self._data
        options, opened = self._workspace.options, {s.path for s in self._workspace.sources}
        # Trust was given to the files that are open, not to others.
        trusted = options.trust_pickle and all(s.path in opened for s in self._test_set)
        against = tuple(map(str, self._test_set))
        options, edited = replace(options, trust_pickle=trusted), self._workspace.opened
        assert edited
        self._checked = edited.document
        work = partial(
            _check, edited.whole.select(list(self._data.entries)), edited.kept, against, options
        )
        self._checks.request(work, self._show_report, self._show_failure)
        self._show(None, "", "")
        self._timer.start()
        self._show_progress()

    def _show_progress(self) -> None:
        if self._checks.task:
            self.bar.show_status(status := self._checks.task.progress.status())
            self.status.setText(progress_text(status))

    def _show_failure(self, error: Exception) -> None:
        self._workspace.notice_change(error)
        self._show(None, "The check did not finish", problem_text(error)[0], "bad")

    def _show_report(self, report: Report) -> None:
        data = report.data
        rows = counted(len(data) if data.can_join else max(data.groups()), "row")
        verdict = counted(len(report.findings), "finding") if report.findings else "Nothing found"
        checked = f"Checked {rows} of {listed(list(data.entries), 4)}."
        self._show(report, verdict, f"{checked} {report.coverage}")

    def _show(self, report: Report | None, verdict: str, remark: str, kind: str = "muted") -> None:
        self.report = report
        self._timer.stop()
        self._progress.setVisible(self._checks.busy)
        self.run.setText("Check again" if report else "Run check")
        self.save.setEnabled(report is not None)
        self.verdict.setText(verdict)
        styled(self.remark, kind).setText(remark)
        self._list_findings()

    def _list_findings(self, most: int = _CARDS_AT_ONCE) -> None:
        empty(self._list)
        findings = self.report.findings if self.report else []
        self.cards = [
            FindingCard(found, partial(self._show_rows, found), partial(self._fix, found))
            for found in findings[:most]
        ]
        for card in self.cards:
            self._list.addWidget(card)
        if hidden := len(findings) - len(self.cards):
            more = partial(self._list_findings, 2 * most)
            self._list.addWidget(button(f"Show more of the other {hidden:,}", more, "link"))
        self._show_recipe()

    def _show_rows(self, finding: Finding) -> None:
        workspace = self._workspace
        assert workspace.whole and workspace.dataset
        name = finding.column
        name = name if name in workspace.whole else name.partition("::")[0]
        if name in workspace.dataset:
            workspace.show_rows(finding.side_by_side(), finding.title)
        else:
            self._awaited = finding
            workspace.show_column(name)

    def _step(self, finding: Finding) -> Step:
        assert finding.fix and self.report
        return step_for(finding.fix, self.report.against)

    def _fix(self, finding: Finding) -> None:
        self._drafting.keep(self._drafting.draft.with_fix(self._step(finding)))

    def _show_recipe(self) -> None:
        draft, document = self._drafting.draft, self._workspace.keeper.document
        since = self._checked.way_to(document)
        self.outdated.setVisible(bool(self.report and (since.edits or since.renames)))
        for card in self.cards:
            if card.finding.fix:
                card.show_fixed(draft.has_fix(self._step(card.finding)))
        steps = [document.changes_text] if document.changes_text else []
        steps += [form.kind.title for form in draft.forms]
        self._steps.setText(f"Your recipe: {' · '.join(steps)}")
        self._recipe.setVisible(bool(steps))

    def _save(self) -> None:
        assert self.report
        report, source = self.report, Path(self._workspace.sources[0].path)
        usual = str(source.parent / f"{source.stem}.health.json")
        if name := QFileDialog.getSaveFileName(self, "Save findings", usual, "JSON (*.json)")[0]:
            path = Path(name if Path(name).suffix else name + ".json")
            self._workspace.workers.start(
                lambda _: save_findings(report.findings, path),
                lambda _: self.remark.setText(f"Saved the findings as {path}"),
            )


def _checked_part(subject: Subject) -> Dataset:
    """Splits keep their flat names, by which a finding's rows are shown."""
    whole = subject.whole
    if subject.joins:
        return whole.select([name for name, entry in whole.entries.items() if entry.joined_name])
    return whole if subject.mismatched else subject.shown


def _same_columns(one: Dataset, other: Dataset) -> bool:
    return one.entries.keys() == other.entries.keys() and all(
        one[name] is other[name] for name in one
    )


def _same(one: Dataset, other: Dataset) -> bool:
    roles = (one.entry(name).role == other.entry(name).role for name in one)
    return _same_columns(one, other) and all(roles)


def _check(
    data: Dataset,
    kept: Mapping[str, Column],
    against: tuple[str, ...],
    options: OpenOptions,
    progress: Progress,
) -> Report:
    data.require_undamaged()
    other = open_second_dataset(against, options, progress) if against else None
    findings = check_kept(data, kept, Work(progress), other)
    return Report(only_kept(data, kept), against, findings, coverage_text(data, bool(against)))
