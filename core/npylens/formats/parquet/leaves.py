"""Takes a schema apart into leaves: the innermost fields, each of which becomes a column."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyarrow as pa
from pyarrow import types

from npylens.formats.members import MOST_AXES, names_in
from npylens.formats.parquet.hub import feature_at, features_in


@dataclass(frozen=True)
class Leaf:
    names: tuple[str, ...] = ()
    """Of its field, and of the fields inside that lead to it."""
    places: tuple[int, ...] = ()
    """The positions of those fields."""
    number: int = 0
    """Among the leaves, which is how Parquet counts its columns."""
    nodes: tuple[int, ...] = ()
    """Its number and those of all that hold it, among all fields, which is how Arrow counts."""
    lengths: tuple[int | None, ...] = ()
    """Of each list that holds it, from the outermost, if the schema fixes that."""
    tensor: tuple[int, ...] = ()
    """The shape of a row, where that is stored flat."""
    dtype: np.dtype[Any] = np.dtype(np.uint8)  # noqa: RUF009
    """Of its values. Text has no width yet."""
    of_bytes: bool = False
    """Its values are strings of bytes, which count as one more list."""
    rounded: bool = False
    time_zone: str = ""
    is_picture: bool = False
    class_names: tuple[str, ...] = ()
    problem: str = ""
    """Why it is not read, as a clause."""

    @property
    def address(self) -> str:
        return "/".join(self.names)


def leaves_of(schema: Any) -> list[Leaf]:
    features, walk, leaves = features_in(schema.metadata), _Walk(), []
    for place, field in enumerate(schema):
        for leaf in walk.below(field.type, Leaf((field.name,), (place,))):
            feature = feature_at(features, leaf.names)
            if feature.get("_type") == "ClassLabel" and leaf.dtype.kind in "iu":
                leaf = replace(leaf, class_names=names_in(feature.get("names")))
            elif feature.get("_type") in ("Image", "Audio", "Video", "Pdf"):
                if leaf.names[-1] == "path":
                    continue
                leaf = _media(leaf, feature["_type"])
            leaves.append(leaf)
    return leaves


def _media(leaf: Leaf, kind: str) -> Leaf:
    leaf = replace(leaf, names=leaf.names[:-1] or leaf.names, is_picture=True)
    if kind != "Image":
        return replace(leaf, problem=f"it holds {kind.lower()} files, which are not decoded")
    if len(leaf.lengths) != 1 or not leaf.of_bytes:
        return replace(leaf, problem="its rows are not one picture each")
    return leaf


class _Walk:
    def __init__(self) -> None:
        self._leaves = self._nodes = 0

    def below(self, kind: Any, leaf: Leaf) -> Iterator[Leaf]:
        leaf = replace(leaf, nodes=(*leaf.nodes, self._nodes))
        self._nodes += 1
        if isinstance(kind, pa.FixedShapeTensorType):
            order = list(kind.permutation or ())
            if order != sorted(order) or leaf.lengths:
                leaf = replace(leaf, problem="its tensors are permuted, or lie in lists")
            leaf = replace(leaf, tensor=tuple(kind.shape))
        if isinstance(kind, pa.BaseExtensionType):
            kind = kind.storage_type
        if is_list(kind):
            length = kind.list_size if types.is_fixed_size_list(kind) else None
            yield from self.below(kind.value_type, replace(leaf, lengths=(*leaf.lengths, length)))
        elif types.is_struct(kind):
            for place, field in enumerate(kind):
                inner = replace(leaf, names=(*leaf.names, field.name), places=(*leaf.places, place))
                yield from self.below(field.type, inner)
        elif kind.num_fields:
            # Their leaves are walked only to keep count.
            for place in range(kind.num_fields):
                list(self.below(kind.field(place).type, leaf))
            yield replace(leaf, problem=f"its type is {kind}")
        else:
            self._leaves += 1
            yield _typed(replace(leaf, number=self._leaves - 1), kind)


def is_list(kind: Any) -> bool:
    plain = types.is_list(kind) or types.is_large_list(kind) or types.is_fixed_size_list(kind)
    return bool(plain or types.is_list_view(kind) or types.is_large_list_view(kind))


def _typed(leaf: Leaf, kind: Any) -> Leaf:
    if types.is_dictionary(kind):
        kind = kind.value_type
    if len(leaf.lengths) >= MOST_AXES:
        return replace(leaf, problem=f"it has more axes than the limit of {MOST_AXES}")
    if types.is_fixed_size_binary(kind):
        return replace(leaf, of_bytes=True, lengths=(*leaf.lengths, kind.byte_width))
    if kind in (pa.binary(), pa.large_binary(), pa.binary_view()):
        return replace(leaf, of_bytes=True, lengths=(*leaf.lengths, None))
    if dtype := _dtype(kind):
        zone = (kind.tz or "") if types.is_timestamp(kind) else ""
        return replace(leaf, dtype=np.dtype(dtype), rounded=types.is_decimal(kind), time_zone=zone)
    return replace(leaf, problem="it holds only nulls" if kind == pa.null() else f"it is {kind}")


def _dtype(kind: Any) -> str:
    if kind in (pa.string(), pa.large_string(), pa.string_view()):
        return "U"
    if types.is_boolean(kind):
        return "?"
    if types.is_integer(kind):
        return f"{'i' if types.is_signed_integer(kind) else 'u'}{kind.byte_width}"
    if types.is_floating(kind):
        return f"f{kind.byte_width}"
    if types.is_decimal(kind):
        return "f8"
    if types.is_date(kind):
        return "M8[D]" if types.is_date32(kind) else "M8[ms]"
    if types.is_timestamp(kind):
        return f"M8[{kind.unit}]"
    return f"m8[{kind.unit}]" if types.is_duration(kind) or types.is_time(kind) else ""
