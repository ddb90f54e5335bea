"""Read what a file says besides its ratings: segments, outcomes and text for each row, and names and facts for items.

Items' names and attributes come from columns of the ratings file, or from an items file.
"""

from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from mccf.data.columns import disambiguate_names
from mccf.data.reading.dependence import commonest_rows
from mccf.data.reading.files import Source, open_tables
from mccf.data.reading.headings import name_strength, parse_heading, words
from mccf.data.reading.key_columns import named_for
from mccf.data.reading.profile import ColumnProfile
from mccf.data.reading.rating_column import MOST_WORDINGS, RatingColumn, is_among
from mccf.data.reading.roles import Roles
from mccf.data.reading.table import Column, TextTable
from mccf.data.reading.ticks import split_ticks
from mccf.data.reading.worded import yes_or_no
from mccf.data.recipe import ColumnRecipe
from mccf.data.side_tables import Snapshot, TextSnapshot
from mccf.errors import MccfError, listing
from mccf.messages import Text

# 1,200 may be twelve hundred or 1.2, 01234 is a code, and a float would round 16 digits.
_UNSAFE_AS_NUMBER = r"^[1-9]\d{0,2},\d{3}$|^0\d|^-?\d{16,}$"


def split_all_ticks(roles: Roles, recipes: dict[Column, ColumnRecipe]) -> dict[Column, ColumnRecipe]:
    """Return a segment for each option of the columns that list several ticks."""
    remembered = roles.options.remembered.columns if roles.options.remembered else []
    segments = {}
    for column in roles.having("ticks"):
        recipe = recipes[column]
        earlier = [known.label for known in remembered if known.option_of == column.name]
        known_options = [label.removeprefix(f"{recipe.label}: ") for label in earlier if label.startswith(recipe.label)]
        for option in split_ticks(column, recipe.label, recipe.separator, known_options):
            segments[option] = ColumnRecipe(option.name, option.name, "segments", option_of=column.name)
    return segments


def read_side_tables(
    table: TextTable, roles: Roles, recipes: dict[Column, ColumnRecipe], is_kept: np.ndarray
) -> dict[str, Snapshot]:
    """Read the kept rows of the segments, the outcomes and the text, under their labels. An empty table is absent."""
    segments = {}
    outcomes = {}
    texts = {}
    for column, recipe in recipes.items():
        if recipe.role == "segments":
            segments[recipe.label] = _as_categories(column.take(is_kept), recipe)
        elif recipe.role == "outcomes":
            outcome = _parse_outcome(roles.profiles[column]).take(is_kept)
            if roles.options.outcomes and outcome.count(outcome.unreadable):
                raise _unreadable_outcome(replace(table, lines=table.lines[is_kept]), outcome)
            outcomes[recipe.label] = outcome.rows()
        elif recipe.role == "text":
            kept = with_blanks(column, recipe.missing, column.is_skip_code).take(is_kept)
            texts[recipe.label] = kept.values, kept.codes
    tables = {
        "segments": Snapshot.of(pd.DataFrame(segments)),
        "outcomes": Snapshot.of(pd.DataFrame(outcomes)),
        "text": TextSnapshot(texts, int(is_kept.sum())),
    }
    return {role: snapshot for role, snapshot in tables.items() if snapshot.columns}


def with_blanks(column: Column, cells: list[str], flagged: np.ndarray | bool = False) -> Column:
    """Return the column with these cells, and any flagged values, made blank."""
    is_blank = (is_among(column, cells) if cells else np.zeros(len(column.values), bool)) | flagged
    return column.merged(pc.if_else(pa.array(is_blank), "", column.values)) if is_blank.any() else column


def _as_categories(column: Column, recipe: ColumnRecipe) -> pd.Series:
    """Read a segment. NA may be a region, and None an answer, so those are not blank."""
    values = pd.Series(pd.array(column.values, dtype="str"))
    if recipe.is_tick_box:
        values = pd.Series(np.where(column.is_empty, "no", "yes"), dtype="str")
    elif column.labels:
        values = pd.Series(column.numbers).map(column.labels).fillna(values).astype("str")
    is_blank = (values == "") | column.is_skip_code | is_among(column, recipe.missing)
    return pd.Series(pd.Categorical(values.mask(is_blank)).take(column.codes))


def _parse_outcome(profile: ColumnProfile) -> RatingColumn:
    """Read an outcome as numbers. Yes is 1, no is 0, and more is better where labels tell."""
    column = profile.column
    parsed = RatingColumn.parse(column, profile.missing, profile.worded)
    numbers = parsed.numbers.copy()
    numbers[column.numbers == 0] = 0  # it means no, even where it marks an unrated criterion
    if column.labels and profile.is_yes_or_no:
        verdicts = {code: yes_or_no(label.lower()) for code, label in parsed.labels.items()}
        numbers = pd.Series(numbers).map(verdicts).to_numpy(float, copy=True)
    elif parsed.labels and parsed.direction < 0:
        numbers = min(parsed.labels) + max(parsed.labels) - numbers
    in_words = np.flatnonzero(parsed.unreadable)[:MOST_WORDINGS]
    numbers[in_words] = np.array([yes_or_no(cell.lower()) for cell in column.values.take(in_words).to_pylist()], float)
    return RatingColumn(column, numbers, parsed.unreadable & np.isnan(numbers))


def _unreadable_outcome(table: TextTable, outcome: RatingColumn) -> MccfError:
    return MccfError(
        f"{table.locate(outcome.column, outcome.unreadable)}, which is not a number, yes or no.",
        Text("Correct it, list it in {missing} if it means no answer, or name the column in {segments} instead."),
    )


def rising_outcomes(roles: Roles, rows: np.ndarray) -> list[RatingColumn]:
    """Return these rows of the outcomes on which more is surely better. A 1 for yes and a 2 for no is not."""
    outcomes = []
    for column in roles.having("outcomes"):
        profile = roles.profiles[column]
        is_clear = profile.worded or profile.is_yes_or_no or profile.top == 10
        if is_clear and profile.named("outcome") and not profile.named("bad_outcome"):
            outcomes.append(_parse_outcome(profile).take(rows))
    return outcomes


def read_weights(table: TextTable, column: Column, is_kept: np.ndarray) -> np.ndarray:
    """Return the kept rows' weights. A blank one is 0, so that its row counts for nothing."""
    is_invalid = ~column.is_unanswered & ~(column.numbers >= 0)
    if is_invalid.any():
        remedy = Text("Correct it, or set {weight} to none.")
        raise MccfError(f"{table.locate(column, is_invalid)}, but a weight is a number from 0 up.", remedy)
    weights = np.where(column.is_unanswered, 0, column.numbers)[column.codes[is_kept]]
    if not weights.any():
        raise MccfError(
            f"Every weight in {column.name!r} is blank or 0.", Text("Set {weight} to another column, or none.")
        )
    return weights


def read_item_columns(roles: Roles, recipes: dict[Column, ColumnRecipe], item: Column) -> pd.DataFrame:
    """Return the names and attributes that the ratings file itself holds. An item gets its commonest value of each."""
    info = {}
    for column in sorted(roles.having("attributes"), key=lambda column: column is not roles.item_names):
        items, rows = commonest_rows(column, item)
        commonest = column.take(rows)
        values = commonest.texts() if column is roles.item_names else _attribute_values(commonest)
        item_ids = pd.Index(pd.array(item.values.take(items), dtype="str"), name="item")
        info[recipes[column].label] = values.set_axis(item_ids)
    return pd.DataFrame(info).sort_index() if info else pd.DataFrame()


def read_items(source: Source, item_heading: str, item_ids: pd.Index, encoding: str | None) -> pd.DataFrame:
    """Read an items file into a frame by item id, with a `name` column if it has names. Unrated items are kept."""
    table = next(iter(open_tables(source, encoding).values()))
    id_column = _find_item_ids(table, item_heading, item_ids)
    info = _names_and_attributes(table, id_column)
    ids = id_column.texts()
    if not ids.isin(item_ids).any():
        raise MccfError(f"None of the ids in its column {id_column.name!r} is among the rated items.")

    is_repeat = pd.concat([ids, info], axis=1, ignore_index=True).duplicated()
    is_kept = (ids != "") & ~is_repeat
    info = info.set_axis(pd.Index(ids, name="item"))[is_kept.to_numpy()]
    is_ambiguous = info.index.duplicated(keep=False)
    ambiguous_and_rated = info.index[is_ambiguous].intersection(item_ids)
    if len(ambiguous_and_rated):
        raise MccfError(f"Item {ambiguous_and_rated[0]!r} has two rows that differ.", "Keep one.")
    return info[~is_ambiguous]


def _find_item_ids(table: TextTable, item_heading: str, item_ids: pd.Index) -> Column:
    """Return the column that holds the most of the rated items' ids, among those that are named like one."""
    usual_names = (words(item_heading), ["id"])
    columns = [column for column in table.columns if words(column.name) in usual_names]
    columns += named_for("item", table.columns)
    if not columns:
        raise MccfError(
            f"It needs a column of item ids, called {item_heading or 'item'!r} as in the ratings.",
            f"The columns are {listing(table.headings)}.",
        )
    return max(columns, key=lambda column: column.texts().isin(item_ids).sum())


def _names_and_attributes(table: TextTable, id_column: Column) -> pd.DataFrame:
    others = [column for column in table.columns if column is not id_column and column.name]
    name_column = next(filter(_holds_names, others), None)
    attributes = [column for column in others if column is not name_column]
    reserved = ["name"] if name_column else []
    labels = disambiguate_names([column.name for column in attributes], reserved, "attribute")
    values = {label: _attribute_values(column) for label, column in zip(labels, attributes, strict=True)}
    info = pd.DataFrame(values, index=range(len(table)))
    if name_column is not None:
        info.insert(0, "name", name_column.texts().replace("", None))
    return info


def _holds_names(column: Column) -> bool:
    heading = parse_heading(column.name)
    is_bare = heading.is_only("name") or heading.is_only("title")
    return is_bare or (name_strength("item", column.name) == 2 and not heading.has("id"))


def _attribute_values(column: Column) -> pd.Series:
    """Return an attribute as numbers if it can safely be read so, or else as text."""
    is_unsafe = pc.any(pc.match_substring_regex(column.values, _UNSAFE_AS_NUMBER)).as_py()
    if not is_unsafe and (column.is_unanswered | ~np.isnan(column.numbers)).all():
        return pd.Series(column.numbers[column.codes])
    return column.texts().replace("", None)
