"""Evidence from a column's cells that it holds ratings."""

import numpy as np

from mccf.data.reading.evidence.keys import holds_small_numbers
from mccf.data.reading.evidence.weights import MANY_QUESTIONS, evidence
from mccf.data.reading.profile import ColumnProfile
from mccf.data.reading.table_profile import ENOUGH_ROWS, TableProfile


@evidence("worded or marked as ratings", criteria=3.5, overall=0.5)
def has_verdicts(column: ColumnProfile, table: TableProfile) -> bool:
    return column.has_verdicts


@evidence("on the overall rating's scale", criteria=3)
def shares_the_scale(column: ColumnProfile, table: TableProfile) -> bool:
    overall = table.keys.get("overall")
    if column.worded and not column.has_verdicts:
        return False
    if overall is None:
        return column.top in (5, 7, 10) and _has_a_common_scale(column, table)
    is_finer = column.n_distinct > max(30, 3 * overall.n_distinct)
    is_too_short_to_tell = column.n_answers < ENOUGH_ROWS and column.top <= overall.top <= 10
    return (column.top == overall.top or is_too_short_to_tell) and not is_finer


def _has_a_common_scale(column: ColumnProfile, table: TableProfile) -> bool:
    return any(other.top == column.top for other in table.scaled if other is not column)


@evidence("an aspect on a usual scale", criteria=0.5)
def is_an_aspect_on_a_usual_scale(column: ColumnProfile, table: TableProfile) -> bool:
    return column.top in (5, 7, 10) and column.named("aspect") and _has_a_common_scale(column, table)


@evidence("beside a column on the same scale", criteria=1.5)
def has_a_neighbour(column: ColumnProfile, table: TableProfile) -> bool:
    return len(table.grid_of(column)) > 1


@evidence("in a grid of columns on one scale", criteria=1)
def is_in_a_grid(column: ColumnProfile, table: TableProfile) -> bool:
    return len(table.grid_of(column)) > 2 and column.top >= 4


@evidence("alone on a scale of its own", criteria=-1)
def is_alone_on_its_scale(column: ColumnProfile, table: TableProfile) -> bool:
    is_alone = not _has_a_common_scale(column, table)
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
    if column.worded is None:
        return False
    return column.worded.size <= 3 and not (column.has_verdicts or column.worded.is_learned)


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


@evidence("few people answered it, and nothing else marks it as a rating", criteria=-3)
def is_an_unmarked_follow_up(column: ColumnProfile, table: TableProfile) -> bool:
    if column.has_verdicts or column.is_a_question or column.named("aspect", "rating", "opinion"):
        return False
    is_seldom = column.sampled_ratings.without_likely_codes().count() < 0.2 * table.n_rows
    return is_seldom and len(table.scaled) > MANY_QUESTIONS and not goes_with_ratings(column, table)


@evidence("few people answered it", overall=-2)
def is_seldom_answered(column: ColumnProfile, table: TableProfile) -> bool:
    return 2 * column.share_answered < max(other.share_answered for other in [column, *table.scaled])


@evidence("its numbers may be ratings", user=-2, item=-2.5)
def may_hold_ratings(column: ColumnProfile, table: TableProfile) -> bool:
    if not holds_small_numbers(column, table) or column.name.lower() in ("user", "item"):
        return False
    if column.named("user", "item"):  # as a hotel's guests rate its restaurant
        return goes_closely_with_ratings(column, table)
    return not is_unrelated_to_ratings(column, table)
