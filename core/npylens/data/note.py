"""What the user should know about a dataset."""

from dataclasses import dataclass
from typing import Literal

from npylens.base.errors import NpylensError


@dataclass(frozen=True)
class Note:
    """Something the user should know.

    "unpaired" columns can be inspected, but their rows do not line up, so they are not converted.
    A "damaged" source is only shown in the window, until the user picks the remedy.
    """

    text: str
    level: Literal["info", "unpaired", "damaged"] = "info"
    remedy: str = ""
    """The open option that answers it."""
    details: tuple[str, ...] = ()
    columns: tuple[str, ...] = ()
    """The note holds while all of these are in the dataset."""

    def refusal(self) -> NpylensError:
        return NpylensError(self.text, self.remedy, self.details)
