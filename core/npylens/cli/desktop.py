"""The command that puts the window in the system's menu."""

import click

from npylens.cli.parsing import flag
from npylens.cli.terminal import quiet_option, say_unless_quiet


@click.command()
@flag("--remove", "Take both away again.")
@quiet_option
def shortcut(remove: bool) -> None:
    """Add the window to the menu, and to "Open with" for .npy.

    For this user only, on Linux and Windows. Run it again if you move or reinstall Python.
    """
    from npylens.app.shortcut import add_shortcut, remove_shortcut

    if remove:
        say_unless_quiet("Removed the shortcut." if remove_shortcut() else "There is no shortcut.")
    else:
        entry = add_shortcut()
        say_unless_quiet(f'Added npylens to the menu, and to "Open with" for .npy: {entry}')
