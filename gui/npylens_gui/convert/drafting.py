"""The draft recipe that Convert… and the Health tab share. Main thread only."""

from dataclasses import replace

from PySide6.QtCore import QObject, Signal

from npylens.drafts.draft import Draft
from npylens.drafts.presets import Subject
from npylens.recipe import Recipe
from npylens_gui.opening import Visit
from npylens_gui.workspace import Workspace


class Drafting(QObject):
    """The draft lasts while any of the files that it was begun for stays open."""

    changed = Signal()

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self._workspace = workspace
        self.draft = Draft()
        self._paths: set[str] = set()
        self._awaited: Recipe | None = None
        workspace.changed.connect(self._follow_sources)

    @property
    def subject(self) -> Subject:
        now = self._workspace
        assert now.whole and now.scene
        return Subject(now.sources, now.options, now.whole, now.scene.main, now.marked_rows)

    def keep(self, draft: Draft) -> None:
        self.draft = draft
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
            self.keep(Draft.of(awaited))
        elif not paths & before:
            self.keep(Draft())
