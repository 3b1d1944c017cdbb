"""Brings what is open together with the user's work on it. All of it may read files."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial

from npylens.app.display.scene import Scene
from npylens.app.visits import Opened, Visit, present
from npylens.app.work.document import Change, Document
from npylens.app.work.edited import edited, idle_edits, kept_rows, require_rows_of, scopes_of
from npylens.app.work.store import Held, Store
from npylens.base.errors import ChangedOnDisk, NpylensError
from npylens.base.progress import Progress
from npylens.data.edit_table import EditTable, Patch, Place
from npylens.steps.edited_values import flat_name


@dataclass(frozen=True)
class Desk:
    """A document with its place on disk."""

    document: Document
    store: Store
    held: Held | None = None
    restored: bool = False
    """It was read from disk, and has changes or steps."""
    left_behind: int = 0
    """Edits of what was open before, whose row numbers now mean other rows."""
    later_sources: Sequence[str] = ()
    """There is newer work on these sources together with those."""
    problem: str = ""
    at_first: Document = field(default_factory=Document)
    """The document when these sources were opened."""


def with_work(
    opened: Opened, before: tuple[Opened, Desk] | None, progress: Progress
) -> tuple[Opened, Desk]:
    """`before` is what is open now. Its work comes along as far as the rows are the same."""
    store = Store(opened.sources, opened.stored, opened.document)
    if before and before[1].store.path == store.path:
        desk = _with_document(before[1], before[1].document.over(opened.document))
    else:
        desk = _loaded(store, opened.document)
        if before and {s.path for s in opened.sources} & {s.path for s in before[0].sources}:
            desk = _carried(desk, opened, *before)
        else:
            desk = replace(desk, later_sources=store.later_sources())
        desk = replace(desk, at_first=desk.document)
        try:
            desk = replace(desk, held=store.held(desk.document))
        except NpylensError as error:
            desk = replace(desk, problem=desk.problem or str(error))
    return up_to_date(opened, opened.visit, desk.document, progress), desk


def _loaded(store: Store, given: Document) -> Desk:
    try:
        stored = store.sync()
    except NpylensError as error:
        return Desk(given, store, problem=str(error))
    desk = Desk(stored, store, restored=bool(stored.changes_text or stored.step_count))
    return _with_document(desk, stored.over(given))


def _with_document(desk: Desk, document: Document) -> Desk:
    if change := desk.document.way_to(document):
        desk.store.unsaved.append(change)
    return replace(desk, document=document)


def _carried(desk: Desk, opened: Opened, earlier: Opened, earlier_desk: Desk) -> Desk:
    old = earlier_desk.document
    # What does not come along must be on disk, to be offered from there.
    with suppress(NpylensError):
        earlier_desk.store.sync()
    carried = _fitting(replace(Document().way_to(old), class_names={}), earlier, opened)
    # These sources may have been open before, and still hold what was taken back since.
    since = _fitting(earlier_desk.at_first.way_to(old), earlier, opened)
    same_sources = desk.store.path.parent == earlier_desk.store.path.parent
    left_behind = 0 if same_sources else len(old.edits) - len(carried.edits)
    document = desk.document.changed(since).changed(carried)
    return replace(_with_document(desk, document), left_behind=left_behind)


def _fitting(change: Change, earlier: Opened, later: Opened) -> Change:
    """The part that means the same in both. Roles come along as options."""
    edits, same = change.edits, partial(_same_column, earlier, later)
    rejected, same_rows = change.rejected, partial(_same_rows, earlier, later)
    return replace(
        change,
        edits=EditTable({p: edits[p] for p in edits if same_rows(p, edits[p])}),
        rejected=EditTable(
            {p: rejected[p] for p in rejected if same_rows(Place(p.split), rejected[p])}
        ),
        roles={},
        class_names={name: new for name, new in change.class_names.items() if same(name)},
        renames={key: new for key, new in change.renames.items() if same(key[0])},
    )


def _same_column(earlier: Opened, later: Opened, name: str) -> bool:
    if name not in earlier.source or name not in later.source:
        return False
    old, new = (each.source.entry(each.source.flat_names(name)[0]) for each in (earlier, later))
    files = {file.path: file for file in earlier.source.files}
    unchanged = all(files.get(file.path, file) == file for file in later.source.files)
    return unchanged and (len(old.column), old.storage.path) == (len(new.column), new.storage.path)


def _same_rows(earlier: Opened, later: Opened, place: Place, patch: Patch) -> bool:
    scopes, later_scopes = scopes_of(earlier.source), scopes_of(later.source)
    own = [name for name in scopes if scopes[name] == later_scopes.get(name) == place.split]
    name = flat_name(earlier.source, place) if place.column else next(iter(own), "")
    if name not in own or not _same_column(earlier, later, name):
        return False
    old, new = earlier.source[name], later.source[name]
    return all(old.locate(row) == new.locate(row) for row in patch.rows.tolist())


def require_showable(opened: Opened, document: Document, progress: Progress) -> None:
    """Raises if `document` has a change that cannot be applied, which would hide all others."""
    later = up_to_date(opened, opened.visit, document, progress)
    if later.fault not in ("", opened.fault):
        raise NpylensError(later.fault)
    for name, names in document.class_names.items():
        if names != opened.document.class_names.get(name) and (
            name not in later.visit.options.classes
        ):
            raise NpylensError(
                f"The classes of {name} are folders. List every folder, in the order to number "
                "them, or give one new name for each. To rename only some, press F2."
            )


def up_to_date(opened: Opened, visit: Visit, document: Document, progress: Progress) -> Opened:
    """Shows `visit.main` as `document` has it. What has not changed is used again."""
    shown = opened.document
    if (shown.roles, shown.class_names) != (document.roles, document.class_names):
        options = replace(visit.options, role=document.roles, classes=document.class_names)
        opened = present(replace(visit, options=options), opened.stored, opened.companion, progress)
        visit, shown = opened.visit, opened.document
    whole, fault, new = opened.whole, opened.fault, shown.edits.way_to(document.edits)
    try:
        require_rows_of(opened.source, document.edits)
        if fault or new.relabelled_count or shown.renames != document.renames:
            whole, fault = edited(opened.source, document, progress), ""
            _ = whole.can_join
    except ChangedOnDisk:
        raise
    except NpylensError as error:
        whole, fault = opened.source, str(error)
    scene = opened.scene
    if visit.main != scene.main:
        scene = Scene.of(whole, visit.main, progress)
    elif whole is not opened.whole:
        scene = replace(scene, dataset=whole.family_of(scene.main))
    by_column = {} if fault else document.renames_by_column
    renames = {flat: own for name, own in by_column.items() for flat in whole.flat_names(name)}
    scene = replace(scene, compared=visit.compared, source=opened.source, renames=renames)
    scene.prepare()
    return replace(
        opened,
        visit=replace(visit, options=opened.visit.options, main=scene.main),
        whole=whole,
        scene=scene,
        document=document,
        fault=fault,
        kept={} if fault else kept_rows(whole, document.edits),
        idle=EditTable() if fault else idle_edits(opened.source, new),
    )
