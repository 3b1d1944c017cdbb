"""Names a function without importing it, so that a format's library loads only when it is used."""

from dataclasses import dataclass
from importlib import import_module
from typing import Any


@dataclass(frozen=True)
class Lazy:
    module: str
    name: str

    def load(self) -> Any:
        return getattr(import_module(self.module), self.name)
