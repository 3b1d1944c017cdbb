"""Light and dark colours, and the style sheet made from them."""

from dataclasses import asdict, dataclass
from functools import cache
from pathlib import Path
from string import Template

from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtGui import QColor, QGuiApplication, QPalette
from PySide6.QtWidgets import QApplication

from npylens_resources import ICONS

MODES = "System", "Light", "Dark"


@dataclass(frozen=True)
class Colours:
    panel: str
    canvas: str
    raised: str
    tile: str
    line: str
    text: str
    muted: str
    accent: str
    button: str
    """An accent that white text can stand on."""
    tint: str
    good: str
    bad: str
    warning: str
    warning_tint: str


LIGHT = Colours(
    panel="#f5f6f8",
    canvas="#ffffff",
    raised="#ffffff",
    tile="#eef0f4",
    line="#dcdfe5",
    text="#1c2027",
    muted="#646c7a",
    accent="#3d63dd",
    button="#3d63dd",
    tint="#e7edfe",
    good="#1a8049",
    bad="#cc3340",
    warning="#a86500",
    warning_tint="#fff4dc",
)
DARK = Colours(
    panel="#1d2026",
    canvas="#15171c",
    raised="#272b33",
    tile="#22252c",
    line="#343943",
    text="#e6e8ec",
    muted="#9aa2b1",
    accent="#7d9bff",
    button="#4468e0",
    tint="#252f4d",
    good="#4cc38a",
    bad="#ff7a85",
    warning="#f0b44c",
    warning_tint="#372d18",
)


class Theme(QObject):
    changed = Signal()
    """For widgets that keep colours. Those that ask `colours()` as they paint need nothing."""

    def __init__(self) -> None:
        super().__init__()
        self.mode = "System"
        self.colours = LIGHT
        self._applied = self._dressed = False
        QGuiApplication.styleHints().colorSchemeChanged.connect(self._apply)

    def choose(self, mode: str) -> None:
        self.mode = mode if mode in MODES else "System"
        # This also colours the title bar, where the system can.
        QGuiApplication.styleHints().setColorScheme(Qt.ColorScheme(MODES.index(self.mode)))
        self._apply()

    def dress(self) -> None:
        """Call once the first widgets stand: under a style sheet, each takes twice as long."""
        if not self._dressed:
            self._dressed = True
            self._set_style_sheet()

    def _apply(self) -> None:
        app = _application()
        system_dark = app.styleHints().colorScheme() == Qt.ColorScheme.Dark
        wanted = DARK if self.mode == "Dark" or (self.mode == "System" and system_dark) else LIGHT
        if self._applied and wanted == self.colours:
            return
        if not self._applied:
            app.setStyle("Fusion")
        self.colours, self._applied = wanted, True
        app.setPalette(_palette(wanted))
        if self._dressed:
            self._set_style_sheet()
        self.changed.emit()

    def _set_style_sheet(self) -> None:
        app, wanted = _application(), self.colours
        sheet = Template(Path(__file__).with_name("style.qss").read_text("utf-8"))
        size = app.font().pointSizeF()
        sizes = {"small": f"{size * 0.85:.1f}pt", "large": f"{size * 1.35:.1f}pt"}
        sizes["huge"] = f"{size * 2.3:.1f}pt"
        app.setStyleSheet(sheet.substitute(asdict(wanted), icons=ICONS.as_posix(), **sizes))


def _application() -> QApplication:
    app = QApplication.instance()
    assert isinstance(app, QApplication)
    return app


@cache
def theme() -> Theme:
    return Theme()


def colours() -> Colours:
    return theme().colours


def _palette(shades: Colours) -> QPalette:
    palette, role = QPalette(QColor(shades.raised), QColor(shades.panel)), QPalette.ColorRole
    for roles, colour in (
        ((role.Base,), shades.canvas),
        ((role.AlternateBase,), shades.panel),
        ((role.Text, role.WindowText, role.ButtonText, role.ToolTipText), shades.text),
        ((role.PlaceholderText,), shades.muted),
        ((role.Highlight, role.Accent), shades.button),
        ((role.Link,), shades.accent),
        ((role.HighlightedText,), "#ffffff"),
        ((role.ToolTipBase,), shades.raised),
    ):
        for each in roles:
            palette.setColor(each, QColor(colour))
    for each in (role.Text, role.WindowText, role.ButtonText):
        palette.setColor(QPalette.ColorGroup.Disabled, each, QColor(shades.muted))
    return palette
