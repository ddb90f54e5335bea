"""The Recommend page's questions: who is it for, what matters to them, and where."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from mccf.dashboard.shared import url, widgets
from mccf.dashboard.shared.text import plain
from mccf.dashboard.shared.workspace import Workspace
from mccf.data.about import criterion_label
from mccf.data.attributes import item_table, matching
from mccf.data.places import shared_phrases
from mccf.data.ratings import Ratings
from mccf.errors import counted, listing
from mccf.recommend.advice import Person
from mccf.recommend.advisor import Advisor
from mccf.recommend.people import search_users

_MOST_OPTIONS = 5_000
_PREFERENCES = ("weight ", "least ")  # how the names of a known person's choices start
_TEXT_FILTER_HELP = "Pick from the list, or type a word to match all that hold it. Start with = for an exact value."
_RANK_BY_HELP = (
    "**Chance** puts first what this person is likely to pick next and to like. "
    "**Predicted rating**, the paper's order, puts first what they would rate highest, however unlikely a pick."
)


@dataclass(frozen=True)
class Wishes:
    """The choices that hold for anyone's list."""

    k: int
    where: dict[str, Any]
    minimums: dict[str, float]
    rank_by: str | None
    include_rated: bool

    def rank_by_for(self, advisor: Advisor) -> str | None:
        """A method with only one order keeps it."""
        return self.rank_by if advisor.model.ranks_by_chance else None

    def keywords(self, advisor: Advisor) -> dict[str, Any]:
        return vars(self) | {"rank_by": self.rank_by_for(advisor)}


def known_user(space: Workspace, resets: Sequence[str] = _PREFERENCES) -> str:
    """Two boxes for a row. Only a few matches go to the browser. Text that matches nobody is an unknown id."""
    noun = space.ratings.about.user_noun
    text = widgets.text("user", f"Search {noun}s by id", placeholder="Any part", resets=("match", *resets), width=150)
    found = space.remember(search_users, text)
    if not found:
        return text
    label = "Matches" if text else f"{noun.capitalize()}s with long histories"
    options = {user: f"{user} ({count:,} rated)" for user, count in found.items()}
    return widgets.select("match", label, options, resets=resets, width=210)


def item_labels(ratings: Ratings) -> pd.Series:
    """Labels by item id, the most rated first."""
    items = item_table(ratings)
    labels = items["name"]
    places = [name for name in items.columns[1:] if items[name].dtype.kind != "f"]
    if places:
        labels = labels + (", " + items[places[0]]).fillna("")
    labels = labels.where(~labels.duplicated(keep=False), labels + " (" + items.index + ")")
    return labels.iloc[np.argsort(-np.bincount(ratings.items), kind="stable")]


def item_options(space: Workspace, chosen: Sequence[str], search: str = "search", **more: Any) -> dict[str, str]:
    """All the items, or if they are too many for the browser, the chosen ones and those that a search finds."""
    labels = space.remember(item_labels)
    if len(labels) <= _MOST_OPTIONS:
        return labels.to_dict()
    label = f"Narrow down the {space.ratings.about.item_noun}s"
    text = widgets.text(search, label, placeholder="Part of a name", **more)
    found = labels[labels.str.contains(text, case=False, regex=False)].head(_MOST_OPTIONS)
    return found.to_dict() | labels[labels.index.isin(chosen)].to_dict()


def new_ratings(space: Workspace, below: DeltaGenerator) -> list[dict[str, Any]]:
    """A box for a row, and `below` it a slider for each item that is picked."""
    scale = space.ratings.scale
    labels = item_options(space, url.values("rated"))
    question = f"{space.ratings.about.item_noun.capitalize()}s that you know"
    rated = widgets.multiselect("rated", question, labels, placeholder="Rate a few, or none", width=370)
    step = 1.0 if scale.span >= 2 and scale.low.is_integer() else scale.threshold_step
    ratings = []
    with below.container(horizontal=True, gap="medium"):
        for item in rated:
            stars = widgets.slider(f"rating {item}", plain(labels[item]), *scale, scale.high, step, width=280)
            ratings.append({"item": item, "overall": stars})
    return ratings


def rank_by() -> str:
    return widgets.segments(
        "rank_by", "Rank by", {"chance": "Chance", "rating": "Predicted rating"}, help=_RANK_BY_HELP
    )


def preferences(space: Workspace, person: Person, is_new: bool) -> tuple[dict[str, float], dict[str, float]]:
    """The weights that were moved, and the minimums that were set."""
    weights: dict[str, float] = {}
    minimums: dict[str, float] = {}
    if not space.ratings.criteria:
        return weights, minimums
    whose = "my " if is_new else ""  # a new person's choices outlast a look at a known one
    st.markdown("**What matters**", help="Weights start from the person's own ratings, drawn toward everyone's.")
    points = {}
    with st.container(key="weights"):
        for name in space.ratings.criteria:
            own = round(100 * person.weights[name])
            points[name] = widgets.slider(f"{whose}weight {name}", plain(criterion_label(name)), 0, 100, own)
            if points[name] != own:
                weights[name] = points[name] / 100
    if weights:
        # A slider that starts at 0 hides a small weight, which would count for all once the others are 0 too.
        weights |= {name: 0.0 for name, shown in points.items() if not shown}
    with st.expander("Minimums"):
        for name, scale in zip(space.ratings.criteria, space.ratings.criteria_scales, strict=True):
            label = f"{plain(criterion_label(name))} at least"
            least = widgets.slider(f"{whose}least {name}", label, *scale, scale.low, scale.span / 40)
            if least > scale.low:
                minimums[name] = least
    names = [whose + start for start in _PREFERENCES]
    st.button("Reset", disabled=not weights and not minimums, on_click=url.update, args=({}, names))
    return weights, minimums


def filters(items: pd.DataFrame, noun: str, row: DeltaGenerator | None = None) -> dict[str, Any]:
    """A widget for each attribute, in a row of their own unless one is given. `items` has the name first."""
    where: dict[str, Any] = {}
    with row or st.container(horizontal=True):
        for name, values in items.iloc[:, 1:].items():
            label = plain(criterion_label(name))
            if values.dtype.kind == "f":
                where[name] = tuple(_limit(f"{label} {end}", f"{name} {end}") for end in ("from", "up to"))
            else:
                where[name] = widgets.multiselect(
                    f"{name} is",
                    label,
                    _text_options(tuple(values.value_counts().index[:_MOST_OPTIONS])),
                    placeholder="Any",
                    help=_TEXT_FILTER_HELP,
                    accept_new_options=True,
                    width=250,
                )
    where = {name: wanted for name, wanted in where.items() if wanted not in ([], (None, None))}
    for name, wanted in where.items():
        if isinstance(wanted, list):
            _say_what_matches(items, name, wanted, noun)
    return where


@lru_cache(maxsize=16)
def _text_options(values: tuple[str, ...]) -> list[str]:
    """Enter picks the closest option, so a word that several values share must be an option itself."""
    return list(dict.fromkeys([*sorted(values), *shared_phrases(values)[:_MOST_OPTIONS]]))


def _say_what_matches(items: pd.DataFrame, attribute: str, wanted: list[str], noun: str) -> None:
    found = items.loc[matching(items, {attribute: wanted}), attribute].value_counts()
    if set(found.index) != set(wanted):
        values = f": {listing(found.index, most=3)}" if len(found) else ""
        st.caption(plain(f"{criterion_label(attribute)} matches {counted(found.sum(), noun)}{values}."))


def _limit(label: str, name: str) -> float | None:
    return widgets.number(name, label, step=1.0, format="%g", placeholder="Any", width=140)
