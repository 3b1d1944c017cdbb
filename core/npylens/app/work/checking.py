"""Checks a dataset as the user has edited it."""

from collections.abc import Mapping
from dataclasses import replace

from npylens.app.work.edited import only_kept
from npylens.base.threads import Work
from npylens.data.column import Column, Indices
from npylens.data.dataset import Dataset
from npylens.health import Finding, check


def check_kept(
    data: Dataset, kept: Mapping[str, Column], work: Work, against: Dataset | None
) -> list[Finding]:
    """Only the `kept` rows are looked at, and the findings name them by their source rows."""

    def in_source(column: str, rows: Indices | None) -> Indices | None:
        own = kept.get(column) if column in data else kept.get(column.partition("::")[0])
        return rows if own is None or rows is None else own.read(rows)

    findings = []
    for found in check(only_kept(data, kept), work, against):
        rows, groups = in_source(found.column, found.rows), in_source(found.column, found.groups)
        assert rows is not None
        if found.partner_split:
            found = replace(found, partners=in_source(found.partner_column, found.partners))
        findings.append(replace(found, rows=rows, groups=groups))
    return findings
