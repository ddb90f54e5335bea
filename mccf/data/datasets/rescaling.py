"""Put the numbers of a data set and of a later export on one scale."""

from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from mccf.data.columns import disambiguate_names
from mccf.data.reading.questions import Answer, Question, Questions
from mccf.data.reading.reread import FlatRatings
from mccf.data.recipe import RATING_ROLES, ColumnRecipe, levels_in_words
from mccf.data.scale import Scale, usual_scale
from mccf.errors import MccfError
from mccf.messages import Message, Text

OTHER_SCALE_ANSWERS = {
    "rescale": "Stretch the narrower scale onto the wider",
    "keep": "The scale has not changed",
    "separate": "Keep the file's answers as a new column",
}
_YES_OR_NO = Scale(0.0, 1.0)
_ENOUGH_TO_SHOW_A_SCALE = 30  # answers; fewer may well miss its top
_MOST_STRAYS = 0.02  # of the answers; so few beyond a scale are typos
_LUCK = 1e-3  # of so many low answers, if the scale has not changed


def apparent_scale(values: np.ndarray, known: Scale, earlier: np.ndarray) -> Scale:
    """Return the known scale, unless an export's answers plainly sit on another. `earlier` are the data set's."""
    values = values[~np.isnan(values)]
    earlier = earlier[~np.isnan(earlier)]
    if not len(values) or not len(earlier):
        return known
    most = values.max()
    most_is_common = int(np.count_nonzero(values == most)) >= _ENOUGH_TO_SHOW_A_SCALE
    own = usual_scale(values.min(), most, most_is_common)

    beyond = values[values > known.high]
    if len(beyond):
        are_typos = len(beyond) <= _MOST_STRAYS * len(values)
        are_markers = len(np.unique(beyond)) <= 2 and beyond.min() > known.high + known.span
        return known if are_typos or are_markers else own  # the reader asks about typos and markers
    shows_its_top = most == own.high or len(values) >= _ENOUGH_TO_SHOW_A_SCALE
    chance = np.mean(earlier <= own.high) ** len(values)
    return own if own.high < known.high and shows_its_top and chance < _LUCK else known


@dataclass
class Rescaling:
    """Changes both sets of rows in place, so that a column that both have means the same in each."""

    old: FlatRatings
    new: FlatRatings
    answer: str | None  # one of OTHER_SCALE_ANSWERS
    notes: list[str] = field(default_factory=list)

    def apply(self) -> None:
        """Raises Questions if the scales differ and there is no answer."""
        differing = {}
        for name in self.new.names(*RATING_ROLES, "outcomes"):
            if name in self.old.recipes:
                self._renumber_levels(name)
                old_scale, new_scale = self._scales(name)
                if old_scale.high == new_scale.high:  # such as half a star that nobody gave before
                    self._keep(name, old_scale, new_scale)
                else:
                    differing[name] = old_scale, new_scale
        if differing and self.answer is None:
            raise Questions(self._question(differing))

        for name, (old_scale, new_scale) in differing.items():
            if self.answer == "rescale":
                self._stretch(name, old_scale, new_scale)
            elif self.answer == "separate":
                self._separate(name, new_scale)
            else:
                self._keep(name, old_scale, new_scale)

    def _renumber_levels(self, name: str) -> None:
        """An answer that nobody gave before, such as "Neutral", moves the numbers of the others."""
        old = self.old.recipes[name]
        new = self.new.recipes[name]
        if not old.levels or not old.levels.keys() <= new.levels.keys():
            return
        numbers = {float(number): float(new.levels[answer]) for answer, number in old.levels.items()}
        if any(before != after for before, after in numbers.items()):
            self.notes.append(f"The earlier answers are numbered anew, so that {levels_in_words(new.levels)}.")
        elif old.levels == new.levels:
            return
        _recode(self.old, name, replace(old, scale=new.scale, levels=new.levels), numbers)

    def _scales(self, name: str) -> tuple[Scale, Scale]:
        old_scale = self.old.recipes[name].scale
        new_scale = self.new.recipes[name].scale
        if old_scale and new_scale:
            return old_scale, new_scale

        # An outcome has no stated scale, so its answers have to show one.
        old_answers = self.old.frame[name].dropna().to_numpy()
        new_answers = self.new.frame[name].dropna().to_numpy()
        if not len(old_answers) or not len(new_answers):
            return _YES_OR_NO, _YES_OR_NO
        old_scale = _outcome_scale(old_answers)
        new_scale = _outcome_scale(new_answers)
        if _YES_OR_NO in (old_scale, new_scale):
            return old_scale, new_scale
        if old_scale.high > 100:  # an amount, such as money spent
            return old_scale, old_scale
        return old_scale, apparent_scale(new_answers, old_scale, old_answers)

    def _question(self, differing: dict[str, tuple[Scale, Scale]]) -> Question:
        examples = []
        for name, (old_scale, new_scale) in differing.items():
            examples.append(
                f"{self.new.recipes[name].heading!r} is on {new_scale} in the file ({_some(self.new, name)}), "
                f"and on {old_scale} in the data set ({_some(self.old, name)})."
            )
        can_separate = self.old.name("overall") not in differing
        choices = [choice for choice in OTHER_SCALE_ANSWERS if can_separate or choice != "separate"]
        last_way = ", or to separate to store the file's answers as a new column" if can_separate else ""
        remedy = Text(
            "Set {other_scale} to rescale to stretch the narrower scale onto the wider, "
            "or to keep if the scale has not changed{last_way}.",
            last_way=last_way,
        )
        return Question(
            Message("The file seems to be on another scale than the data set.", remedy),
            tuple(Answer(OTHER_SCALE_ANSWERS[choice], {"other_scale": choice}) for choice in choices),
            tuple(examples),
        )

    def _stretch(self, name: str, old_scale: Scale, new_scale: Scale) -> None:
        wider = max(old_scale, new_scale, key=lambda scale: scale.span)
        rows, narrower = (self.new, new_scale) if wider == old_scale else (self.old, old_scale)
        rows.frame[name] = narrower.stretch(rows.frame[name].to_numpy(), wider)
        recipe = rows.recipes[name]
        rows.recipes[name] = replace(recipe, scale=wider if recipe.scale else None, levels={})
        whose = "file's" if rows is self.new else "earlier"
        self.notes.append(f"The {whose} answers to {recipe.heading!r} are stretched from {narrower} onto {wider}.")

    def _separate(self, name: str, new_scale: Scale) -> None:
        recipe = self.new.recipes.pop(name)
        if recipe.role == "overall":
            raise MccfError("There can be only one overall rating.", Text("Set {other_scale} to rescale or keep."))
        label = f"{name} ({new_scale})"
        if label not in self.old.recipes:  # or else an earlier export began this column
            (label,) = disambiguate_names([label], self.new.recipes, "file")
        self.new.frame[label] = self.new.frame.pop(name)
        self.new.recipes[label] = replace(recipe, heading=label, label=label)

    def _keep(self, name: str, old_scale: Scale, new_scale: Scale) -> None:
        both = Scale(min(old_scale.low, new_scale.low), max(old_scale.high, new_scale.high))
        for rows in (self.old, self.new):
            if rows.recipes[name].scale not in (None, both):
                _recode(rows, name, replace(rows.recipes[name], scale=both), {})


def _recode(rows: FlatRatings, name: str, recipe: ColumnRecipe, numbers: dict[float, float]) -> None:
    """Give a column another scale or other levels. `numbers` maps the file's numbers, before any reversal."""
    before = rows.recipes[name]
    values = rows.frame[name].to_numpy()
    if before.reverse and before.scale:
        values = before.scale.mirror(values)
    values = pd.Series(values).map(numbers).fillna(pd.Series(values)).to_numpy(float)
    rows.frame[name] = recipe.scale.mirror(values) if recipe.reverse and recipe.scale else values
    rows.recipes[name] = recipe


def _outcome_scale(answers: np.ndarray) -> Scale:
    if np.isin(answers, _YES_OR_NO).all():
        return _YES_OR_NO
    return usual_scale(answers.min(), answers.max())


def _some(rows: FlatRatings, name: str) -> str:
    """The first few answers of a column, as its file had them."""
    recipe = rows.recipes[name]
    answers = rows.frame[name].dropna().to_numpy()[:6]
    if recipe.reverse and recipe.scale:
        answers = recipe.scale.mirror(answers)
    return ", ".join([*(f"{answer:g}" for answer in answers), "..."])
