"""The `npylens` command. Exits 0 on success, 1 when it refuses or fails, and 2 for wrong usage."""

import io
import os
import sys

import click

from npylens.base.errors import Cancelled, NpylensError
from npylens.base.version import VERSION
from npylens.cli.converting import convert, run, verify
from npylens.cli.desktop import shortcut
from npylens.cli.inspecting import check, info, show, stats
from npylens.cli.terminal import say


class _InOrderOfUse(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)


@click.group(
    cls=_InOrderOfUse,
    commands=[info, stats, check, show, convert, run, verify, shortcut],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(VERSION, prog_name="npylens")
def command() -> None:
    """Inspect and convert machine-learning datasets that are too big for RAM.

    \b
    A SOURCE is [NAME=]PATH[::PART], as in:
      photos/               a folder, an archive, a file or a glob
      x=images.npy          under a name of your choice
      data.h5::train/x      one array or table column of a file
      x=table.npy::0:17     a slice of the last axis

    `npylens COMMAND --help` lists a command's options. For the window, run npylens-gui.
    """


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        # click would expand globs on Windows, and a path that exists is to be taken as written.
        sys.exit(
            command.main(prog_name="npylens", standalone_mode=False, windows_expand_args=False)
        )
    except click.ClickException as error:
        usage = io.StringIO()
        error.show(usage)
        say(usage.getvalue().rstrip(), to_stderr=True)
        sys.exit(error.exit_code)
    except NpylensError as error:
        message = error.message
    except (click.Abort, Cancelled):
        message = "Stopped. A conversion keeps its finished work: run it again to resume."
    except Exception as error:
        if os.environ.get("NPYLENS_DEBUG"):
            raise
        message = f"Unexpected {type(error).__name__}: {error}. Set NPYLENS_DEBUG=1 to see where."
    say("npylens: " + message, to_stderr=True)
    sys.exit(1)
