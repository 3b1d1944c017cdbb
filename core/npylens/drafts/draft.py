"""A recipe while it is being typed: each step as the texts of its fields."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from npylens.drafts.presets import Subject
from npylens.drafts.step_fields import KINDS, Kind
from npylens.errors import NpylensError
from npylens.recipe import Output, Recipe
from npylens.steps import STEPS, Fitted
from npylens.steps.base import Step
from npylens.steps.rows import Drop, LeaveOut, Select
from npylens.steps.split import Balance, Shuffle, Split
from npylens.steps.window import Window

_ONLY_ONCE = Select, Drop, Split, Window, Fitted, Shuffle


@dataclass(frozen=True)
class Form:
    step_type: type[Step]
    texts: Mapping[str, str]
    given: Step | None = None
    """The step that the texts were made from. It may hold fitted numbers, which they do not."""

    @staticmethod
    def of(step: Step) -> "Form":
        fields = KINDS[type(step)].fields
        return Form(type(step), {f.name: f.text(getattr(step, f.name)) for f in fields}, step)

    @property
    def kind(self) -> Kind:
        return KINDS[self.step_type]

    @property
    def summary(self) -> str:
        return " ".join(filter(None, (f.brief(self.texts[f.name]) for f in self.kind.fields)))

    def edited(self, name: str, text: str) -> "Form":
        return Form(self.step_type, {**self.texts, name: text})

    def step(self) -> Step:
        if self.given:
            return self.given
        try:
            return self.step_type(**{f.name: f.value(self.texts[f.name]) for f in self.kind.fields})
        except NpylensError as error:
            raise NpylensError(f"{self.kind.title}: {error}") from None


@dataclass(frozen=True)
class Draft:
    forms: tuple[Form, ...] = ()
    """In the order of their stages."""
    output: Output = field(default_factory=lambda: Output(""))
    seed: int = 0

    @staticmethod
    def of(recipe: Recipe) -> "Draft":
        staged = sorted(recipe.steps, key=lambda step: STEPS[type(step)][1])
        return Draft(tuple(map(Form.of, staged)), recipe.output, recipe.seed)

    def recipe(self, subject: Subject) -> Recipe:
        """With the marked rows left out. Raises while a field cannot be read."""
        draft = self
        if subject.several_families and not subject.mismatched:
            draft = draft.adding(Form.of(Select(tuple(subject.shown))))[0]
        if subject.left_out:
            draft = draft.adding(Form.of(LeaveOut(tuple(sorted(subject.left_out)))))[0]
        steps = tuple(form.step() for form in draft.forms)
        return Recipe(subject.sources, self.output, steps, subject.options, self.seed)

    def adding(self, form: Form) -> tuple["Draft", int]:
        """The draft with this step, and its place. One that cannot be repeated is only found."""
        types, order = [known.step_type for known in self.forms], list(STEPS)
        if form.step_type in _ONLY_ONCE and form.step_type in types:
            return self, types.index(form.step_type)
        later = (at for at, t in enumerate(types) if order.index(t) > order.index(form.step_type))
        place = next(later, len(types))
        return replace(self, forms=(*self.forms[:place], form, *self.forms[place:])), place

    def replacing(self, place: int, form: Form | None) -> "Draft":
        """None removes the step."""
        forms = self.forms
        return replace(self, forms=(*forms[:place], *filter(None, [form]), *forms[place + 1 :]))

    def with_fix(self, step: Step) -> "Draft":
        """Drops join in one step: done in turn, one would hide the rows that the next looks for."""
        if self.has_fix(step):
            return self
        draft, place = self.adding(Form.of(step))
        if draft is self and isinstance(step, Drop):
            old = self._complete(place) or step
            assert isinstance(old, Drop)
            kinds = tuple(dict.fromkeys([*old.kinds, *step.kinds]))
            return self.replacing(place, Form.of(Drop(kinds, step.against or old.against)))
        return draft

    def has_fix(self, step: Step) -> bool:
        steps = [self._complete(place) for place in range(len(self.forms))]
        if isinstance(step, Balance):
            return any(isinstance(s, Balance) and s.column == step.column for s in steps)
        if isinstance(step, Drop):
            drops = (known for known in steps if isinstance(known, Drop))
            return any(
                set(step.kinds) <= set(known.kinds) and step.against in ((), known.against)
                for known in drops
            )
        return step in steps

    def _complete(self, place: int) -> Step | None:
        try:
            return self.forms[place].step()
        except NpylensError:
            return None


def new_form(step_type: type[Step], subject: Subject) -> Form:
    """Filled in with what is likeliest for the open data."""
    texts = {each.name: each.usual(subject) for each in KINDS[step_type].fields}
    return Form(step_type, texts)
