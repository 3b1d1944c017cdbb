"""Finds what would spoil training."""

from npylens.health.checking import check, rows_to_drop
from npylens.health.finding import DROPPABLE, KINDS, Finding, Fix, findings_json

__all__ = ["DROPPABLE", "KINDS", "Finding", "Fix", "check", "findings_json", "rows_to_drop"]
