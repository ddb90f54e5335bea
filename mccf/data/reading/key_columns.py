"""Choose the user, the item, the overall rating, the time and the weight together, and say what is in doubt."""

import numpy as np
import pyarrow.compute as pc

from mccf.data.reading.dates import doubt_about_dates
from mccf.data.reading.dependence import is_constant_within
from mccf.data.reading.evidence import ENOUGH, WORTH_A_MENTION, weigh
from mccf.data.reading.headings import name_strength, parse_heading
from mccf.data.reading.options import ReadOptions
from mccf.data.reading.profile import ColumnProfile
from mccf.data.reading.table import Column, TextTable
from mccf.data.reading.table_profile import TableProfile
from mccf.errors import MccfError
from mccf.messages import Message, Text, option_name

_ROUNDED_NUMBER = r"^-?\d([.,]\d+)?[eE]\+\d\d$"
_ROUNDS = 2  # the first has no keys to judge by, such as an item that fixes its averages
_MEANINGS = {
    "user": "who rated",
    "item": "what was rated",
    "overall": "the overall rating",
    "time": "the date of the rating",
    "weight": "a survey weight",
}
_WITHOUT = {
    "user": "Each row counts as another person.",
    "item": "All rows count as being about one item.",
    "overall": "There is no overall rating.",
    "time": "The ratings have no dates.",
    "weight": "All rows count the same.",
}

_Ranking = list[tuple[float, ColumnProfile]]  # columns with their scores for one role, the likeliest first


def choose_key_columns(
    roles: list[str], free: list[ColumnProfile], table: TableProfile, options: ReadOptions
) -> dict[str, str]:
    """Add the likeliest columns for these roles to the table's keys, and return a suggestion for each doubt."""
    given = dict(table.keys)
    rankings: dict[str, _Ranking] = {}
    for _ in range(_ROUNDS):
        rankings = {role: _rank(role, free, table) for role in roles}
        table.keys = given | _best_assignment(rankings)

    suggestions = {}
    for role, ranking in rankings.items():
        chosen = table.keys.get(role)
        others = [(score, column) for score, column in ranking if column not in table.keys.values()]
        date_doubt = doubt_about_dates(chosen.column, chosen.cells, options) if chosen and role == "time" else ""
        if date_doubt:
            del table.keys[role]
            suggestions[role] = date_doubt
        elif others and chosen is None and others[0][0] >= WORTH_A_MENTION:
            suggestions[role] = _suggestion(_WITHOUT[role], others[0][1], role)
        elif others and chosen and role in ("user", "item", "overall") and others[0][0] >= ENOUGH:
            rival = others[0][1]
            if role == "overall" or not _are_nested(chosen, rival):
                suggestions[role] = _suggestion(f"{chosen.name!r} is taken as {_MEANINGS[role]}.", rival, role)
    return suggestions


def _rank(role: str, columns: list[ColumnProfile], table: TableProfile) -> _Ranking:
    scored = [(round(sum(weigh(role, column, table).values()), 2), column) for column in columns]
    return sorted(scored, key=lambda pair: (-pair[0], -pair[1].n_answers, -pair[1].n_distinct, pair[1].name))


def _best_assignment(rankings: dict[str, _Ranking]) -> dict[str, ColumnProfile]:
    """Give each role one column and each column one role, the surest pairs first."""
    pairs = [(score, role, column) for role, ranking in rankings.items() for score, column in ranking]
    keys: dict[str, ColumnProfile] = {}
    for score, role, column in sorted(pairs, key=lambda pair: -pair[0]):
        is_free = role not in keys and column not in keys.values()
        if score >= ENOUGH and is_free and not _is_a_toss_up(role, rankings[role]):
            keys[role] = column
    return keys


def _is_a_toss_up(role: str, ranking: _Ranking) -> bool:
    """Tell whether two unrelated columns are just as likely to be the user, or the item."""
    if role not in ("user", "item") or len(ranking) < 2:
        return False
    (best_score, best), (second_score, second), *_ = ranking
    return best_score == second_score and not _are_nested(best, second)


def _are_nested(first: ColumnProfile, second: ColumnProfile) -> bool:
    """Tell whether one column nearly fixes the other, as a beer does its brewery, and an id its name."""
    pairs = first.sample.codes.astype(np.int64) * len(second.sample.values) + second.sample.codes
    return len(np.unique(pairs)) <= 1.05 * max(len(first.sample.values), len(second.sample.values))


def _suggestion(state: str, column: ColumnProfile, role: str) -> str:
    doubt = f"{state} It may be that {column.name!r} is {_MEANINGS[role]}."
    return Message(doubt, Text("If so, name it in {option}.", option=option_name(role)))


def holds_item_names(column: ColumnProfile, table: TableProfile) -> bool:
    """Tell whether a column holds the names of the items whose ids are in the item column."""
    item = table.keys.get("item")
    if item is None or column.is_numeric or column.holds_links or item.n_distinct < 2:
        return False
    # Where no item has two rows, a bare "name" may as well be the reviewer's.
    may_be_bare = item.share_distinct < 1 or table.has_a_row_for_each_item
    if column.named_for("name") and item.named_for("id") and _nouns_of(column.name) == _nouns_of(item.name) != set():
        return True
    is_named = name_strength("item", column.name) > 0 or column.named_only("name", "item")
    if not is_named or column.named("id") or not (may_be_bare or column.named("item", "lesser_item")):
        return False
    has_as_many_values = 10 * len(column.column.values) >= 9 * len(item.column.values)
    is_constant = has_as_many_values and is_constant_within(column.column.codes, item.column.codes)
    return is_constant or (_nouns_of(column.name) == _nouns_of(item.name) != set())


def _nouns_of(name: str) -> set[str]:
    return {token.text for token in parse_heading(name).keywords if token.signs.isdisjoint({"id", "name", "title"})}


def named_for(role: str, columns: list[Column]) -> list[Column]:
    """Return the columns whose names alone suit a role best, for files that are not ratings. Ids come before names."""
    named = [column for column in columns if name_strength(role, column.name)]
    if role == "time":
        named = [column for column in named if not _holds_small_numbers(column)]
    strongest = max((name_strength(role, column.name) for column in named), default=0)
    best = [column for column in named if name_strength(role, column.name) == strongest]
    ids = [column for column in best if parse_heading(column.name).has("id")]
    nouns_with_ids = [_nouns_of(column.name) for column in ids]
    return ids + [column for column in best if _nouns_of(column.name) not in nouns_with_ids]


def _holds_small_numbers(column: Column) -> bool:
    return len(column.values) < 2_000 and bool((column.is_unanswered | (np.abs(column.numbers) <= 100)).all())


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
