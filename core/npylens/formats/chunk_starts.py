"""Decodes only the start of a compressed chunk, which leaves its checksum unread."""

from contextlib import suppress

from zlib_ng import zlib_ng

from npylens.storage.files import File

CODECS = ("", "zlib", "gzip", "zstd")
"""Those whose start decodes without the rest. The empty name is for no compression."""
_DEFLATE_TABLE_BYTES = 1 << 10
_ZSTD_BLOCK_BYTES = 129 << 10
_ZLIB_OR_GZIP = 47


def read_start(codec: str, file: File, offset: int, size: int, out: memoryview) -> bool:
    """False if that does not fill `out`. Decoding all of the chunk then names the fault."""
    extra = _ZSTD_BLOCK_BYTES if codec == "zstd" else _DEFLATE_TABLE_BYTES
    values = file.read(offset, min(size, len(out) + len(out) // 8 + extra))
    if codec:
        values = (_from_zstd if codec == "zstd" else _from_deflate)(values, len(out))
    if len(values) < len(out):
        return False
    out[:] = values[: len(out)]
    return True


def _from_deflate(stored: bytes, count: int) -> bytes:
    with suppress(zlib_ng.error):  # type: ignore[arg-type]
        return zlib_ng.decompressobj(_ZLIB_OR_GZIP).decompress(stored, count)
    return b""


def _from_zstd(stored: bytes, count: int) -> bytes:
    """imagecodecs cannot stop early."""
    import pyarrow as pa

    with suppress(OSError, pa.ArrowException):
        return bytes(pa.CompressedInputStream(pa.BufferReader(stored), "zstd").read(count))
    return b""
