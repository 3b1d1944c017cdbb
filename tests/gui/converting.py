"""What a user does to convert."""

from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QMenu

from gui.clicks import click, dialog
from npylens_gui.jobs.bar import JobsBar


def use_tool(window, text):
    (tool,) = (tool for tool in window.toolbar.actions() if tool.iconText() == text)
    click(window.toolbar.widgetForAction(tool))
    return dialog()


def pick_from(button, text):
    """Clicks an entry of a button's menu. Clicking the button itself would block the test."""
    menu = button.menu()
    menu.popup(button.mapToGlobal(button.rect().bottomLeft()))
    for inner in menu.findChildren(QMenu):
        if any(entry.text().startswith(text) for entry in inner.actions()):
            # The pointer would open it only after a delay.
            menu.setActiveAction(inner.menuAction())
            QTest.keyClick(menu, Qt.Key.Key_Right)
            assert inner.isVisible()
            menu = inner
    (entry,) = (entry for entry in menu.actions() if entry.text().startswith(text))
    click(menu, menu.actionGeometry(entry).center())


def type_into(box, text):
    box.selectAll()
    QTest.keyClick(box, Qt.Key.Key_Delete)
    QTest.keyClicks(box, text)


def add_step(convert, title, **texts):
    pick_from(convert.steps.add, title)
    for name, text in texts.items():
        type_into(convert.steps.controls[name], text)


def job_lines(window):
    """From the top down."""
    QApplication.processEvents()
    return sorted(window.findChild(JobsBar).lines.values(), key=lambda line: line.y())


def clipboard():
    return QApplication.clipboard().text()
