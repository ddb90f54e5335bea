"""The Recommend page's questions: who is it for, what matters to them, and where."""

from typing import Any

import pandas as pd
import streamlit as st

from mccf.advice.advisor import Person
from mccf.advice.attributes import item_table
from mccf.advice.people import search_users
from mccf.dashboard.text import plain
from mccf.dashboard.workspace import IN_URL, Workspace, kept
from mccf.data.about import criterion_label
from mccf.data.ratings import Ratings

_MOST_OPTIONS = 5_000


def known_user(space: Workspace) -> str:
    """Only a few matches go to the browser. Text that matches nobody is taken as an unknown id."""
    noun = space.ratings.about.user_noun
    with st.container(horizontal=True):
        text = st.text_input(
            f"Search {noun}s by id",
            "",
            placeholder="Any part of an id",
            on_change=lambda: st.session_state.pop("match", None),
            **kept("user", ""),
        ).strip()
        found = space.remember(search_users, text)
        if not found:
            return text
        label = "Matches" if text else f"{noun.capitalize()}s with long histories"
        describe = {user: f"{user} ({count:,} rated)" for user, count in found.items()}.__getitem__
        return st.selectbox(label, list(found), format_func=describe, key="match", **IN_URL)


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
        **IN_URL,
    )
    st.session_state[f"{key} labels"] = {item: labels[item] for item in rated}
    step = 1.0 if scale.span >= 2 and scale.low.is_integer() else scale.threshold_step
    with st.container(horizontal=True, gap="medium"):
        stars = {
            item: st.slider(
                plain(labels[item]), *scale, scale.high, step, "%g", key=f"{key} {item}", width=280, **IN_URL
            )
            for item in rated
        }
    return [{"item": item, "overall": rating} for item, rating in stars.items()]


def preferences(space: Workspace, person: Person) -> tuple[dict[str, float], dict[str, float]]:
    """The weights that were moved, and the minimums that were set."""
    scales = dict(zip(space.ratings.criteria, space.ratings.criteria_scales, strict=True))
    if not scales:
        return {}, {}
    own = {name: round(100 * share) for name, share in person.weights.items()}
    starts = {f"weight {name}": own[name] for name in scales} | {f"least {n}": s.low for n, s in scales.items()}
    # Another person starts from their own weights. A new session has had nobody yet, and starts from the URL.
    if st.session_state.setdefault("weights of", (space.name, person.id)) != (space.name, person.id):
        st.session_state.update(starts | {"weights of": (space.name, person.id)})

    st.markdown("**What matters**", help="Weights start from the person's own ratings, drawn toward everyone's.")
    labels = {name: plain(criterion_label(name)) for name in scales}
    points = {name: st.slider(labels[name], 0, 100, own[name], key=f"weight {name}", **IN_URL) for name in scales}
    with st.expander("Minimums"):
        least = {
            name: st.slider(f"{labels[name]} at least", *s, s.low, s.span / 40, "%g", key=f"least {name}", **IN_URL)
            for name, s in scales.items()
        }
    weights = {name: points[name] / 100 for name in scales if points[name] != own[name]}
    minimums = {name: least[name] for name in scales if least[name] > scales[name].low}
    st.button("Reset", disabled=not weights and not minimums, on_click=lambda: st.session_state.update(starts))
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
                where[name] = st.multiselect(
                    label,
                    options,
                    placeholder="Any",
                    help="Pick from the list, or type a word to match all that hold it.",
                    accept_new_options=True,
                    select_all=False,
                    key=f"{name} is",
                    width=320,
                    **IN_URL,
                )
    return {name: wanted for name, wanted in where.items() if wanted not in ([], (None, None))}


def _limit(label: str, key: str) -> float | None:
    return st.number_input(label, value=None, step=1.0, format="%g", placeholder="Any", key=key, width=150, **IN_URL)
