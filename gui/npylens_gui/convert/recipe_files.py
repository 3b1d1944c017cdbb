"""Saves and loads a draft as a recipe file."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QFileDialog, QMessageBox, QWidget

from npylens.app.drafts.draft import Draft
from npylens.conversion.recipe import Recipe, load_recipe, save_recipe
from npylens_gui.convert.drafting import Drafting
from npylens_gui.jobs.phrases import ask
from npylens_gui.workers import Task
from npylens_gui.workspace import Workspace

_KINDS = "Recipes (*.json);;All files (*)"


def ask_to_save(
    parent: QWidget, workspace: Workspace, recipe: Recipe, saved: Callable[[str], object]
) -> None:
    output = Path(recipe.output.path)
    usual = output.parent / f"{output.stem}.recipe.json"
    if name := QFileDialog.getSaveFileName(parent, "Save recipe", str(usual), _KINDS)[0]:
        path = Path(name if Path(name).suffix else name + ".json")
        workspace.workers.start(lambda _: save_recipe(recipe, path), lambda _: saved(path.name))


def ask_to_load(
    parent: QWidget, workspace: Workspace, drafting: Drafting, taken: Callable[[], object]
) -> Task | None:
    """`taken` is called if the draft changes while the sources stay."""
    name = QFileDialog.getOpenFileName(parent, "Load recipe", "", _KINDS)[0]
    if not name:
        return None
    take = partial(_take, parent, workspace, drafting, taken)
    return workspace.workers.start(lambda _: load_recipe(Path(name)), take)


def _take(
    parent: QWidget,
    workspace: Workspace,
    drafting: Drafting,
    taken: Callable[[], object],
    recipe: Recipe,
) -> None:
    def steps_only() -> None:
        drafting.keep(
            Draft.of(replace(recipe, output=replace(recipe.output, path="", overwrite=False)))
        )
        taken()

    if {s.path for s in recipe.sources} == {s.path for s in workspace.sources}:
        drafting.open_recipe(recipe)
    elif not recipe.sources:
        steps_only()
    else:
        first = recipe.sources[0].path
        box = ask(parent, "This recipe was made for other files.", f"Its first source is {first}")
        roles = QMessageBox.ButtonRole
        theirs = box.addButton("Open its files", roles.AcceptRole)
        theirs.clicked.connect(lambda: drafting.open_recipe(recipe))
        box.addButton("Use its steps here", roles.ActionRole).clicked.connect(steps_only)
        box.addButton("Cancel", roles.RejectRole)
        box.finished.connect(box.deleteLater)
        box.open()
