"""A document as versioned JSON."""

import json
from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec
import numpy as np

from npylens.app.work.document import Document
from npylens.base.errors import NpylensError
from npylens.data.edit_table import EditTable, Patch, Place

if TYPE_CHECKING:
    from npylens.app.drafts.draft import Draft

FORMAT_VERSION = 1
_START_CHARACTERS = 1 << 16


class _Patch(msgspec.Struct):
    split: str
    column: str
    rows: list[int]
    codes: list[int]
    texts: list[str | None]


class _Form(msgspec.Struct):
    step: str
    texts: dict[str, str]
    given: dict[str, Any] | None
    is_fix: bool


class _Draft(msgspec.Struct):
    forms: list[_Form]
    output: dict[str, Any]
    seed: int


class _File(msgspec.Struct):
    format_version: int
    sources: list[str]
    edits: list[_Patch]
    roles: dict[str, str]
    class_names: dict[str, tuple[str, ...]]
    renames: dict[str, dict[str, str]]
    draft: _Draft | None
    rejected: list[_Patch] = []


def document_bytes(document: Document, sources: Sequence[str]) -> bytes:
    edits, rejected = _stored_table(document.edits), _stored_table(document.rejected)
    draft = _stored_draft(document.draft) if document.draft else None
    choices = dict(document.roles), dict(document.class_names), document.renames_by_column
    roles, names, renames = map(_with_text, choices)
    named, drafted = _with_text(list(sources)), _with_text(draft)
    file = _File(FORMAT_VERSION, named, edits, roles, names, renames, drafted, rejected)
    return msgspec.json.encode(file)


def _with_text(value: object) -> Any:
    """Only json takes file names that are not valid Unicode. It is not given the row numbers,
    since it holds the interpreter throughout, and the window would stand still."""
    text = json.dumps(value, default=msgspec.structs.asdict, separators=(",", ":"))
    return msgspec.Raw(text.encode())


def document_in(content: bytes, path: Path) -> Document:
    try:
        values = json.loads(content)
        if values["format_version"] > FORMAT_VERSION:
            raise NpylensError(
                f"The work in {path} was saved by a newer npylens. Update this one to go on."
            )
        file = msgspec.convert(values, _File)
        edits, rejected = _table(file.edits), _table(file.rejected)
        renames = {
            (column, old): new for column, own in file.renames.items() for old, new in own.items()
        }
        draft = _draft(file.draft, path) if file.draft else None
    except (ValueError, TypeError, KeyError, OverflowError, RecursionError) as error:
        raise NpylensError(
            f"The saved work in {path} is damaged, and is left as it is. Move that file away to "
            "start afresh."
        ) from error
    return Document(edits, file.roles, file.class_names, renames, draft, rejected)


def sources_in(path: Path) -> list[str]:
    """From the start of the file, which may be long. Empty if they are not found there."""
    with open(path, encoding="ascii", errors="replace") as file:
        start = file.read(_START_CHARACTERS).partition('"sources":')[2]
    try:
        return msgspec.convert(json.JSONDecoder().raw_decode(start)[0], list[str])
    except (ValueError, RecursionError):
        return []


def _stored_table(table: EditTable) -> list[_Patch]:
    return [
        _Patch(
            _with_text(place.split),
            _with_text(place.column),
            patch.rows.tolist(),
            patch.codes.tolist(),
            _with_text(patch.texts),
        )
        for place, patch in table.patches.items()
    ]


def _table(stored: list[_Patch]) -> EditTable:
    return EditTable({Place(each.split, each.column): _patch(each) for each in stored})


def _patch(stored: _Patch) -> Patch:
    rows, codes = np.array(stored.rows, np.int64), np.array(stored.codes, np.int64)
    ascending = (np.diff(rows, prepend=-1) > 0).all()
    known = [code for code, text in enumerate(stored.texts) if text is not None]
    if len(rows) != len(codes) or not ascending or not np.isin(codes, known).all():
        raise ValueError("rows and codes")
    return Patch(rows, codes, tuple(stored.texts))


def _stored_draft(draft: "Draft") -> _Draft:
    from npylens.steps.documents import step_to_json

    forms = [
        _Form(
            f.step_type.recipe_name,
            dict(f.texts),
            step_to_json(f.given) if f.given else None,
            f.is_fix,
        )
        for f in draft.forms
    ]
    # Leave to overwrite is not kept for another day.
    return _Draft(forms, asdict(replace(draft.output, overwrite=False)), draft.seed)


def _draft(stored: _Draft, path: Path) -> "Draft":
    from npylens.app.drafts.draft import Draft, Form
    from npylens.app.drafts.step_fields import KINDS
    from npylens.formats.writing import Output
    from npylens.steps import step_from_json

    step_types, forms = {step_type.recipe_name: step_type for step_type in KINDS}, []
    for form in stored.forms:
        step_type = step_types[form.step]
        texts = {each.name: form.texts.get(each.name, "") for each in KINDS[step_type].fields}
        given = step_from_json(form.given, path) if form.given else None
        forms.append(Form(step_type, texts, given, form.is_fix))
    return Draft(tuple(forms), msgspec.convert(stored.output, Output), stored.seed)
