"""The Recommend page's questions: who is it for, what matters to them, and where."""

from typing import Any

import pandas as pd
import streamlit as st

from mccf.advice.advisor import Person
from mccf.advice.attributes import item_table
from mccf.advice.people import search_users
from mccf.dashboard.text import plain
from mccf.dashboard.workspace import Workspace, kept
from mccf.data.about import criterion_label
from mccf.data.ratings import Ratings

_MOST_OPTIONS = 5_000


def known_user(space: Workspace) -> str:
    """Only a few matches go to the browser. Text that matches nobody is taken as an unknown id."""
    noun = space.ratings.about.user_noun
    with st.container(horizontal=True):
        text = st.text_input(f"Search {noun}s by id", "", placeholder="Any part of an id", **kept("user", "")).strip()
        found = space.remember(search_users, text)
        if not found:
            return text
        label = "Matches" if text else f"{noun.capitalize()}s with long histories"
        return st.selectbox(label, list(found), format_func=lambda user: f"{user} ({found[user]:,} rated)")


def item_choices(ratings: Ratings, text: str = "") -> dict[str, str]:
    """Labels by item id, the most rated first."""
    items = item_table(ratings).assign(**{" count": pd.Series(ratings.items).value_counts().sort_index().to_numpy()})
    places = [name for name in items.columns[1:-1] if items[name].dtype.kind != "f"][:1]
    labels = items["name"] + (", " + items[places[0]]).fillna("") if places else items["name"]
    labels = labels.where(~labels.duplicated(keep=False), labels + " (" + items.index + ")")
    order = items[" count"][labels.str.contains(text, case=False, regex=False)].nlargest(_MOST_OPTIONS).index
    return labels[order].to_dict()


def searched_items(space: Workspace) -> dict[str, str]:
    noun = space.ratings.about.item_noun
    text = st.text_input(f"Narrow down the {noun}s") if space.ratings.n_items > _MOST_OPTIONS else ""
    return space.remember(item_choices, text)


def new_ratings(space: Workspace) -> list[dict[str, Any]]:
    scale, noun, key = space.ratings.scale, space.ratings.about.item_noun, f"rated {space.name}"
    labels = st.session_state.get(f"{key} labels", {}) | searched_items(space)
    rated = st.multiselect(
        f"{noun.capitalize()}s that you know",
        labels,
        format_func=labels.__getitem__,
        placeholder="Rate a few, or none",
        max_selections=20,
        select_all=False,
        key=key,
        persist_state="session",
    )
    st.session_state[f"{key} labels"] = {item: labels[item] for item in rated}
    with st.container(horizontal=True, gap="medium"):
        step = 1.0 if scale.span >= 2 and scale.low.is_integer() else scale.threshold_step
        return [
            {
                "item": item,
                "overall": st.slider(
                    plain(labels[item]),
                    *scale,
                    scale.high,
                    step,
                    "%g",
                    key=f"{key} {item}",
                    width=280,
                    persist_state="session",
                ),
            }
            for item in rated
        ]


def preferences(space: Workspace, person: Person) -> tuple[dict[str, float], dict[str, float]]:
    """The weights that were moved, and the minimums that were set."""
    ratings, weights, minimums = space.ratings, {}, {}
    if not ratings.criteria:
        return {}, {}
    st.markdown(
        "**What matters**",
        help="Weights start from what the person's own ratings suggest, drawn toward everyone's.",
    )
    key = f"{space.name} {person.id} {st.session_state.get('resets', 0)}"
    for name, share in person.weights.items():
        start = round(100 * share)
        if (points := st.slider(plain(criterion_label(name)), 0, 100, start, key=f"weight {name} {key}")) != start:
            weights[name] = points / 100
    with st.expander("Minimums"):
        for name, scale in zip(ratings.criteria, ratings.criteria_scales, strict=True):
            label = f"{plain(criterion_label(name))} at least"
            if (
                least := st.slider(label, *scale, scale.low, scale.span / 40, "%g", key=f"least {name} {key}")
            ) > scale.low:
                minimums[name] = least
    if st.button("Reset", disabled=not weights and not minimums):
        st.session_state["resets"] = st.session_state.get("resets", 0) + 1
        st.rerun()
    return weights, minimums


def filters(items: pd.DataFrame, key: str) -> dict[str, Any]:
    """A widget for each attribute. `items` has the name first."""
    where: dict[str, Any] = {}
    with st.container(horizontal=True):
        for name, values in items.iloc[:, 1:].items():
            label, own_key = plain(criterion_label(name)), f"where {name} {key}"
            if values.dtype.kind == "f":
                ends = tuple(
                    st.number_input(
                        f"{label} {end}",
                        value=None,
                        step=1.0,
                        format="%g",
                        placeholder="Any",
                        key=f"{own_key} {end}",
                        width=150,
                    )
                    for end in ("from", "up to")
                )
                where |= {name: ends} if ends != (None, None) else {}
            else:
                options = sorted(values.value_counts().index[:_MOST_OPTIONS])
                where |= (
                    {name: chosen}
                    if (
                        chosen := st.multiselect(
                            label, options, placeholder="Any", select_all=False, key=own_key, width=320
                        )
                    )
                    else {}
                )
    return where
