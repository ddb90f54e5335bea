"""Guess which columns are the user, the item, the overall rating and the time."""

import numpy as np
import pyarrow.compute as pc

from mccf.data.reading import names, vocabulary
from mccf.data.reading.contents import ColumnProfile, is_constant_within, is_fixed_by
from mccf.data.reading.options import NO_COLUMN
from mccf.data.reading.questions import Answer, Question
from mccf.data.reading.table import Column, TextTable
from mccf.errors import MccfError, listing
from mccf.messages import Message, Text, option_name

_ROUNDED_NUMBER = r"^-?\d([.,]\d+)?[eE]\+\d\d$"
_MOST_ANSWERS = 12
_SUFFIX_ORDER = ("id", "", "name")  # the likeliest id first
_WHAT = {"user": "who rated", "item": "what was rated", "overall": "the overall rating"}
_WITHOUT = {"user": "Each row is another person", "item": "All rows are about one thing", "overall": "There is none"}
_FAMILIAR = (
    vocabulary.SEGMENT_WORDS
    | vocabulary.PLACE_WORDS
    | vocabulary.TEXT_WORDS
    | vocabulary.PRICE_WORDS
    | vocabulary.OUTCOME_WORDS
    | vocabulary.COUNT_WORDS
    | vocabulary.ASPECTS
    | vocabulary.CONTACT_WORDS
    | vocabulary.RATING_WORDS
    | (vocabulary.OTHER_WORDS - {"id"})
)


def candidates(columns: list[Column], role: str) -> list[Column]:
    """Return the columns whose names best suit a role. More than one means that the user must choose."""
    named = [column for column in columns if names.claim(role, column.name)]
    if role == "time":
        named = [column for column in named if not _holds_small_numbers(column, 100)]
    if not named:
        return []
    claims = {column: names.claim(role, column.name) for column in named}
    best = [column for column in named if claims[column] == max(claims.values())]
    return _id_candidates(best) if role in ("user", "item") else best


def _id_candidates(columns: list[Column]) -> list[Column]:
    """Put the likeliest id first, and drop the columns that only describe it."""
    suffix_of = {column: names.split_suffix(column.name)[1] for column in columns}
    # Beside a column of hotels, a "restaurant" column of small numbers is a criterion.
    sure = [column for column in columns if suffix_of[column] or not _holds_small_numbers(column, 10)]
    first, *others = sorted(sure or columns, key=lambda column: _SUFFIX_ORDER.index(suffix_of[column]))
    return [first] + [other for other in others if not describes(other, first)]


def likely(role: str, free: list[ColumnProfile], user: Column | None) -> list[Column]:
    """Return the candidates among the columns whose cells suit the role too."""
    suited = [contents for contents in free if names.claim(role, contents.name) and _suits(role, contents, user)]
    best = candidates([contents.column for contents in suited], role)
    if role == "time" and best:
        return [min(best, key=lambda column: (column.counts[column.is_unanswered].sum(), column.name))]
    return best


def _suits(role: str, contents: ColumnProfile, user: Column | None) -> bool:
    claim = names.claim(role, contents.name)
    if role == "overall":
        if claim > 2 or contents.is_numeric:
            return True
        return claim == 1 and len(contents.words) == 1 and not contents.holds_sentences
    if role == "time":
        return not contents.is_blank and not contents.worded and not contents.is_yes_or_no
    if contents.worded:
        return False
    if role == "user" or claim > 1:
        return True
    stem, suffix = names.split_suffix(contents.name)
    if stem in vocabulary.LESSER_ITEM_NOUNS or stem == "property" or suffix:
        return bool(suffix) or not _holds_small_numbers(contents.column, 10)
    # A title may be the review's, and a place the reviewer's. What the same person rates several of is an item.
    if user is None or is_fixed_by(contents.column, user, 3) or len(user.values) == len(user.codes) > 20:
        return False
    return not contents.holds_sentences and (contents.n_filled <= 20 or 2 * contents.n_distinct <= contents.n_filled)


def could_be(
    role: str, contents: ColumnProfile, present_role: str, user: Column | None, overall: ColumnProfile | None
) -> bool:
    """Tell whether a column with no usual name might hold this role, given the one that it has at present."""
    if role == "overall":
        names_a_part = names.is_sentence(contents.name) or bool(contents.words & vocabulary.ASPECTS)
        return present_role == "criteria" and not names_a_part
    n_distinct = contents.n_distinct
    n_filled = contents.n_filled
    if role == "item" and contents.words in ({"name"}, {"title"}) and 3 * n_distinct <= n_filled:
        return n_distinct > 1
    # Small numbers that have nothing to do with the overall rating may be ids.
    can_be_tested = present_role == "criteria" and overall is not None and n_filled >= 200
    is_unrelated = can_be_tested and abs(contents.correlation(overall)) < 0.15
    if not (present_role in ("segments", "ignore") or is_unrelated):
        return False
    is_too_short_to_tell = 0 < n_filled <= 3 and not contents.is_numeric
    if not (1 < n_distinct < n_filled or is_too_short_to_tell):
        return False
    if _is_plainly_no_id(contents) or is_fixed_by(contents.column, user, 3):  # such as where they live
        return False
    if role == "item":
        return True
    # People are many, and each rates few.
    return n_distinct > 2 and n_distinct**2 >= n_filled and 20 * n_distinct < 19 * n_filled


def _is_plainly_no_id(contents: ColumnProfile) -> bool:
    name = contents.name
    if not name or names.is_sentence(name) or contents.words == {"name"}:
        return True
    if contents.words & (_FAMILIAR | vocabulary.PEOPLE) or contents.is_yes_or_no:
        return True
    if contents.holds_dates or contents.holds_links or contents.holds_addresses or contents.holds_lists:
        return True
    if not contents.is_numeric:
        return False
    has_fractions = (contents.ratings.distinct % 1).any()
    return bool(has_fractions) or name.lower().endswith("code")


def which_column(role: str, columns: list[Column], are_named: bool) -> Question:
    """Ask which of these columns has a role. `are_named` is whether they all have a usual name for it, or none has."""
    headings = [column.name for column in columns[:_MOST_ANSWERS]]
    answers = [Answer(heading, {role: heading}) for heading in headings]
    shown = listing(headings)
    option = option_name(role)
    if are_named:
        cause = f"Any of {shown} could be the {role} column."
        return Question(Message(cause, Text("Choose one with {option}.", option=option)), tuple(answers))
    if len(headings) > 1:
        shown = f"one of {shown}"
    message = Message(
        f"No column has a usual name for {_WHAT[role]}.",
        Text("If it is {shown}, name it in {option}.", shown=shown, option=option),
        Text("If not, set {option} to {none}.", option=option, none=NO_COLUMN),
    )
    return Question(message, (*answers, Answer(_WITHOUT[role], {role: NO_COLUMN})))


def check_ids(table: TextTable, column: Column) -> None:
    """Refuse long ids that lost their last digits in a float or a spreadsheet, since they would merge."""
    if ord("+") not in np.frombuffer(column.values.buffers()[2] or b"", np.uint8):  # spares nearly all ids the search
        return
    rounded = np.asarray(pc.match_substring_regex(column.values, _ROUNDED_NUMBER))
    if rounded.any():
        raise MccfError(
            f"{table.locate(column, rounded)}, a long id that was rounded as a number, so different ids may have "
            "become one.",
            "Export or load that column again as text.",
        )


def describes(other: Column, column: Column) -> bool:
    """Tell whether `other` is about the same thing as `column`, as hotel_name is beside hotel_id."""
    stem, suffix = names.split_suffix(column.name)
    other_stem, other_suffix = names.split_suffix(other.name)
    if stem == other_stem:
        return suffix != other_suffix
    has_as_many_values = 10 * len(other.values) >= 9 * len(column.values)
    return has_as_many_values and is_constant_within(other.codes, column.codes)


def _holds_small_numbers(column: Column, most: float) -> bool:
    if len(column.values) >= 2_000:
        return False
    is_small = np.abs(column.numbers) <= most
    return bool((column.is_unanswered | is_small).all())
