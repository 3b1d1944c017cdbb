"""Spares the parsing of Examples that differ from an earlier one only in their values."""

from typing import NamedTuple

import numpy as np

from npylens.data.column import Array, Indices
from npylens.formats.tfrecord.example import Feature, Key, parse
from npylens.formats.tfrecord.framing import HEADER_BYTES, spans_of

# Each width of a label's varint gives another size of record. Pictures give one size each.
_MOST_SIZES = 8
_MOST_KEPT = 64


class _Template(NamedTuple):
    structure: list[tuple[int, Array]]
    """Each run of bytes that are not values, with its place in the frame."""
    kinds: dict[Key, int]
    spans: Indices
    """The start and the end of each feature's values, in the order of `kinds`."""

    def fits(self, buffer: Array, starts: Indices) -> bool:
        runs = self.structure
        return all((spans_of(buffer, starts + at, len(run)) == run).all() for at, run in runs)


class Parser:
    """Thread-safe. Remembers a template for each size of record."""

    def __init__(self) -> None:
        self._templates: dict[int, _Template] = {}

    def __reduce__(self) -> tuple[type["Parser"], tuple[()]]:
        return Parser, ()

    def features(self, buffer: Array, bounds: Indices) -> dict[Key, Feature]:
        """`bounds` are those of frames that lie end to end from the start of `buffer`."""
        starts = bounds[:-1]
        sizes, which = np.unique(bounds[1:] - starts, return_inverse=True)
        if len(sizes) > min(_MOST_SIZES, 1 + len(starts) // 4):
            return parse(buffer, bounds)
        templates: list[_Template] = []
        for number, size in enumerate(sizes.tolist()):
            template = self._fitting(buffer, starts[which == number], size)
            if not template or (templates and template.kinds != templates[0].kinds):
                return parse(buffer, bounds)
            templates.append(template)
        spans = np.array([template.spans for template in templates]).T.take(which, axis=2) + starts
        rows = np.arange(len(starts))
        return {
            key: Feature(kind, rows, rows, spans[0, place], spans[1, place])
            for place, (key, kind) in enumerate(templates[0].kinds.items())
        }

    def _fitting(self, buffer: Array, starts: Indices, size: int) -> _Template | None:
        template = self._templates.get(size)
        if template and template.fits(buffer, starts):
            return template
        template = _template_of(buffer[starts[0] : starts[0] + size])
        if not template or not template.fits(buffer, starts):
            return None
        if len(self._templates) >= _MOST_KEPT:
            self._templates = {}
        self._templates[size] = template
        return template


def _template_of(frame: Array) -> _Template | None:
    """None unless each feature is one run of bytes."""
    features = dict(sorted(parse(frame, np.array([0, len(frame)])).items()))
    simple = (f.packed and len(f.list_rows) == len(f.starts) == 1 for f in features.values())
    if not features or not all(simple):
        return None
    spans = np.array([(feature.starts[0], feature.ends[0]) for feature in features.values()])
    edges = [HEADER_BYTES, *sorted(spans.ravel().tolist()), len(frame) - 4]
    runs = zip(edges[::2], edges[1::2], strict=True)
    structure = [(start, frame[start:end].copy()) for start, end in runs if start < end]
    return _Template(structure, {key: f.kind for key, f in features.items()}, spans)
