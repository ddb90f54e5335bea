"""The evidence for each role: tests of a column, with the weight that each carries for or against a role.

A column can take a role that its cells allow, once the weights add up to `ENOUGH`. The weights are set, not learned.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from mccf.data.reading.headings import names_an_outcome, parse_heading
from mccf.data.reading.profile import ColumnProfile
from mccf.data.reading.table_profile import ENOUGH_ROWS, TableProfile
from mccf.data.reading.ticks import find_separator, is_a_tick_box

ENOUGH = 3.0
WORTH_A_MENTION = 2.0
PERSONAL = "personal data"
LINKS = "links"
_FEW_VALUES = 50
_MOST_SEGMENT_VALUES = 1_000
_MANY_QUESTIONS = 12

Test = Callable[[ColumnProfile, TableProfile], object]


@dataclass(frozen=True)
class Evidence:
    """A test, what it means if a column passes, and how much that counts for each role."""

    test: Test
    reason: str
    weights: dict[str, float]


EVIDENCE: list[Evidence] = []


def evidence(reason: str, **weights: float) -> Callable[[Test], Test]:
    """Return a decorator that adds a test to `EVIDENCE`."""

    def add(test: Test) -> Test:
        EVIDENCE.append(Evidence(test, reason, weights))
        return test

    return add


def weigh(role: str, column: ColumnProfile, table: TableProfile) -> dict[str, float]:
    """Return the reasons for and against giving a column a role, with their weights."""
    if not _cells_allow(role, column):
        return {}
    relevant = (item for item in EVIDENCE if role in item.weights)
    return {item.reason: item.weights[role] for item in relevant if item.test(column, table)}


def _cells_allow(role: str, column: ColumnProfile) -> bool:
    if role in ("overall", "criteria"):
        return column.could_be_ratings
    if role == "outcomes":
        return column.is_yes_or_no or column.could_be_ratings
    if role == "time":
        return column.holds_dates
    if role == "weight":
        return column.is_numeric and column.share_answered > 0.9 and column.ratings.distinct.min(initial=0) >= 0
    if role in ("user", "item"):
        has_fractions = column.is_numeric and not column.ratings.is_whole
        is_an_id = column.named_only(role, "id")
        return is_an_id or not (has_fractions or column.worded or column.is_yes_or_no or column.holds_dates)
    if role in ("text", "ticks"):
        return not column.is_numeric
    return True


# Columns that are of no use


@evidence("a row number or unnamed", ignore=12, user=-1, item=-1, overall=-6)
def numbers_the_rows(column: ColumnProfile, table: TableProfile) -> bool:
    is_unnamed = not column.name or column.name.startswith(("Unnamed:", "level_"))
    return is_unnamed or column.counts_the_rows


@evidence("empty", ignore=11)
def is_empty(column: ColumnProfile, table: TableProfile) -> bool:
    return not column.n_answers


@evidence(PERSONAL, ignore=10)
def is_personal(column: ColumnProfile, table: TableProfile) -> bool:
    if column.holds_addresses:
        return True
    if column.named_for("coordinates"):
        return not table.is_fixed_by("item", column)
    if column.is_yes_or_no or (column.could_be_ratings and column.top <= 10):  # "Phone" may be a criterion
        return False
    if column.named_for("contact") or column.named_only("contact", "id"):
        return not table.is_fixed_by("item", column)
    asks_for_a_name = column.named_only("name", "user", "staff", "review", "fact") or column.named_for("first_name")
    names_people = column.named_for("staff") and column.holds_proper_names
    is_the_items_name = column.named_only("name") and table.is_fixed_by("item", column)
    return (asks_for_a_name and not is_the_items_name) or names_people or is_named_for_users(column, table)


@evidence(LINKS, ignore=9, item=-0.5)
def holds_links(column: ColumnProfile, table: TableProfile) -> bool:
    return column.holds_links


@evidence("another date", ignore=8)
def is_another_date(column: ColumnProfile, table: TableProfile) -> bool:
    return column.holds_dates and not table.is_fixed_by("item", column)


@evidence("the same on every row", ignore=7, item=-0.5, time=-0.5, overall=-1)
def is_constant(column: ColumnProfile, table: TableProfile) -> bool:
    is_kept_anyway = column.could_be_ratings or column.is_yes_or_no or is_ticked_or_blank(column, table)
    return column.n_distinct == 1 and column.n_answers > 1 and not is_kept_anyway


@evidence("lists", ignore=6, user=-4, item=-4)
def holds_lists(column: ColumnProfile, table: TableProfile) -> bool:
    return column.holds_lists and not table.is_fixed_by("item", column)


# Who rated, and what


@evidence("named for people who rate", user=4, item=-4)
def is_named_for_users(column: ColumnProfile, table: TableProfile) -> bool:
    return column.named_only("user", "id", "name", "review")


@evidence("named for things that are rated", item=4)
def is_named_for_items(column: ColumnProfile, table: TableProfile) -> bool:
    return column.named_only("item", "id", "name", "title", "link", "lesser_item", "review")


@evidence("named for things that may be rated", item=3)
def is_named_for_lesser_items(column: ColumnProfile, table: TableProfile) -> bool:
    is_named = column.named_only("lesser_item", "id", "name", "title", "link")
    asks_which = column.named("which") and column.named("item") and column.n_distinct < _FEW_VALUES
    return is_named or (asks_which and column.is_a_question and len(column.headings[0].keywords) <= 4)


@evidence("named as an id or a name", user=0.4, item=1.5)
def is_named_as_an_id(column: ColumnProfile, table: TableProfile) -> bool:
    return column.named_for("id", "name", "title") and not column.named("review", "staff", "group", "place")


@evidence("named as an id", user=0.3, item=0.3)
def is_an_id_and_not_a_name(column: ColumnProfile, table: TableProfile) -> bool:
    return column.named("id")


@evidence("named as some user's id", user=2.5, item=-4)
def is_partly_named_for_users(column: ColumnProfile, table: TableProfile) -> bool:
    is_partly = column.named("user") and not is_named_for_users(column, table)
    return is_partly and column.named_for("id", "name") and not column.named("group", "place", "contact")


@evidence("named as some item's id", item=1.5)
def is_partly_named_for_items(column: ColumnProfile, table: TableProfile) -> bool:
    is_wholly = is_named_for_items(column, table) or is_named_for_lesser_items(column, table)
    return column.named("item", "lesser_item") and is_named_as_an_id(column, table) and not is_wholly


@evidence("its values repeat", item=1, user=0.2)
def repeats(column: ColumnProfile, table: TableProfile) -> bool:
    counts = column.cells.counts[~column.cells.is_unanswered]
    return column.n_distinct > 1 and (counts[counts > 1].sum() > 0.6 * column.n_answers or column.share_distinct < 0.3)


@evidence("a name that many rows share", item=1)
def is_a_much_repeated_name(column: ColumnProfile, table: TableProfile) -> bool:
    is_bare = column.named_only("name") or column.named_only("title")
    return is_bare and column.n_distinct > 1 and column.share_distinct <= 0.1


@evidence("it may be where the reviewer lives", item=-1.5)
def is_a_bare_place(column: ColumnProfile, table: TableProfile) -> bool:
    return column.named_only("place") and column.named("lesser_item")


@evidence("it fixes another column", item=0.9, user=0.2)
def fixes_a_column(column: ColumnProfile, table: TableProfile) -> bool:
    return not column.is_a_question and table.n_fixed_by(column) > 0


@evidence("it fixes several columns", item=1.2)
def fixes_several_columns(column: ColumnProfile, table: TableProfile) -> bool:
    return not column.is_a_question and table.n_fixed_by(column) > 2


@evidence("its heading is unfamiliar, and its values repeat", item=1, user=0.3)
def is_unfamiliar(column: ColumnProfile, table: TableProfile) -> bool:
    keywords = column.headings[0].keywords
    if "user" in table.keys or column.n_distinct**2 < 2 * column.n_answers:  # or else it may be the users' id
        keywords = [token for token in keywords if token.signs.isdisjoint({"id", "name"})]
    is_unknown = 0 < len(keywords) <= 2 and not any(token.signs for token in keywords) and not column.is_a_question
    is_too_short_to_tell = column.n_answers <= 5 and not column.is_numeric
    return is_unknown and (repeats(column, table) or is_too_short_to_tell)


@evidence("many values, each on a few rows", user=1.5)
def could_be_people(column: ColumnProfile, table: TableProfile) -> bool:
    is_unknown = is_unfamiliar(column, table) or is_named_as_an_id(column, table)
    return is_unknown and column.n_distinct**2 >= column.n_answers and column.share_distinct < 0.95


@evidence("people rate several of them", item=1)
def varies_for_a_user(column: ColumnProfile, table: TableProfile) -> bool:
    user = table.keys.get("user")
    if (
        user is None
        or user is column
        or user.share_distinct > 0.8
        or not column.named("id", "name", "title", "lesser_item")
    ):
        return False
    return repeats(column, table) and not table.is_fixed_by("user", column)


@evidence("the file has a row for each", item=2)
def identifies_listed_items(column: ColumnProfile, table: TableProfile) -> bool:
    is_named = column.named_only("id") or column.named_only("name") or column.named_only("title")
    return is_named and column.share_distinct > 0.7 and table.has_a_row_for_each_item


@evidence("it stands where such files have it", user=3.5)
def is_first_of_unnamed_keys(column: ColumnProfile, table: TableProfile) -> bool:
    return _starts_with_unnamed_keys(table) and column is table.columns[0]


@evidence("it stands where such files have it", item=3.5)
def is_second_of_unnamed_keys(column: ColumnProfile, table: TableProfile) -> bool:
    return _starts_with_unnamed_keys(table) and column is table.columns[1]


@evidence("it stands where such files have it", overall=3.5)
def is_third_of_unnamed_keys(column: ColumnProfile, table: TableProfile) -> bool:
    return _starts_with_unnamed_keys(table) and column is table.columns[2]


def _starts_with_unnamed_keys(table: TableProfile) -> bool:
    """Tell whether a file with no header starts with two columns of ids and then a rating, as MovieLens does."""
    if len(table.columns) < 3 or not all(column.has_no_heading for column in table.columns):
        return False
    first, second, third, *_ = table.columns
    return first.top > 10 and second.top > 10 and first.share_distinct < 1 and third.could_be_ratings


@evidence("first names, which many people share", user=-5)
def holds_first_names(column: ColumnProfile, table: TableProfile) -> bool:
    return column.holds_first_names and (column.named("name") or "item" not in table.keys)


@evidence("it has too few values for people", user=-2)
def is_a_kind_of_user(column: ColumnProfile, table: TableProfile) -> bool:
    has_few = column.n_distinct <= 4 and column.n_answers >= 100 and "item" not in table.keys
    return has_few and not column.named("id", "name")


@evidence("its numbers are small", user=-0.2, item=-0.2)
def holds_small_numbers(column: ColumnProfile, table: TableProfile) -> bool:
    return column.could_be_ratings and column.top <= 10 and not column.named("id")


@evidence("its numbers may be ratings", user=-2, item=-2.5)
def may_hold_ratings(column: ColumnProfile, table: TableProfile) -> bool:
    if not holds_small_numbers(column, table) or column.name.lower() in ("user", "item"):
        return False
    if column.named("user", "item"):  # as a hotel's guests rate its restaurant
        return goes_closely_with_ratings(column, table)
    return not is_unrelated_to_ratings(column, table)


@evidence("it is often blank", item=-2, time=-1.5, user=-0.5)
def is_often_blank(column: ColumnProfile, table: TableProfile) -> bool:
    return column.share_answered < 0.8


@evidence("a code in a long survey", item=-2.5)
def is_a_code_in_a_survey(column: ColumnProfile, table: TableProfile) -> bool:
    is_a_survey = len(table.scaled) >= _MANY_QUESTIONS and "user" not in table.keys
    return is_a_survey and column.is_numeric and not column.named("id") and not column.has_no_heading


@evidence("a weighted survey is about one thing", item=-4)
def is_in_a_weighted_survey(column: ColumnProfile, table: TableProfile) -> bool:
    has_weights = any(other.named_only("weight") and holds_weights(other, table) for other in table.columns)
    return has_weights and len(table.scaled) >= _MANY_QUESTIONS


@evidence("street addresses that many rows share", item=2.5)
def holds_repeated_addresses(column: ColumnProfile, table: TableProfile) -> bool:
    return column.share_distinct <= 0.2 and column.holds_street_addresses and not column.named("user")


@evidence("it is not named as an id", item=-1.5)
def is_a_number_with_no_ids_name(column: ColumnProfile, table: TableProfile) -> bool:
    is_named = column.named("id", "item", "lesser_item") or column.has_no_heading
    return column.is_numeric and not is_named and fixes_a_column(column, table)


@evidence("each item has one value in it", attributes=3, item=-0.6, time=-4, weight=-4, overall=-5, user=-1)
def describes_items(column: ColumnProfile, table: TableProfile) -> bool:
    item = table.keys.get("item")
    is_the_item_again = item is not None and column.n_distinct >= 0.9 * item.n_distinct and column.named("id", "name")
    return table.is_fixed_by("item", column) and not (is_the_item_again and column.named("id"))


@evidence("the same on all of one user's rows", criteria=-5, item=-1.5, time=-3, overall=-2)
def describes_users(column: ColumnProfile, table: TableProfile) -> bool:
    return table.is_fixed_by("user", column)


# When, and with what weight


@evidence("it holds dates", time=3)
def holds_dates(column: ColumnProfile, table: TableProfile) -> bool:
    return True


@evidence("named as a date", time=1)
def is_named_as_a_date(column: ColumnProfile, table: TableProfile) -> bool:
    return column.named("time")


@evidence("named as the date of the rating", time=1)
def is_named_as_the_ratings_date(column: ColumnProfile, table: TableProfile) -> bool:
    return column.named_only("time", "submitted") or column.named_only("submitted", "time")


@evidence("named for the giving of a rating", time=0.5)
def is_named_for_submitting(column: ColumnProfile, table: TableProfile) -> bool:
    return column.named("submitted")


@evidence("the date of something else", time=-3)
def is_named_for_another_moment(column: ColumnProfile, table: TableProfile) -> bool:
    return column.named("other_moment", "item", "staff")


@evidence("it has only years", time=-2.5)
def holds_only_years(column: ColumnProfile, table: TableProfile) -> bool:
    return column.is_numeric and column.ratings.distinct.max(initial=0) < 3_000 and "date" not in column.name.lower()


@evidence("its numbers may not be dates", time=-1.5)
def is_a_number_with_no_dates_name(column: ColumnProfile, table: TableProfile) -> bool:
    return column.is_numeric and not is_named_as_the_ratings_date(column, table) and "date" not in column.name.lower()


@evidence("named as a weight", weight=2, criteria=-3, overall=-3)
def is_named_as_a_weight(column: ColumnProfile, table: TableProfile) -> bool:
    return column.named("weight") and not column.is_a_question


@evidence("its numbers look like survey weights", weight=1)
def holds_weights(column: ColumnProfile, table: TableProfile) -> bool:
    if not column.named("weight") or not column.is_numeric or column.ratings.is_whole:
        return False
    averages_one = 0.7 < np.nanmean(column.ratings.rows()) < 1.4
    has_many_decimals = np.mean(column.ratings.distinct.round(2) != column.ratings.distinct) > 0.5
    return bool(averages_one or has_many_decimals) and not column.named("item")


# Ratings: the cells


@evidence("worded or marked as ratings", criteria=3.5, overall=0.5)
def has_verdicts(column: ColumnProfile, table: TableProfile) -> bool:
    return column.has_verdicts


@evidence("on the overall rating's scale", criteria=3)
def shares_the_scale(column: ColumnProfile, table: TableProfile) -> bool:
    overall = table.keys.get("overall")
    if column.worded and not column.has_verdicts:
        return False
    if overall is None:
        return column.top in (5, 7, 10) and any(
            other.top == column.top for other in table.scaled if other is not column
        )
    is_finer = column.n_distinct > max(30, 3 * overall.n_distinct)
    is_too_short_to_tell = column.n_answers < ENOUGH_ROWS and column.top <= overall.top <= 10
    return (column.top == overall.top or is_too_short_to_tell) and not is_finer


@evidence("beside a column on the same scale", criteria=1.5)
def has_a_neighbour(column: ColumnProfile, table: TableProfile) -> bool:
    return len(table.grid_of(column)) > 1


@evidence("in a grid of columns on one scale", criteria=1)
def is_in_a_grid(column: ColumnProfile, table: TableProfile) -> bool:
    return len(table.grid_of(column)) > 2 and column.top >= 4


@evidence("alone on a scale of its own", criteria=-1)
def is_alone_on_its_scale(column: ColumnProfile, table: TableProfile) -> bool:
    is_alone = not any(other.top == column.top for other in table.scaled if other is not column)
    return is_alone and not column.worded and not column.named("aspect") and column.n_answers >= ENOUGH_ROWS


@evidence("it goes with the other ratings", criteria=2.5, overall=0.3)
def goes_with_ratings(column: ColumnProfile, table: TableProfile) -> bool:
    agreement, rows = table.agreement(column)
    return rows >= ENOUGH_ROWS and abs(agreement) >= max(0.25, 2.5 / np.sqrt(rows))


@evidence("it goes closely with the other ratings", criteria=1, overall=0.2)
def goes_closely_with_ratings(column: ColumnProfile, table: TableProfile) -> bool:
    agreement, rows = table.agreement(column)
    return rows >= ENOUGH_ROWS and abs(agreement) >= 0.45


@evidence("it has nothing to do with the other ratings", criteria=-1.5, overall=-1)
def is_unrelated_to_ratings(column: ColumnProfile, table: TableProfile) -> bool:
    agreement, rows = table.agreement(column)
    return rows >= 100 and abs(agreement) < 0.12


@evidence("its numbers tail off, as counts do", criteria=-2, overall=-1)
def tails_off(column: ColumnProfile, table: TableProfile) -> bool:
    return column.tails_off


@evidence("it has only two values", criteria=-5, overall=-1)
def is_binary(column: ColumnProfile, table: TableProfile) -> bool:
    overall = table.keys.get("overall")
    if overall is not None and overall is not column and overall.is_numeric and overall.top <= 2:
        return False
    is_coded_pair = column.is_numeric and column.top <= 2 and column.n_distinct == 2
    return (column.is_yes_or_no or is_coded_pair) and not column.named("rating")


@evidence("yes, no and maybe", criteria=-4)
def has_a_maybe(column: ColumnProfile, table: TableProfile) -> bool:
    return (
        column.worded is not None and column.worded.size <= 3 and not (column.has_verdicts or column.worded.is_learned)
    )


@evidence("it says how often, and not how good", criteria=-4)
def is_a_frequency(column: ColumnProfile, table: TableProfile) -> bool:
    answers = column.answer_words
    is_how_often = 2 * sum(answer.step("frequency") is not None for answer in answers) > len(answers)
    return is_how_often and not (goes_closely_with_ratings(column, table) and len(answers) > 2 and column.worded)


@evidence("its answers say how likely", outcomes=3)
def is_a_likelihood(column: ColumnProfile, table: TableProfile) -> bool:
    return column.is_a_question and any("positive likelihood" in answer.signs for answer in column.answer_words)


@evidence("the same on every row", criteria=-2)
def is_a_constant_number(column: ColumnProfile, table: TableProfile) -> bool:
    return column.n_distinct == 1 and column.n_answers >= ENOUGH_ROWS


@evidence("codes of categories", criteria=-8, overall=-8, segments=2)
def has_category_labels(column: ColumnProfile, table: TableProfile) -> bool:
    return column.has_category_labels or column.column.declared.startswith("token")


@evidence("computed from other columns", criteria=-12, overall=-0.7)
def is_computed(column: ColumnProfile, table: TableProfile) -> bool:
    return column in table.computed


@evidence("it only groups another column's values", criteria=-12, outcomes=-6, segments=-6)
def groups_another_column(column: ColumnProfile, table: TableProfile) -> bool:
    if is_named_as_an_outcome(column, table):
        others = [other for other in table.scaled if is_named_as_an_outcome(other, table)]
        return not column.is_yes_or_no and any(table.groups_the_values_of(column, other) for other in others)
    return not column.named("aspect") and table.groups_the_values_of(column, table.keys.get("overall"))


@evidence("the only column that could be a rating", overall=2)
def is_the_only_rating(column: ColumnProfile, table: TableProfile) -> bool:
    others = [other for other in table.scaled if other is not column and not _is_named_as_no_rating(other, table)]
    return column.top <= 10 and not any(other.top <= 10 for other in others)


@evidence("on a longer scale than the grid beside it", overall=0.7)
def has_a_scale_of_its_own(column: ColumnProfile, table: TableProfile) -> bool:
    grids = [other for other in table.scaled if is_in_a_grid(other, table)]
    return len(table.grid_of(column)) == 1 and any(other.top < column.top for other in grids)


@evidence("in the middle of a grid", overall=-0.8)
def is_inside_a_grid(column: ColumnProfile, table: TableProfile) -> bool:
    return column in table.grid_of(column)[1:-1]


@evidence("no heading, and not on the overall rating's scale", criteria=-4)
def is_unnamed_and_on_another_scale(column: ColumnProfile, table: TableProfile) -> bool:
    return all(other.has_no_heading for other in table.columns) and not shares_the_scale(column, table)


@evidence("few people answered it", overall=-2)
def is_seldom_answered(column: ColumnProfile, table: TableProfile) -> bool:
    return 2 * column.share_answered < max(other.share_answered for other in [column, *table.scaled])


# Ratings: the heading


@evidence("named as the rating of the whole", overall=4, criteria=-12)
def names_the_whole(column: ColumnProfile, table: TableProfile) -> bool:
    if not column.names_the_whole or table.has_namesakes(column):
        return False
    overall = table.keys.get("overall")
    # Beside "overall", a column called "experience rating" or "product" is one more aspect.
    is_an_aspect = column.named("review", "item", "lesser_item", "user") and len(table.grid_of(column)) > 2
    return overall is None or overall is column or not is_an_aspect


@evidence("named as an overall rating", overall=3)
def is_called_overall(column: ColumnProfile, table: TableProfile) -> bool:
    return column.named("overall") and sum(other.named("overall") for other in table.grid_of(column)) <= 2


@evidence("named as a rating", criteria=2.5, overall=1)
def is_called_a_rating(column: ColumnProfile, table: TableProfile) -> bool:
    return column.named("rating", "opinion")


@evidence("the only one that is named as a rating", overall=2)
def is_the_only_one_called_a_rating(column: ColumnProfile, table: TableProfile) -> bool:
    is_called_one = column.named_for("rating") or (column.named("rating") and column.is_a_question)
    if not is_called_one or _is_in_a_grid_of_verdicts(column, table):
        return False
    rivals = [other for other in table.scaled if other is not column and other.named("rating")]
    return all(is_in_a_grid(other, table) and other not in table.grid_of(column) for other in rivals)


def _is_in_a_grid_of_verdicts(column: ColumnProfile, table: TableProfile) -> bool:
    return is_in_a_grid(column, table) and column.has_verdicts


@evidence("it asks for a rating of the whole experience", overall=2)
def asks_about_the_whole(column: ColumnProfile, table: TableProfile) -> bool:
    if not (column.is_a_question and column.named("rating", "opinion")):
        return False
    *others, last = column.headings[0].keywords or [None]
    ends_with_the_whole = last is not None and not last.signs.isdisjoint({"rating", "review", "item", "lesser_item"})
    names_a_part = any("aspect" in token.signs for token in others)
    rivals = [other for other in table.grid_of(column) if other is not column and other.named("rating", "opinion")]
    return ends_with_the_whole and not names_a_part and not any(_end_alike(column, other) for other in rivals)


def _end_alike(first: ColumnProfile, second: ColumnProfile) -> bool:
    return first.headings[0].keywords[-1:] == second.headings[0].keywords[-1:]


@evidence("named for something that people rate", criteria=2.5, overall=-2)
def is_named_for_an_aspect(column: ColumnProfile, table: TableProfile) -> bool:
    aspects = {token.text for token in column.headings[0].keywords if "aspect" in token.signs}
    is_the_whole = column.is_a_question and column.named("overall") and len(aspects) == 1
    # "Overall, how satisfied are you with our service?" is about the whole, and "Overall cleanliness" is not.
    return bool(aspects) and not (is_the_whole and _names_no_part(aspects.pop()))


def _names_no_part(aspect: str) -> bool:
    return aspect.startswith(
        ("servi", "support", "training", "atend", "pelayanan", "layanan", "hizmet", "服务", "サービス", "서비스")
    )


@evidence("a question or a statement", criteria=1)
def is_a_question(column: ColumnProfile, table: TableProfile) -> bool:
    return column.is_a_question


@evidence("named as an outcome", outcomes=3, overall=-4)
def is_named_as_an_outcome(column: ColumnProfile, table: TableProfile) -> bool:
    return any(names_an_outcome(heading.text) for heading in column.headings) and not column.named_for("count")


@evidence("it asks how important something is", criteria=-14, overall=-8)
def asks_about_importance(column: ColumnProfile, table: TableProfile) -> bool:
    answers = " ".join(answer.text for answer in column.answer_words)
    asks_for_expectations = column.named("expectation") and table.n_scaled_named("expectation") > 3
    return column.named("importance") or parse_heading(answers).has("importance") or asks_for_expectations


@evidence("an average or a label that was worked out", criteria=-9, overall=-1.5)
def is_named_as_derived(column: ColumnProfile, table: TableProfile) -> bool:
    is_usual_here = 2 * table.n_scaled_named("average") > len(table.scaled) > 2
    return column.named("average") and not column.is_a_question and not is_usual_here


@evidence("a count", criteria=-7, overall=-6, segments=-3, item=-3, user=-3)
def is_named_as_a_count(column: ColumnProfile, table: TableProfile) -> bool:
    if column.has_verdicts or not column.is_numeric or (column.names_the_whole and column.top <= 10):
        return False
    if column.named_for("rating") and column.top <= 10:
        return False
    starts_with_a_count = any("count" in token.signs for token in column.headings[0].keywords[:1])
    is_an_id = column.named("user", "item") and column.headings[0].keywords[-1].signs >= {"id"}  # as in "hotel number"
    if is_an_id:
        return False
    has_number_of = column.named("number_of") and not column.is_a_question
    return starts_with_a_count or has_number_of or column.named_for("count")


@evidence("a score of the item itself", criteria=-5, overall=-0.5)
def is_named_as_the_items_score(column: ColumnProfile, table: TableProfile) -> bool:
    item = table.keys.get("item")
    if item is None or column.is_a_question or column.named("aspect", "opinion") or not column.named("rating"):
        return False
    item_nouns = {token.text for token in item.headings[0].keywords if "item" in token.signs}
    return any(token.text in item_nouns for token in column.headings[0].keywords[:1])


@evidence("a code or a measure", criteria=-5.5, overall=-5)
def is_named_as_a_measure(column: ColumnProfile, table: TableProfile) -> bool:
    is_named = column.named_for("measure", "id")
    is_an_opinion = column.has_verdicts or column.named("rating", "opinion")
    has_a_unit = any("unit" in token.signs for token in column.headings[0].tokens[-1:])
    if has_a_unit and not is_an_opinion and (not column.is_a_question or column.name.endswith(")")):
        return True
    is_an_opinion |= column.is_a_question
    return is_named and not is_an_opinion and not (column.named("aspect") and column.top <= 10)


@evidence("named for a group of people", criteria=-5.5, overall=-3, segments=2, item=-2.5)
def is_named_as_a_group(column: ColumnProfile, table: TableProfile) -> bool:
    if column.has_verdicts or column.named("rating", "opinion"):
        return False
    if column.worded and goes_closely_with_ratings(column, table):  # as in "How often were the staff polite?"
        return False
    keywords = column.headings[0].keywords
    asks_for_a_fact = column.is_a_question and any("fact" in token.signs for token in keywords[:2])
    is_named = column.named("group", "place") and not column.is_a_question
    return (is_named or asks_for_a_fact) and not is_named_for_lesser_items(column, table)


@evidence("a price", criteria=-6)
def is_a_price(column: ColumnProfile, table: TableProfile) -> bool:
    overall = table.keys.get("overall")
    is_on_a_scale = column.top <= 10 or (overall is not None and column.top == overall.top and column.top < 100)
    return (
        column.named("price") and not column.named("rating") and not (is_on_a_scale or goes_with_ratings(column, table))
    )


@evidence("not named as the other ratings are", criteria=-3)
def lacks_the_ratings_word(column: ColumnProfile, table: TableProfile) -> bool:
    called_ratings = [other for other in table.scaled if other.named("rating") and not other.is_a_question]
    is_marked = column.named("rating", "aspect", "opinion") or column.has_verdicts or column.is_a_question
    return len(called_ratings) >= 4 and not is_marked


def _is_named_as_no_rating(column: ColumnProfile, table: TableProfile) -> bool:
    tests = (is_named_as_a_count, is_named_as_a_measure, is_named_as_a_group, is_named_as_an_outcome, describes_items)
    return any(test(column, table) for test in tests)


# Text, ticks and segments


@evidence("it holds sentences", text=3, item=-1.5, user=-3)
def holds_sentences(column: ColumnProfile, table: TableProfile) -> bool:
    return column.holds_sentences


@evidence("named as a comment", text=2, item=-0.5)
def is_named_as_text(column: ColumnProfile, table: TableProfile) -> bool:
    return column.named("text") and not column.named("group", "id")


@evidence("its values vary", text=1)
def is_varied(column: ColumnProfile, table: TableProfile) -> bool:
    return column.share_distinct > 0.5 or column.n_distinct > _FEW_VALUES


@evidence("names", text=-3)
def is_named_as_a_name(column: ColumnProfile, table: TableProfile) -> bool:
    return column.named_for("name")


@evidence("its cells list several options", ticks=3, item=-3)
def lists_options(column: ColumnProfile, table: TableProfile) -> bool:
    return not column.is_numeric and not column.named_for("place") and find_separator(column.cells) is not None


@evidence("a box that is ticked or blank", segments=3)
def is_ticked_or_blank(column: ColumnProfile, table: TableProfile) -> bool:
    return is_a_tick_box(column.cells)


@evidence("a few repeating values", segments=1)
def has_few_values(column: ColumnProfile, table: TableProfile) -> bool:
    n_values = int(np.count_nonzero(~column.cells.is_empty))
    if column.is_numeric and not column.ratings.is_whole:
        return False
    if n_values <= _FEW_VALUES:
        return n_values > 1 and (column.share_distinct < 1 or column.named("group", "place"))
    return column.share_distinct <= 0.2 and n_values <= _MOST_SEGMENT_VALUES and not column.is_numeric


@evidence("words, or yes and no", segments=2)
def holds_categories(column: ColumnProfile, table: TableProfile) -> bool:
    return (not column.is_numeric or column.is_yes_or_no) and has_few_values(column, table)
