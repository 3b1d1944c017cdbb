"""Finds and names the arrays that the sources stand for."""

import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from npylens.base.errors import NpylensError
from npylens.base.file_names import speaks_of_labels
from npylens.base.wording import listed
from npylens.data.note import Note
from npylens.formats.beside_rows import without_extras
from npylens.formats.found import Found, Group, Opening, Probe
from npylens.formats.readers import probe_folder
from npylens.formats.written import written_with
from npylens.opening import listing
from npylens.opening.archives import enter, enter_along, named_as_folders
from npylens.opening.folders.partners import introduce
from npylens.opening.grouping import group_files
from npylens.opening.outputs import output_groups
from npylens.opening.picking import closest, pick
from npylens.opening.reading import read_group
from npylens.opening.row_axes import along_given_axes
from npylens.opening.source import Source
from npylens.opening.walking import is_data_name
from npylens.storage.files import File, valid_text


class Gathering:
    """Reads each file once, however many sources pick from it."""

    def __init__(self, opening: Opening) -> None:
        self.opening = opening
        self.files: dict[str, File] = {}
        self._groups: dict[tuple[str, ...], list[Group]] = {}

    def arrays_of(self, sources: Sequence[Source]) -> list[Found]:
        bundles: dict[object, list[Source]] = {}
        for number, source in enumerate(sources):
            loose = not source.name and len(sources) > 1 and self._is_file(source.path)
            bundles.setdefault(source.parts if loose else number, []).append(source)
        for bundle in bundles.values():
            self._groups_of(bundle)
        introduce(list(self._groups.values()), self.opening)
        arrays = []
        for bundle in bundles.values():
            source, groups = bundle[0], self._groups_of(bundle)
            # A PART after each of several files applies to each of their arrays.
            for some in [[g] for g in groups] if len(bundle) > 1 and source.parts else [groups]:
                place = some[0].probes[0].file.path if len(bundle) > 1 else source.path
                arrays += self._named(self._picked(some, source, place), source)
        return arrays

    def _is_file(self, path: str) -> bool:
        if "\0" in path:
            return False
        enter_along(os.path.abspath(path), self.opening)
        return self.opening.archives.is_file(os.path.abspath(path))

    def _groups_of(self, bundle: list[Source]) -> list[Group]:
        paths, name = tuple(source.path for source in bundle), bundle[0].name
        if paths not in self._groups:
            self._groups[paths] = self._list(paths, bool(name))
        groups = self._groups[paths]
        if len(groups) == 1:
            groups[0].given_name = name
        return groups

    def _list(self, paths: tuple[str, ...], named: bool) -> list[Group]:
        opening, path = self.opening, paths[0]
        if "\0" in path or not path:
            raise NpylensError(f"{path!r} is not a path. Give a file, a folder or a pattern.")
        if len(paths) > 1:
            # A shell's * brings along whatever else is in the folder.
            wanted = [p for p in paths if is_data_name(os.path.basename(p))] or paths
            wanted = list(dict.fromkeys(map(os.path.abspath, wanted)))
            probes = listing.probe_all(wanted, opening)
            if any(probe.reader.file_a_row for probe in probes):
                probes = [listing.as_named(probe) for probe in probes]
            archives = any(listing.is_archive(probe, opening) for probe in probes)
            return self._grouped(probes, named, listed=archives)
        enter_along(os.path.abspath(path), opening)
        if (groups := output_groups(path, opening)) is not None:
            return groups
        if stored := probe_folder(os.path.abspath(path), opening.archives):
            probes = [stored]
        elif os.path.isdir(path) or os.path.abspath(path) in opening.archives.folders:
            probes = listing.list_folder(os.path.abspath(path), opening)
        elif Source(path).is_pattern and not opening.archives.exists(os.path.abspath(path)):
            probes = listing.list_pattern(path, opening)
        else:
            if not os.path.exists(path):
                written_with(os.path.abspath(path))  # Says so if it is still being written.
            (found,) = probes = listing.probe_all([os.path.abspath(path)], opening)
            entered = listing.is_archive(found, opening) and enter(found, opening)
            if entered and (groups := output_groups(path, opening)) is not None:
                return groups
        return self._grouped(probes, named, listed=True)

    def _grouped(self, probes: list[Probe], named: bool, listed: bool) -> list[Group]:
        groups = group_files(listing.unpacked(probes, self.opening), self.opening, named, listed)
        return named_as_folders(groups) if self.opening.archives.folders else groups

    def _picked(self, groups: list[Group], source: Source, path: str) -> list[Found]:
        parts, opening = source.parts, self.opening
        name = closest(parts[0], [g.name for g in groups]) if parts and len(groups) > 1 else None
        if name:
            groups, parts = [group for group in groups if group.name == name], parts[1:]
        arrays = [found for g in groups if name or not g.incidental for found in self._read(g)]
        lengths = {len(found.column) for found in arrays}
        if opening.options.row_axis:
            lengths = {length for found in arrays for length in found.column.shape}
        for group in groups:
            if group.incidental and not name:
                arrays += self._if_fitting(group, lengths)

        def settled(chosen: list[Found]) -> list[Found]:
            return along_given_axes(without_extras(chosen, opening), source.name, opening)

        arrays = pick(_with_default_names(arrays), parts, path, settled)
        readable = [found for found in arrays if not found.refusal]
        for found in arrays:
            if error := found.refusal:
                # Shards that cannot be joined are a fault of the whole source.
                if not readable or found.as_stored:
                    raise error
                self.opening.notes.append(Note("Left out: " + error.message, remedy=error.remedy))
        if not readable:
            raise NpylensError(f"{path} holds no arrays. Check the path, or save it again.")
        return readable

    def _read(self, group: Group) -> list[Found]:
        if group.arrays is None:
            if (glance := self.opening.glance) and glance.cut and group.reader.tabular:
                group.probes = [p._replace(file=glance.shortened(p.file)) for p in group.probes]
            group.arrays = read_group(group, self.opening)
            # The probe of a folder stands for the files in it, which its arrays list.
            inputs = [probe.file for probe in group.probes if not probe.reader.knows_folder]
            inputs += (file for found in group.arrays for file in found.more_files)
            self.files.update((file.on_disk.path, file.on_disk) for file in inputs)
        return group.arrays

    def _if_fitting(self, group: Group, lengths: set[int]) -> list[Found]:
        try:
            arrays = self._read(group) if group.reader.tabular else []
        except NpylensError:
            arrays = []
        rows = len(arrays[0].column) if arrays else -1
        # Labels that are a few rows off are a fault to show. A list of classes is far shorter.
        near = speaks_of_labels(group.name) and any(n / 2 < rows < 2 * n for n in lengths)
        if rows in lengths or near:
            return arrays
        paths = tuple(probe.file.path for probe in group.probes)
        text = f"Left out, as not matching the arrays beside them: {listed(paths, 3)}."
        self.opening.notes.append(Note(text, details=paths))
        return []

    def _named(self, arrays: list[Found], source: Source) -> list[Found]:
        if not source.name:
            return arrays
        first = arrays[0]
        labelled = len(arrays) == 2 and arrays[1].medium.from_names
        if len(arrays) == 1 or labelled:
            rest = [replace(found, member=f"{source.name}_{found.name}") for found in arrays[1:]]
            return [replace(first, name=source.name), *rest]
        arrays = [replace(found, name=f"{source.name}_{found.name}") for found in arrays]
        example = replace(source, parts=(*source.parts, arrays[-1].name[len(source.name) + 1 :]))
        self.opening.notes.append(
            Note(
                f"{source.path} holds several arrays, so they are named "
                f"{listed([found.name for found in arrays])}. To pick one, write {example}"
            )
        )
        return arrays


def _with_default_names(arrays: list[Found]) -> list[Found]:
    """A member goes by its own name, unless that is a number or another file uses it too."""
    rows = [found for found in arrays if not found.beside_rows]
    uses = Counter(found.member or (found.group and found.group.name) for found in rows)
    clashing = {id(found.group): found.group for found in rows if uses[found.member] > 1}
    splits = {
        group.split
        for group in clashing.values()
        if group and (group.reader.holds_metadata or group.reader.names_its_columns)
    }
    # The X of train_32x32.mat and that of test_32x32.mat need only their splits to differ.
    by_split = len(splits - {""}) == len(clashing)
    named = []
    for found in arrays:
        assert found.group
        name = found.member or found.group.name
        prefixed = found.group.prefixed or id(found.group) in clashing or found.member.isdigit()
        if found.member and prefixed:
            short = by_split and id(found.group) in clashing
            name = f"{found.group.split if short else found.group.name}_{name}"
        classes = tuple(map(valid_text, found.class_names))
        named.append(replace(found, name=valid_text(name), class_names=classes))
    return named
