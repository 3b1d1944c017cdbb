"""Opens sources to be looked at: finds their labels, applies corrections, and picks a scene."""

import contextlib
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial

from npylens.app.display.pictures import Look
from npylens.app.display.scene import Scene
from npylens.app.work.document import Document
from npylens.app.work.edited import scope_of
from npylens.base.errors import NpylensError
from npylens.base.progress import Progress
from npylens.base.remedies import Remedy
from npylens.data.column import Column
from npylens.data.dataset import Dataset
from npylens.data.edit_table import EditTable
from npylens.data.entry import Entry
from npylens.data.roles import parse_role
from npylens.formats.glance import Glance
from npylens.formats.open_options import OpenOptions
from npylens.opening import open_as_stored
from npylens.opening.labels_beside import companion_labels
from npylens.opening.picture_options import with_picture_options
from npylens.opening.source import Source
from npylens_resources import SAMPLE, SAMPLE_CLASSES

SAMPLE_SOURCES = (
    Source(str(SAMPLE / "images.npy"), "image"),
    Source(str(SAMPLE / "labels.npy"), "label"),
)
SAMPLE_OPTIONS = OpenOptions(classes={"label": SAMPLE_CLASSES})


@dataclass(frozen=True)
class Visit:
    """What to open, and how to show it."""

    sources: tuple[Source, ...]
    """As the user named them, without labels that were found beside them."""
    options: OpenOptions = field(default_factory=OpenOptions)
    attach_labels: bool = True
    main: str | None = None
    look: Look = field(default_factory=Look)
    tile_side: int | None = None
    compared: tuple[str, ...] | None = None
    """As in Scene."""

    @property
    def title(self) -> str:
        if self.sources[:1] == SAMPLE_SOURCES[:1]:
            return "Fashion-MNIST sample"
        names = list(dict.fromkeys(os.path.basename(s.path) or s.path for s in self.sources))
        return ", ".join(names) if len(names) <= 2 else f"{names[0]} and {len(names) - 1:,} more"

    def corrected(self, remedy: Remedy) -> "Visit":
        """With the open option that a guess or a note offers."""
        value = remedy.value
        if remedy.column:
            value = {**getattr(self.options, remedy.option), remedy.column: value}
        return replace(self, options=replace(self.options, **{remedy.option: value}))


@dataclass(frozen=True)
class Opened:
    visit: Visit
    stored: Dataset
    """Before the user's roles and class names, and before resizing, which depends on the roles."""
    source: Dataset
    """With those. Conversions start from it."""
    whole: Dataset
    """With the edited values too. It is what is shown."""
    scene: Scene
    document: Document
    """The user's work, as far as it is shown."""
    companion: Source | None = None
    """Labels that were found beside the source."""
    kept: Mapping[str, Column] = field(default_factory=dict)
    """The rows that stay, of each column that has some left out."""
    idle: EditTable = field(default_factory=EditTable)
    """Takes back new edits that change nothing."""
    fault: str = ""
    """Why the edits cannot be shown."""

    @property
    def sources(self) -> tuple[Source, ...]:
        return (*self.visit.sources, *filter(None, [self.companion]))

    def is_edit_of(self, earlier: "Opened") -> bool:
        """Whether only the edits of single rows differ."""
        own, others = self.document, earlier.document
        alike = self.scene.is_like(earlier.scene) and own.renames == others.renames
        return alike and self.source is earlier.source and own is not others

    @cached_property
    def scope(self) -> str:
        """The split that edits of the shown rows name."""
        return scope_of(self.source, self.scene.main)


def open_visit(visit: Visit, progress: Progress, glance: Glance | None = None) -> Opened:
    options = replace(visit.options, role={}, classes={})
    read = partial(open_as_stored, progress=progress, glance=glance)
    whole, companion = read(visit.sources, options), None
    if not whole.entries:
        nothing = NpylensError(f"{visit.title} holds no arrays. Open another file.")
        raise whole.notes[0].refusal() if whole.notes else nothing
    if visit.attach_labels and len(visit.sources) == len(whole.entries) == 1:
        # Labels that cannot be opened were never asked for, so they are no error.
        with contextlib.suppress(NpylensError):
            if found := companion_labels(visit.sources[0], len(whole)):
                whole, companion = read([*visit.sources, found], options), found
    return present(visit, whole, companion, progress, glance)


def present(
    visit: Visit,
    stored: Dataset,
    companion: Source | None,
    progress: Progress,
    glance: Glance | None = None,
) -> Opened:
    """Applies roles and class names, dropping those that the file has since outgrown."""
    whole, roles = stored, {}
    for name, text in visit.options.role.items():
        with contextlib.suppress(NpylensError):
            for flat in whole.flat_names(name):
                text = _for_stored(text, flat, whole.entry(flat), visit.options)
                whole = whole.with_entry(flat, role=parse_role(text, flat, whole[flat]))
            roles[name] = text
    sources = [*visit.sources, *filter(None, [companion])]
    read_with = partial(open_as_stored, sources, progress=progress, glance=glance)
    if any(_decodes_otherwise(stored.entry(n), e.role.kind) for n, e in whole.entries.items()):
        whole = read_with(replace(visit.options, role=roles, classes={}))
    classes = {name: names for name, names in visit.options.classes.items() if name in whole}
    if of_folders := [name for name in classes if _moves_folders(whole, name, classes[name])]:
        # Conversions number class folders while opening them, so the window must too.
        given = replace(visit.options, role=roles, classes=classes)
        try:
            whole = read_with(given)
        except NpylensError:
            classes = {name: names for name, names in classes.items() if name not in of_folders}
    for name, names in classes.items():
        for flat in whole.flat_names(name):
            whole = whole.with_entry(flat, class_names=tuple(names))
    whole = with_picture_options(whole, visit.options)
    # Joining may read, so it is done here, once.
    _ = whole.can_join
    scene = replace(Scene.of(whole, visit.main, progress), compared=visit.compared)
    scene.prepare()
    options = replace(visit.options, role=roles, classes=classes)
    visit = replace(visit, options=options, main=scene.main)
    document = Document(roles=roles, class_names={k: tuple(v) for k, v in classes.items()})
    return Opened(visit, stored, whole, whole, scene, document, companion)


def _moves_folders(data: Dataset, name: str, names: Sequence[str]) -> bool:
    """Whether they do more than add classes after those of the class folders."""
    return any(
        entry.storage.medium.from_names
        and entry.class_names != tuple(names[: len(entry.class_names)])
        for entry in map(data.entry, data.flat_names(name))
    )


def _for_stored(text: str, name: str, entry: Entry, options: OpenOptions) -> str:
    """A role that was picked for pictures as they are shown may only fit them that way."""
    kind = text.partition(":")[0]
    if kind in ("image", "mask") and _decodes_otherwise(entry, kind):
        # With a palette it gains or loses its channels, so its layout is not yet known.
        return kind + (":bgr" if ":bgr" in text else "")
    if (options.grey or options.resize) and entry.role.pictorial and kind in ("image", "mask"):
        try:
            parse_role(text, name, entry.column)
        except NpylensError:
            return kind + str(entry.role).removeprefix(entry.role.kind)
    return text


def _decodes_otherwise(entry: Entry, kind: str) -> bool:
    """The files of masks keep their palette's numbers, and are not blended."""
    return entry.storage.medium.resizes and (entry.role.kind == "mask") != (kind == "mask")
