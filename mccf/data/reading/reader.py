"""Turn a table of text into Ratings, with their recipe and an account of what was left out.

Files, second readings and appends all come through `read_table`, so that the same rows give the same ratings.
"""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import pyarrow as pa

from mccf.data.about import About
from mccf.data.blockwise import fill_in_blocks, take_in_blocks, take_texts
from mccf.data.order import criteria_order, row_order, text_order
from mccf.data.ratings import ANONYMOUS, CHOICE_SCALE, Ratings
from mccf.data.reading.dates import RatingTimes, rating_times
from mccf.data.reading.duplicates import without_duplicates
from mccf.data.reading.files import Source, source_name
from mccf.data.reading.headings import nouns
from mccf.data.reading.key_columns import check_ids
from mccf.data.reading.options import NO_COLUMN, ReadOptions
from mccf.data.reading.proposal import column_recipes, ignored_columns, propose_recipe
from mccf.data.reading.questions import Answer, Question, Questions
from mccf.data.reading.rating_column import RatingColumn
from mccf.data.reading.roles import Roles, find_roles, unknown_order
from mccf.data.reading.scales import ScaleResolver
from mccf.data.reading.sheets import open_table
from mccf.data.reading.side_data import (
    read_item_columns,
    read_items,
    read_side_tables,
    read_weights,
    rising_outcomes,
    split_all_ticks,
    with_blanks,
)
from mccf.data.reading.table import Column, TextTable
from mccf.data.recipe import RATING_ROLES, Recipe
from mccf.data.scale import FIVE_STARS
from mccf.data.side_roles import SIDE_ROLES
from mccf.data.side_tables import SideTable, Snapshot
from mccf.errors import MccfError, listing
from mccf.messages import Message, Text

ONLY_ITEM = "all"  # the id of the one item of a file that names none
_LINES_SHOWN = 5
_CHOICES_NOTE = "There are no ratings, so each row counts as a choice. Methods that rank can learn from those."
_MOST_ANSWERS = 12


@dataclass(frozen=True)
class ReadResult:
    """Ratings, with the place of each in the table that they came from."""

    ratings: Ratings
    table: TextTable
    is_kept: np.ndarray  # for each of the table's rows
    order: np.ndarray  # of the kept rows

    @property
    def rows(self) -> np.ndarray:
        """Each rating's row in the table."""
        return np.flatnonzero(self.is_kept)[self.order]


@contextmanager
def errors_about(source: Source) -> Iterator[None]:
    """Open the message of any error in this block with the name of the file that it is about."""
    try:
        yield
    except Questions as asked:
        raise Questions(*asked.questions, source=source_name(source)) from None
    except MccfError as error:
        raise MccfError(Text("{file}: {error}", file=source_name(source), error=error.message)) from None


def read_source(source: Source, options: ReadOptions, items: Source | None = None) -> Ratings:
    """Read the ratings in a file or DataFrame, and any items file."""
    with errors_about(source):
        table = open_table(source, options)
        ratings = read_table(table, options, source_name(source)).ratings
    del table
    pa.default_memory_pool().release_unused()
    return ratings if items is None else with_items(ratings, items, options)


def with_items(ratings: Ratings, items: Source, options: ReadOptions) -> Ratings:
    """Return the ratings with an items file's names and attributes, which win over those that they have."""
    item_heading = ratings.about.roles.get("item", "")
    with errors_about(items):
        info = read_items(items, item_heading, ratings.item_ids, options.encoding)
    if not ratings.item_info.empty:
        info = info.combine_first(ratings.item_info)
    return replace(ratings, item_info=info)


def read_table(
    table: TextTable, options: ReadOptions, name: str, carried: Mapping[str, Snapshot] | None = None
) -> ReadResult:
    """Build ratings from a table, or raise every question that it poses.

    `carried` is side data that was read before, by role, with a row for each of the table's.
    """
    if not len(table):
        raise MccfError("It has a header but no rows." if table.columns else "It is empty.")
    table = without_duplicates(table, options)
    roles = find_roles(table, options)
    recipes = column_recipes(table, roles)
    keys = roles.key_columns
    for role in keys.keys() & {"user", "item"}:
        check_ids(table, keys[role])
        keys[role] = with_blanks(keys[role], recipes[keys[role]].missing)
    item_column = keys.get("item") or _constant_column(len(table), ONLY_ITEM)
    # A total or a footnote below the data has no item, and its cells are nobody's ratings.
    has_item = ~item_column.rows_with(item_column.is_empty)
    only_choices = _check_rating_columns(table, roles)
    resolved, dates = _parse_ratings_and_times(table, roles, has_item)

    # Keep the rows that have an item and a rating.
    is_rated = _is_rated(resolved) if resolved.columns else _has_answers(roles, "text")[has_item] | only_choices
    if resolved.columns and not resolved.has_overall:  # a response that skips the criteria may still say something
        is_rated |= bool(carried) or _has_answers(roles, *SIDE_ROLES)[has_item]
    is_kept = has_item.copy()
    is_kept[has_item] = is_rated
    unrated_reason = "no overall rating" if resolved.has_overall else "no ratings" if resolved.columns else "no text"
    set_aside = table.set_aside | {"no item": table.lines[~has_item], unrated_reason: table.lines[has_item][~is_rated]}
    users, user_ids = _sorted_ids(keys.get("user") or _constant_column(len(table), ""), is_kept)
    items, item_ids = _sorted_ids(item_column, is_kept)
    times = None if dates is None else dates.times
    rating_columns = resolved.columns
    if not is_rated.all():
        times = None if times is None else times[is_rated]
        rating_columns = [column.take(is_rated) for column in rating_columns]
    first_criterion = int(resolved.has_overall)
    overall = rating_columns[:first_criterion]
    criteria = rating_columns[first_criterion:]
    criteria_names = [recipes[column].label for column in roles.having("criteria")]
    option_segments = split_all_ticks(roles, recipes)
    side = {role: snapshot.take(is_kept) for role, snapshot in (carried or {}).items()}
    side |= read_side_tables(table, roles, recipes | option_segments, is_kept)
    weights = read_weights(table, keys["weight"], is_kept) if "weight" in keys else None

    # Sort them into the one order that doesn't depend on the file's.
    criteria_by_name = [criteria[position] for position in criteria_order(criteria_names)]
    order = _canonical_order(users, items, times, overall + criteria_by_name, side, weights)
    anonymous = int((users == len(user_ids)).sum())
    users = take_in_blocks(users, order)
    items = take_in_blocks(items, order)
    times = None if times is None else take_in_blocks(times, order)
    if anonymous:  # these rows sort last, and each gets a user of its own
        users[-anonymous:] += np.arange(anonymous, dtype=np.int32)
        user_ids = user_ids.append(_anonymous_ids(anonymous, user_ids))

    pa.default_memory_pool().release_unused()  # before the ratings, which take the most memory
    recipe = propose_recipe(recipes, list(option_segments.values()), roles, resolved, dates.order if dates else None)
    date_notes = dates.notes if dates else []
    notes = table.notes + recipe.assumptions() + _role_notes(roles) + date_notes + resolved.notes
    ratings = Ratings(
        users=users,
        items=items,
        user_ids=user_ids,
        item_ids=item_ids,
        overall=_rating_matrix(overall, order)[:, 0] if overall else np.full(len(order), np.nan),
        scale=resolved.scales[0] if resolved.scales else FIVE_STARS,
        criteria=criteria_names,
        criteria_values=_rating_matrix(criteria, order),
        criteria_scales=resolved.scales[first_criterion:],
        times=times,
        item_info=read_item_columns(roles, recipes, item_column),
        weights=None if weights is None else weights[order],
        side={role: SideTable(snapshot.take(order)) for role, snapshot in side.items()},
        about=_about(name, roles, recipe, set_aside, anonymous, notes),
        recipe=recipe,
    )
    if only_choices or _are_all_ones(ratings, options):
        about = replace(ratings.about, notes=[*ratings.about.notes, _CHOICES_NOTE])
        ratings = replace(ratings, overall=np.ones(len(ratings)), scale=CHOICE_SCALE, about=about)
    return ReadResult(ratings, table, is_kept, order)


def _are_all_ones(ratings: Ratings, options: ReadOptions) -> bool:
    """Tell whether the only rating is a column of ones, which marks choices. A given scale makes them ratings."""
    has_keys = {"user", "item"} <= ratings.about.roles.keys()
    has_a_scale = options.scale is not None or (options.recipe is not None and ratings.scale != CHOICE_SCALE)
    return has_keys and not ratings.criteria and not has_a_scale and bool((ratings.overall == 1).all())


def _parse_ratings_and_times(
    table: TextTable, roles: Roles, has_item: np.ndarray
) -> tuple[ScaleResolver, RatingTimes | None]:
    """Return the ratings and times of the rows that have an item, or else raise every question about the file."""
    options = roles.options
    keys = roles.key_columns
    dates = None
    date_questions: list[Question] = []
    if "time" in keys:
        dates, date_questions = _parse_times(replace(table, columns=[keys["time"]]).take(has_item), options)

    columns = roles.having(*RATING_ROLES)
    parsed = []
    for column in columns:
        profile = roles.profiles[column]
        cells = column if has_item.all() else column.take(has_item)
        parsed.append(RatingColumn.parse(cells, profile.missing, profile.worded))
    recipes = [roles.recipes.get(column) for column in columns]
    with_item_lines = replace(table, lines=table.lines[has_item])
    resolver = ScaleResolver(with_item_lines, parsed, "overall" in keys, options, recipes)
    resolver.resolve(dates.times if dates else None, rising_outcomes(roles, has_item))

    questions = date_questions + resolver.questions
    if questions:
        raise Questions(*questions)
    return resolver, dates


def _check_rating_columns(table: TextTable, roles: Roles) -> bool:
    """Return whether the rows are only choices. Ask which column holds the ratings, if none does and one may."""
    if roles.having(*RATING_ROLES):
        return False
    for column, profile in roles.profiles.items():
        if column in roles.guessed and profile.holds_unknown_levels:
            only_text = [Answer("Read only the text", {"ignore": [column.name]})] if roles.having("text") else []
            raise Questions(Question(unknown_order(profile), tuple(only_text)))
    if roles.having("text"):
        return False
    candidates = [column.name for column, profile in roles.profiles.items() if profile.could_be_ratings and column.name]
    choices = tuple(Answer(name, {"overall": name}) for name in candidates[:_MOST_ANSWERS])
    keys = roles.key_columns
    if {"user", "item"} <= keys.keys():
        # Any column whose role was only guessed may hold ratings that we failed to read.
        doubtful = {column.name for column in roles.guessed} - {column.name for column in keys.values()}
        if not doubtful or roles.options.overall == NO_COLUMN:
            return True
        choices += (Answer("Read each row as a choice", {"overall": NO_COLUMN}),)
    cause = f"No column seems to hold ratings or reviews. The columns are {listing(table.headings)}."
    raise Questions(Question(Message(cause, Text("Name one in {overall}, or in {text}.")), choices))


def _has_answers(roles: Roles, *side_roles: str) -> np.ndarray:
    """Return a mask of the rows that have an answer in some column with these roles."""
    has_answers = np.zeros(len(next(iter(roles.assigned)).codes), bool)
    for column in roles.having(*side_roles):
        has_answers |= ~column.rows_with(column.is_unanswered)
    return has_answers


def _parse_times(dated: TextTable, options: ReadOptions) -> tuple[RatingTimes, list[Question]]:
    """Parse a table's one column as times. Each question's first answer is assumed, to find those behind it."""
    questions: list[Question] = []
    while True:
        try:
            return rating_times(dated, dated.columns[0], options), questions
        except Questions as asked:
            questions += asked.questions
            first_answer = asked.questions[0].answers[0]
            options = replace(options, **first_answer.options)


def _is_rated(resolved: ScaleResolver) -> np.ndarray:
    """Return a mask of the rows that have an overall rating, or where there is no such column, any rating."""
    deciding = resolved.columns[:1] if resolved.has_overall else resolved.columns
    is_blank = [ratings.column.rows_with(np.isnan(ratings.numbers)) for ratings in deciding]
    is_rated = ~np.all(is_blank, axis=0)
    if not is_rated.any():
        rating = "an overall rating" if resolved.has_overall else "a rating"
        raise MccfError(f"No row has both an item and {rating}.")
    return is_rated


def _canonical_order(
    users: np.ndarray,
    items: np.ndarray,
    times: np.ndarray | None,
    rating_columns: list[RatingColumn],
    side: dict[str, Snapshot],
    weights: np.ndarray | None,
) -> np.ndarray:
    """Order the rows by user and item, and then by time, ratings and side data."""

    def tie_breakers(rows: np.ndarray) -> list[np.ndarray]:
        keys = [] if times is None else [times.view(np.int64)[rows]]
        keys += [column.rows(rows) for column in rating_columns]
        # Last, so that side data never moves a number.
        keys += [side[role].take(rows).row_hashes() for role in sorted(side)]
        return keys if weights is None else [*keys, weights[rows]]

    return row_order(users, items, tie_breakers)


def _about(
    name: str, roles: Roles, recipe: Recipe, set_aside: dict[str, np.ndarray], anonymous: int, notes: list[str]
) -> About:
    headings = {role: column.name for role, column in roles.key_columns.items()}
    user_noun, item_noun = nouns(headings.get("user", ""), headings.get("item", ""))
    set_aside = {reason: lines for reason, lines in set_aside.items() if len(lines)}
    return About(
        name=name,
        user_noun=user_noun,
        item_noun=item_noun,
        roles=headings,
        ignored=ignored_columns(recipe),
        set_aside={reason: len(lines) for reason, lines in set_aside.items()},
        first_lines={reason: lines[:_LINES_SHOWN].tolist() for reason, lines in set_aside.items()},
        anonymous=anonymous,
        notes=notes,
        suggestions=roles.suggestions,
    )


def _rating_matrix(columns: list[RatingColumn], order: np.ndarray) -> np.ndarray:
    """Return the columns' ratings side by side, with the rows in this order."""
    if not columns:
        return np.empty((len(order), 0))
    # With each row's codes side by side, fetching a row misses the cache once, and not once a column.
    numbers = np.concatenate([ratings.numbers for ratings in columns])
    starts = np.cumsum([0, *(len(ratings.numbers) for ratings in columns[:-1])])
    codes = np.empty((len(order), len(columns)), np.min_scalar_type(len(numbers)))
    for column_codes, ratings, start in zip(codes.T, columns, starts, strict=True):
        np.add(ratings.column.codes, start, out=column_codes, dtype=codes.dtype, casting="unsafe")

    def ratings_of(rows: slice) -> np.ndarray:
        return numbers.take(codes.take(order[rows], axis=0))

    return fill_in_blocks(codes.shape, float, ratings_of)


def _constant_column(rows: int, text: str) -> Column:
    return Column("", pa.array([text]), np.zeros(rows, np.int32))


def _sorted_ids(column: Column, is_kept: np.ndarray) -> tuple[np.ndarray, pd.Index]:
    """Return the kept rows' codes, and the sorted ids that they index. An empty cell gets the code past the last."""
    if not is_kept.all():
        column = column.take(is_kept)
    order = text_order(column.values)
    order = order[~column.is_empty[order]]
    rank = np.full(len(column.values), len(order), np.int32)
    rank[order] = np.arange(len(order), dtype=np.int32)
    codes = take_in_blocks(rank, column.codes)
    ids = pd.array(take_texts(column.values, order), dtype="str")
    return codes, pd.Index(ids)


def _anonymous_ids(count: int, user_ids: pd.Index) -> pd.Index:
    """Return numbered ids for the rows with no user, which no real user has."""
    prefix = ANONYMOUS
    while user_ids.str.startswith(prefix).any():
        prefix += "+"
    numbers = pa.array(np.arange(1, count + 1)).cast(pa.string())
    return prefix + pd.Index(pd.array(numbers, dtype="str"))


def _role_notes(roles: Roles) -> list[str]:
    """Return a note on each guess that the user should check, and on what a given recipe has that the file lacks."""
    notes: list[str] = []
    for column in roles.having(*RATING_ROLES):
        profile = roles.profiles[column]
        if column in roles.guessed and profile.named_only("price") and not profile.worded:
            remedy = Text("If it is an amount, leave it out of {criteria}.")
            notes.append(Message(f"{column.name!r} was read as a criterion.", remedy))
        if profile.worded and profile.worded.is_learned:
            cause = "The order of some worded answers was learned from the other ratings."
            notes.append(Message(cause, Text("If it is wrong, give {levels}.")))
    if roles.options.recipe and roles.options.remembered:
        found = {recipe.heading for recipe in roles.recipes.values()}
        used = [column.heading for column in roles.options.remembered.file_columns if column.is_used]
        if absent := [heading for heading in used if heading not in found]:
            notes.append(f"The file lacks these columns of the recipe: {listing(absent, most=8)}.")
    return list(dict.fromkeys(notes))
