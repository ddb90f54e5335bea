"""Evidence from a column's heading that it holds ratings."""

from mccf.data.reading.evidence.keys import describes_items, is_named_for_lesser_items
from mccf.data.reading.evidence.rating_cells import goes_closely_with_ratings, goes_with_ratings, is_in_a_grid
from mccf.data.reading.evidence.weights import evidence
from mccf.data.reading.headings import names_an_outcome, parse_heading
from mccf.data.reading.profile import ColumnProfile
from mccf.data.reading.table_profile import TableProfile

_WHOLE_SERVICES = (
    "servi",
    "support",
    "training",
    "atend",
    "pelayanan",
    "layanan",
    "hizmet",
    "服务",
    "サービス",
    "서비스",
)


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
    if not column.headings[0].keywords:
        return False
    *others, last = column.headings[0].keywords
    ends_with_the_whole = not last.signs.isdisjoint({"rating", "review", "item", "lesser_item"})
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
    return bool(aspects) and not (is_the_whole and aspects.pop().startswith(_WHOLE_SERVICES))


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
    if column.named("aspect") and goes_with_ratings(column, table):  # as "bed size" may, unlike "room type"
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
    is_named = column.named("price") and not column.named("rating")
    return is_named and not (is_on_a_scale or goes_with_ratings(column, table))


@evidence("not named as the other ratings are", criteria=-3)
def lacks_the_ratings_word(column: ColumnProfile, table: TableProfile) -> bool:
    called_ratings = [other for other in table.scaled if other.named("rating") and not other.is_a_question]
    is_marked = column.named("rating", "aspect", "opinion") or column.has_verdicts or column.is_a_question
    return len(called_ratings) >= 4 and not is_marked


def _is_named_as_no_rating(column: ColumnProfile, table: TableProfile) -> bool:
    tests = (is_named_as_a_count, is_named_as_a_measure, is_named_as_a_group, is_named_as_an_outcome, describes_items)
    return any(test(column, table) for test in tests)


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
