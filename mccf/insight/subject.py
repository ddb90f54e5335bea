"""The scope of a question: which items' reviews, from which segments and dates, and against which peers."""

import re
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, field
from hashlib import blake2b
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from mccf.data.about import criterion_label
from mccf.data.attributes import Where, filter_texts, find_item, find_name, item_table, matching
from mccf.data.ids import as_text
from mccf.data.ratings import Ratings
from mccf.errors import MccfError, counted, listing
from mccf.insight.gate import MIN_PEOPLE, Gate, are_item_averages, gate_for
from mccf.insight.labels import data_label, item_label
from mccf.insight.means import LARGE_GROUP, count_people, count_people_by, starts_a_run
from mccf.insight.memory import remembered
from mccf.insight.text.masking import masked, masked_names
from mccf.messages import Text, option_name

Value = TypeVar("Value")
_FEW_ITEMS = 500  # whose rows are looked up, and not searched for
_MAX_SLUG_BYTES = 36  # together, a file name's parts then fit any file system
_DATE = re.compile(r"(\d{4}(?:-\d\d?){0,2})(?:[T ]00:00[:0.]*)?")  # a year, month or day, perhaps at midnight


@dataclass(frozen=True, eq=False)
class Subject:
    """The items and reviews that a question is about. Every method that returns rows applies the gate.

    In the methods, `items` is a mask of items, `since` is an earliest date, and `among` is a mask of reviews.
    """

    ratings: Ratings
    items: pd.DataFrame  # every item's name and attributes
    name: str
    item: str | None  # the id, if the subject is one item
    is_chosen: np.ndarray  # a mask of the subject's items
    is_peer: np.ndarray  # a mask of its peers
    rivals: list[int]  # item codes
    passes_filters: np.ndarray  # a mask of reviews
    version: Hashable  # of `passes_filters`, for remembering what is computed from it
    filters: list[str]  # as they are shown
    peers_description: str
    gate: Gate
    are_averages: bool  # whether the rows are items' averages, to which the gate is open
    since: pd.Timestamp | None
    until: pd.Timestamp | None
    _rows_found: dict[Hashable, np.ndarray] = field(default_factory=dict, init=False, repr=False)

    def remember(self, key: Hashable, compute: Callable[[], Value]) -> Value:
        """Return something that depends only on the reviews that pass the filters, whichever items are asked about."""
        return remembered(self.ratings, (self.version, key), compute)

    def passing_rows(self, since: pd.Timestamp | None = None) -> np.ndarray:
        """Return the rows of all items' reviews that pass the filters. The gate is not applied."""
        return self.ungated_rows(np.ones(len(self.items), bool), since)

    def item_sizes(self, since: pd.Timestamp | None = None) -> tuple[np.ndarray, np.ndarray]:
        """Return each item's number of reviews that pass the filters, and of their people."""

        def count() -> tuple[np.ndarray, np.ndarray]:
            rows = self.passing_rows(since)
            return np.bincount(self.ratings.items[rows], minlength=len(self.items)), self.people_by_item(rows)

        return self.remember(("item sizes", since), count)

    def peer_items(self, since: pd.Timestamp | None = None) -> np.ndarray:
        """Return a mask of the peers that have reviews, without the hidden ones if even together they are too few."""
        is_small = self.hidden_items(self.is_peer, since)
        is_left_out = is_small & self.is_hidden(is_small, since)
        return self.is_peer & (self.item_sizes(since)[0] > 0) & ~is_left_out

    def rows(self, items: np.ndarray, since: pd.Timestamp | None = None, among: np.ndarray | bool = True) -> np.ndarray:
        """Return the rows of these items' reviews that pass the filters. A group that the gate hides has none."""
        if among is not True:
            return self.gated(self.ungated_rows(items, since, among))
        key = (items.tobytes(), since)
        if key not in self._rows_found:
            self._rows_found[key] = self.gated(self.ungated_rows(items, since))
        return self._rows_found[key]

    def peer_rows(self, since: pd.Timestamp | None = None, among: np.ndarray | bool = True) -> np.ndarray:
        """Return the rows of the peers' reviews."""
        # The league shows the larger peers, so the small ones must pass the gate together.
        return self.without_small_remainder(self.rows(self.is_peer, since, among))

    def is_hidden(self, items: np.ndarray, since: pd.Timestamp | None = None, among: np.ndarray | bool = True) -> bool:
        """Return whether these items have reviews that pass the filters, but from too few people to show."""
        if among is True and self.gate.passes(self.item_sizes(since)[1][items]).any():
            return False
        rows = self.ungated_rows(items, since, among)
        return bool(self.gate.hides(self.count_people(rows)))

    def hidden_items(self, items: np.ndarray, since: pd.Timestamp | None = None) -> np.ndarray:
        """Return a mask of those of these items that have too few people to be shown alone."""
        return items & self.gate.hides(self.item_sizes(since)[1])

    def gated(self, rows: np.ndarray) -> np.ndarray:
        """Return these rows, or none if they are from too few people."""
        return rows if self.gate.passes(self.count_people(rows)) else rows[:0]

    def without_small_remainder(self, rows: np.ndarray) -> np.ndarray:
        """Leave out the rows of the hidden items, if even together they are from too few people."""
        is_hidden_item = self.gate.hides(self.people_by_item(rows))
        in_remainder = is_hidden_item[self.ratings.items[rows]]
        if self.gate.hides(self.count_people(rows[in_remainder])):
            return rows[~in_remainder]
        return rows

    def count_people(self, rows: np.ndarray) -> int:
        """Count the distinct people in these rows, which are in the data's order."""
        return count_people(self.ratings.users[rows])

    def people_by_item(self, rows: np.ndarray) -> np.ndarray:
        """Count each item's distinct people in these rows, which are in the data's order: by user, then item."""
        items = self.ratings.items[rows]
        is_new_pair = starts_a_run(items) | starts_a_run(self.ratings.users[rows])
        return np.bincount(items[is_new_pair], minlength=len(self.items))

    def description(self, since: pd.Timestamp | None = None) -> dict[str, str]:
        """Describe the question in labelled lines, as they head a report."""
        return {
            "Subject": self.name,
            "Data set": self.ratings.about.title,
            "Filters": ", ".join(self.filters) or "None",
            "Period": self._describe_period(since),
            "Peers": self.peers_description,
        }

    def file_stem(self, kind: str, since: pd.Timestamp | None = None, variant: str = "", rest: object = "") -> str:
        """Name a file after the question, in letters, digits and dashes alone, so that no name decides a path.

        It ends in a hash of the whole question, `rest` included, since words alone may not tell two apart.
        """
        if self.item is not None:
            subject = self.name
        elif self.is_chosen.all():
            subject = "all"
        else:
            subject = "group"
        filters = " ".join(self.filters).replace("<=", " to ").replace(">=", " from ")
        rivals = f"against {self.peers_description}" if self.rivals else ""
        question = (self.item, self.description(since), self.rivals, self.gate, variant, rest)
        mark = blake2b(repr(question).encode(), digest_size=3).hexdigest()
        parts = [kind, subject, filters, f"{rivals} {variant}", self._describe_period(since), self.ratings.about.name]
        slugs = [_slug(part) for part in [*parts, mark]]
        return "_".join(filter(None, slugs))

    def _describe_period(self, since: pd.Timestamp | None) -> str:
        """Describe the dates that were asked for, or else those of the subject's reviews."""
        times = self.ratings.times
        dates = pd.DatetimeIndex([] if times is None else times[self.rows(self.is_chosen)])
        start = since or self.since or dates.min()
        end = self.until or dates.max()
        if pd.isna(start) and pd.isna(end):
            return "All dates"
        if pd.isna(start):
            return f"Until {end:%Y-%m-%d}"
        if pd.isna(end):
            return f"Since {start:%Y-%m-%d}"
        return f"{start:%Y-%m-%d} to {end:%Y-%m-%d}"

    def ungated_rows(
        self, items: np.ndarray, since: pd.Timestamp | None = None, among: np.ndarray | bool = True
    ) -> np.ndarray:
        """Return the rows of these items' reviews that pass the filters, even if the gate hides them."""
        ratings = self.ratings
        if len(ratings) > LARGE_GROUP and np.count_nonzero(items) <= _FEW_ITEMS:
            rows_by_item = remembered(ratings, "rows by item", lambda: _rows_by_item(ratings))
            rows = np.sort(np.concatenate([np.empty(0, int), *(rows_by_item[item] for item in np.flatnonzero(items))]))
            rows = rows[self.passes_filters[rows]]
        else:
            rows = np.flatnonzero(self.passes_filters if items.all() else items[ratings.items] & self.passes_filters)
        if isinstance(among, np.ndarray):
            rows = rows[among[rows]]
        if since is not None and ratings.times is not None:
            rows = rows[ratings.times[rows] >= since.to_datetime64()]
        return rows


def _rows_by_item(ratings: Ratings) -> list[np.ndarray]:
    order = np.argsort(ratings.items.astype(np.min_scalar_type(ratings.n_items)), kind="stable").astype(np.int32)
    return np.split(order, np.bincount(ratings.items).cumsum()[:-1])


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
    """Check a user's question and resolve it into a `Subject`. The parameters are those of `mccf.improve`."""
    if ratings.is_implicit and not ratings.side_columns()["text"] and not ratings.side_columns()["outcomes"]:
        raise MccfError("This data says only who chose what, so it can't say what to improve.")
    gate = gate_for(ratings, min_people)
    items = remembered(ratings, ("items", ratings.side_digest(["attributes"])), lambda: item_table(ratings))
    noun = ratings.about.item_noun
    item_filters, segment_filters = _split_filters(ratings, items, where or {})
    is_chosen = matching(items, item_filters)
    if not is_chosen.any():
        raise MccfError(f"No {noun} passes these filters.")
    if item is not None:
        candidates = items[is_chosen]
        item = candidates.index[find_item(candidates, item, noun)]
        is_chosen = np.asarray(items.index == item)
        name = item_label(items["name"][item])
    elif item_filters:
        name = f"this group of {counted(is_chosen.sum(), noun)}"
    else:
        name = data_label(ratings.about.title)

    rival_codes = [find_item(items, rival, noun) for rival in as_list(rivals)]
    rival_codes = list(dict.fromkeys(rival_codes))
    is_peer, peers_description = _find_peers(items, is_chosen, peers, rival_codes, noun)
    start = _parse_date("since", since)
    end = _parse_date("until", until)
    version = (repr(segment_filters), ratings.side_digest(["segments"] if segment_filters else []), start, end)

    def filter_reviews() -> np.ndarray:
        counts = np.True_ if ratings.weights is None else ratings.weights > 0
        return _in_segments(ratings, segment_filters, gate) & _in_period(ratings, start, end) & counts

    return Subject(
        ratings=ratings,
        items=items,
        name=name,
        item=item,
        is_chosen=is_chosen,
        is_peer=is_peer,
        rivals=rival_codes,
        passes_filters=remembered(ratings, ("filters", version), filter_reviews),
        version=version,
        filters=_describe_filters(item_filters | segment_filters),
        peers_description=peers_description,
        gate=gate,
        are_averages=are_item_averages(ratings),
        since=start,
        until=end,
    )


def segment_values(ratings: Ratings, segment: str, gate: Gate) -> list[str]:
    """Return the values of a segment that enough people have, the commonest first. A rare one may itself be a name."""
    codes, values = pd.factorize(ratings.segments[segment])
    has_value = codes >= 0
    people = count_people_by(codes[has_value], ratings.users[has_value], len(values))
    return [as_text(value) for value in values[largest_shown(people, gate)]]


def largest_shown(people: np.ndarray, gate: Gate) -> np.ndarray:
    """Return the positions of the groups that pass the gate, the largest first."""
    n_shown = np.count_nonzero(gate.passes(people))
    return np.argsort(-people, kind="stable")[:n_shown]


def peer_attributes(items: pd.DataFrame) -> list[str]:
    """Return the columns of an `item_table` that can group items: text, and whole numbers that recur, as postcodes."""

    def can_group(values: pd.Series) -> bool:
        if values.dtype.kind != "f":
            return True
        return bool((values % 1 == 0).all() and values.duplicated().any())

    return [name for name in items.columns[1:] if can_group(items[name].dropna())]


def split_choices(ratings: Ratings) -> list[str]:
    """Return the segments and item attributes that reviews can be split by."""
    attributes = [name for name in map(str, ratings.item_info.columns) if name != "name"]
    return list(dict.fromkeys([*ratings.segments.columns, *attributes]))


def as_list(values: Any) -> list[Any]:
    """Return an argument as a list, where it may be None, a single value, or several."""
    if values is None:
        return []
    if isinstance(values, Iterable) and not isinstance(values, str):
        return list(values)
    return [values]


def _slug(text: str) -> str:
    dashed = re.sub(r"[\W_]+", "-", text.lower())
    shortened = dashed.encode()[:_MAX_SLUG_BYTES].decode(errors="ignore")
    return shortened.strip("-")


def is_range(wanted: Any) -> bool:
    """Return whether a filter's value is a (low, high) pair."""
    is_pair = isinstance(wanted, tuple) and len(wanted) == 2
    return is_pair and not any(isinstance(end, str) for end in wanted)


def _describe_filters(where: Where) -> list[str]:
    """Return the filters as they are shown, with any address or phone number masked."""
    texts = []
    for name, wanted in where.items():
        if not is_range(wanted):
            wanted = [masked(value) if isinstance(value, str) else value for value in as_list(wanted)]
        texts += filter_texts({name: wanted})
    return texts


def _split_filters(ratings: Ratings, items: pd.DataFrame, where: Where) -> tuple[dict[str, Any], dict[str, Any]]:
    """Return the filters on item attributes, and those on segments."""
    segments = list(ratings.segments.columns)
    kind = "segment or item attribute" if segments else "item attribute"
    choices = [*segments, *items.columns]
    filters = {find_name(kind, ratings.recipe.label_of(name), choices): wanted for name, wanted in where.items()}
    item_filters = {name: wanted for name, wanted in filters.items() if name not in segments}
    segment_filters = {name: filters[name] for name in segments if name in filters}
    return item_filters, segment_filters


def _in_segments(ratings: Ratings, where: Where, gate: Gate) -> np.ndarray:
    """Return a mask of the reviews that pass the filters on segments."""
    passes = np.ones(len(ratings), bool)
    for name, wanted in where.items():
        codes, values = pd.factorize(ratings.segments[name])
        texts = pd.Series(np.asarray(values)).map(as_text)
        numbers = pd.to_numeric(texts, errors="coerce").astype(float)
        is_numeric = is_range(wanted) and numbers.notna().all()
        distinct = pd.DataFrame({name: numbers if is_numeric else texts})
        is_match = matching(distinct, {name: wanted})
        if not is_match.any():
            raise _no_review_matches(ratings, name, wanted, len(values), gate)
        passes &= np.append(is_match, False)[codes]  # the last entry is for a blank, whose code is -1
    return passes


def _no_review_matches(ratings: Ratings, segment: str, wanted: Any, n_values: int, gate: Gate) -> MccfError:
    asked = ", ".join(_describe_filters({segment: wanted}))
    shown = masked_names(sorted(segment_values(ratings, segment, gate)))
    hints = []
    if shown:
        hints.append(f"Its values are {listing(shown, most=12)}.")
    if len(shown) < n_values:
        hints.append(f"Values of under {gate.min_people} people are not shown.")
    return MccfError(f"No review has {asked}.", *hints)


def _parse_date(option: str, given: Any) -> pd.Timestamp | None:
    """Return the start of a year, month or day for the option `since`, and its end for `until`."""
    if given is None:
        return None
    is_date = hasattr(given, "strftime") and given is not pd.NaT
    text = given.strftime("%Y-%m-%d") if is_date else str(given).strip()
    template = "{option} takes a date such as 2024-03-15, a month such as 2024-03 or a year: {given!r}."
    problem = MccfError(Text(template, option=option_name(option), given=text))
    match = _DATE.fullmatch(text)
    if not match:
        raise problem
    try:
        period = pd.Period(match[1])
        return period.start_time if option == "since" else period.end_time.floor("s")
    except ValueError as error:
        raise problem from error


def _in_period(ratings: Ratings, since: pd.Timestamp | None, until: pd.Timestamp | None) -> np.ndarray:
    """Return a mask of the reviews between two dates, both included."""
    passes = np.ones(len(ratings), bool)
    if since is None and until is None:
        return passes
    if ratings.times is None:
        raise MccfError(Text("{name} has no dates, so {since} and {until} don't apply.", name=ratings.about.name))
    if since is not None and until is not None and since > until:
        raise MccfError(f"The period ends on {until:%Y-%m-%d}, before it starts on {since:%Y-%m-%d}.")
    if since is not None:
        passes &= ratings.times >= since.to_datetime64()
    if until is not None:
        passes &= ratings.times <= until.to_datetime64()
    return passes


def _find_peers(
    items: pd.DataFrame, is_chosen: np.ndarray, attribute: str | None, rivals: list[int], noun: str
) -> tuple[np.ndarray, str]:
    """Return a mask of the peers, and a description. They are the rivals, or other items that share the attribute."""
    if rivals and attribute is not None:
        raise MccfError(Text("Give {peers} or {rivals}, not both: named rivals are the peers."))
    if rivals:
        names = items["name"].iloc[rivals]
        if is_chosen[rivals].any():
            raise MccfError(
                f"{listing(names[is_chosen[rivals]])} can't be both a rival and the subject.",
                Text("Choose the subject with {item}."),
            )
        return np.isin(np.arange(len(items)), rivals), ", ".join(names)

    is_peer = ~is_chosen
    in_common = ""
    if attribute is not None:
        values = items[find_name("item attribute", attribute, list(items.columns))]
        is_peer &= values.isin(values[is_chosen].dropna()).to_numpy()
        in_common = f" with the same {criterion_label(values.name)}"
    if not is_peer.any():
        return is_peer, "None"
    return is_peer, counted(is_peer.sum(), f"other {noun}") + in_common
