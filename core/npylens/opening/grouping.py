"""Decides, by their names, which files are shards of one array."""

import math
import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import groupby, pairwise

from npylens.base import file_names as names
from npylens.base.wording import counted, listed
from npylens.data.note import Note
from npylens.formats.found import Group, Opening, Probe, Reader
from npylens.formats.picture import LABEL_LINES
from npylens.formats.readers import UNKNOWN
from npylens.opening.folders.array_classes import with_array_classes
from npylens.opening.folders.layout import group_pictures

# Fewer files than this, with words for names, are more likely different arrays.
_MANY = 8
_LIKE_AN_ID = re.compile(r"[0-9a-f]{8}|\d[a-z]+\d|[a-z]\d+[a-z]", re.IGNORECASE)
# Hugging Face has ended the name of each shard with a digest of its own.
_DIGEST = re.compile(r"(?<=-of-\d{5})-[0-9a-f]{16}(?=\.)")


def group_files(probes: list[Probe], opening: Opening, named: bool, listed: bool) -> list[Group]:
    """`named`: the user gave them one name. `listed`: they came from a folder or a pattern."""
    paths = [found.file.path for found in probes]
    root = names.common_folder(paths)
    skip = len(os.path.join(root, ""))
    alike: dict[tuple[str, ...], list[tuple[list[str], Probe]]] = defaultdict(list)
    partitions: dict[tuple[str, str], list[Probe]] = defaultdict(list)
    pictures, texts = [], []
    for found, path in zip(probes, paths, strict=True):
        if found.reader.file_a_row:
            pictures.append(found)
        elif found.reader is LABEL_LINES:
            texts.append(found)
        elif found.reader.partitioned and (table := _partitioned_table(path[skip:])):
            partitions[table].append(found)
        else:
            pieces = names.NUMBER.split(_DIGEST.sub("", path[skip:]))
            alike[tuple(pieces[::2])].append((pieces[1::2], found))
    groups = [_numbered(words, members, root) for words, members in alike.items()]
    groups = _join_arbitrary(groups, root, 2 if named or opening.options.stack else _MANY)
    for (above, split), shards in partitions.items():
        shards.sort(key=lambda found: (names.natural_key(found.file.path), found.file.path))
        name = "_".join(filter(None, [above, split])) or os.path.basename(root) or "data"
        split = names.split_of(split or above)
        groups.append(Group(name, shards[0].reader, shards, range(len(shards)), split))
    for group in groups:
        if group.reader.column_name:
            group.name = group.reader.column_name(group.name)
    if listed:
        groups.sort(key=lambda group: names.natural_key(group.name))
        _name_by_folder(groups, skip)
    groups = with_array_classes(groups, opening)
    if pictures:
        groups = group_pictures(pictures, opening) + groups
    if listed and len(groups) > 1:
        arrays = sum(len(group.probes) for group in groups if group.reader.holds_arrays)
        for group in groups:
            stray = group.reader.file_a_row and len(group.probes) <= max(arrays, _MANY)
            group.incidental = bool(arrays) and (group.reader.tabular or stray)
    # Which pictures these are of is known only once every source has been listed.
    return [*groups, Group("text", LABEL_LINES, texts)] if texts else groups


def _partitioned_table(path: str) -> tuple[str, str] | None:
    """For a file under `KEY=VALUE` folders: the folders above them, and the split they name."""
    folders = path.split(os.sep)[:-1]
    above = len(folders)
    while above and folders[above - 1].find("=") > 0:
        above -= 1
    if above == len(folders):
        return None
    pairs = (folder.partition("=") for folder in folders[above:])
    splits = (value for key, _, value in pairs if key == "split" and names.split_of(value))
    return "_".join(folders[:above]), next(splits, "")


def _numbered(words: tuple[str, ...], members: list[tuple[list[str], Probe]], root: str) -> Group:
    """Files whose names differ only in their numbers."""
    first = members[0][1]
    spelled = list(zip(*(numbers for numbers, _ in members), strict=True))
    varies = [len(set(place)) > 1 for place in spelled]
    keys: list[tuple[int, ...]] = [()]
    name = names.stem_of(
        names.OF_TOTAL.sub("", _DIGEST.sub("", first.file.name)) or first.file.name
    )
    if len(members) > 1:
        varying = (map(int, place) for place, vary in zip(spelled, varies, strict=True) if vary)
        keys = list(zip(*varying, strict=True))
        order = sorted(range(len(keys)), key=lambda i: (keys[i], members[i][0]))
        keys, members = [keys[i] for i in order], [members[i] for i in order]
        fixed = ["" if vary else place[0] for place, vary in zip(spelled, varies, strict=True)]
        shared = "".join(word + number for word, number in zip(words, [*fixed, ""], strict=True))
        folder, file = os.path.split(re.sub(r"[-_]*[-_]of[-_]\d+", "", shared))
        stem = names.plain(names.stem_of(f"_{file}"))
        name = stem or names.plain(folder) or os.path.basename(root) or "data"
    probes = [found for _, found in members]
    readers = (found.reader for found in probes if found.reader is not UNKNOWN)
    group = Group(name, next(readers, UNKNOWN), probes, keys, names.split_of("".join(words)))
    if len(probes) > 1:
        group.notes = tuple(_numbering_notes(group, keys))
    return group


def _numbering_notes(group: Group, keys: list[tuple[int, ...]]) -> Iterator[Note]:
    first = group.probes[0].file
    numbering = f"The numbering of the {group.name} shards in {os.path.dirname(first.path)}"
    total = names.OF_TOTAL.search(first.name)
    count, lowest = int(total[2]) if total else 0, 0 if group.reader.counts_from_zero else 1
    missing = [
        "_".join(map(str, (*outer, number)))
        for outer, run in groupby(keys, lambda key: key[:-1])
        for number in _missing([key[-1] for key in run], count, bool(outer), lowest)
    ]
    if missing:
        text = f"{numbering} lacks {listed(missing)}. Check that no file is missing."
        yield Note(text, details=tuple(missing))
    if twice := [group.probes[n].file.name for n in range(1, len(keys)) if keys[n - 1] == keys[n]]:
        yield Note(f"{numbering} repeats, at {listed(twice)}. Check that no file is a copy.")


def _missing(numbers: list[int], total: int, inner: bool, lowest: int) -> list[int]:
    """`total` is what the names promise, or 0. `inner` numbers follow others in the names."""
    step = math.gcd(*(after - before for before, after in pairwise(numbers))) or 1
    # Two or three numbers share a step by chance.
    step = step if len(numbers) > 3 or step % 10 == 0 else 1
    expected = range(numbers[0], numbers[-1] + 1, step)
    if total and not inner:
        from_one = numbers[-1] == total
        expected = range(from_one, total + from_one)
    elif lowest < numbers[0] <= len(numbers) and step == 1:
        expected = range(lowest, numbers[-1] + 1)
    if expected.stop - expected.start > (2 * len(numbers) + (0 if inner else 1000)) * expected.step:
        return []  # These are ids or dates, not a numbering.
    return sorted(set(expected).difference(numbers))


def _join_arbitrary(groups: list[Group], root: str, many: int) -> list[Group]:
    """Many files named by ids or hashes are shards too, unless their names say otherwise."""
    if len(groups) < 2:
        return groups
    skip = len(os.path.join(root, ""))
    buckets: dict[tuple[Reader, tuple[str, ...]], list[Group]] = defaultdict(list)
    for group in groups:
        words = names.telling_words(group.probes[0].file.path[skip:])
        buckets[group.reader, words].append(group)
    joined = []
    for (reader, said), bucket in buckets.items():
        if not _are_shards(bucket, many):
            joined += bucket
            continue
        probes = [found for group in bucket for found in group.probes]
        probes.sort(key=lambda found: (names.natural_key(found.file.path[skip:]), found.file.path))
        name = "_".join(said) or os.path.basename(root) or "data"
        keys = [names.sample_name(names.stem_of(found.file.path)) for found in probes]
        note = Note(
            f"{counted(len(probes), 'file')} in {root} are not numbered as shards, but are alike, "
            f"so they are joined as {name} in the order of their names. To keep them apart, "
            "open each as NAME=PATH."
        )
        joined.append(Group(name, reader, probes, keys, bucket[0].split, (note,), ordered=False))
    return joined


def _are_shards(bucket: list[Group], many: int) -> bool:
    if len(bucket) < 2 or bucket[0].reader.tabular:
        return False
    firsts = [group.probes[0] for group in bucket]
    ids = sum(bool(_LIKE_AN_ID.search(names.stem_of(found.file.path))) for found in firsts)
    lone = sum(len(group.probes) == 1 for group in bucket)
    mostly_ids = ids > len(bucket) / 2 and (len(bucket) > 2 or lone == 2) and _unlike_words(firsts)
    if not mostly_ids and (len(bucket) < many or (len(bucket) < _MANY and lone < len(bucket))):
        return False
    if not (shape_of := bucket[0].reader.shape_of):
        return True
    sample = sorted(firsts, key=lambda found: found.file.path)[:200]
    shapes = list(map(shape_of, sample))
    if not mostly_ids and many == _MANY and len(set(shapes)) == 1 == len(shapes[0]):
        return len(bucket) > 100  # Otherwise the columns of a table, saved one by one.
    usual = Counter(shape[1:] for shape in shapes).most_common(1)[0][1]
    return usual > 0.8 * len(shapes) or (mostly_ids and len(bucket) > 100)


def _unlike_words(probes: list[Probe]) -> bool:
    """Tells hashes from a few names such as `resnet50a` and `vgg16b`."""
    stems = [names.sample_name(names.stem_of(found.file.path)) for found in probes]
    wordy = sum(bool(re.search(r"[g-z]{3}|[aeiou][g-z][aeiou]", stem)) for stem in stems)
    return wordy <= len(stems) / 2 or len(stems) >= _MANY


def _name_by_folder(groups: list[Group], skip: int) -> None:
    """Tells `train/x.npy` from `test/x.npy`."""
    if len({group.name for group in groups}) < len(groups):
        for group in groups:
            folder = names.plain(os.path.dirname(group.probes[0].file.path[skip:]))
            if folder and folder != group.name:
                group.name = f"{folder}_{group.name}"
