"""Which of the remaining columns look like ratings."""

import numpy as np

from mccf.data.columns import names_apart
from mccf.data.reading import names
from mccf.data.reading.options import ReadOptions
from mccf.data.reading.rating_column import RatingColumn
from mccf.data.reading.roles import Roles, column_named, is_constant_within
from mccf.data.reading.table import Column, Table
from mccf.errors import MccfError

# Our own columns in ratings, predictions and lists.
_RESERVED = {"user", "item", "overall", "expected", "rank", "score"}
_ENOUGH_REPEATS = 30
_GLANCE = 200_000


def find_criteria(
    table: Table, roles: Roles, overall: RatingColumn, options: ReadOptions
) -> tuple[list[RatingColumn], dict[Column, str]]:
    """The criteria, and the reason why each other column is ignored."""
    rest = [column for column in table.columns if not roles.is_settled(column)]
    if options.criteria is not None:
        criteria = [RatingColumn.parse(column_named(table, name, "criteria"), options) for name in options.criteria]
        ignored = {c: "not named in `criteria=`" for c in rest if all(c is not a.column for a in criteria)}
    else:
        criteria = []
        ignored = {}
        for column in rest:
            answers = RatingColumn.parse(column, options)
            reason = _objection(answers, overall, roles)
            if reason:
                ignored[column] = reason
            else:
                criteria.append(answers)
    folded = [answers.column.name.casefold() for answers in criteria]
    for answers, name in zip(criteria, folded, strict=True):
        if folded.count(name) > 1:
            raise MccfError(f"Two columns are called {answers.column.name!r}. Rename or remove one.")
    return criteria, ignored


def describes_items(column: Column, item: Column | None) -> bool:
    """Whether the column, like a town or a price, differs between items and never within one."""
    return len(column.values) > 1 and bool(column.name) and _never_varies(column, item)


def name_criteria(criteria: list[RatingColumn]) -> list[str]:
    return names_apart((answers.column.name for answers in criteria), _RESERVED, "criterion")


def _objection(answers: RatingColumn, overall: RatingColumn, roles: Roles) -> str | None:
    column = answers.column
    values = answers.distinct
    words = set(names.words(column.name))
    if not words - {"unnamed", "level", "0", "1"} or words <= {"no", "nr", "s", "sr", "rownum", "rowid"}:
        return "a row number or unnamed"
    if not answers.count() and not answers.unreadable.any():
        return "empty"
    if not answers.mostly_numbers:
        few = 2 < len(column.values) <= 12 and len(column.codes) > 2 * len(column.values)
        return "text; if these are worded ratings, give their order in `levels=`" if few else "text"
    if words & names.COUNT_WORDS or words - {"no", "total", "found"} == {"helpful"}:
        return "a count"
    if answers.worded:
        return None
    called_a_rating = bool(words & names.RATING_WORDS)
    if not called_a_rating and words & names.OTHER_WORDS:
        return "a year" if "year" in words else "its name is not a rating's"
    if len(values) == len(column.codes) > 13 and np.all(np.diff(values) == 1):
        return "a row number or unnamed"
    for role in ("item", "user"):
        if len(values) > 1 and _is_attribute(answers, overall, roles.columns.get(role)):
            return "a price" if words & names.PRICE_WORDS else f"the same on all of one {role}'s rows"
    return _objection_to_range(answers, overall, words, called_a_rating, roles.columns.get("item"))


def _objection_to_range(
    answers: RatingColumn, overall: RatingColumn, words: set[str], called_a_rating: bool, item: Column | None
) -> str | None:
    values = answers.distinct
    overall_values = overall.distinct
    top = max(overall_values[overall_values < 99].max(initial=5), 5) if len(overall_values) else 5
    top = 100 if top > 20 else top
    # Most cells, not all: one typo or marker should be reported, and not cost the whole column.
    on_scale = answers.count(np.abs(answers.numbers) <= top) > 0.6 * answers.count()
    if words & names.PRICE_WORDS and not called_a_rating:
        per_item = item is not None and is_constant_within(answers.column.codes, item.codes)
        is_opinion = on_scale and not per_item and (top <= 20 or _follows(answers, overall))
        return None if is_opinion else "a price"
    if set(values) <= {0, 1} and 0 in values and overall_values.max(initial=0) > 2 and not called_a_rating:
        return "a yes or no; name it in `criteria=` if it is a rating"
    if on_scale or np.abs(values).max() <= 10:
        return None
    if np.abs(values).max() <= 100 and (called_a_rating or _follows(answers, overall)):
        return None
    return f"its values ({values[0]:g} to {values[-1]:g}) don't look like ratings; name it in `criteria=` if they are"


def _is_attribute(answers: RatingColumn, overall: RatingColumn, owner: Column | None) -> bool:
    """Whether the column, like a hotel's class, never varies for one owner though the ratings do."""
    return (
        owner is not None
        and _never_varies(answers.column, owner)
        and not is_constant_within(overall.column.codes, owner.codes)
    )


def _never_varies(column: Column, owner: Column | None) -> bool:
    return (
        owner is not None
        and len(owner.codes) - len(owner.values) >= _ENOUGH_REPEATS
        and is_constant_within(column.codes[:_GLANCE], owner.codes[:_GLANCE])  # the first rows usually settle it
        and is_constant_within(column.codes, owner.codes)
    )


def _follows(answers: RatingColumn, overall: RatingColumn) -> bool:
    """Whether the column rises with the overall rating, as a criterion on its own scale does."""
    pairs = np.stack([answers.rows(), overall.rows()])
    pairs = pairs[:, ~np.isnan(pairs).any(axis=0)]
    return pairs.shape[1] > 2 and bool(np.ptp(pairs, axis=1).all()) and np.corrcoef(pairs)[0, 1] > 0.3
