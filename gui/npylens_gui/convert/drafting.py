"""The draft recipe that Convert… and the Health tab share. Main thread only."""

from dataclasses import replace
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Signal

from npylens.app.drafts.presets import Subject
from npylens.app.visits import Visit
from npylens.conversion.recipe import Recipe
from npylens_gui.workspace import Workspace

if TYPE_CHECKING:
    from npylens.app.drafts.draft import Draft


class Drafting(QObject):
    """The draft lasts while any of the files that it was begun for stays open."""

    changed = Signal()

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self._workspace = workspace
        self._draft: Draft | None = None
        self._paths: set[str] = set()
        self._awaited: Recipe | None = None
        workspace.changed.connect(self._follow_sources)

    @property
    def draft(self) -> "Draft":
        """Made on first use, which keeps the forms of all steps out of the launch."""
        from npylens.app.drafts.draft import Draft

        return self._draft or Draft()

    @property
    def step_count(self) -> int:
        return len(self._draft.forms) if self._draft else 0

    @property
    def subject(self) -> Subject:
        now = self._workspace
        assert now.whole and now.scene
        main, faint = now.scene.main, now.scene.faint
        return Subject(now.sources, now.options, now.whole, main, now.marks, faint)

    def keep(self, draft: "Draft | None") -> None:
        self._draft = draft
        self.changed.emit()

    def open_recipe(self, recipe: Recipe) -> None:
        """Opens its sources, and takes its steps once they are open."""
        workspace = self._workspace
        same = recipe.sources == workspace.sources
        options = replace(recipe.options, trust_pickle=same and workspace.options.trust_pickle)
        self._awaited = recipe
        workspace.save_visit()
        workspace.open_visit(Visit(recipe.sources, options, attach_labels=False))

    def _follow_sources(self) -> None:
        sources, awaited = self._workspace.sources, self._awaited
        paths, before = {source.path for source in sources}, self._paths
        self._paths, self._awaited = paths, None
        if awaited and awaited.sources == sources:
            self.keep(self.draft.of(awaited))
        elif not paths & before:
            self.keep(None)
