"""What is remembered between runs. A missing or damaged file only means that nothing is."""

import contextlib
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any, TypeVar

import msgspec
import platformdirs

Item = TypeVar("Item")
_VERSION = 1


class _Section(msgspec.Struct):
    version: int
    items: list[Any]


class _File(msgspec.Struct):
    version: int
    sections: dict[str, _Section]


class Settings:
    """Named lists of dataclasses or plain values, each with a format version of its own."""

    def __init__(self) -> None:
        self.path = Path(platformdirs.user_config_dir("npylens", False)) / "settings.json"
        self._sections = self._read()

    def items(self, name: str, version: int, kind: type[Item]) -> list[Item]:
        """Empty if the list was stored in another version or form."""
        section = self._sections.get(name)
        if section and section.version == version:
            with contextlib.suppress(msgspec.ValidationError):
                return [msgspec.convert(item, kind) for item in section.items]
        return []

    def set_items(self, name: str, version: int, items: Sequence[object]) -> None:
        # Read again, to keep what another window has stored meanwhile.
        self._sections |= self._read()
        # Text that is not valid Unicode, as a file name can be, is not remembered.
        with contextlib.suppress(OSError, UnicodeError):
            plain = msgspec.json.decode(msgspec.json.encode(items))
            self._sections[name] = _Section(version, plain)
            self.path.parent.mkdir(parents=True, exist_ok=True)
            draft = self.path.with_suffix(f".{os.getpid()}.tmp")
            draft.write_bytes(msgspec.json.encode(_File(_VERSION, self._sections)))
            draft.replace(self.path)

    def text(self, name: str, default: str = "") -> str:
        return next(iter(self.items(name, 1, str)), default)

    def set_text(self, name: str, text: str) -> None:
        self.set_items(name, 1, [text])

    def _read(self) -> dict[str, _Section]:
        try:
            stored = msgspec.json.decode(self.path.read_bytes(), type=_File)
        except (OSError, msgspec.DecodeError, UnicodeError):
            return {}
        return stored.sections if stored.version == _VERSION else {}
