"""A recipe while it is being typed: each step as the texts of its fields."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from npylens.app.drafts.field import Kind
from npylens.app.drafts.presets import Subject
from npylens.app.drafts.step_fields import KINDS
from npylens.base.errors import NpylensError
from npylens.conversion.recipe import Recipe
from npylens.formats.writing import Output
from npylens.steps import STEPS
from npylens.steps.rows import Select
from npylens.steps.step import Stage, Step


@dataclass(frozen=True)
class Form:
    step_type: type[Step]
    texts: Mapping[str, str]
    given: Step | None = None
    """The step that the texts were made from. It may hold fitted numbers, which they do not."""
    is_fix: bool = False
    """It was chosen in Health, so the one-click conversions apply it too."""

    @staticmethod
    def of(step: Step, is_fix: bool = False) -> "Form":
        fields = KINDS[type(step)].fields
        texts = {f.name: f.text(getattr(step, f.name)) for f in fields}
        return Form(type(step), texts, step, is_fix)

    @property
    def kind(self) -> Kind:
        return KINDS[self.step_type]

    @property
    def summary(self) -> str:
        return " ".join(filter(None, (f.brief(self.texts[f.name]) for f in self.kind.fields)))

    def edited(self, name: str, text: str) -> "Form":
        return Form(self.step_type, {**self.texts, name: text}, None, self.is_fix)

    def step(self) -> Step:
        if self.given:
            return self.given
        try:
            return self.step_type(**{f.name: f.value(self.texts[f.name]) for f in self.kind.fields})
        except NpylensError as error:
            raise NpylensError(f"{self.kind.title}: " + error.message) from None


@dataclass(frozen=True)
class Draft:
    forms: tuple[Form, ...] = ()
    """In the order of their stages."""
    output: Output = field(default_factory=lambda: Output(""))
    seed: int = 0

    @staticmethod
    def of(recipe: Recipe) -> "Draft":
        staged = sorted(recipe.steps, key=lambda step: step.stage)
        return Draft(tuple(map(Form.of, staged)), recipe.output, recipe.seed)

    def recipe(self, subject: Subject) -> Recipe:
        """With the user's edits. Raises while a field cannot be read."""
        draft = self
        if subject.several_families and not subject.mismatched:
            draft = draft.adding(Form.of(Select(tuple(subject.shown.entries))))[0]
        own = [form.step() for form in draft.forms]
        picking = [step for step in own if step.kept_columns]
        kept = [name for step in picking for name in step.kept_columns]
        kept += [subject.whole.joined_name(name) for name in kept]
        kept += [name for step in own for name in step.consulted(subject.shown)] if kept else []
        others = [step for step in own if not step.kept_columns]
        editing = [step for step in subject.editing(kept) if step not in own]
        # A stable sort, so that these go first among their kind.
        early = sorted([*editing, *(s for s in others if s.stage <= Stage.LABELS)], key=_stage)
        steps = (*picking, *early, *(step for step in others if step.stage > Stage.LABELS))
        return Recipe(subject.sources, self.output, steps, subject.options, self.seed)

    def adding(self, form: Form) -> tuple["Draft", int]:
        """The draft with this step, and its place. One that cannot be repeated is only found."""
        types, order = [known.step_type for known in self.forms], list(STEPS)
        if not form.step_type.repeatable and form.step_type in types:
            return self, types.index(form.step_type)
        later = (at for at, t in enumerate(types) if order.index(t) > order.index(form.step_type))
        place = next(later, len(types))
        return replace(self, forms=(*self.forms[:place], form, *self.forms[place:])), place

    def replacing(self, place: int, form: Form | None) -> "Draft":
        """None removes the step."""
        forms = self.forms
        return replace(self, forms=(*forms[:place], *filter(None, [form]), *forms[place + 1 :]))

    def with_fix(self, step: Step) -> "Draft":
        if self.has_fix(step):
            return self
        draft, place = self.adding(Form.of(step, True))
        if draft is not self:
            return draft
        return self.replacing(place, Form.of((self._complete(place) or step).merged(step), True))

    def has_fix(self, step: Step) -> bool:
        steps = map(self._complete, range(len(self.forms)))
        return any(known and known.covers(step) for known in steps)

    def _complete(self, place: int) -> Step | None:
        try:
            return self.forms[place].step()
        except NpylensError:
            return None


def new_form(step_type: type[Step], subject: Subject) -> Form:
    """Filled in with what is likeliest for the open data."""
    texts = {each.name: each.usual(subject) for each in KINDS[step_type].fields}
    return Form(step_type, texts)


def _stage(step: Step) -> Stage:
    return step.stage
