"""Commands to paste into a shell, in which every word arrives as it is."""

import re
import shlex
import sys
from collections.abc import Sequence
from contextlib import suppress
from typing import Literal

from npylens.base.errors import NpylensError

Shell = Literal["sh", "PowerShell", "cmd"]
SHELLS: tuple[Shell, ...] = ("PowerShell", "cmd") if sys.platform == "win32" else ("sh",)
"""Those of this system, the usual one first."""

# What PowerShell and cmd both leave alone: as it is, and between double quotes.
_BARE = re.compile(r"--?[a-z][a-z-]*(=\w+)?|\d+|[A-Za-z_][\w\\/:.=-]*", re.ASCII)
_INERT = re.compile(r'[^"“”„$`%\x00-\x1f]+(?<!\\)')
# Before 7.3, PowerShell passes these on wrongly. It takes --% for its own, even in quotes.
_MANGLED = re.compile(r'|--%|.*".*|.*\s.*\\', re.DOTALL)
_AS_BEFORE_7_3 = "$PSNativeCommandArgumentPassing = 'Legacy'"
_LONGEST_LINE = {"PowerShell": 32_000, "cmd": 8_191}


def shell_line(words: Sequence[str], shell: Shell = SHELLS[0]) -> str:
    """Refuses words that the shell cannot pass on."""
    if shell == "sh":
        return shlex.join(words)
    line = _powershell_line(words) if shell == "PowerShell" else " ".join(map(_cmd_word, words))
    if len(line) > _LONGEST_LINE[shell]:
        raise _beyond(shell, f"a command of {len(line):,} characters")
    return line


def options_text(words: Sequence[str], shells: Sequence[Shell] = SHELLS) -> str:
    """Options to add to a command, when it is not known in which shell that is typed."""
    lines: dict[Shell, str] = {}
    for shell in shells:
        with suppress(NpylensError):
            line = shell_line(["npylens", *words], shell)
            if line.startswith("npylens "):
                lines[shell] = line.removeprefix("npylens ")
    if len(lines) == len(shells) and len(set(lines.values())) == 1:
        return lines[shells[0]]
    return " or ".join(f"{line} (in {shell})" for shell, line in lines.items()) or repr(words)


def _powershell_line(words: Sequence[str]) -> str:
    line = " ".join(map(_powershell_word, words))
    if not _BARE.fullmatch(words[0]):
        line = f"& {line}"
    if any(map(_MANGLED.fullmatch, words)):
        return f"& {{ {_AS_BEFORE_7_3}; {line} }}"
    return line


def _powershell_word(word: str) -> str:
    if _BARE.fullmatch(word):
        return word
    if _INERT.fullmatch(word):
        return f'"{word}"'
    if _MANGLED.fullmatch(word):
        # PowerShell counts the quotes before a blank, and its versions count \" differently.
        if re.search(r'\\".*[\s\x1c-\x1f]', word, re.DOTALL):
            raise _beyond("PowerShell", repr(word))
        word = _for_the_program(word)
    # It takes curly quotes for straight ones.
    return "'" + re.sub("(['‘’‚‛])", r"\1\1", word) + "'"


def _cmd_word(word: str) -> str:
    if _BARE.fullmatch(word):
        return word
    if re.search(r"[\r\n\x1a]", word):
        raise _beyond("cmd", repr(word))
    # %NAME% is replaced even in quotes. But %"NAME"% names no variable, and stays.
    return "%".join(_for_the_program(part) if part else "" for part in word.split("%")) or '""'


def _for_the_program(word: str) -> str:
    """As Windows programs read it. A quote is doubled, so that no shell thinks the text ends."""
    return '"' + re.sub(r'(\\+)(?="|\Z)', r"\1\1", word).replace('"', '""') + '"'


def _beyond(shell: Shell, what: str) -> NpylensError:
    return NpylensError(
        f"{shell} cannot pass on {what}. Save the recipe, and use: npylens run RECIPE.json"
    )
