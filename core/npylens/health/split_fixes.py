"""A step acts on a column in every split, so a fix for one split must suit the others."""

from dataclasses import replace

from npylens.base.file_names import training_split
from npylens.health.finding import LEAKS, Finding, Fix
from npylens.health.subjects import Table


def with_fixes_for_all_splits(findings: list[Finding], tables: list[Table]) -> list[Finding]:
    splits = [table.split for table in tables if table.split]
    if not splits:
        return findings
    training = training_split(splits)
    plain_names = {part.name: part.plain_name for table in tables for part in table.parts}
    reported = {(each.kind, each.split, plain_names.get(each.column)) for each in findings}

    def suitable(finding: Finding, fix: Fix) -> Fix | None:
        name = plain_names.get(finding.column, finding.column)
        if fix.action == "balance" or fix.kind in LEAKS:
            holds = finding.split == training
        elif fix.action in ("narrow", "grey"):
            having = (t.split for t in tables if any(p.plain_name == name for p in t.parts))
            holds = all((finding.kind, split, name) in reported for split in having)
        else:
            holds = True
        return replace(fix, column=name if fix.column else "") if holds else None

    return [replace(each, fix=suitable(each, each.fix)) if each.fix else each for each in findings]
