"""Which column is drawn, which is drawn with it, and which are its labels."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal

from npylens.app.display.cells import Part, table_parts
from npylens.app.display.keys import key_under, keys_of
from npylens.app.display.pictures import Look, Pictures
from npylens.app.display.predictions import Predictions
from npylens.app.display.summary import Subject, subjects_of
from npylens.app.display.traces import can_trace
from npylens.base.errors import NpylensError
from npylens.base.progress import Progress
from npylens.data.column import Column
from npylens.data.dataset import Dataset
from npylens.data.entry import Entry
from npylens.data.prediction_names import could_predict, named_like_labels, named_like_predictions
from npylens.steps.edited_values import can_edit

Form = Literal["pictures", "curves", "text"]
_SHORTEST_SIGNAL = 32


@dataclass(frozen=True, eq=False)
class Scene:
    """Compared by identity, so that a page knows cheaply whether it is still current."""

    dataset: Dataset
    main: str
    pictures: Pictures | None = None
    partner: Pictures | None = None
    """A mask or a target picture."""
    compared: tuple[str, ...] | None = None
    """The columns of predictions and of labels, or neither. None to go by their names."""
    source: Dataset | None = None
    """Before the user's edits."""
    renames: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    """For each column, what the user has made of its classes."""

    @staticmethod
    def of(whole: Dataset, main: str | None, progress: Progress) -> "Scene":
        """Of the columns that go with `main`, which defaults to the one with most to see."""
        ranked = sorted(whole.entries, key=lambda name: _interest(whole.entry(name)), reverse=True)
        if main is None or main not in whole.entries:
            training = next(iter(whole.members.values()), {}).values()
            main = next((name for name in ranked if name in training), ranked[0])
        dataset = whole.family_of(main)
        entry = dataset.entry(main)
        if not _drawable(entry):
            return Scene(dataset, main)
        others = [
            name
            for name in ranked
            if name != main
            and name in dataset
            and _drawable(dataset.entry(name))
            and dataset.entry(name).role.single == entry.role.single
        ]
        drawn = [
            Pictures.of(name, dataset[name], dataset.entry(name).role, progress)
            for name in (main, *others[:1])
        ]
        return Scene(dataset, main, drawn[0], drawn[1] if others else None)

    def with_spread_levels(self, progress: Progress) -> "Scene":
        """Judged by rows from all over the data. Itself, if they look as the first rows do."""
        drawn = self.pictures, self.partner
        pictures, partner = (each and each.sampled(progress, spread=True) for each in drawn)
        if (pictures, partner) == drawn:
            return self
        scene = replace(self, pictures=pictures, partner=partner)
        scene.prepare()
        return scene

    def is_like(self, other: "Scene") -> bool:
        """It shows the same columns in the same way, though their values may differ."""
        return (self.main, self.compared) == (other.main, other.compared)

    @property
    def split(self) -> str:
        """Empty unless the source has several."""
        entry = self.dataset.entry(self.main)
        return entry.source_split if entry.joined_name else ""

    @property
    def sizes_vary(self) -> bool:
        return any(each and each.column.varying for each in (self.pictures, self.partner))

    def of_row(self, row: int) -> "Scene":
        """With pictures of this row's own sizes."""
        if not self.pictures or not self.sizes_vary:
            return self
        partner = self.partner and self.partner.of_row(row)
        return replace(self, pictures=self.pictures.of_row(row), partner=partner)

    @property
    def form(self) -> Form:
        if self.pictures:
            return "pictures"
        return "curves" if is_series(self.dataset.entry(self.main)) else "text"

    @property
    def single(self) -> bool:
        """The whole array is one picture."""
        return bool(self.pictures and self.pictures.role.single)

    @property
    def faint(self) -> bool:
        return bool(self.pictures and self.pictures.faint)

    @property
    def tabular(self) -> bool:
        """A table shows it better than tiles do."""
        column = self.dataset[self.main]
        short = not column.varying and column.row_values < _SHORTEST_SIGNAL
        return self.form == "text" or (self.form == "curves" and short)

    @cached_property
    def labels(self) -> list[str]:
        """The columns that captions show, classes first."""
        entries = self.dataset.entries
        names = [name for name in entries if name != self.main and not entries[name].role.pictorial]
        predicted = self.predictions.name if self.predictions else None
        return sorted(names, key=lambda n: (n == predicted, entries[n].role.kind != "class"))

    @cached_property
    def predictions(self) -> Predictions | None:
        entries = self.dataset.entries
        if self.compared == () or self.single:
            return None
        name, truth = self.compared or ("", "")
        if name in entries and truth in self.class_columns and could_predict(entries[name]):
            return self._against(name, truth)
        named = [name for name in entries if named_like_predictions(name, entries[name])]
        truths = [name for name in self.class_columns if name not in named]
        if not (named and truths):
            return None
        # Of a table's many columns of classes, only a name can tell the labels.
        likely = truths if len(truths) == 1 else list(filter(named_like_labels, truths))
        return self._against(named[-1], likely[0]) if likely else None

    def _against(self, name: str, truth: str) -> Predictions:
        source = (self.source or self.dataset).entry(truth)
        return Predictions(self.dataset, name, truth, source, self.renames.get(truth, {}))

    @cached_property
    def possible_predictions(self) -> list[str]:
        return [name for name, entry in self.dataset.entries.items() if could_predict(entry)]

    @cached_property
    def class_columns(self) -> list[str]:
        return [name for name, entry in self.dataset.entries.items() if entry.role.kind == "class"]

    @cached_property
    def editable_classes(self) -> list[str]:
        """The class columns that can be relabelled, the leading one first."""
        names = dict.fromkeys([*filter(None, [self.leading_class]), *self.class_columns])
        return [] if self.single else [name for name in names if can_edit(self.dataset.entry(name))]

    @property
    def mask(self) -> Pictures | None:
        """The one that is drawn, unless the whole array is one picture."""
        drawn = () if self.single else (self.pictures, self.partner)
        masks = (each for each in drawn if each and each.role.kind == "mask")
        return next((each for each in masks if each.name in self.subjects), None)

    def is_class_mask(self, name: str, data: Dataset) -> bool:
        """`data` may have the splits joined. A drawn mask is judged by value."""
        entry = data.entry(name)
        if entry.role.kind != "mask":
            return False
        if self.mask and self.mask.name in (name, *entry.flat_names):
            return self.mask.classes
        return entry.column.value_dtype.kind in "biu"

    def class_names(self, key: str) -> Sequence[str]:
        if self.predictions and key == self.predictions.class_key:
            return self.predictions.class_names
        return self.dataset.entry(key).class_names if key in self.dataset.entries else ()

    @cached_property
    def keys(self) -> dict[str, Column]:
        """What rows can be filtered and sorted by."""
        keys = {} if self.single else keys_of(self.dataset)
        if not self.predictions:
            return keys
        own = self.predictions.keys
        scores = f"{self.predictions.name}[:, "
        others = {key: keys[key] for key in keys if key not in own and not key.startswith(scores)}
        return own | others

    def has_key(self, name: str) -> bool:
        return name in self.keys or key_under(name, self.table_parts) is not None

    def key(self, name: str) -> Column:
        """Also under a heading of the table that is not listed in `keys`."""
        key = self.keys[name] if name in self.keys else key_under(name, self.table_parts)
        if key is None:
            raise NpylensError(f"{name} has no single value in each row. Choose another column.")
        return key

    def can_plot(self, name: str) -> bool:
        return self.has_key(name) and can_trace(self.key(name))

    @cached_property
    def plottable(self) -> list[str]:
        return [name for name, key in self.keys.items() if can_trace(key)]

    @cached_property
    def filterable(self) -> list[str]:
        """The keys, and then the columns of many numbers a row."""
        many = (name for name, each in self.subjects.items() if each.column.row_values > 1)
        return [] if self.single else list(dict.fromkeys([*self.keys, *many]))

    @cached_property
    def subjects(self) -> dict[str, Subject]:
        """What the Overview can measure."""
        return subjects_of(self.dataset)

    @cached_property
    def table_parts(self) -> list[Part]:
        return table_parts(self.dataset)

    @cached_property
    def table_width(self) -> int:
        return sum(part.width for part in self.table_parts)

    def prepare(self) -> None:
        """Goes through all columns now, so that the window need not stand still for it."""
        _ = self.keys, self.labels, self.subjects, self.table_parts, self.filterable
        _ = self.plottable, self.class_columns, self.possible_predictions
        _ = self.editable_classes, self.table_width
        _ = self.dataset.stored_bytes, self.dataset.families()

    @cached_property
    def leading_class(self) -> str | None:
        """The column whose classes colour the tiles."""
        names = () if self.single else self.labels
        return next((n for n in names if self.dataset.entry(n).role.kind == "class"), None)

    @property
    def can_overlay(self) -> bool:
        return bool(self.pictures and self.partner and self.pictures.size == self.partner.size)

    def pairing(self, look: Look) -> Literal["over", "beside", "hidden"]:
        if not self.partner:
            return "hidden"
        wanted = look.pairing or ("over" if self.partner.role.kind == "mask" else "beside")
        return "beside" if wanted == "over" and not self.can_overlay else wanted

    def partner_look(self, look: Look) -> Look:
        """The partner moves along the extra axes too, but keeps its own levels and channels."""
        return Look(position=look.position, hidden=look.hidden)

    def aspect(self, look: Look) -> float:
        """A tile's width over its height."""
        if not self.pictures:
            return 1.7
        return min(max(self.pictures.aspect, 0.4), 4.0) * (
            2 if self.pairing(look) == "beside" else 1
        )


def is_series(entry: Entry) -> bool:
    """Rows of several numbers, which a curve or a bar chart shows."""
    column = entry.column
    numbers = column.value_dtype.kind in "biufc" and bool(column.varying or column.row_values > 1)
    return numbers and not entry.role.pictorial and entry.role.kind != "class"


def _drawable(entry: Entry) -> bool:
    return entry.role.pictorial and 0 not in entry.role.picture_shape(entry.column)


def _interest(entry: Entry) -> tuple[int, int]:
    """Images tie, so that the first one named is the input and the second its target."""
    if entry.role.pictorial:
        return (3 if entry.role.kind == "image" else 2), 0
    return int(entry.role.kind != "class"), entry.column.row_bytes


def main_in_split(whole: Dataset, main: str, split: str) -> str:
    """The column of `split` that stands for `main`, or else the one with most to see."""
    names = whole.members[split]
    best = max(names.values(), key=lambda name: _interest(whole.entry(name)))
    return names.get(whole.joined_name(main), best)
