"""Follows a page of the manual."""

import re
import shlex
import sys
from pathlib import Path
from unittest import mock

from support import cli

ROOT = Path(__file__).parent.parent


def follow(page):
    """Runs a page's `npylens` commands and Python in order. Returns (variables, printed text)."""
    variables, printed = {}, ""
    blocks = re.findall(
        r"^```(sh|python)\n(.*?)^```", (ROOT / page).read_text("utf-8"), re.S | re.M
    )
    with mock.patch.object(sys, "path", [str(Path.cwd()), *sys.path]):
        for language, code in blocks:
            if language == "python":
                exec(compile(code, page, "exec"), variables)
                continue
            for line in code.replace("\\\n", " ").splitlines():
                program, *arguments = shlex.split(line, comments=True)
                if program == "npylens":
                    printed += cli(*arguments)[0]
    return variables, printed
