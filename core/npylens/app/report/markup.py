"""Builds HTML in which every string is text, unless it was itself built here."""

import html
from collections.abc import Iterable, Sequence
from importlib.resources import files

from npylens.storage.files import valid_text

_VOID = frozenset(["img", "meta"])
_CONTROLS = {code: f"\\x{code:02x}" for code in (*range(9), *range(11, 32), *range(127, 160))}


class Html(str):
    """Markup. Whatever a string's own methods make of it is text again."""


Content = str | None | Iterable["Content"]


def markup(*content: Content) -> Html:
    return Html("".join(map(_markup_of, content)))


def _markup_of(content: Content) -> str:
    if isinstance(content, str):
        return content if isinstance(content, Html) else _escaped(content)
    return markup(*content) if content else ""


def _escaped(text: str) -> str:
    return html.escape(valid_text(text).translate(_CONTROLS))


def tag(name: str, /, *content: Content, **attributes: object) -> Html:
    """`name` may bring classes, as in `div.card`. An attribute's _ stands for a hyphen."""
    name, *classes = name.split(".")
    given = attributes | ({"class": " ".join(classes)} if classes else {})
    pairs = "".join(f' {key.replace("_", "-")}="{_escaped(str(v))}"' for key, v in given.items())
    opening = f"<{name}{pairs}>"
    return Html(opening if name in _VOID else f"{opening}{markup(*content)}</{name}>")


def table(headings: Sequence[str], lines: Iterable[Sequence[Content]], right: range) -> Html:
    """The columns `right` hold numbers."""

    def line(kind: str, cells: Sequence[Content]) -> Html:
        names = (f"{kind}.number" if at in right else kind for at in range(len(cells)))
        return tag("tr", map(tag, names, cells))

    body = tag("tbody", (line("td", cells) for cells in lines))
    return tag("div.scroll", tag("table", tag("thead", line("th", headings)), body))


def style(*names: str) -> Html:
    sheets = (files(__package__).joinpath(f"{name}.css").read_text("utf-8") for name in names)
    return tag("style", Html("".join(sheets)))
