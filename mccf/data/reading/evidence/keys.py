"""Evidence on who rated, what they rated, when, and with what weight."""

import numpy as np

from mccf.data.reading.evidence.weights import FEW_VALUES, MANY_QUESTIONS, evidence
from mccf.data.reading.profile import ColumnProfile
from mccf.data.reading.table_profile import TableProfile


@evidence("named for people who rate", user=4, item=-4)
def is_named_for_users(column: ColumnProfile, table: TableProfile) -> bool:
    return column.named_only("user", "id", "name", "review")


@evidence("named for things that are rated", item=4)
def is_named_for_items(column: ColumnProfile, table: TableProfile) -> bool:
    return column.named_only("item", "id", "name", "title", "link", "lesser_item", "review")


@evidence("named for things that may be rated", item=3)
def is_named_for_lesser_items(column: ColumnProfile, table: TableProfile) -> bool:
    is_named = column.named_only("lesser_item", "id", "name", "title", "link")
    asks_which = column.named("which") and column.named("item") and column.n_distinct < FEW_VALUES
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
    if user is None or user is column or user.share_distinct > 0.8:
        return False
    may_be_items = column.named("id", "name", "title", "lesser_item") and repeats(column, table)
    return may_be_items and not table.is_fixed_by("user", column)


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


@evidence("it is often blank", item=-2, time=-1.5, user=-0.5)
def is_often_blank(column: ColumnProfile, table: TableProfile) -> bool:
    return column.share_answered < 0.8


@evidence("a code in a long survey", item=-2.5)
def is_a_code_in_a_survey(column: ColumnProfile, table: TableProfile) -> bool:
    is_a_survey = len(table.scaled) >= MANY_QUESTIONS and "user" not in table.keys
    return is_a_survey and column.is_numeric and not column.named("id") and not column.has_no_heading


@evidence("a weighted survey is about one thing", item=-5)
def is_in_a_weighted_survey(column: ColumnProfile, table: TableProfile) -> bool:
    has_weights = any(other.named_only("weight") and holds_weights(other, table) for other in table.columns)
    return has_weights and len(table.scaled) >= MANY_QUESTIONS


@evidence("street addresses that many rows share", item=2.5)
def holds_repeated_addresses(column: ColumnProfile, table: TableProfile) -> bool:
    return column.share_distinct <= 0.2 and column.holds_street_addresses and not column.named("user")


@evidence("it is not named as an id", item=-1.5)
def is_a_number_with_no_ids_name(column: ColumnProfile, table: TableProfile) -> bool:
    is_named = column.named("id", "item", "lesser_item") or column.has_no_heading
    return column.is_numeric and not is_named and fixes_a_column(column, table)


@evidence("each item has one value in it", attributes=3, item=-0.6, overall=-5, user=-1)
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


@evidence("each item has one date in it", time=-4)
def dates_the_items(column: ColumnProfile, table: TableProfile) -> bool:
    return describes_items(column, table) and not is_named_as_the_ratings_date(column, table)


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
    has_many_decimals = np.mean(column.ratings.distinct.round(2) != column.ratings.distinct) > 0.5
    return bool(_averages_one(column) or has_many_decimals) and not column.named("item")


@evidence("what each item weighs", weight=-4)
def weighs_the_items(column: ColumnProfile, table: TableProfile) -> bool:
    return column.named("weight") and describes_items(column, table) and not _averages_one(column)


def _averages_one(column: ColumnProfile) -> bool:
    return bool(0.7 < np.nanmean(column.ratings.rows()) < 1.4)
