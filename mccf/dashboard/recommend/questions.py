"""The Recommend page's questions: who is it for, what matters to them, and where."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
import streamlit as st

from mccf.dashboard.shared import url, widgets
from mccf.dashboard.shared.text import plain
from mccf.dashboard.shared.workspace import Workspace
from mccf.data.about import criterion_label
from mccf.data.attributes import item_table
from mccf.data.ratings import Ratings
from mccf.recommend.advisor import Person
from mccf.recommend.people import search_users

_MOST_OPTIONS = 5_000
_PREFERENCES = ("weight ", "least ")  # how the names of a known person's choices start


def known_user(space: Workspace) -> str:
    """Only a few matches go to the browser. Text that matches nobody is taken as an unknown id."""
    noun = space.ratings.about.user_noun
    with st.container(horizontal=True):
        text = widgets.text(
            "user", f"Search {noun}s by id", placeholder="Any part of an id", resets=("match", *_PREFERENCES)
        )
        found = space.remember(search_users, text)
        if not found:
            return text
        label = "Matches" if text else f"{noun.capitalize()}s with long histories"
        options = {user: f"{user} ({count:,} rated)" for user, count in found.items()}
        return widgets.select("match", label, options, resets=_PREFERENCES)


def item_labels(ratings: Ratings) -> pd.Series:
    """Labels by item id, the most rated first."""
    items = item_table(ratings)
    labels = items["name"]
    places = [name for name in items.columns[1:] if items[name].dtype.kind != "f"]
    if places:
        labels = labels + (", " + items[places[0]]).fillna("")
    labels = labels.where(~labels.duplicated(keep=False), labels + " (" + items.index + ")")
    return labels.iloc[np.argsort(-np.bincount(ratings.items), kind="stable")]


def item_options(space: Workspace, chosen: Sequence[str]) -> dict[str, str]:
    """All the items, or if they are too many for the browser, the chosen ones and those that a search finds."""
    labels = space.remember(item_labels)
    if len(labels) <= _MOST_OPTIONS:
        return labels.to_dict()
    text = widgets.text("search", f"Narrow down the {space.ratings.about.item_noun}s")
    found = labels[labels.str.contains(text, case=False, regex=False)].head(_MOST_OPTIONS)
    return found.to_dict() | labels[labels.index.isin(chosen)].to_dict()


def new_ratings(space: Workspace) -> list[dict[str, Any]]:
    scale = space.ratings.scale
    labels = item_options(space, url.values("rated"))
    question = f"{space.ratings.about.item_noun.capitalize()}s that you know"
    rated = widgets.multiselect("rated", question, labels, placeholder="Rate a few, or none")
    step = 1.0 if scale.span >= 2 and scale.low.is_integer() else scale.threshold_step
    ratings = []
    with st.container(horizontal=True, gap="medium"):
        for item in rated:
            stars = widgets.slider(f"rating {item}", plain(labels[item]), *scale, scale.high, step, width=280)
            ratings.append({"item": item, "overall": stars})
    return ratings


def preferences(space: Workspace, person: Person, is_new: bool) -> tuple[dict[str, float], dict[str, float]]:
    """The weights that were moved, and the minimums that were set."""
    weights: dict[str, float] = {}
    minimums: dict[str, float] = {}
    if not space.ratings.criteria:
        return weights, minimums
    whose = "my " if is_new else ""  # a new person's choices outlast a look at a known one
    st.markdown("**What matters**", help="Weights start from the person's own ratings, drawn toward everyone's.")
    for name in space.ratings.criteria:
        own = round(100 * person.weights[name])
        points = widgets.slider(f"{whose}weight {name}", plain(criterion_label(name)), 0, 100, own)
        if points != own:
            weights[name] = points / 100
    with st.expander("Minimums"):
        for name, scale in zip(space.ratings.criteria, space.ratings.criteria_scales, strict=True):
            label = f"{plain(criterion_label(name))} at least"
            least = widgets.slider(f"{whose}least {name}", label, *scale, scale.low, scale.span / 40)
            if least > scale.low:
                minimums[name] = least
    names = [whose + start for start in _PREFERENCES]
    st.button("Reset", disabled=not weights and not minimums, on_click=url.update, args=({}, names))
    return weights, minimums


def filters(items: pd.DataFrame) -> dict[str, Any]:
    """A widget for each attribute. `items` has the name first."""
    where: dict[str, Any] = {}
    with st.container(horizontal=True):
        for name, values in items.iloc[:, 1:].items():
            label = plain(criterion_label(name))
            if values.dtype.kind == "f":
                where[name] = tuple(_limit(f"{label} {end}", f"{name} {end}") for end in ("from", "up to"))
            else:
                options = sorted(values.value_counts().index[:_MOST_OPTIONS])
                where[name] = widgets.multiselect(
                    f"{name} is",
                    label,
                    options,
                    placeholder="Any",
                    help="Pick from the list, or type a word to match all that hold it.",
                    accept_new_options=True,
                    width=320,
                )
    return {name: wanted for name, wanted in where.items() if wanted not in ([], (None, None))}


def _limit(label: str, name: str) -> float | None:
    return widgets.number(name, label, step=1.0, format="%g", placeholder="Any", width=150)
