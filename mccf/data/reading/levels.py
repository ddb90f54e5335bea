"""Decide which columns hold worded ratings, and the number that each answer stands for."""

from collections.abc import Mapping

import numpy as np

from mccf.data.reading.options import ReadOptions
from mccf.data.reading.rating_column import is_among, worded_answers
from mccf.data.reading.table import Column, TextTable
from mccf.data.reading.worded import WordedScale, direction_of, find_worded_scales
from mccf.data.reading.wrapped import unwrap_numbers
from mccf.data.recipe import ColumnRecipe

_MOST_WORDINGS = 40
_LEARNED_SIZES = range(3, 8)
_FEWEST_OF_EACH_ANSWER = 3
_FEWEST_ANSWERS = 50
_LEAST_CORRELATION = 0.4


def worded_scales(
    table: TextTable, options: ReadOptions, recipes: Mapping[Column, ColumnRecipe]
) -> dict[Column, WordedScale]:
    """Return each worded column's scale: from `levels`, or else the recipe, the file's own key or the usual scales."""
    scales = {}
    unmatched = {}  # the counts of the answers in the columns that are left to the usual scales
    for column in table.columns:
        if len(column.values) > _MOST_WORDINGS:
            continue
        recipe = recipes.get(column)
        own_levels, shared_levels = options.levels_in(column.name)
        if own_levels:
            scales[column] = WordedScale.in_order(own_levels)
            continue
        remembered = recipe.levels if recipe else {}
        answers = worded_answers(column, options.missing_in(column.name, recipe))
        if recipe and remembered and is_among(column, remembered).any():
            size = recipe.scale.high if recipe.scale else max(remembered.values())
            scales[column] = WordedScale(remembered, int(size))
            if not options.levels and answers.keys() <= remembered.keys():
                continue

        given = WordedScale.in_order(shared_levels)
        if _mostly_uses(column, given):
            scales[column] = given
        elif column.name in table.levels and answers:
            key = table.levels[column.name]
            scales[column] = WordedScale.in_order(key[::-1] if direction_of(dict(enumerate(key))) < 0 else key)
        elif answers and _is_in_words(column):
            # An answer that nobody gave before may lengthen the scale, which must still hold the earlier ones.
            unmatched[column] = dict.fromkeys(remembered, 1) | answers

    usual_scales = find_worded_scales(list(unmatched.values()))
    for column, usual in zip(unmatched, usual_scales, strict=True):
        keeps_its_levels = column not in scales or (usual and usual.levels.keys() > scales[column].levels.keys())
        if usual and keeps_its_levels:
            scales[column] = usual
    return _shared_with_siblings(scales, recipes)


def learn_scale(columns: list[Column], other_ratings: np.ndarray, missing: list[str]) -> WordedScale | None:
    """Order the answers that these columns share by the other ratings on their rows, if those clearly follow them."""
    answers = np.concatenate([np.array(column.texts().str.lower(), object) for column in columns])
    ratings = np.tile(other_ratings, len(columns))
    offered = sorted({answer for column in columns for answer in worded_answers(column, missing)})
    is_usable = np.isin(answers, offered) & ~np.isnan(ratings)
    if len(offered) not in _LEARNED_SIZES or is_usable.sum() < _FEWEST_ANSWERS:
        return None
    codes = np.searchsorted(offered, answers[is_usable].astype(str))
    counts = np.bincount(codes, minlength=len(offered))
    ratings = ratings[is_usable]
    if counts.min() < _FEWEST_OF_EACH_ANSWER or not np.ptp(ratings):
        return None
    means = np.bincount(codes, ratings) / counts
    if means[codes].std() < _LEAST_CORRELATION * ratings.std():
        return None
    return WordedScale.in_order((offered[code] for code in np.argsort(means)), is_learned=True)


def _is_in_words(column: Column) -> bool:
    """Tell whether a column's answers come without numbers, which would otherwise decide."""
    numbered_rows = column.counts[~np.isnan(unwrap_numbers(column).numbers) & ~column.is_unanswered].sum()
    return bool(numbered_rows <= 0.05 * column.counts[~column.is_unanswered].sum())


def _mostly_uses(column: Column, scale: WordedScale) -> bool:
    """Tell whether most answers are the scale's levels, which may be numbers in another order, or "None"."""
    on_scale = column.counts[is_among(column, scale.levels)].sum()
    answered = column.counts[~column.is_unanswered].sum()
    return 2 * on_scale > answered


def _shared_with_siblings(
    scales: dict[Column, WordedScale], recipes: Mapping[Column, ColumnRecipe]
) -> dict[Column, WordedScale]:
    """Return the scales such that columns that were worded alike stay so when one of them gains a level."""
    shared = dict(scales)
    earlier = {column: recipes[column].levels for column in scales if column in recipes}
    for column, levels in earlier.items():
        if levels and scales[column].levels.keys() > levels.keys():
            siblings = [other for other in earlier if earlier[other] == scales[other].levels == levels]
            shared |= dict.fromkeys(siblings, scales[column])
    return shared
