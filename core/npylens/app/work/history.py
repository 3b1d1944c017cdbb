"""Undo and redo."""

from dataclasses import dataclass

from npylens.app.work.document import Change, Document

_MOST_MOVES = 10_000
_MOST_ROWS = 10_000_000


@dataclass(frozen=True)
class Move:
    title: str
    forth: Change
    back: Change


class History:
    """Keeps what each move changed, and not the whole document, which may hold many edits."""

    def __init__(self) -> None:
        self._done: list[Move] = []
        self._undone: list[Move] = []

    @property
    def to_undo(self) -> str:
        """The title of the last move; empty if there is none."""
        return self._done[-1].title if self._done else ""

    @property
    def to_redo(self) -> str:
        return self._undone[-1].title if self._undone else ""

    def record(self, title: str, before: Document, after: Document, typing: bool = False) -> Change:
        """While `typing`, moves of one title are undone together."""
        forth = before.way_to(after)
        if not forth:
            return forth
        if typing and title == self.to_undo and not self._undone:
            before = before.changed(self._done.pop().back)
            self._done.append(Move(title, before.way_to(after), after.way_to(before)))
        else:
            self._done.append(Move(title, forth, after.way_to(before)))
        self._undone.clear()
        self._forget_oldest()
        return forth

    def undo(self) -> Change:
        self._undone.append(move := self._done.pop())
        return move.back

    def redo(self) -> Change:
        self._done.append(move := self._undone.pop())
        return move.forth

    def _forget_oldest(self) -> None:
        del self._done[:-_MOST_MOVES]
        # Only a large move is worth adding them all up.
        if len(self._done[-1].forth.edits) * _MOST_MOVES > _MOST_ROWS:
            while sum(len(move.forth.edits) for move in self._done[:-1]) > _MOST_ROWS:
                del self._done[0]
