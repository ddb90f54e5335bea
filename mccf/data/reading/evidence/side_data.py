"""Evidence that a column holds text, ticks or segments."""

import numpy as np

from mccf.data.reading.evidence.weights import FEW_VALUES, evidence
from mccf.data.reading.profile import ColumnProfile
from mccf.data.reading.table_profile import TableProfile
from mccf.data.reading.ticks import find_separator, is_a_tick_box

_MOST_SEGMENT_VALUES = 1_000


@evidence("it holds sentences", text=3, item=-1.5, user=-3)
def holds_sentences(column: ColumnProfile, table: TableProfile) -> bool:
    return column.holds_sentences


@evidence("named as a comment", text=2, item=-0.5)
def is_named_as_text(column: ColumnProfile, table: TableProfile) -> bool:
    return column.named("text") and not column.named("group", "id")


@evidence("its values vary", text=1)
def is_varied(column: ColumnProfile, table: TableProfile) -> bool:
    return column.share_distinct > 0.5 or column.n_distinct > FEW_VALUES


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
    if n_values <= FEW_VALUES:
        return n_values > 1 and (column.share_distinct < 1 or column.named("group", "place"))
    return column.share_distinct <= 0.2 and n_values <= _MOST_SEGMENT_VALUES and not column.is_numeric


@evidence("words, or yes and no", segments=2)
def holds_categories(column: ColumnProfile, table: TableProfile) -> bool:
    return (not column.is_numeric or column.is_yes_or_no) and has_few_values(column, table)
