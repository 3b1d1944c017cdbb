"""Small widgets in the window's style. Qt reads text as markup; these show it as typed."""

import html
from collections.abc import Callable
from typing import TypeVar

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QAction, QFontDatabase, QKeySequence, QPainter, QPaintEvent, QWheelEvent
from PySide6.QtWidgets import (
    QBoxLayout,
    QComboBox,
    QFrame,
    QHeaderView,
    QLabel,
    QLayout,
    QPlainTextEdit,
    QPushButton,
    QScrollArea,
    QSizePolicy,
    QSlider,
    QStyle,
    QStyledItemDelegate,
    QStyleOptionComboBox,
    QStylePainter,
    QTableWidget,
    QToolButton,
    QWidget,
)

from npylens_gui.icons import NEUTRAL, icon

Widget = TypeVar("Widget", bound=QWidget)
Item = QWidget | QLayout | int | None
"""In a layout, a number is a gap of that many pixels, and None takes the spare room."""
Margins = int | tuple[int, int, int, int]

ENTER_KEYS = Qt.Key.Key_Return, Qt.Key.Key_Enter
CHOOSING_KEYS = *ENTER_KEYS, Qt.Key.Key_Space
WHEEL_NOTCH = 120


class Notches:
    """Adds up a wheel's turns, since a touchpad sends a notch in many small parts."""

    def __init__(self) -> None:
        self._turned = 0

    def completed_by(self, event: QWheelEvent) -> int:
        """Upwards counts as positive."""
        self._turned += event.angleDelta().y()
        notches = int(self._turned / WHEEL_NOTCH)
        self._turned -= notches * WHEEL_NOTCH
        return notches


def styled(widget: Widget, kind: str) -> Widget:
    """Gives a widget one of the variants in style.qss."""
    if widget.property("kind") != kind:
        widget.setProperty("kind", kind)
        if widget.testAttribute(Qt.WidgetAttribute.WA_WState_Polished):
            widget.style().unpolish(widget)
            widget.style().polish(widget)
    return widget


def tip(text: str) -> str:
    """A tooltip that shows `text` as typed."""
    style = "pre-wrap" if len(text) > 70 else "pre"
    return f'<p style="white-space:{style}">{html.escape(text[:2000])}</p>' if text else ""


def named(widget: Widget, name: str) -> Widget:
    """Names a control that has no text, for its tooltip and for screen readers."""
    widget.setAccessibleName(name)
    widget.setToolTip(tip(name))
    return widget


def literal(text: str) -> str:
    """For buttons, menus and tabs, where & marks a shortcut and a tab starts one."""
    return text.replace("&", "&&").replace("\t", " ")


def label(text: str = "", kind: str = "", wrap: bool = False) -> QLabel:
    widget = styled(QLabel(), kind)
    widget.setTextFormat(Qt.TextFormat.PlainText)
    widget.setText(text)
    widget.setWordWrap(wrap)
    if wrap:
        # A long path has no place to break, and must not widen the window.
        widget.setMinimumWidth(40)
        widget.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
    return widget


class Elided(QLabel):
    """One line that shortens to fit, with the whole text as its tooltip."""

    def __init__(self, text: str = "", kind: str = "") -> None:
        super().__init__()
        self.setTextFormat(Qt.TextFormat.PlainText)
        styled(self, kind).setText(text)

    def setText(self, text: str) -> None:
        super().setText(" ".join(text.splitlines()))
        self.setToolTip(tip(text))

    def minimumSizeHint(self) -> QSize:
        return QSize(16, super().minimumSizeHint().height())

    def paintEvent(self, event: QPaintEvent) -> None:
        text = self.fontMetrics().elidedText(
            self.text(), Qt.TextElideMode.ElideMiddle, self.width()
        )
        with QPainter(self) as painter:
            painter.drawText(self.rect(), self.alignment(), text)


class Choice(QComboBox):
    """A drop-down whose longest item does not set its width, and that scrolling cannot change."""

    def __init__(self, hint: str, letters: int = 10) -> None:
        super().__init__()
        named(self, hint)
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.setMinimumContentsLength(letters)
        self.setMaxVisibleItems(18)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setItemDelegate(QStyledItemDelegate(self))

    def showPopup(self) -> None:
        self.view().setMinimumWidth(min(self.view().sizeHintForColumn(0) + 28, 520))
        super().showPopup()

    def paintEvent(self, event: QPaintEvent) -> None:
        option, part = QStyleOptionComboBox(), QStyle.ComplexControl.CC_ComboBox
        self.initStyleOption(option)
        field = self.style().subControlRect(
            part, option, QStyle.SubControl.SC_ComboBoxEditField, self
        )
        room = field.width() - (0 if self.itemIcon(self.currentIndex()).isNull() else 20)
        text = self.fontMetrics().elidedText(self.currentText(), Qt.TextElideMode.ElideRight, room)
        option.currentText = text
        with (painter := QStylePainter(self)):
            painter.drawComplexControl(part, option)
            painter.drawControl(QStyle.ControlElement.CE_ComboBoxLabel, option)

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()


def button(
    text: str, pressed: Callable[[], object], kind: str = "", picture: str = ""
) -> QPushButton:
    widget = styled(QPushButton(literal(text)), kind)
    widget.setAutoDefault(False)
    if picture:
        widget.setIcon(icon(picture, "#ffffff" if kind == "primary" else NEUTRAL, gap=4))
        widget.setIconSize(QSize(20, 16))
    widget.clicked.connect(lambda: pressed())
    return widget


def icon_button(picture: str, hint: str, pressed: Callable[[], object]) -> QToolButton:
    widget = named(QToolButton(), hint)
    widget.setIcon(icon(picture))
    widget.clicked.connect(lambda: pressed())
    return widget


def action(
    parent: QWidget,
    text: str,
    triggered: Callable[[], object],
    keys: str = "",
    picture: str = "",
    hint: str = "",
) -> QAction:
    result = QAction(text, parent)
    result.setShortcut(QKeySequence(keys))
    if picture:
        result.setIcon(icon(picture))
    shown = result.shortcut().toString(QKeySequence.SequenceFormat.NativeText)
    hint = hint or result.iconText()
    result.setToolTip(tip(f"{hint}  ({shown})" if keys else hint))
    result.triggered.connect(lambda: triggered())
    return result


def slider(name: str, maximum: int = 0, value: int = 0) -> QSlider:
    widget = named(QSlider(Qt.Orientation.Horizontal), name)
    widget.setMaximum(min(maximum, (1 << 31) - 1))
    widget.setPageStep(max(1, widget.maximum() // 10))
    widget.setValue(min(value, widget.maximum()))
    return widget


def fixed_table(name: str, columns: int, padding: int) -> QTableWidget:
    """A small table that cannot be edited, with columns of equal width."""
    table = QTableWidget(0, columns)
    table.setAccessibleName(name)
    table.setShowGrid(False)
    table.setWordWrap(False)
    table.setTabKeyNavigation(False)
    table.setEditTriggers(QTableWidget.EditTrigger.NoEditTriggers)
    table.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
    table.verticalHeader().setMinimumSectionSize(10)
    table.verticalHeader().setDefaultSectionSize(table.fontMetrics().height() + padding)
    return table


def code_box(text: str = "") -> QPlainTextEdit:
    box = QPlainTextEdit(readOnly=True)
    box.setPlainText(text)
    box.setTabChangesFocus(True)
    font = QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont)
    font.setPointSizeF(box.font().pointSizeF())
    box.setFont(font)
    return box


def across(*items: Item, margins: Margins = 0, spacing: int = 8) -> QBoxLayout:
    return _box(QBoxLayout.Direction.LeftToRight, items, margins, spacing)


def down(*items: Item, margins: Margins = 0, spacing: int = 8) -> QBoxLayout:
    return _box(QBoxLayout.Direction.TopToBottom, items, margins, spacing)


def framed(layout: QLayout, kind: str = "") -> QFrame:
    frame = styled(QFrame(), kind)
    frame.setLayout(layout)
    return frame


def growing(widget: Widget) -> Widget:
    """Takes the spare width of its line."""
    policy = widget.sizePolicy()
    policy.setHorizontalPolicy(QSizePolicy.Policy.Expanding)
    widget.setSizePolicy(policy)
    return widget


def scrolling(layout: QLayout) -> QScrollArea:
    area = QScrollArea(widgetResizable=True)
    area.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
    area.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    area.setWidget(framed(layout))
    return area


def empty(layout: QLayout) -> None:
    while item := layout.takeAt(0):
        if widget := item.widget():
            widget.hide()
            widget.deleteLater()
        elif inner := item.layout():
            empty(inner)


def _box(
    direction: QBoxLayout.Direction, items: tuple[Item, ...], margins: Margins, spacing: int
) -> QBoxLayout:
    layout = QBoxLayout(direction)
    layout.setContentsMargins(*((margins,) * 4 if isinstance(margins, int) else margins))
    layout.setSpacing(spacing)
    for item in items:
        if item is None:
            layout.addStretch(1)
        elif isinstance(item, int):
            layout.addSpacing(item)
        elif isinstance(item, QLayout):
            layout.addLayout(item)
        else:
            layout.addWidget(item)
    return layout
