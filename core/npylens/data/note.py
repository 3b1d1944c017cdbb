"""What the user should know about a dataset."""

from dataclasses import dataclass
from typing import Literal

from npylens.base.errors import NpylensError
from npylens.base.remedies import Remedy, remedies_in


@dataclass(frozen=True)
class Note:
    """Something the user should know.

    "unpaired" columns can be inspected, but their rows do not line up, so they are not converted.
    A "damaged" source is only shown in the window, until the user picks the remedy.
    """

    text: str
    level: Literal["info", "unpaired", "damaged"] = "info"
    remedy: str = ""
    """The option that answers it, by default the first that the text names."""
    details: tuple[str, ...] = ()
    columns: tuple[str, ...] = ()
    """The note holds while all of these are in the dataset."""

    def __post_init__(self) -> None:
        if not self.remedy and (named := remedies_in(self.text)):
            object.__setattr__(self, "remedy", named[0].option)

    def refusal(self) -> NpylensError:
        return NpylensError(self.text, self.remedy, self.details)


@dataclass(frozen=True)
class Guess:
    """How a source was understood, in a few words: "3 classes from folders"."""

    text: str
    correction: Remedy | None = None
    """The open option that reads it otherwise. With a value, that is the one other reading."""
