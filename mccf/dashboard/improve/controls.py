"""The Improve page's controls, which choose the subject, its peers, the reviews and the target."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd
import streamlit as st

from mccf.api.improvement import Improvement, improve
from mccf.dashboard.improve.custom_themes import ThemeWords, words_in_url
from mccf.dashboard.recommend.questions import filters, item_options
from mccf.dashboard.shared import url, widgets
from mccf.dashboard.shared.text import plain
from mccf.dashboard.shared.workspace import Workspace
from mccf.data.about import criterion_label
from mccf.data.attributes import item_table
from mccf.data.datasets.saved_work import SavedWork, saved_work
from mccf.data.ratings import Ratings
from mccf.insight.example import example_item
from mccf.insight.gate import MIN_PEOPLE, gate_for
from mccf.insight.labels import column_labels
from mccf.insight.subject import peer_attributes, segment_values, split_choices
from mccf.insight.text.masking import masked_names

_MOST_PILLS = 12
_MOST_VALUES = 1_000
_DATE_HELP = "A year, a month or a day: 2024, 2024-03 or 2024-03-15."
_MIN_PEOPLE_HELP = "No scores or words of a group with fewer people are shown, on this page or in its downloads."
_LEAVE_OUT_HELP = "A criterion such as value is partly a verdict on all the others. Leave it out to see what is behind."


@dataclass(frozen=True)
class Query:
    """The arguments of `improve`, as the controls have set them."""

    item: str | None = None
    where: dict[str, Any] = field(default_factory=dict)
    peers: str | None = None
    rivals: list[str] | None = None
    since: str | None = None
    until: str | None = None
    target: str | None = None
    without: list[str] = field(default_factory=list)
    words: ThemeWords = field(default_factory=dict)
    by: str | None = None
    min_people: int = MIN_PEOPLE
    title: str | None = None
    saved: SavedWork = field(default_factory=SavedWork)  # `improve` reads it too. Here, a change to it shows

    def keywords(self) -> dict[str, Any]:
        """Return the keywords of `improve`."""
        return {name: value for name, value in vars(self).items() if name != "saved"}


def find_improvements(ratings: Ratings, query: Query) -> Improvement:
    """Run `improve` on the ratings with the query's arguments."""
    return improve(ratings, **query.keywords())


def default_query(space: Workspace) -> Query:
    """Return the query that the page starts with, before any control is touched."""
    item = space.remember(example_item) if space.remember(_can_show_an_item) else None
    return Query(item, saved=saved_work(space.ratings))


def _can_show_an_item(ratings: Ratings) -> bool:
    """Say whether there are several items, and the one to show first has enough people. If not, all are shown."""
    if ratings.n_items == 1:
        return False
    item = ratings.item_ids.get_loc(example_item(ratings))
    raters = np.unique(ratings.users[ratings.items == item])
    return gate_for(ratings).passes(len(raters))


def draw_controls(space: Workspace, row: Any, below: Any) -> Query:
    """Draw the controls and return what they ask. Most go in the row, and those that need a line go below it."""
    items = space.remember(item_table)
    ratings = space.ratings
    noun = ratings.about.item_noun
    saved = saved_work(ratings)
    labels = column_labels([*ratings.criteria, *ratings.outcomes.columns])
    labels |= {ratings.recipe.label_of(name): label for name, label in saved.labels.items()}
    item = peers = rivals = None
    with row:
        scope = _choose_scope(items, noun, space.remember(_can_show_an_item))
        if scope == "one":
            item = _choose_item(space)
            peers, rivals = _choose_peers(space, items, item)
        reviews = _choose_reviews(space)
        target = _choose_target(ratings, labels)
    with below:
        item_filters = filters(items, noun) if scope == "group" else {}
        without = _choose_left_out({name: labels[name] for name in ratings.criteria if name != target})
    return replace(
        reviews,
        item=item,
        where=item_filters | reviews.where,
        peers=peers,
        rivals=rivals,
        target=target,
        without=without,
        words=words_in_url(),
        saved=saved,
    )


def split_options(space: Workspace, query: Query) -> list[str]:
    """Return what the reviews can be split by, segments first. An attribute can't split a single item."""
    choices = space.remember(split_choices)
    segments = [name for name in choices if name in space.ratings.segments]
    if query.item is not None:
        return segments
    attributes = [name for name in choices if name not in segments]
    return [*segments, *attributes]


def split_in_url(space: Workspace, query: Query) -> str | None:
    """Return what the control "Split by" shows, or would show if its tab were open."""
    choices = split_options(space, query)
    chosen = url.value("by")
    return chosen if chosen in choices else next(iter(choices), None)


def _choose_scope(items: pd.DataFrame, noun: str, starts_with_one: bool) -> str:
    if len(items) == 1:
        return "all"
    scopes = {"one": f"One {noun}", "group": "A group", "all": "All"}
    if items.shape[1] == 1:  # only names, so no attribute could define a group
        del scopes["group"]
    if not starts_with_one and not url.values("item"):
        scopes = dict(reversed(scopes.items()))
    return widgets.segments("scope", "For", scopes, label_visibility="collapsed", resets=["by"])


def _choose_item(space: Workspace) -> str:
    default = space.remember(example_item)
    labels = item_options(space, [default, *url.values("item")], label_visibility="collapsed")
    noun = space.ratings.about.item_noun.capitalize()
    return widgets.select("item", noun, labels, default, label_visibility="collapsed", write=_switch_item)


def _switch_item(item: str) -> None:
    rivals = [rival for rival in url.values("rivals") if rival != item]
    url.update({"item": [item], "rivals": rivals})


def _choose_peers(space: Workspace, items: pd.DataFrame, item: str) -> tuple[str | None, list[str] | None]:
    """Return the attribute that peers share, and the named rivals. Choosing either clears the other."""
    noun = space.ratings.about.item_noun
    peers = None
    with st.popover("Against", icon=":material/compare_arrows:"):
        attributes = {name: criterion_label(name) for name in peer_attributes(items)}
        if attributes:
            everyone = f"All other {noun}s are peers"
            peers = widgets.select(
                "peers", "Peers have the same", attributes, placeholder=everyone, resets=["rivals"], width=320
            )
        others = item_options(space, url.values("rivals"), "find rivals")
        others.pop(item, None)
        rivals = widgets.multiselect("rivals", "Named rivals", others, placeholder="None", resets=["peers"], width=320)
    return (None, rivals) if rivals else (peers, None)


def _choose_reviews(space: Workspace) -> Query:
    """Return a query with only the filters on segments, the dates, and the size of the smallest group to show."""
    segments = [str(name) for name in space.ratings.segments.columns]
    has_dates = space.ratings.times is not None
    with st.popover("Filter", icon=":material/filter_list:"):
        filters_box = st.container()  # above the number, on which its options depend
        min_people = widgets.number(
            "min_people", "Min people", 1, default=MIN_PEOPLE, help=_MIN_PEOPLE_HELP, width=150, in_popover=True
        )
    where = {}
    since = until = None
    with filters_box:
        for segment in segments:
            if values := _choose_values(space, segment, min_people):
                where[segment] = values
        if has_dates:
            with st.container(horizontal=True):
                since = _choose_date("since") or None
                until = _choose_date("until") or None
        if segments or has_dates:
            _clear_button(["since", "until", *map(_segment_parameter, segments)])
    return Query(where=where, since=since, until=until, min_people=min_people)


def _segment_parameter(segment: str) -> str:
    return f"{segment} is"


def _choose_values(space: Workspace, segment: str, min_people: int) -> list[str]:
    parameter = _segment_parameter(segment)
    options = space.remember(_segment_options, segment, min_people, url.values(parameter))
    return widgets.multiselect(parameter, plain(criterion_label(segment)), options, placeholder="Any", width=320)


def _clear_button(parameters: list[str]) -> None:
    is_any_set = any(map(url.values, parameters))
    cleared: dict[str, list[str]] = {parameter: [] for parameter in parameters}
    st.button("Clear", disabled=not is_any_set, on_click=url.update, args=(cleared,))


def _segment_options(ratings: Ratings, segment: str, min_people: int, chosen: list[str]) -> dict[str, str]:
    """Return the label of each value to offer. A rare one in the URL stays, so that its filter still holds."""
    common = segment_values(ratings, segment, gate_for(ratings, min_people))[:_MOST_VALUES]
    offered = set(common)
    if chosen:
        existing = ratings.segments[segment].dropna().unique()
        offered |= set(map(str, existing)).intersection(chosen)
    values = sorted(offered)
    return dict(zip(values, masked_names(values), strict=True))


def _choose_date(name: str) -> str:
    return widgets.text(name, name.capitalize(), placeholder="YYYY-MM-DD", help=_DATE_HELP, width=150)


def _choose_target(ratings: Ratings, labels: dict[str, str]) -> str | None:
    names = list(ratings.outcomes.columns)
    if len(ratings.criteria) > 1:
        names += ratings.criteria
    if not names:
        return None
    usual = "Overall rating" if ratings.has_overall else "Choose an outcome or a criterion"
    with st.popover("Target", icon=":material/target:"):
        options = {name: labels[name] for name in names}
        return widgets.select("target", "What should rise", options, placeholder=usual, resets=["without"], width=320)


def _choose_left_out(labels: dict[str, str]) -> list[str]:
    if len(labels) < 2:
        return []
    if len(labels) > _MOST_PILLS:
        return widgets.multiselect("without", "Leave out", labels, placeholder="Nothing", help=_LEAVE_OUT_HELP)
    with st.container(horizontal=True, vertical_alignment="center"):
        st.caption("Leave out", help=_LEAVE_OUT_HELP, width="content")
        return widgets.pills("without", "Leave out", labels, [], label_visibility="collapsed", wrap=True)
