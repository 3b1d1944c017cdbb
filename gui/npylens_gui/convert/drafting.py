"""The draft recipe that Convert… and the Health tab share. Main thread only."""

from dataclasses import replace
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Signal

from npylens.app.drafts.presets import Subject
from npylens.app.visits import Visit
from npylens.app.work.document import Document
from npylens.conversion.recipe import Recipe
from npylens_gui.workspace import Workspace

if TYPE_CHECKING:
    from npylens.app.drafts.draft import Draft


class Drafting(QObject):
    """The draft is part of the user's work, so it is saved, and its changes can be undone."""

    changed = Signal()

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self._workspace, self._keeper = workspace, workspace.keeper
        self._announced: Draft | None = None
        self._awaited: Recipe | None = None
        workspace.changed.connect(self._take_awaited)
        for signal in (workspace.changed, self._keeper.changed):
            signal.connect(self._announce)

    @property
    def draft(self) -> "Draft":
        """Made on first use, which keeps the forms of all steps out of the launch."""
        from npylens.app.drafts.draft import Draft

        return self._keeper.document.draft or Draft()

    @property
    def step_count(self) -> int:
        return self._keeper.document.step_count

    @property
    def subject(self) -> Subject:
        now = self._workspace.opened
        assert now
        main, faint = now.scene.main, now.scene.faint
        return Subject(
            now.sources, now.visit.options, now.source, main, self._keeper.document, faint
        )

    def keep(self, draft: "Draft", typing: bool = False) -> None:
        if draft != self.draft:
            title = "Type in the recipe" if typing else "Change the recipe"
            self._keeper.commit(title, replace(self._keeper.document, draft=draft), typing)

    def open_recipe(self, recipe: Recipe) -> None:
        """Opens its sources, and takes its steps once they are open."""
        workspace = self._workspace
        same = recipe.sources == workspace.sources
        options = replace(recipe.options, trust_pickle=same and workspace.options.trust_pickle)
        self._awaited = recipe
        workspace.save_visit()
        workspace.open_visit(Visit(recipe.sources, options, attach_labels=False))

    def _take_awaited(self) -> None:
        recipe, self._awaited = self._awaited, None
        if recipe and recipe.sources == self._workspace.sources:
            classes = {name: tuple(names) for name, names in recipe.options.classes.items()}
            own = Document(
                roles=recipe.options.role, class_names=classes, draft=self.draft.of(recipe)
            )
            self._keeper.commit("Load a recipe", own.over(self._keeper.document))

    def _announce(self) -> None:
        if self._announced is not self._keeper.document.draft:
            self._announced = self._keeper.document.draft
            self.changed.emit()
