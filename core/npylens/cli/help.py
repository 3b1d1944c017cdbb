"""Help that lists a command's options by purpose."""

import click

_OWN = "Options"
_OPENING = {
    "Reading any source": "role classes stack folders row-axis raw salvage trust-pickle",
    "Reading pictures": "id grey resize resize-mode upright skip-bad",
    "Reading tables": "cells separator header encoding",
}
_GENERAL = {"General": "quiet help"}
# The steps stand in the order in which they apply.
_SECTIONS = {
    "convert": {
        "Output": "output to shards gzip pictures overwrite dry-run",
        "Steps: clean and choose rows": (
            "columns edits relabel rows keep where leave-out drop against embedding cut sample"
        ),
        "Steps: split and balance": "group group-by-file split fold stratify balance per-class",
        "Steps: cut a series into windows": "window stride target horizon",
        "Steps: shape": "fitted combine pad crop reshape transpose flip-channels channel",
        "Steps: scale and encode": "divide normalise encode one-hot dtype",
        "Steps: last": "shuffle rename",
        **_OPENING,
        "Running": "seed save-recipe workers scheduler quiet help",
    },
    "check": {
        _OWN: "against strict json most-rows",
        "Similar rows": "similar embedding cut predictions scores map",
        **_OPENING,
        **_GENERAL,
    },
}
_FIRST_COLUMN = 26


class Sectioned(click.Command):
    """An option that no section names is listed first, under Options."""

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        left = {
            next(flag[2:] for flag in option.opts if flag.startswith("--")): option
            for option in self.get_params(ctx)
            if isinstance(option, click.Option)
        }
        sections: dict[str, list[click.Option]] = {_OWN: []}
        for title, names in _SECTIONS.get(self.name or "", _OPENING | _GENERAL).items():
            sections[title] = [left.pop(name) for name in names.split() if name in left]
        sections[_OWN] += left.values()
        for title, options in sections.items():
            if options:
                with formatter.section(title):
                    lines = [_line(option, ctx) for option in options]
                    formatter.write_dl(lines, col_max=_FIRST_COLUMN)


def _line(option: click.Option, context: click.Context) -> tuple[str, str]:
    """Without click's additions, such as [x>=1], and as wide in every section."""
    record = option.get_help_record(context)
    assert record
    return record[0].ljust(_FIRST_COLUMN), option.help or ""
