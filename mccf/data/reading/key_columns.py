"""Which column is the user, the item, the overall rating and the time."""

import numpy as np
import pyarrow.compute as pc

from mccf.data.reading import names
from mccf.data.reading import vocabulary as known
from mccf.data.reading.contents import Contents, is_constant_within, is_fixed_by
from mccf.data.reading.options import NO_COLUMN
from mccf.data.reading.questions import Answer, Question
from mccf.data.reading.table import Column, Table
from mccf.errors import MccfError, listing

_ROUNDED_NUMBER = r"^-?\d([.,]\d+)?[eE]\+\d\d$"
_MOST_ANSWERS = 12
_WHAT = {"user": "who rated", "item": "what was rated", "overall": "the overall rating"}
_WITHOUT = {"user": "Each row is another person", "item": "All rows are about one thing", "overall": "There is none"}
_FAMILIAR = known.SEGMENT_WORDS | known.PLACE_WORDS | known.TEXT_WORDS | known.PRICE_WORDS | known.OUTCOME_WORDS
_FAMILIAR |= known.COUNT_WORDS | known.ASPECTS | known.CONTACT_WORDS | known.RATING_WORDS | (known.OTHER_WORDS - {"id"})


def candidates(columns: list[Column], role: str) -> list[Column]:
    """The columns with the best claim to a role. More than one means that the user must choose."""
    claims = {column: claim for column in columns if (claim := names.claim(role, column.name))}
    if role == "time":
        claims = {column: claim for column, claim in claims.items() if not _holds_small_numbers(column, 100)}
    found = [column for column, claim in claims.items() if claim == max(claims.values())]
    if role in ("user", "item"):
        # Beside a column of hotels, a "restaurant" column of small numbers is a criterion.
        sure = [c for c in found if names.split_suffix(c.name)[1] or not _holds_small_numbers(c, 10)]
        found = sorted(sure or found, key=lambda c: ("id", "", "name").index(names.split_suffix(c.name)[1]))
        found = found[:1] + [other for other in found[1:] if not describes(other, found[0])]
    return found


def likely(role: str, free: list[Contents], user: Column | None) -> list[Column]:
    """The candidates among the columns whose cells suit the role too."""
    suited = [it for it in free if names.claim(role, it.name) and _suits(role, it, user)]
    found = candidates([it.column for it in suited], role)
    if role == "time" and found:
        return [min(found, key=lambda column: (column.counts[column.is_unanswered].sum(), column.name))]
    return found


def _suits(role: str, it: Contents, user: Column | None) -> bool:
    claim = names.claim(role, it.name)
    if role == "overall":
        return claim > 2 or it.is_numeric or (claim == 1 and len(it.words) == 1 and not it.holds_sentences)
    if role == "time":
        return not it.is_blank and not it.worded and not it.is_yes_or_no
    if it.worded:
        return False
    if role == "user" or claim > 1:
        return True
    stem, suffix = names.split_suffix(it.name)
    if stem in known.LESSER_ITEM_NOUNS or stem == "property" or suffix:
        return bool(suffix) or not _holds_small_numbers(it.column, 10)
    # A title may be the review's, and a place the reviewer's. What the same person rates several of is an item.
    if user is None or is_fixed_by(it.column, user, 3) or len(user.values) == len(user.codes) > 20:
        return False
    return not it.holds_sentences and (it.answers <= 20 or 2 * it.kinds <= it.answers)


def could_be(role: str, it: Contents, its_role: str, user: Column | None, overall: Contents | None) -> bool:
    """Whether a column with no usual name might hold this role, given the one that it would otherwise get."""
    if role == "overall":
        return its_role == "criteria" and not names.is_sentence(it.name) and not it.words & known.ASPECTS
    is_named_like_one = it.words in ({"name"}, {"title"}) and role == "item" and 3 * it.kinds <= it.answers
    if is_named_like_one:
        return it.kinds > 1
    is_too_short_to_tell = 0 < it.answers <= 3 and not it.is_numeric
    # Small numbers that have nothing to do with the overall rating may be ids.
    is_unrelated = (
        overall is not None and its_role == "criteria" and it.answers >= 200 and abs(it.correlation(overall)) < 0.15
    )
    if not (its_role in ("segments", "ignore") or is_unrelated):
        return False
    if not it.name or not (1 < it.kinds < it.answers or is_too_short_to_tell):
        return False
    if it.words & _FAMILIAR or it.words & known.PEOPLE or names.is_sentence(it.name) or it.is_yes_or_no:
        return False
    if it.holds_dates or it.holds_links or it.holds_addresses or it.holds_lists or it.words == {"name"}:
        return False
    if it.is_numeric and ((it.ratings.distinct % 1).any() or it.name.lower().endswith("code")):
        return False
    if is_fixed_by(it.column, user, 3):  # such as where they live
        return False
    # People are many, and each rates few.
    return role == "item" or (it.kinds > 2 and it.kinds**2 >= it.answers and 20 * it.kinds < 19 * it.answers)


def which_column(role: str, columns: list[Column], are_named: bool) -> Question:
    """`are_named` is whether they all have a usual name for the role, or none has."""
    columns = columns[:_MOST_ANSWERS]
    answers = [Answer(column.name, {role: column.name}) for column in columns]
    shown = listing(column.name for column in columns)
    if are_named:
        return Question(f"Any of {shown} could be the {role} column. Choose one with `{role}=`.", tuple(answers))
    return Question(
        f"No column has a usual name for {_WHAT[role]}. If it is {'one of ' if len(columns) > 1 else ''}{shown}, "
        f"name it in `{role}=`. If not, set `{role}=` to {NO_COLUMN}.",
        (*answers, Answer(_WITHOUT[role], {role: NO_COLUMN})),
    )


def check_ids(table: Table, column: Column) -> None:
    """Long ids that passed through a float or a spreadsheet have lost their last digits, and would merge."""
    if ord("+") not in np.frombuffer(column.values.buffers()[2] or b"", np.uint8):  # spares nearly all ids the search
        return
    rounded = np.asarray(pc.match_substring_regex(column.values, _ROUNDED_NUMBER))
    if rounded.any():
        raise MccfError(
            f"{table.locate(column, rounded)}, a long id that was rounded as a number, so different ids may have "
            "become one. Export or load that column again as text."
        )


def describes(other: Column, column: Column) -> bool:
    """Whether `other` is about the same thing, as hotel_name is beside hotel_id."""
    stem, suffix = names.split_suffix(column.name)
    other_stem, other_suffix = names.split_suffix(other.name)
    if stem == other_stem:
        return suffix != other_suffix
    return 10 * len(other.values) >= 9 * len(column.values) and is_constant_within(other.codes, column.codes)


def _holds_small_numbers(column: Column, most: float) -> bool:
    return len(column.values) < 2_000 and bool((column.is_unanswered | (np.abs(column.numbers) <= most)).all())
