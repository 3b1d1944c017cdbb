"""What a user does to the window, and what they see in it."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeySequence
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QAbstractButton, QApplication, QMenu


def click(widget, *position):
    QTest.mouseClick(widget, Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier, *position)


def press_button(parent, text):
    buttons = parent.findChildren(QAbstractButton)
    (button,) = (button for button in buttons if button.isVisible() and button.text() == text)
    click(button)


def press(keys):
    """To the widget that has the focus, as a keyboard does."""
    assert QApplication.focusWidget(), "nothing has the focus"
    QTest.keySequence(QApplication.focusWidget(), QKeySequence(keys))


def choose(box, text):
    place = box.findText(text)
    assert place >= 0, [box.itemText(at) for at in range(box.count())]
    box.setCurrentIndex(place)
    box.activated.emit(place)
    box.textActivated.emit(text)


def type_into(field, text):
    field.selectAll()
    QTest.keyClicks(field, text)


def dialog():
    return QApplication.activeModalWidget()


def tile_colour(window, place, x=0.5, y=0.5):
    """The colour on the screen at a point of a tile."""
    gallery = window.tabs.gallery
    rect = gallery.tile_rect(place)
    point = rect.left() + int(rect.width() * x), rect.top() + int(rect.height() * y)
    return list(gallery.grab().toImage().pixelColor(*point).getRgb()[:3])


def use_menu(window, *texts):
    """Goes through the menu bar, by the beginnings of the entries."""
    menu = window.menuBar()
    for text in texts:
        entry = next(e for e in menu.actions() if e.text().replace("&", "").startswith(text))
        assert entry.isEnabled() and entry.isVisible(), text
        menu.setActiveAction(entry)
        # Not entry.menu(), with which an older PySide6 takes the menu from its owner.
        below = next((m for m in window.findChildren(QMenu) if m.menuAction() is entry), None)
        if not below:
            QTest.keyClick(menu, Qt.Key.Key_Return)
        menu = below
    # Without a window manager, nothing gives the keys back.
    (dialog() or window).activateWindow()
