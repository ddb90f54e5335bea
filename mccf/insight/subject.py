"""What a question is about: whose reviews, from which segments and dates, and against whom."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from mccf.data.about import criterion_label
from mccf.data.attributes import Where, filter_texts, find_item, find_name, item_table, matching
from mccf.data.ids import as_text
from mccf.data.ratings import Ratings
from mccf.errors import MccfError, counted, listing, whole_number
from mccf.insight.averages import are_item_averages
from mccf.insight.gate import MIN_PEOPLE, OPEN, Gate
from mccf.insight.means import count_people, people_by
from mccf.insight.text.masking import masked, masked_names

_LONGEST_NAME_PART = 40  # bytes: together they fit any file system's names


@dataclass(frozen=True, eq=False)
class Subject:
    """`chosen` and `others` are masks of items: the subject's and its peers'. `passing` is a mask of reviews."""

    ratings: Ratings
    items: pd.DataFrame
    name: str
    item: str | None
    chosen: np.ndarray
    others: np.ndarray
    rivals: list[int]
    passing: np.ndarray
    filters: list[str]
    peers: str
    gate: Gate
    are_averages: bool  # whether the rows are items' averages, to which the gate is open
    since: pd.Timestamp | None
    until: pd.Timestamp | None

    def rows(self, items: np.ndarray, since: pd.Timestamp | None = None, among: np.ndarray | bool = True) -> np.ndarray:
        """These items' reviews that pass the filters. A group that the gate hides has none."""
        return self.gated(self._ungated_rows(items, since, among))

    def peer_rows(self, since: pd.Timestamp | None = None, among: np.ndarray | bool = True) -> np.ndarray:
        """The peers' reviews. The league shows the larger peers, so the small ones must pass the gate together."""
        return self.without_small_remainder(self.rows(self.others, since, among))

    def is_hidden(self, items: np.ndarray, since: pd.Timestamp | None = None, among: np.ndarray | bool = True) -> bool:
        """Whether these items have reviews that pass the filters, but from too few people to show."""
        return bool(self.gate.hides(self.people(self._ungated_rows(items, since, among))))

    def gated(self, rows: np.ndarray) -> np.ndarray:
        """These reviews, or none if they are from too few people."""
        return rows if self.gate.passes(self.people(rows)) else rows[:0]

    def without_small_remainder(self, rows: np.ndarray) -> np.ndarray:
        """Leave out the reviews of the hidden items, if even together they are from too few people."""
        is_of_hidden_item = self.gate.hides(self.people_by_item(rows))[self.ratings.items[rows]]
        return rows[~is_of_hidden_item] if self.gate.hides(self.people(rows[is_of_hidden_item])) else rows

    def people_by_item(self, rows: np.ndarray) -> np.ndarray:
        """How many people each item has in these reviews, which are in the data's order: by user, then item."""
        items = self.ratings.items[rows]
        is_first = (np.diff(items, prepend=-1) != 0) | (np.diff(self.ratings.users[rows], prepend=-1) != 0)
        return np.bincount(items[is_first], minlength=len(self.items))

    def hidden_items(self, items: np.ndarray, since: pd.Timestamp | None = None) -> np.ndarray:
        """Which of these items have too few people to be shown alone."""
        return self.gate.hides(self.people_by_item(self._ungated_rows(items, since, True)))

    def _ungated_rows(self, items: np.ndarray, since: pd.Timestamp | None, among: np.ndarray | bool) -> np.ndarray:
        wanted = items[self.ratings.items] & self.passing & among
        if since is not None and self.ratings.times is not None:
            wanted &= self.ratings.times >= since.to_datetime64()
        return np.flatnonzero(wanted)

    def people(self, rows: np.ndarray) -> int:
        return count_people(self.ratings.users[rows])

    def period(self, since: pd.Timestamp | None = None) -> str:
        """The dates asked for, or else those of the subject's reviews."""
        times = self.ratings.times
        dates = pd.DatetimeIndex([] if times is None else times[self.rows(self.chosen)])
        start = since or self.since or dates.min()
        end = self.until or dates.max()
        if pd.isna(start):
            return "All dates" if pd.isna(end) else f"Until {end:%Y-%m-%d}"
        return f"Since {start:%Y-%m-%d}" if pd.isna(end) else f"{start:%Y-%m-%d} to {end:%Y-%m-%d}"

    def described(self, since: pd.Timestamp | None = None) -> dict[str, str]:
        return {
            "Subject": self.name,
            "Data set": self.ratings.about.title,
            "Filters": ", ".join(self.filters) or "None",
            "Period": self.period(since),
            "Peers": self.peers,
        }

    def file_stem(self, kind: str, since: pd.Timestamp | None = None, variant: str = "") -> str:
        """Letters, digits and dashes alone, so that no name decides a path."""
        subject = self.name if self.item is not None else "all" if self.chosen.all() else "group"
        filters = " ".join(self.filters).replace("<=", " to ").replace(">=", " from ")
        rivals = f"against {self.peers}" if self.rivals else ""
        parts = [kind, subject, filters, f"{rivals} {variant}", self.period(since), self.ratings.about.name]
        slugs = [re.sub(r"[\W_]+", "-", part.lower()).encode()[:_LONGEST_NAME_PART] for part in parts]
        return "_".join(filter(None, (slug.decode(errors="ignore").strip("-") for slug in slugs)))


def find_subject(
    ratings: Ratings,
    item: Any = None,
    where: Where | None = None,
    peers: str | None = None,
    rivals: Any = None,
    since: Any = None,
    until: Any = None,
    min_people: int = MIN_PEOPLE,
) -> Subject:
    gate = gate_for(ratings, min_people)
    items = item_table(ratings)
    noun = ratings.about.item_noun
    of_items, of_reviews = _split_filters(ratings, items, where or {})
    chosen = matching(items, of_items)
    if not chosen.any():
        raise MccfError(f"No {noun} passes these filters.")
    if item is not None:
        item = items.index[chosen][find_item(items[chosen], item, noun)]
        chosen = np.asarray(items.index == item)
        name = items["name"][item]
    elif of_items:
        name = f"this group of {counted(chosen.sum(), noun)}"
    else:
        name = ratings.about.title

    named = list(dict.fromkeys(find_item(items, rival, noun) for rival in as_list(rivals)))
    others, peers_text = _peers(items, chosen, peers, named, noun)
    start = _date("since", since)
    end = _date("until", until)
    passing = _in_segments(ratings, of_reviews, gate) & _in_period(ratings, start, end)
    filters = _filter_texts(of_items | of_reviews)
    return Subject(
        ratings=ratings,
        items=items,
        name=name,
        item=item,
        chosen=chosen,
        others=others,
        rivals=named,
        passing=passing,
        filters=filters,
        peers=peers_text,
        gate=gate,
        are_averages=are_item_averages(ratings),
        since=start,
        until=end,
    )


def gate_for(ratings: Ratings, min_people: int = MIN_PEOPLE) -> Gate:
    """The gate that this data's groups must pass. Rows that are items' averages need none."""
    gate = Gate(whole_number("`min_people=`", min_people, 1))
    return OPEN if are_item_averages(ratings) else gate


def segment_values(ratings: Ratings, segment: str, gate: Gate) -> list[str]:
    """The values of a segment that enough people have, the commonest first. A rare one may itself be a name."""
    codes, values = pd.factorize(ratings.segments[segment])
    people = people_by(codes[codes >= 0], ratings.users[codes >= 0], len(values))
    commonest = np.argsort(-people, kind="stable")[: np.count_nonzero(gate.passes(people))]
    return [as_text(value) for value in values[commonest]]


def as_list(values: Any) -> list[Any]:
    """One name stands for a list of one."""
    if values is None:
        return []
    return list(values) if isinstance(values, Iterable) and not isinstance(values, str) else [values]


def peer_attributes(items: pd.DataFrame) -> list[str]:
    """The columns of an `item_table` that can group items: text, and whole numbers that recur, as postcodes do."""

    def can_group(values: pd.Series) -> bool:
        return values.dtype.kind != "f" or bool((values % 1 == 0).all() and values.duplicated().any())

    return [name for name in items.columns[1:] if can_group(items[name].dropna())]


def split_choices(ratings: Ratings) -> list[str]:
    """The segments and item attributes that reviews can be split by."""
    attributes = [name for name in map(str, ratings.item_info.columns) if name != "name"]
    return list(dict.fromkeys([*ratings.segments.columns, *attributes]))


def _as_filter(wanted: Any) -> Any:
    is_range = isinstance(wanted, tuple) and len(wanted) == 2 and not any(isinstance(end, str) for end in wanted)
    return wanted if is_range else as_list(wanted)


def _filter_texts(where: Where) -> list[str]:
    """The filters as they are shown, with any address or phone number masked."""
    texts = []
    for name, wanted in where.items():
        values = _as_filter(wanted)
        if isinstance(values, list):
            values = [masked(value) if isinstance(value, str) else value for value in values]
        texts += filter_texts({name: values})
    return texts


def _split_filters(ratings: Ratings, items: pd.DataFrame, where: Where) -> tuple[dict[str, Any], dict[str, Any]]:
    """Those on item attributes, and those on segments."""
    segments = list(ratings.segments.columns)
    what = "segment or item attribute" if segments else "item attribute"
    named = {find_name(what, name, [*segments, *items.columns]): wanted for name, wanted in where.items()}
    of_reviews = {name: named.pop(name) for name in segments if name in named}
    return named, of_reviews


def _in_segments(ratings: Ratings, where: Where, gate: Gate) -> np.ndarray:
    passing = np.ones(len(ratings), bool)
    for name, wanted in where.items():
        codes, values = pd.factorize(ratings.segments[name])
        texts = pd.Series(np.asarray(values)).map(as_text)
        numbers = pd.to_numeric(texts, errors="coerce").astype(float)
        is_range = isinstance(_as_filter(wanted), tuple) and numbers.notna().all()
        found = matching(pd.DataFrame({name: numbers if is_range else texts}), {name: wanted})
        if not found.any():
            asked = ", ".join(_filter_texts({name: wanted}))
            shown = masked_names(sorted(segment_values(ratings, name, gate)))
            choices = f" Its values are {listing(shown, most=12)}." if shown else ""
            rare = f" Values of under {gate.min_people} people are not shown." if len(shown) < len(texts) else ""
            raise MccfError(f"No review has {asked}.{choices}{rare}")
        passing &= np.append(found, False)[codes]
    return passing


def _date(option: str, given: Any) -> pd.Timestamp | None:
    """`since` is the start of its year, month or day, and `until` the end."""
    if given is None:
        return None
    text = given.strftime("%Y-%m-%d") if hasattr(given, "strftime") and given is not pd.NaT else str(given).strip()
    problem = MccfError(f"`{option}=` takes a date such as 2024-03-15, a month such as 2024-03 or a year: {text!r}.")
    if not (match := re.fullmatch(r"(\d{4}(?:-\d\d?){0,2})(?:[T ]00:00[:0.]*)?", text)):
        raise problem
    try:
        period = pd.Period(match[1])
        return period.start_time if option == "since" else period.end_time.floor("s")
    except ValueError as error:
        raise problem from error


def _in_period(ratings: Ratings, since: pd.Timestamp | None, until: pd.Timestamp | None) -> np.ndarray:
    passing = np.ones(len(ratings), bool)
    if since is None and until is None:
        return passing
    if ratings.times is None:
        raise MccfError(f"{ratings.about.name} has no dates, so `since=` and `until=` don't apply.")
    if since is not None and until is not None and since > until:
        raise MccfError(f"The period ends on {until:%Y-%m-%d}, before it starts on {since:%Y-%m-%d}.")
    if since is not None:
        passing &= ratings.times >= since.to_datetime64()
    if until is not None:
        passing &= ratings.times <= until.to_datetime64()
    return passing


def _peers(
    items: pd.DataFrame, chosen: np.ndarray, peers: str | None, rivals: list[int], noun: str
) -> tuple[np.ndarray, str]:
    """Which items they are, and that in words."""
    if rivals and peers is not None:
        raise MccfError("Give `peers=` or `rivals=`, not both: named rivals are the peers.")
    if rivals:
        if chosen[rivals].any():
            own = items["name"].iloc[rivals][chosen[rivals]]
            raise MccfError(f"{listing(own)} can't be both a rival and the subject. Choose the subject with `item=`.")
        return np.isin(np.arange(len(items)), rivals), ", ".join(items["name"].iloc[rivals])
    others = ~chosen
    shared = ""
    if peers is not None:
        attribute = items[find_name("item attribute", peers, list(items.columns))]
        others &= attribute.isin(attribute[chosen].dropna()).to_numpy()
        shared = f" with the same {criterion_label(attribute.name)}"
    return others, counted(others.sum(), f"other {noun}") + shared if others.any() else "None"
