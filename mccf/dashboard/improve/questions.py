"""The Improve page's questions: about whom, against whom, from which reviews, and to what end."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import streamlit as st

from mccf.api.improvement import Improvement, improve
from mccf.dashboard.improve.own_themes import words_asked
from mccf.dashboard.recommend.questions import filters, item_options
from mccf.dashboard.shared import url, widgets
from mccf.dashboard.shared.text import plain
from mccf.dashboard.shared.workspace import Workspace
from mccf.data.about import criterion_label
from mccf.data.attributes import item_table
from mccf.data.ratings import Ratings
from mccf.insight.gate import MIN_PEOPLE
from mccf.insight.stories import telling_item
from mccf.insight.subject import gate_for, peer_attributes, segment_values, split_choices
from mccf.insight.text.masking import masked_names

_MOST_PILLS = 12
_MOST_VALUES = 1_000
_DATE_HELP = "A year, a month or a day: 2024, 2024-03 or 2024-03-15."
_MIN_PEOPLE_HELP = "No scores or words of a group with fewer people are shown, on this page or in its downloads."
_LEAVE_OUT_HELP = "A criterion such as value is partly a verdict on all the others. Leave it out to see what is behind."


@dataclass(frozen=True)
class Question:
    """The arguments of `improve`."""

    item: str | None
    where: dict[str, Any]
    peers: str | None
    rivals: list[str] | None
    since: str | None
    until: str | None
    target: str | None
    without: list[str]
    words: dict[str, list[str]]
    by: str | None = None
    min_people: int = MIN_PEOPLE


def answer(ratings: Ratings, question: Question) -> Improvement:
    return improve(ratings, **vars(question))


def first_question(space: Workspace) -> Question:
    """What the page asks before any control is touched."""
    item = space.remember(telling_item) if space.remember(_can_show_an_item) else None
    return Question(item, {}, None, None, None, None, None, [], {})


def _can_show_an_item(ratings: Ratings) -> bool:
    """Whether there are several items, and the one to show first has enough people. If not, all are the subject."""
    if ratings.n_items == 1:
        return False
    is_its_review = ratings.items == ratings.item_ids.get_loc(telling_item(ratings))
    return gate_for(ratings).passes(len(np.unique(ratings.users[is_its_review])))


def ask(space: Workspace, row: Any, below: Any) -> Question:
    """Draw the controls: most in the row, and those that need a line of their own below it."""
    items = space.remember(item_table)
    ratings = space.ratings
    with row:
        scope = _scope(items, ratings.about.item_noun, space.remember(_can_show_an_item))
        item = _item(space) if scope == "one" else None
        peers, rivals = (None, None) if item is None else _against(space, items, item)
        segments, since, until, min_people = _reviews(space)
        target = _target(ratings)
    with below:
        group = filters(items, ratings.about.item_noun) if scope == "group" else {}
        without = _left_out([name for name in ratings.criteria if name != target])
    where = group | segments
    return Question(item, where, peers, rivals, since, until, target, without, words_asked(), min_people=min_people)


def splits(space: Workspace, question: Question) -> list[str]:
    """Segments come first. One item has one value of each attribute, which splits nothing."""
    choices = space.remember(split_choices)
    segments = [name for name in choices if name in space.ratings.segments]
    return segments if question.item is not None else list(dict.fromkeys([*segments, *choices]))


def split_asked(space: Workspace, question: Question) -> str | None:
    """What the split's own control shows, or would show if its tab were open."""
    choices = splits(space, question)
    return url.value("by") if url.value("by") in choices else next(iter(choices), None)


def _scope(items: pd.DataFrame, noun: str, starts_with_one: bool) -> str:
    if len(items) == 1:
        return "all"
    scopes = {"one": f"One {noun}", "group": "A group", "all": "All"}
    if items.shape[1] == 1:
        del scopes["group"]
    if not starts_with_one and not url.values("item"):
        scopes = dict(reversed(scopes.items()))
    return widgets.segments("scope", "For", scopes, label_visibility="collapsed", resets=["by"])


def _item(space: Workspace) -> str:
    default = space.remember(telling_item)
    labels = item_options(space, [default, *url.values("item")], label_visibility="collapsed")
    noun = space.ratings.about.item_noun.capitalize()
    return widgets.select("item", noun, labels, default, label_visibility="collapsed", write=_switch_item)


def _switch_item(item: str) -> None:
    url.update({"item": [item], "rivals": [rival for rival in url.values("rivals") if rival != item]})


def _against(space: Workspace, items: pd.DataFrame, item: str) -> tuple[str | None, list[str] | None]:
    """Peers or rivals: choosing either clears the other."""
    noun = space.ratings.about.item_noun
    peers = None
    with st.popover("Against", icon=":material/compare_arrows:"):
        if shared := {name: criterion_label(name) for name in peer_attributes(items)}:
            everyone = f"All other {noun}s are peers"
            peers = widgets.select(
                "peers", "Peers have the same", shared, placeholder=everyone, resets=["rivals"], width=320
            )
        others = item_options(space, url.values("rivals"), "find rivals")
        others.pop(item, None)
        rivals = widgets.multiselect("rivals", "Named rivals", others, placeholder="None", resets=["peers"], width=320)
    return (None, rivals) if rivals else (peers, None)


def _reviews(space: Workspace) -> tuple[dict[str, list[str]], str | None, str | None, int]:
    """The filters on segments, the dates, and the size of the smallest group to show."""
    where = {}
    since = until = ""
    with st.popover("Filter", icon=":material/filter_list:"):
        filters_box = st.container()
        min_people = widgets.number(
            "min_people", "Min people", 1, default=MIN_PEOPLE, help=_MIN_PEOPLE_HELP, width=150, in_popover=True
        )
    with filters_box:
        for name in map(str, space.ratings.segments.columns):
            label = plain(criterion_label(name))
            options = space.remember(_segment_options, name, min_people, url.values(f"{name} is"))
            where[name] = widgets.multiselect(f"{name} is", label, options, placeholder="Any", width=320)
        if space.ratings.times is not None:
            with st.container(horizontal=True):
                since, until = (_date(name) for name in ("since", "until"))
        if where or space.ratings.times is not None:
            cleared: dict[str, list[str]] = {name: [] for name in ["since", "until", *(f"{own} is" for own in where)]}
            st.button("Clear", disabled=not any(map(url.values, cleared)), on_click=url.update, args=(cleared,))
    return {name: wanted for name, wanted in where.items() if wanted}, since or None, until or None, min_people


def _segment_options(ratings: Ratings, segment: str, min_people: int, chosen: list[str]) -> dict[str, str]:
    """Each value to offer, and its label. A rare one that the address names stays, so that the filter still holds."""
    common = segment_values(ratings, segment, gate_for(ratings, min_people))[:_MOST_VALUES]
    existing = set(map(str, ratings.segments[segment].dropna().unique())) if chosen else set()
    values = sorted({*common, *existing.intersection(chosen)})
    return dict(zip(values, masked_names(values), strict=True))


def _date(name: str) -> str:
    return widgets.text(name, name.capitalize(), placeholder="YYYY-MM-DD", help=_DATE_HELP, width=150)


def _target(ratings: Ratings) -> str | None:
    names = [*ratings.outcomes.columns, *(ratings.criteria if len(ratings.criteria) > 1 else [])]
    if not names:
        return None
    usual = "Overall rating" if ratings.has_overall else "Choose an outcome or a criterion"
    with st.popover("Target", icon=":material/target:"):
        labels = {name: criterion_label(name) for name in names}
        return widgets.select("target", "What should rise", labels, placeholder=usual, resets=["without"], width=320)


def _left_out(criteria: list[str]) -> list[str]:
    if len(criteria) < 2:
        return []
    labels = {name: criterion_label(name) for name in criteria}
    if len(criteria) > _MOST_PILLS:
        return widgets.multiselect("without", "Leave out", labels, placeholder="Nothing", help=_LEAVE_OUT_HELP)
    with st.container(horizontal=True, vertical_alignment="center"):
        st.caption("Leave out", help=_LEAVE_OUT_HELP, width="content")
        return widgets.pills("without", "Leave out", labels, [], label_visibility="collapsed", wrap=True)
