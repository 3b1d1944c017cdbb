"""What the user can do to a document. Each gives a new one, and reads no file."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import TypeVar

from npylens.app.work.document import Document
from npylens.base import limits
from npylens.base.errors import NpylensError
from npylens.data.classes import Label, label_text
from npylens.data.column import Indices
from npylens.data.dataset import Dataset
from npylens.data.edit_table import EditTable, Patch, Place
from npylens.steps.edited_values import shared_class_names
from npylens.steps.spelling import number_in

Choice = TypeVar("Choice")


def require_few_enough(count: int) -> None:
    if count > limits.EDITS:
        raise NpylensError(
            f"{count:,} rows are too many to edit one by one; the limit is {limits.EDITS:,}. "
            "Use a step of Convert… instead, such as Keep classes."
        )


def with_edits(document: Document, edits: EditTable) -> Document:
    require_few_enough(len(table := document.edits.updated(edits)))
    return replace(document, edits=table)


def setting(document: Document, place: Place, rows: Indices, text: str | None) -> Document:
    """`rows` ascend. None takes their edits back, and "" in no column leaves them out."""
    return with_edits(document, EditTable({place: Patch.alike(rows, text)}))


def without_changes(document: Document) -> Document:
    """Roles and class names stay, since they say what the source is."""
    return replace(document, edits=EditTable(), renames={}, rejected=EditTable())


def shared_name(source: Dataset, name: str) -> str:
    """Under which a choice holds for the column in every split."""
    return source.joined_name(name) if source.can_join else name


def with_role(document: Document, source: Dataset, name: str, role: str) -> Document:
    return replace(document, roles=_chosen(document.roles, source, name, role))


def with_class_names(
    document: Document, source: Dataset, name: str, names: Sequence[str]
) -> Document:
    """Edits and renames speak of classes by name, so they follow."""
    column, joined = shared_name(source, name), source.joined_name(name)
    before = document.class_names.get(column, shared_class_names(source, name))
    count = max(len(before), len(names))
    texts = dict(zip(class_texts(before, count), class_texts(names, count), strict=True))
    if _is_from_folders(source, name):
        # A folder's class goes where its name goes.
        texts |= {text: text for text in {*before} & {*names}}
    patches = {
        place: patch.reworded(texts) if place.column == joined else patch
        for place, patch in document.edits.patches.items()
    }
    own = document.renames_by_column.get(column, {})
    renames = {key: new for key, new in document.renames.items() if key[0] != column}
    for old, new in own.items():
        # A name that its first class has given up is the user's own word.
        now = new if new in own and new in before else texts.get(new, new)
        if (was := texts.get(old, old)) != now:
            renames[column, was] = now
    class_names = _chosen(document.class_names, source, name, tuple(names))
    return replace(document, edits=EditTable(patches), renames=renames, class_names=class_names)


def source_class_names(source: Dataset, name: str) -> tuple[str, ...]:
    """What `with_class_names` replaces. Renames and merges come after these."""
    if _is_from_folders(source, name):
        return shared_class_names(source, name)
    return source.entry(name).class_names


def _is_from_folders(source: Dataset, name: str) -> bool:
    return source.entry(source.flat_names(name)[0]).storage.medium.from_names


def _chosen(
    choices: Mapping[str, Choice], source: Dataset, name: str, choice: Choice
) -> dict[str, Choice]:
    name = shared_name(source, name)
    outdated = source.flat_names(name)
    return {**{key: old for key, old in choices.items() if key not in outdated}, name: choice}


def class_texts(names: Sequence[str], count: int = 0) -> list[str]:
    """How edits speak of the classes 0, 1, 2 and so on: by name, unless two share it."""
    times = Counter(names)
    texts = [name if times[name] == 1 else str(number) for number, name in enumerate(names)]
    return texts + [str(number) for number in range(len(names), count)]


def shown_classes(whole: Dataset, name: str, found: Iterable[Label]) -> list[str]:
    """Those that have a name, and then the others that were `found` in the column."""
    own = whole.entry(name).class_names
    unnamed = (label_text(value) for value in found if label_text(value, own) not in own)
    return list(dict.fromkeys([*class_texts(shared_class_names(whole, name)), *unnamed]))


def relabelling(
    document: Document, source: Dataset, scope: str, name: str, rows: Indices, shown: str
) -> Document:
    """Gives `rows` of the column `name` the class that is shown as `shown`."""
    column, names = shared_name(source, name), shared_class_names(source, name)
    names = document.class_names.get(column, names)
    renames = document.renames_by_column.get(column, {})
    known, place = class_texts(names), Place(scope, source.joined_name(name))
    own = [old for old, new in renames.items() if new == shown]
    is_text, is_number = source[name].dtype.kind in "SU", number_in(shown) is not None
    if shown not in renames and (is_text or shown in known or (is_number and not own)):
        return setting(document, place, rows, shown)
    if own:
        return setting(document, place, rows, own[0])
    if shown in renames:
        raise NpylensError(f"{shown} is now called {renames[shown]}. Choose that, or another name.")
    raise NpylensError(
        f"{name} has no class {shown!r}. Add it first, with Class names… in the menu of its card."
    )


def require_no_class_number(whole: Dataset, name: str, new: str) -> None:
    """Among named classes, a number would be taken for one of them, and not for a new one."""
    number, names = number_in(new), whole.entry(name).class_names
    if number is not None and number >= 0 and names and not any(map(str.isdecimal, names)):
        raise NpylensError(f"The classes of {name} have names. Choose one by its name.")


def renaming(document: Document, source: Dataset, name: str, shown: str, new: str) -> Document:
    """Merges two classes if `new` is the name of another."""
    column = shared_name(source, name)
    names = document.class_names.get(column, shared_class_names(source, name))
    renames = document.renames_by_column.get(column, {})
    if names and number_in(new) is not None and not any(each.isdecimal() for each in names):
        raise NpylensError(f"{new} would be taken for a class number. Give it a letter too.")
    olds = [old for old, now in renames.items() if now == shown]
    is_own = source[name].dtype.kind in "SU" or shown in names or number_in(shown) is not None
    olds += [shown] if is_own and shown not in renames else []
    changed = {**document.renames, **{(column, old): new for old in olds}}
    return replace(document, renames={key: now for key, now in changed.items() if key[1] != now})


def matching(classes: Sequence[str], typed: str) -> list[str]:
    """The class of that name first, then those that start so, then those that hold it."""
    wanted = typed.strip().casefold()
    found = [text for text in classes if wanted in text.casefold()]
    return sorted(
        found, key=lambda text: (text.casefold() != wanted, not text.casefold().startswith(wanted))
    )
