"""Commands to paste, tried in each real shell that this machine has."""

import json
import os
import random
import shutil
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest

from npylens import NpylensError
from npylens.base.shells import options_text, shell_line

PIECES = [*"ab \"'\\$%`@,;&|<>^(){}#*?~!=-:.", "%PATH%", "$HOME", "--%", "$(x)", "1e3", "0x10"]
BEYOND_ASCII = [*"é猫‘’“”–\u00a0\t\n"]
WORDS = [
    *("", "--%", "-a.b", "--k:v", "007", "1,2", "@a", "$null", "a`nb"),
    *("50%", "%PATH%", "%PATH:a=b%", "%%PATH%%", "%", "PATH", "%"),
    *('y="a,b",c d', 'say "c"', "age>=18", "y!=guess", "D:\\", "D:\\a b\\", "it's $a [dir]=1"),
]
POWERSHELL = shutil.which("pwsh") or (os.name == "nt" and shutil.which("powershell"))


def commands(shell, pieces):
    """Pairs of words and the line that has a program record them."""
    Path("record.py").write_text(
        "import json, sys\nprint(json.dumps(sys.argv[1:]), file=open('got', 'a'))"
    )
    chance, passable = random.Random(0), []
    for _ in range(400):
        word = "".join(chance.choices(pieces, k=chance.randint(1, 6)))
        with suppress(NpylensError):
            shell_line(["a", word], shell)
            passable.append(word)
    assert len(passable) > 350
    # Without these, PowerShell gets the plain form of the command.
    plain = [w for w in passable if '"' not in w and w != "--%" and not w.endswith("\\")]
    groups = [WORDS, passable[:200], passable[200:], plain]
    return groups, [shell_line([sys.executable, "record.py", *each], shell) for each in groups]


def recorded():
    return [json.loads(line) for line in Path("got").read_text().splitlines()]


@pytest.mark.skipif(os.name == "nt", reason="needs sh")
def test_sh_passes_every_word_on():
    groups, lines = commands("sh", PIECES + BEYOND_ASCII)
    subprocess.run(["sh"], input="\n".join(lines).encode(), check=True)
    assert recorded() == groups


@pytest.mark.skipif(not POWERSHELL or "WINEPREFIX" in os.environ, reason="needs PowerShell")
@pytest.mark.parametrize("passing", ["Standard", "Legacy"])
def test_powershell_passes_every_word_on(passing):
    groups, lines = commands("PowerShell", PIECES + BEYOND_ASCII)
    script = "\n".join([f"$PSNativeCommandArgumentPassing = '{passing}'", *lines])
    Path("script.ps1").write_text(script, "utf-8-sig", newline="\n")
    quiet = {"POWERSHELL_TELEMETRY_OPTOUT": "1", "POWERSHELL_UPDATECHECK": "Off"}
    command = [POWERSHELL, "-NoProfile", "-ExecutionPolicy", "Bypass", "-File", "script.ps1"]
    subprocess.run(command, env=os.environ | quiet, check=True)
    assert recorded() == groups


@pytest.mark.skipif(os.name != "nt", reason="needs cmd")
def test_cmd_passes_every_word_on():
    groups, lines = commands("cmd", PIECES)
    for line in lines:
        subprocess.run(f'cmd /d /s /c "{line}"', check=True)
    assert recorded() == groups


@pytest.mark.parametrize(
    ("word", "powershell", "cmd"),
    [
        (r"x=D:\data\x.npy", r"a x=D:\data\x.npy", r"a x=D:\data\x.npy"),
        ("it's 1,2 @b", '''a "it's 1,2 @b"''', '''a "it's 1,2 @b"'''),
        ("it's $x", "a 'it''s $x'", '''a "it's $x"'''),
        ("%PATH% 5", "a '%PATH% 5'", 'a %"PATH"%" 5"'),
        (
            'y="a b"',
            """& { $PSNativeCommandArgumentPassing = 'Legacy'; a '"y=""a b""\"' }""",
            'a "y=""a b"""',
        ),
    ],
)
def test_a_command_is_no_harder_to_read_than_it_must_be(word, powershell, cmd):
    assert shell_line(["a", word], "PowerShell") == powershell
    assert shell_line(["a", word], "cmd") == cmd


@pytest.mark.parametrize(
    ("shell", "word"),
    [("cmd", "a\nb"), ("cmd", "a" * 8200), ("PowerShell", 'a\\" b')],
    ids=range(3),
)
def test_what_a_shell_cannot_pass_on_is_refused(shell, word):
    with pytest.raises(NpylensError, match=rf"{shell} cannot pass on .* npylens run RECIPE"):
        shell_line(["npylens", word], shell)


def test_options_name_the_shell_only_where_it_matters():
    both = "PowerShell", "cmd"
    assert options_text(["--against", r"D:\my set"], both) == r'--against "D:\my set"'
    assert options_text(["--against", "$a"], both) == (
        """--against '$a' (in PowerShell) or --against "$a" (in cmd)"""
    )
    assert options_text(['a"b'], both) == '"a""b" (in cmd)'
