"""How numbers, lists and pairs are written in options and in the fields of a form."""

import re
from collections.abc import Mapping, Sequence

_NUMBER = re.compile(r"[-+]?((\d+\.?\d*|\.\d+)(e[-+]?\d+)?|nan|inf)", re.ASCII | re.IGNORECASE)
_QUOTED = r'"(?:[^"]|"")*"'


def number_in(text: str) -> int | float | None:
    """Whole numbers stay exact. True is 1, and false 0."""
    if text.lower() in ("true", "false"):
        return int(text.lower() == "true")
    if re.fullmatch(r"[-+]?\d{1,20}", text, re.ASCII):
        return int(text)
    if not _NUMBER.fullmatch(text):
        return None
    number = float(text)
    return int(number) if number.is_integer() and abs(number) < 2**64 else number


def _quoted(text: str, marks: str) -> str:
    bare = text and text == text.strip() and not set(text) & set(f'"\r\n{marks}')
    return text if bare else '"' + text.replace('"', '""') + '"'


def quoted_list(texts: Sequence[str]) -> str:
    """A line of CSV, so that a comma can be part of a name."""
    return ",".join(_quoted(text, ",") for text in texts)


def quoted_pairs(pairs: Mapping[str, str], mark: str, between: str = ",") -> str:
    """As `a:b,c:d`. A name that holds a comma or the mark is put in double quotes."""
    sides = ((_quoted(one, "," + mark), _quoted(other, "," + mark)) for one, other in pairs.items())
    return between.join(map(mark.join, sides))


def pairs_in(text: str, mark: str) -> dict[str, str]:
    """The reverse of `quoted_pairs`. Raises ValueError, also if a name is given twice."""
    side = rf'(\s*{_QUOTED}\s*|[^",{mark}]+)'
    pattern = re.compile(rf"{side}{mark}{side}(?:,|\Z)")
    pairs: dict[str, str] = {}
    place, text = 0, text.strip()
    while place < len(text) or not pairs:
        found = pattern.match(text, place)
        if not found or not all(map(str.strip, found.groups())) or _bare(found[1]) in pairs:
            raise ValueError(text)
        pairs[_bare(found[1])], place = _bare(found[2]), found.end()
    return pairs


def _bare(text: str) -> str:
    text = text.strip()
    return text[1:-1].replace('""', '"') if text.startswith('"') else text
