"""An open option that found nothing to act on is refused, or noted where that does no harm."""

from collections.abc import Iterator, Mapping, Sequence

from npylens.base.errors import NpylensError
from npylens.base.remedies import Remedy
from npylens.base.wording import listed
from npylens.data.entry import Entry
from npylens.data.note import Note
from npylens.data.varying import form_text
from npylens.formats.found import Found, Opening


def unused_options(
    opening: Opening, arrays: Sequence[Found], entries: Mapping[str, Entry]
) -> list[Note]:
    return list(_Unused(opening, arrays, entries).notes())


class _Unused:
    def __init__(
        self, opening: Opening, arrays: Sequence[Found], entries: Mapping[str, Entry]
    ) -> None:
        self.options, self.used = opening.options, opening.used
        self.arrays, self.entries = arrays, entries
        self.media = {found.medium for found in arrays}
        self.has_picture_files = any(medium.resizes for medium in self.media)

    def notes(self) -> Iterator[Note]:
        options = self.options
        for option, needs in ("cells", "a column of a text table"), ("row_axis", "an array"):
            for column, value in getattr(options, option).items():
                if (option, column) not in self.used:
                    raise self._refusal(Remedy(option, value, column), f"{needs} of that name")
        if options.folders and "folders" not in self.used:
            raise self._refusal(Remedy("folders", options.folders), "files in subfolders")
        if options.stack and not any(found.stacked for found in self.arrays):
            if not any(medium.file_a_row for medium in self.media):
                raise self._refusal(Remedy("stack"), "several array files")
            yield _idle("stack", "each picture is one row already")
        if options.raw:
            yield from self._raw(options.raw)
        if options.upright and "upright" not in self.used and not self.has_picture_files:
            yield _idle("upright", "there are no picture files")
        for option in "encoding", "separator", "header":
            if getattr(options, option) and option not in self.used:
                yield _idle(option, "there is no text table")
        if options.trust_pickle and not any(medium.unpickled for medium in self.media):
            yield _idle("trust_pickle", "there is no pickle")
        by_name = any(found.group and found.group.has_a_file_a_row for found in self.arrays)
        if options.skip_bad and not (by_name or self.has_picture_files or "skip_bad" in self.used):
            yield _idle("skip_bad", "there are no pictures, and no files that are one row each")

    def _raw(self, raw: str) -> Iterator[Note]:
        from npylens.formats.raw.reader import parse_raw

        if "raw" in self.used:
            return
        for text in filter(None, raw.split(";")):
            dtype, shape = parse_raw(text)
            form = dtype.newbyteorder("="), shape
            fitting = [f for f in self.arrays if (f.column.dtype, f.column.sample_shape) == form]
            if not fitting:
                raise self._refusal(Remedy("raw", text), "bytes without a header")
        yield _idle("raw", "the files state that dtype and shape themselves")

    def _refusal(self, option: Remedy, needs: str) -> NpylensError:
        forms = [f"{name} ({form_text(entry.column)})" for name, entry in self.entries.items()]
        return NpylensError(
            option + f" needs {needs}, but {self.arrays[0].path} gives {listed(forms, 8)}. "
            "Correct it, or leave it out.",
            remedy="unused",
        )


def _idle(option: str, reason: str) -> Note:
    return Note(Remedy(option) + f" changes nothing here: {reason}.", remedy="unused")
