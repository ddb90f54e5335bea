"""Join a data set and a later export, so that the result is one reading of all their distinct responses."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from mccf.data.columns import name_key
from mccf.data.datasets.matching import Matches, find_matches, loose_spelling
from mccf.data.datasets.rescaling import OTHER_SCALE_ANSWERS
from mccf.data.datasets.responses import Responses
from mccf.data.datasets.stacking import Stack
from mccf.data.ids import as_text
from mccf.data.ratings import duplicate_ids
from mccf.data.reading.options import NO_COLUMN, ReadOptions
from mccf.data.reading.questions import Answer, Question, Questions
from mccf.data.reading.reread import FlatRatings, read_rows
from mccf.data.recipe import KEY_ROLES, LIST_ROLES, RATING_ROLES, UNDECIDED, ColumnRecipe, Recipe
from mccf.data.side_roles import SIDE_ROLES
from mccf.errors import MccfError, check_choice, counted, listing
from mccf.messages import Message, Text

_EXAMPLES = 3
_CELLS_SHOWN = 4
_CHARACTERS_SHOWN = 40


@dataclass(frozen=True)
class Decisions:
    """The answers to an append's questions."""

    overlap: bool = False  # rows that only look alike, or nearly match, are the same responses
    keep_both: bool = False  # they are different responses
    all_new: bool = False  # so is every other row of the export
    other_scale: str | None = None

    def __post_init__(self) -> None:
        if self.overlap + self.keep_both + self.all_new > 1:
            raise MccfError(Text("Give only one of {overlap}, {keep_both} and {all_new}."))
        if self.other_scale is not None:
            check_choice("way with another scale", self.other_scale, OTHER_SCALE_ANSWERS)


@dataclass(frozen=True)
class Joined:
    responses: Responses
    known: int  # rows of the export that the data set had already
    updated: int  # those of them that bring new values
    examples: list[str]  # of the updates
    notes: list[str]


def join(old: Responses, new: Responses, decisions: Decisions) -> Joined:
    """Raises Questions where the files alone can't tell which rows are the same, or what their numbers mean."""
    stack = Stack.of(old, new, decisions.other_scale)
    pairs = _same_responses(stack, decisions)
    updates = _updates(stack.rows, pairs)
    is_updated = updates.notna().any(axis=1).to_numpy()

    frame = stack.rows.frame.copy()
    for name, values in updates.items():
        has_value = values.notna().to_numpy()
        if has_value.any():
            frame.loc[pairs[has_value, 0], name] = values[has_value].to_numpy()
    ids = stack.ids.fillna(stack.ids.take(pairs[:, 1]).set_axis(pairs[:, 0]))

    # A whole new export keeps its own order, by which the next one may be recognised.
    places = np.arange(len(frame))
    if len(pairs) == stack.first_new:
        places[pairs[:, 0]] = pairs[:, 1]
    distinct = np.delete(np.arange(len(frame)), pairs[:, 1])
    distinct = distinct[np.argsort(places[distinct])]
    rows = FlatRatings(frame.take(distinct).reset_index(drop=True), stack.rows.recipes)
    responses = _read_as_one(rows, ids.take(distinct), old, new)
    examples = _examples(stack, pairs[is_updated])
    notes = stack.notes + _changed_columns(old.ratings.recipe, Recipe(stack.new_columns), responses.ratings.recipe)
    return Joined(responses, len(pairs), int(is_updated.sum()), examples, notes)


def _changed_columns(old: Recipe, new: Recipe, joint: Recipe) -> list[str]:
    def lacking_in(recipe: Recipe, *roles: str) -> list[str]:
        """The joint columns that this recipe has in none of these roles."""
        present = {column.identity for column in recipe.having(*roles)}
        used = joint.having(*KEY_ROLES, "criteria", *SIDE_ROLES)
        return [column.heading for column in used if column.identity not in present]

    notes = []
    if blank := lacking_in(new, *KEY_ROLES, *LIST_ROLES, UNDECIDED):
        notes.append(f"The new rows are blank in {listing(blank)}.")
    if gained := lacking_in(old, *KEY_ROLES, *LIST_ROLES):
        notes.append(f"The data set gains {listing(gained)}.")
    return notes


def _same_responses(stack: Stack, decisions: Decisions) -> np.ndarray:
    """Pairs of an old row and the new row that repeats it."""
    if decisions.all_new:
        return np.empty((0, 2), np.intp)
    matches = find_matches(stack)
    clashing = _clashing_ids(stack, matches.by_id)
    if decisions.overlap:
        return np.concatenate([matches.by_id, matches.sure, matches.alike, matches.near])
    if decisions.keep_both:
        return np.concatenate([matches.by_id[~clashing], matches.sure])
    if questions := _questions(stack, matches, matches.by_id[clashing]):
        raise Questions(*questions)
    return np.concatenate([matches.by_id, matches.sure])


def _clashing_ids(stack: Stack, by_id: np.ndarray) -> np.ndarray:
    """Mark the pairs that differ, if so many do that the ids may only count each export's rows."""
    changed = _updates(stack.rows, by_id).notna() & _cells(stack.rows, by_id[:, 0]).notna()
    has_other_keys = changed[stack.rows.names("user", "item", "time")].any(axis=1)
    has_other_ratings = changed[stack.rows.names(*RATING_ROLES)].any(axis=1)
    has_user = _cells(stack.rows, by_id[:, 0])[stack.rows.names("user")].notna().any(axis=1)
    is_unlike = (has_other_keys | (has_other_ratings & ~has_user)).to_numpy()
    return is_unlike & (2 * is_unlike.sum() > len(by_id))


def _questions(stack: Stack, matches: Matches, clashing: np.ndarray) -> list[Question]:
    questions = []
    if len(clashing):
        rows = counted(len(clashing), "row")
        text = Message(
            f"The file has {rows} with the id of a response in the data set, but other answers.",
            Text("Give {overlap} if they are corrections."),
            Text("If the ids only count each file's rows, set {response_id} to none."),
        )
        answers = (
            Answer("They are corrections", {"overlap": True}),
            Answer("The ids only count the rows", {"response_id": NO_COLUMN}),
        )
        questions.append(Question(text, answers, tuple(_examples(stack, clashing))))

    causes = []
    if len(matches.alike):
        causes.append(
            f"{counted(len(matches.alike), 'row')} that the data set has too, with nothing to tell them from "
            "other people's equal answers"
        )
    if len(matches.near):
        causes.append(f"{counted(len(matches.near), 'row')} that the data set has with small differences")
    if causes:
        text = Message(
            f"The file has {', and '.join(causes)}.",
            Text("Give {overlap} if these are the same responses, which then take the file's values."),
            Text("Give {keep_both} if they are different ones."),
        )
        answers = (
            Answer("They are the same responses", {"overlap": True}),
            Answer("They are different responses", {"keep_both": True}),
        )
        examples = _examples(stack, matches.near) + _examples(stack, matches.alike)
        questions.append(Question(text, answers, tuple(examples)))
    return questions


def _cells(rows: FlatRatings, positions: np.ndarray) -> pd.DataFrame:
    return rows.frame.take(positions).reset_index(drop=True)


def _updates(rows: FlatRatings, pairs: np.ndarray) -> pd.DataFrame:
    """For each pair, the export's cells that replace the old ones, and NaN for the others.

    A blank replaces nothing. Nor does an id, a date or a text that a spreadsheet has only worn down.
    """
    before = _cells(rows, pairs[:, 0])
    after = _cells(rows, pairs[:, 1])
    updates = {}
    for name, recipe in rows.recipes.items():
        old, new = before[name], after[name]
        if recipe.role == UNDECIDED:  # it may name the export, as a wave does
            is_same = old.notna()
        elif recipe.role == "time":
            is_same = old.dt.floor("D") == new.dt.floor("D")
        elif recipe.role in ("user", "item", "text"):
            is_same = old == new
            is_same[~is_same] = loose_spelling(old[~is_same]) == loose_spelling(new[~is_same])
        else:
            is_same = old == new
        updates[name] = new.mask(is_same)
    return pd.DataFrame(updates)


def _examples(stack: Stack, pairs: np.ndarray) -> list[str]:
    """Describe the first few pairs: whose row each is, and how it differs or what it holds."""
    rows = stack.rows
    examples = []
    for old_row, new_row in pairs[np.argsort(pairs[:, 1])[:_EXAMPLES]]:
        old = rows.frame.iloc[old_row]
        new = rows.frame.iloc[new_row]
        filled = [name for name in stack.shared if pd.notna(new[name]) and rows.recipes[name].is_used]
        changed = [name for name in filled if old[name] != new[name]]
        keys = [_shown(new[name]) for name in rows.names("user", "item", "time") if name in filled]
        if changed:
            cells = [
                f"{rows.recipes[name].heading} was {_shown(old[name])}, now {_shown(new[name])}" for name in changed
            ]
        else:
            others = [name for name in filled if rows.recipes[name].role not in ("user", "item", "time")]
            cells = [f"{rows.recipes[name].heading} {_shown(new[name])}" for name in others]
        whose = f" ({', '.join(keys)})" if keys else ""
        examples.append(f"Line {stack.lines[new_row - stack.first_new]}{whose}: {'; '.join(cells[:_CELLS_SHOWN])}.")
    return examples


def _shown(cell: object) -> str:
    if isinstance(cell, pd.Timestamp):
        return str(cell).removesuffix(" 00:00:00")
    text = " ".join(as_text(cell).split()) or "blank"
    return text if len(text) <= _CHARACTERS_SHOWN else text[:_CHARACTERS_SHOWN] + "…"


def _read_as_one(rows: FlatRatings, ids: pd.Series, old: Responses, new: Responses) -> Responses:
    """Read the distinct rows as one table, which also gives a role to any column that had none."""
    kept = old.ratings
    export = new.ratings
    reading = read_rows(rows, kept, _rest_of_recipe(rows, kept.recipe, export.recipe), ReadOptions())
    ratings = reading.ratings

    # Which rows were set aside twice can't be told, so each file has its own count.
    set_aside = {f"{reason}, in {export.about.name}": count for reason, count in export.about.set_aside.items()}
    about = replace(ratings.about, set_aside=kept.about.set_aside | set_aside)
    kept_info = kept.item_info.drop(index=list(duplicate_ids(kept, "item")), errors="ignore")
    info = _latest_attributes([ratings.item_info, kept_info, export.item_info])
    ratings = replace(ratings, about=about, item_info=info)

    order = reading.rows
    still_undecided = {column.heading for column in ratings.recipe.having(UNDECIDED)}
    undecided = {
        recipe.heading: rows.frame[name].take(order).array
        for name, recipe in rows.recipes.items()
        if recipe.heading in still_undecided
    }
    ids = ids.take(order).reset_index(drop=True)
    return Responses(ratings, order, ids if ids.notna().any() else None, pd.DataFrame(undecided))


def _rest_of_recipe(rows: FlatRatings, kept: Recipe, export: Recipe) -> Recipe:
    """The joint recipe without the rows' columns. The next export is read as this one was."""
    in_rows = {name_key(recipe.heading) for recipe in rows.recipes.values()}
    rest: dict[str, ColumnRecipe] = {}
    for column in [*kept.columns, *export.columns]:
        key = name_key(column.heading)
        is_settled = key in rest and rest[key].is_used
        if key not in in_rows and not is_settled and column.role not in KEY_ROLES:
            rest[key] = column
    response_id = None if "response_id" in export.closed_roles else export.response_id or kept.response_id
    return replace(export, columns=list(rest.values()), response_id=response_id, min_ratings=kept.min_ratings)


def _latest_attributes(versions: list[pd.DataFrame]) -> pd.DataFrame:
    """Each item's latest value of each attribute, since names and prices change."""
    spellings: dict[str, str] = {}
    frames = []
    for info in versions:
        if not info.empty:
            frames.append(info.rename(columns=lambda name: spellings.setdefault(name_key(name), name)))
    if len(frames) < 2:
        return frames[0] if frames else pd.DataFrame()
    stacked = pd.concat(frames)
    for name in stacked.columns:
        if pd.api.types.is_object_dtype(stacked[name]):  # numbers in one file, and words in another
            stacked[name] = stacked[name].map(as_text, na_action="ignore").astype("str")
    return stacked.groupby(level=0).last()
