"""What an array's JSON says, in one form for both versions."""

from dataclasses import dataclass
from typing import Any, Literal

import msgspec
import numpy as np

# numcodecs also has codecs that unpickle, so only these are ever handed to it.
_SAFE_CODECS = frozenset(
    {"bytes", "transpose", "sharding_indexed", "vlen-utf8", "vlen-bytes"}
    | {"blosc", "gzip", "zlib", "zstd", "lz4", "bz2", "lzma", "shuffle", "packbits"}
    | {"delta", "fixedscaleoffset", "quantize", "bitround", "astype", "categorize"}
    | {"crc32c", "crc32", "adler32", "fletcher32", "jenkins_lookup3"}
)
OWN_CODECS = frozenset(["blosc", "gzip", "zlib", "zstd", "crc32c"])
_NUMBERS = frozenset(
    ["bool", "float16", "float32", "float64"]
    + [f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)]
)


class _Named(msgspec.Struct):
    name: str
    configuration: dict[str, Any] = {}


class _Version2(msgspec.Struct):
    shape: tuple[int, ...]
    chunks: tuple[int, ...]
    dtype: Any
    fill_value: Any
    order: Literal["C", "F"]
    compressor: dict[str, Any] | None
    filters: list[dict[str, Any]] | None = None
    dimension_separator: Literal[".", "/"] | None = None


class _Version3(msgspec.Struct):
    shape: tuple[int, ...]
    data_type: Any
    fill_value: Any
    chunk_grid: _Named
    chunk_key_encoding: _Named
    codecs: list[_Named]
    storage_transformers: list[Any] = []


@dataclass(frozen=True)
class Sharding:
    index_first: bool
    index_checked: bool


@dataclass(frozen=True)
class Metadata:
    shape: tuple[int, ...]
    file_shape: tuple[int, ...]
    """Of the part of the array that one file holds: a chunk, or a shard of chunks."""
    chunk_shape: tuple[int, ...]
    key_prefix: tuple[str, ...]
    separator: str
    codecs: tuple[str, ...]
    """Those that turn bytes into bytes, in the order of writing."""
    fill: np.ndarray[Any, Any] | None
    """The fill value, in the stored dtype. None if only the zarr library can read the array."""
    sharding: Sharding | None = None

    def key(self, place: tuple[int, ...]) -> str:
        return self.separator.join((*self.key_prefix, *map(str, place)))


def read_metadata(document: dict[str, Any]) -> Metadata:
    """Raises msgspec.ValidationError if it is damaged, and ValueError if it is not read."""
    version2 = document.get("zarr_format") == 2
    metadata = _version2(document) if version2 else _version3(document)
    shapes = metadata.shape, metadata.file_shape, metadata.chunk_shape
    sound = len(set(map(len, shapes))) == 1 and min(metadata.shape, default=0) >= 0
    if not sound or min(metadata.file_shape + metadata.chunk_shape, default=1) < 1:
        raise msgspec.ValidationError("its shape does not fit its chunks")
    if any(outer % inner for outer, inner in zip(*shapes[1:], strict=True)):
        raise msgspec.ValidationError("its chunks do not fit its shards")
    return metadata


def _version2(document: dict[str, Any]) -> Metadata:
    facts = msgspec.convert(document, _Version2)
    stages = [*(facts.filters or ()), *([facts.compressor] if facts.compressor else ())]
    codecs = tuple(_safe(str(stage.get("id"))) for stage in stages)
    own = facts.order == "C" and not facts.filters and set(codecs) <= OWN_CODECS - {"crc32c"}
    fill = _fill(facts.fill_value, facts.dtype) if own and isinstance(facts.dtype, str) else None
    separator = facts.dimension_separator or "."
    return Metadata(facts.shape, facts.chunks, facts.chunks, (), separator, codecs, fill)


def _version3(document: dict[str, Any]) -> Metadata:
    facts = msgspec.convert(document, _Version3)
    keys, stages, sharding = facts.chunk_key_encoding, facts.codecs, None
    if facts.chunk_grid.name != "regular" or facts.storage_transformers:
        raise ValueError("its chunks are not on a regular grid")
    if keys.name not in ("default", "v2"):
        raise ValueError(f"its chunks are named by the unknown scheme {keys.name}")
    _check_codecs(stages)
    file_shape = chunk_shape = _chunk_shape(facts.chunk_grid)
    if [stage.name for stage in stages] == ["sharding_indexed"]:
        settings, chunk_shape = stages[0].configuration, _chunk_shape(stages[0])
        index = msgspec.convert(settings.get("index_codecs"), list[_Named])
        little = index[:1] == [_Named("bytes", {"endian": "little"})]
        if little and _names(index[1:]) in ((), ("crc32c",)):
            sharding = Sharding(settings.get("index_location") == "start", len(index) > 1)
            stages = msgspec.convert(settings.get("codecs"), list[_Named])
    codecs, fill = _names(stages[1:]), None
    plain = _names(stages[:1]) == ("bytes",) and set(codecs) <= OWN_CODECS
    if plain and isinstance(facts.data_type, str) and facts.data_type in _NUMBERS:
        big = stages[0].configuration.get("endian") == "big"
        dtype = np.dtype(facts.data_type).newbyteorder(">" if big else "<")
        fill = _fill(facts.fill_value, dtype.str)
    prefix, usual = (("c",), "/") if keys.name == "default" else ((), ".")
    separator = str(keys.configuration.get("separator", usual))
    return Metadata(facts.shape, file_shape, chunk_shape, prefix, separator, codecs, fill, sharding)


def _names(stages: list[_Named]) -> tuple[str, ...]:
    return tuple(stage.name for stage in stages)


def _chunk_shape(part: _Named) -> tuple[int, ...]:
    return msgspec.convert(part.configuration.get("chunk_shape"), tuple[int, ...])


def _check_codecs(stages: list[_Named]) -> None:
    for stage in stages:
        _safe(stage.name.removeprefix("numcodecs."))
        _safe(str(stage.configuration.get("id", "bytes")))
        for key in "codecs", "index_codecs":
            _check_codecs(msgspec.convert(stage.configuration.get(key, []), list[_Named]))


def _safe(codec: str) -> str:
    if codec not in _SAFE_CODECS:
        raise ValueError(f"it needs the codec {codec}, which is not run")
    return codec


def _fill(value: Any, dtype: str) -> np.ndarray[Any, Any] | None:
    """None unless both are plain numbers."""
    if not (isinstance(value, int | float | None) or value in ("NaN", "Infinity", "-Infinity")):
        return None
    try:
        if np.dtype(dtype).kind not in "biuf":
            return None
        with np.errstate(over="raise"):
            return np.array(float(value) if isinstance(value, str) else value or 0, dtype)
    except (TypeError, ValueError, ArithmeticError, SyntaxError):
        return None
