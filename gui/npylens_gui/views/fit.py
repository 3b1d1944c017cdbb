"""Will it fit? The cost of each way to load the data, against a machine's memory."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QGuiApplication, QShowEvent
from PySide6.QtWidgets import QDoubleSpinBox, QSpinBox, QWidget

from npylens.app.advice import advise
from npylens.base.wording import size_text
from npylens.data.estimate import USABLE_SHARE, free_memory
from npylens_gui.controls import (
    Choice,
    across,
    button,
    code_box,
    down,
    framed,
    label,
    named,
    scrolling,
)
from npylens_gui.views.bars import Bar, Bars
from npylens_gui.workspace import Workspace

_GPU_NOTE = (
    "Peak memory for the data alone. A model's own memory, on the GPU or off it, is not counted."
)
# Bars stop at this many budgets, so that the budget's line stays clear of the edge.
_WIDEST = 40


class FitView(QWidget):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self.batch = named(
            QSpinBox(
                minimum=1,
                maximum=1_000_000,
            ),
            "Batch size",
        )
        self.batch.setValue(min(workspace.batch.rows, self.batch.maximum()))
        self.machine = Choice("Whose memory to compare with", 17)
        self.machine.addItems(["This machine", "Another machine"])
        self.memory = QDoubleSpinBox(decimals=2, minimum=0.01, maximum=100_000, suffix=" GB")
        named(self.memory, "Type the memory of another machine, such as a hosted notebook")
        self.sentence, self.code = label(kind="strong", wrap=True), code_box()
        self.code.setMinimumHeight(90)
        self.bars = Bars(self.fontMetrics().height() + 12)
        self.copy = button("Copy code", self._copy, picture="copy")
        settings = (label("Batch size"), self.batch, 12, label("Memory of"), self.machine)
        chart = framed(down(self.bars, label(_GPU_NOTE, "small", wrap=True), margins=12), "card")
        verdict = framed(down(self.sentence, margins=12), "info")
        head = across(label("CODE THAT RUNS AS IT IS", "heading"), None, self.copy)
        parts = across(*settings, self.memory, None), verdict, chart, head, self.code
        column = down(*parts, margins=(14, 10, 14, 14), spacing=10)
        column.setStretchFactor(self.code, 1)
        self.setLayout(down(scrolling(column)))
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        if typed := workspace.settings.items("typed memory", 1, float):
            self.memory.setValue(typed[0])
            self.machine.setCurrentIndex(1)
        self.batch.valueChanged.connect(workspace.batch.set_rows)
        workspace.batch.changed.connect(self._advise)
        self.machine.activated.connect(self._remember_machine)
        self.memory.valueChanged.connect(self._use_typed_memory)
        workspace.changed.connect(self._advise)

    def showEvent(self, event: QShowEvent) -> None:
        self._advise()

    def _use_typed_memory(self) -> None:
        self.machine.setCurrentIndex(1)
        self._remember_machine()

    def _remember_machine(self) -> None:
        typed = [self.memory.value()] if self.machine.currentIndex() else []
        self._workspace.settings.set_items("typed memory", 1, typed)
        self._advise()

    def _advise(self) -> None:
        workspace, scene = self._workspace, self._workspace.scene
        if not (scene and workspace.whole and self.isVisible()):
            return
        budget = int(self.memory.value() * 1e9)
        if self.machine.currentIndex() == 0:
            budget = max(free_memory(), 1)
            self.memory.blockSignals(True)
            self.memory.setValue(budget / 1e9)
            self.memory.blockSignals(False)
        target = scene.partner.name if scene.partner else next(iter(scene.labels), None)
        opened = workspace.source or workspace.whole, workspace.sources, workspace.options
        advice = advise(*opened, scene.main, target, self.batch.value(), budget, scene.faint)
        width = min(max(budget * 1.1, *(cost.bytes for cost in advice.costs)), budget * _WIDEST)
        bars = []
        for cost in advice.costs:
            roomy = cost.bytes <= budget * USABLE_SHARE
            colour = "good" if roomy else "warning" if cost.fits(budget) else "bad"
            verdict = "" if roomy else "tight:  " if cost.fits(budget) else "too big:  "
            figure = verdict + size_text(cost.bytes)
            bars.append(Bar(cost.label, figure, cost.bytes / width, colour, cost.meaning))
        free = "" if self.machine.currentIndex() else " free"
        self.bars.show_bars(bars, (budget / width, size_text(budget) + free))
        self.sentence.setText(advice.sentence)
        self.code.setPlainText(advice.code)
        self.copy.setText("Copy code")

    def _copy(self) -> None:
        QGuiApplication.clipboard().setText(self.code.toPlainText())
        self.copy.setText("Copied")
