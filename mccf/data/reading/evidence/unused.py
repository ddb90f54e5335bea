"""Evidence that a column is of no use."""

from mccf.data.reading.evidence.keys import is_named_for_users
from mccf.data.reading.evidence.side_data import is_ticked_or_blank
from mccf.data.reading.evidence.weights import evidence
from mccf.data.reading.profile import ColumnProfile
from mccf.data.reading.table_profile import TableProfile

PERSONAL = "personal data"
LINKS = "links"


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
