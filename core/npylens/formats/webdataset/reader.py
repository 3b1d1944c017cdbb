"""Opens WebDataset shards, with a column for each ending of their members' names."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from npylens.base import limits
from npylens.base.errors import NpylensError
from npylens.base.file_names import common_folder
from npylens.base.remedies import Remedy
from npylens.base.wording import counted, listed, size_text
from npylens.data.column import Array, Column, InMemory
from npylens.data.derived import Gathered
from npylens.data.entry import Medium
from npylens.data.note import Guess, Note
from npylens.formats import picture
from npylens.formats.foreign import foreign_refusal
from npylens.formats.found import Found, Group, Opening, Probe, refused
from npylens.formats.manifest import Manifest
from npylens.formats.webdataset.columns import Integers, Texts, are_integers, arrays
from npylens.formats.webdataset.naming import INTEGERS, PICTURES, TEXTS, kind_of, member_names
from npylens.formats.webdataset.own import KINDS, own_column
from npylens.formats.webdataset.samples import Parts, Shard, shard_of
from npylens.formats.written import described, written_with

_SHARDS = Medium("WebDataset", streams=True)


def read_shards(group: Group, opening: Opening) -> list[Found]:
    files = [probe.file for probe in group.probes]
    written = written_with(files[0].path, opening.archives)
    if written and not all(file.path in written[1] for file in files):
        written = None
    opening.progress.begin(f"Opening {group.name}", len(files), "files")
    shards = []
    for probe in group.probes:
        if not probe.reader.files_in and (refusal := foreign_refusal(probe.file)):
            raise refusal
        shards.append(shard_of(probe.file, opening, with_pictures=not written))
        opening.progress.advance(1)
    path = common_folder([file.path for file in files]) if len(files) > 1 else files[0].path
    if written:
        manifest, entries = written
        found = _own(shards, manifest, entries[files[0].path].split or "", path, opening)
    else:
        found = _foreign(shards, group, path, opening)
        opening.guesses.append(Guess("WebDataset samples", Remedy("folders", "sets")))
    return [replace(each, path=path, shard_count=len(files)) for each in found]


def _own(
    shards: list[Shard], manifest: Manifest, split: str, path: str, opening: Opening
) -> list[Found]:
    columns = {name: facts for name, facts in manifest.columns.items() if split not in facts.absent}
    stems = member_names(manifest.columns)
    parts = {
        name: Parts(shards, [f"{stems[name]}.{kind}" for kind in KINDS[facts.feature or "raw"]])
        for name, facts in columns.items()
    }
    _keep_whole_samples(list(parts.values()), path, opening)
    found = []
    for name, facts in columns.items():
        column = own_column(parts[name], facts, opening.progress)
        found.append(
            described(Found(column, _SHARDS, path, parts[name].size, name), manifest, name)
        )
    return found


def _foreign(shards: list[Shard], group: Group, path: str, opening: Opening) -> list[Found]:
    endings = _endings_by_column(shards)
    parts = {name: Parts(shards, some) for name, some in endings.items()}
    problems = {name: _why_unread(each) for name, each in parts.items()}
    parts = {name: each for name, each in parts.items() if not problems[name]}
    kept = _keep_whole_samples(list(parts.values()), path, opening)
    found, unusable = [], dict[int, str]()
    for name, each in parts.items():
        if kind_of(each.ending) not in PICTURES:
            found.append(Found(_values(each, opening), _SHARDS, path, each.size, name))
            continue
        pictures = _picture_group(name, shards, endings[name], kept)
        if group.given_name:
            pictures.given_name = f"{group.given_name}_{name}" if parts.keys() - {name} else name
        (column,) = picture.READER.read.load()(pictures, opening)
        found.append(replace(column, member=name, medium=replace(_SHARDS, resizes=True)))
        for row, reason in pictures.unusable.items():
            unusable[row] = f"{pictures.probes[row].file.path}: {reason}"
    if unusable:
        usable = np.setdiff1d(np.arange(len(found[0].column)), list(unusable))
        text = f"{counted(len(unusable), 'picture')} of {path} cannot be used"
        _leave_out(text, list(unusable.values()), len(usable), opening)
        found = [replace(f, column=Gathered(f.column, InMemory(usable))) for f in found]
    for name, problem in problems.items():
        if problem:
            error = NpylensError(f"The .{endings[name][0]} files in {path} {problem}.")
            found.append(refused(name, path, error))
    return found


def _endings_by_column(shards: Sequence[Shard]) -> dict[str, list[str]]:
    """`x.png` and `x.jpg` make the column x, unless a sample has both."""
    plain: dict[str, list[str]] = defaultdict(list)
    for ending in sorted({ending for shard in shards for ending in shard.places}):
        stem, _, kind = ending.rpartition(".")
        usual = "image" if kind in PICTURES else "label" if kind == "cls" else kind
        plain[stem or usual].append(ending)
    columns = {}
    for name, endings in plain.items():
        pictures = all(kind_of(ending) in PICTURES for ending in endings)
        if len(endings) == 1 or (pictures and not any(_has_two(s, endings) for s in shards)):
            columns[name] = endings
        else:
            columns |= {ending: [ending] for ending in endings}
    return dict(sorted(columns.items(), key=lambda item: kind_of(item[1][0]) not in PICTURES))


def _has_two(shard: Shard, endings: list[str]) -> bool:
    rows = [row for ending in endings for row in shard.pictures.get(ending, ())]
    return len(set(rows)) < len(rows)


def _why_unread(parts: Parts) -> str:
    """The end of a sentence about its files; empty if they can be read."""
    kind, lacking = kind_of(parts.ending), len(parts.lacking())
    if 2 * lacking > len(parts):
        return f"belong to only {len(parts) - lacking:,} of {counted(len(parts), 'sample')}"
    if kind in INTEGERS | TEXTS and parts.most_bytes > limits.TEXT_CHARACTERS:
        limit = size_text(limits.TEXT_CHARACTERS)
        return f"are up to {size_text(parts.most_bytes)} long, and the limit for text is {limit}"
    if kind not in {*PICTURES, *INTEGERS, *TEXTS, "npy"}:
        return "are not pictures, .npy arrays, numbers or text, which are the kinds that are read"
    return ""


def _values(parts: Parts, opening: Opening) -> Column:
    kind = kind_of(parts.ending)
    if kind == "npy":
        return arrays(parts, None, opening.progress)
    if kind in INTEGERS and are_integers(parts, opening.progress):
        return Integers(parts, (), np.dtype(np.int64))
    return Texts(parts, (), np.dtype(f"U{max(parts.most_bytes, 1)}"))


def _picture_group(name: str, shards: list[Shard], endings: list[str], kept: Array | None) -> Group:
    probes: list[Probe] = []
    for shard in shards:
        files = {row: file for e in endings for row, file in shard.pictures.get(e, {}).items()}
        # A row without a picture is not among those that are kept.
        probes += (Probe(files.get(row, shard.file), picture.READER) for row in range(shard.rows))
    if kept is not None:
        probes = [probes[row] for row in kept.tolist()]
    return Group(name, picture.READER, probes)


def _keep_whole_samples(columns: list[Parts], path: str, opening: Opening) -> Array | None:
    """The rows that remain, if any sample lacks a file."""
    lacking = [(parts, rows) for parts in columns if len(rows := parts.lacking())]
    if not lacking:
        return None
    odd = np.unique(np.concatenate([rows for _, rows in lacking]))
    kept = np.setdiff1d(np.arange(len(columns[0])), odd)
    details = [
        f"no {parts.describe(row)}" for parts, rows in lacking for row in rows[:100].tolist()
    ]
    text = f"A file is missing from {counted(len(odd), 'sample')} of {path}"
    _leave_out(text, details, len(kept), opening)
    for parts in columns:
        parts.keep(InMemory(kept))
    return kept


def _leave_out(text: str, details: list[str], remaining: int, opening: Opening) -> None:
    text = f"{text}: {listed(details, 3)}."
    if not remaining:
        raise NpylensError(f"{text} No sample is left. Write the shards again.", details=details)
    if opening.options.skip_bad or opening.options.salvage:
        opening.notes.append(Note(f"{text} They are left out.", details=tuple(details)))
    else:
        way_out = "Mend that, or use " + Remedy("skip_bad") + " to leave those samples out."
        opening.notes.append(Note(f"{text} " + way_out, "damaged", "skip_bad", tuple(details)))
