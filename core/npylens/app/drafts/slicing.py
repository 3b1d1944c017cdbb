"""Turns the open sources into others that name parts of the same files."""

from collections.abc import Sequence

from npylens.app.drafts.presets import Subject
from npylens.base.errors import NpylensError
from npylens.opening.source import Source

_MOST_FILLED_IN = 8


def divisible_paths(subject: Subject) -> list[str]:
    """Not those of shards that were named one by one, since one alone is no array."""
    stored = {entry.storage.path for entry in subject.whole.entries.values()}
    paths = dict.fromkeys(source.path for source in subject.sources)
    if len(paths) <= len(subject.whole.entries):
        return list(paths)
    return [path for path in paths if path in stored]


def usual_parts(subject: Subject, path: str) -> list[tuple[str, str]]:
    """(name, part) pairs: those in use, or else the last column of a table as its target."""
    given = [source for source in subject.sources if source.path == path and source.parts]
    if given:
        return [(source.name or source.parts[-1], "::".join(source.parts)) for source in given]
    whole = subject.whole
    names = [name for name in whole if whole.entry(name).storage.path == path] or list(
        whole.entries
    )
    if len(names) == 1 and whole[names[0]].sample_shape:
        width = whole[names[0]].shape[-1]
    elif whole.entry(names[0]).storage.medium.headings:
        width = len(names)
    else:
        fields = whole[names[0]].dtype.names if len(names) == 1 else None
        return [(name, name) for name in (fields or names)[:_MOST_FILLED_IN]]
    return [("x", f"0:{width - 1}"), ("y", str(width - 1))] if width > 1 else [("x", "0")]


def with_parts(
    sources: Sequence[Source], path: str, parts: Sequence[tuple[str, str]]
) -> tuple[Source, ...]:
    """`sources`, with those of `path` replaced. A pair of empty texts is skipped."""
    filled = [(name, part) for name, part in parts if name or part]
    if not filled or not all(name and part for name, part in filled):
        raise NpylensError("Give each array a name and a part, such as x and 0:17.")
    for name, _ in filled:
        if any(mark in name for mark in ("=", "/", "\\", "::")):
            raise NpylensError(f"{name} cannot name an array. Leave out =, /, \\ and ::.")
    sliced = [Source(path, name, tuple(part.split("::"))) for name, part in filled]
    first = [source.path for source in sources].index(path)
    others = [source for source in sources if source.path != path]
    return (*others[:first], *sliced, *others[first:])


def sources_of(subject: Subject, names: Sequence[str]) -> list[Source]:
    """Sources that open just these of the open columns."""
    paths = [entry.storage.path for entry in subject.whole.entries.values()]

    def source_of(name: str) -> Source:
        path = subject.whole.entry(name).storage.path
        named = (source for source in subject.sources if source.name == name)
        alone = paths.count(path) == 1 and subject.whole.entry(name).storage.shards == 1
        return next(named, Source(path, name, () if alone else (name,)))

    return [source_of(name) for name in names]
