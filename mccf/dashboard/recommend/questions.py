"""The Recommend page's controls: whom the list is for, their weights and minimums, and filters on the items."""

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

THRESHOLD_HELP = (
    "A card is marked if its predicted rating is below this, and gives the chance of at least this where the method "
    "knows it. The order of the list stays the same."
)
_TEXT_FILTER_HELP = "Pick from the list, or type a word to match all that hold it. Start with = for an exact value."
_RANK_BY_HELP = (
    "**Chance** puts first what this person is likely to pick next and to like. "
    "**Predicted rating**, the paper's order, puts first what they would rate highest, however unlikely a pick."
)
_MAX_OPTIONS = 5_000  # that go to the browser for one box
_PREFERENCE_PREFIXES = ("weight ", "least ")  # of the URL parameters with a known person's weights and minimums


@dataclass(frozen=True)
class ListOptions:
    """The page's choices that hold for anyone's list, under the names that `Advisor` takes."""

    k: int
    where: dict[str, Any]
    minimums: dict[str, float]
    rank_by: str | None
    include_rated: bool

    def rank_by_for(self, advisor: Advisor) -> str | None:
        """Return the order to ask of this advisor. A method with only one order keeps it."""
        return self.rank_by if advisor.model.ranks_by_chance else None

    def keywords(self, advisor: Advisor) -> dict[str, Any]:
        """Return the choices as keywords for this advisor's `advise` or `everyone`."""
        return vars(self) | {"rank_by": self.rank_by_for(advisor)}


# The person


def known_user(space: Workspace, resets: Sequence[str] = _PREFERENCE_PREFIXES) -> str:
    """Draw a search box and its best matches, and return the chosen id. Text that matches nobody is an unknown id."""
    noun = space.ratings.about.user_noun
    text = widgets.text("user", f"Search {noun}s by id", placeholder="Any part", resets=("match", *resets), width=150)
    counts = space.remember(search_users, text)
    if not counts:
        return text
    label = "Matches" if text else f"{noun.capitalize()}s with long histories"
    options = {user: f"{user} ({count:,} rated)" for user, count in counts.items()}
    return widgets.select("match", label, options, resets=resets, width=210)


def ask_new_ratings(space: Workspace, below: DeltaGenerator) -> list[dict[str, Any]]:
    """Draw a box to pick items, and `below` it a slider to rate each. Return the new person's ratings."""
    scale = space.ratings.scale
    labels = item_options(space, url.values("rated"))
    question = f"{space.ratings.about.item_noun.capitalize()}s that you know"
    rated_items = widgets.multiselect("rated", question, labels, placeholder="Rate a few, or none", width=370)
    has_whole_points = scale.span >= 2 and scale.low.is_integer()
    step = 1.0 if has_whole_points else scale.threshold_step
    ratings = []
    with below.container(horizontal=True, gap="medium"):
        for item in rated_items:
            label = plain(labels[item])
            rating = widgets.slider(f"rating {item}", label, scale.low, scale.high, scale.high, step, width=280)
            ratings.append({"item": item, "overall": rating})
    return ratings


def item_options(space: Workspace, chosen: Sequence[str], search: str = "search", **more: Any) -> dict[str, str]:
    """Return the items' labels by id, as the options of a box.

    If they are too many for the browser, this draws a search box, whose URL parameter is `search`. It then returns
    the items that the search finds, and the `chosen` ones.
    """
    labels = space.remember(_item_labels)
    if len(labels) <= _MAX_OPTIONS:
        return labels.to_dict()
    question = f"Narrow down the {space.ratings.about.item_noun}s"
    text = widgets.text(search, question, placeholder="Part of a name", **more)
    matches = labels[labels.str.contains(text, case=False, regex=False)]
    chosen_labels = labels[labels.index.isin(chosen)]
    return matches.head(_MAX_OPTIONS).to_dict() | chosen_labels.to_dict()


def _item_labels(ratings: Ratings) -> pd.Series:
    """Return distinct labels by item id, the most rated first. A label is the name and the first text attribute."""
    items = item_table(ratings)
    labels = items["name"]
    text_attributes = [name for name in items.columns[1:] if items[name].dtype.kind != "f"]
    if text_attributes:
        labels = labels + (", " + items[text_attributes[0]]).fillna("")
    is_ambiguous = labels.duplicated(keep=False)
    labels = labels.mask(is_ambiguous, labels + " (" + items.index + ")")
    most_rated_first = np.argsort(-np.bincount(ratings.items), kind="stable")
    return labels.iloc[most_rated_first]


# Their preferences


def ask_rank_by() -> str:
    """Draw the choice between the two orders of a list, and return it."""
    options = {"chance": "Chance", "rating": "Predicted rating"}
    return widgets.segments("rank_by", "Rank by", options, help=_RANK_BY_HELP)


def ask_preferences(ratings: Ratings, person: Person, is_new: bool) -> tuple[dict[str, float], dict[str, float]]:
    """Draw the criteria's sliders. Return the weights that were moved, and the minimums that were set."""
    if not ratings.criteria:
        return {}, {}
    owner = "my " if is_new else ""  # a new person's choices outlast a look at a known one
    st.markdown("**What matters**", help="Weights start from the person's own ratings, drawn toward everyone's.")
    with st.container(key="weights"):
        weights = _ask_weights(ratings, person, owner)
    with st.expander("Minimums"):
        minimums = _ask_minimums(ratings, owner)
    prefixes = [owner + prefix for prefix in _PREFERENCE_PREFIXES]
    st.button("Reset", disabled=not weights and not minimums, on_click=url.update, args=({}, prefixes))
    return weights, minimums


def _ask_weights(ratings: Ratings, person: Person, owner: str) -> dict[str, float]:
    weights = {}
    at_zero = []
    for name in ratings.criteria:
        default = round(100 * person.weights[name])
        percent = widgets.slider(f"{owner}weight {name}", plain(criterion_label(name)), 0, 100, default)
        if percent != default:
            weights[name] = percent / 100
        if not percent:
            at_zero.append(name)
    if weights:
        # A slider that starts at 0 hides a small weight, which would count for all once the others are 0 too.
        weights |= dict.fromkeys(at_zero, 0.0)
    return weights


def _ask_minimums(ratings: Ratings, owner: str) -> dict[str, float]:
    minimums = {}
    for name, scale in zip(ratings.criteria, ratings.criteria_scales, strict=True):
        label = f"{plain(criterion_label(name))} at least"
        step = scale.span / 40
        minimum = widgets.slider(f"{owner}least {name}", label, scale.low, scale.high, scale.low, step)
        if minimum > scale.low:
            minimums[name] = minimum
    return minimums


# Filters


def filters(items: pd.DataFrame, noun: str, row: DeltaGenerator | None = None) -> dict[str, Any]:
    """Draw a filter for each attribute of an item table, and return those that are set, as `where`.

    They stand in a row of their own, unless one is given.
    """
    choices: dict[str, Any] = {}
    with row or st.container(horizontal=True):
        for name in items.columns[1:]:
            values = items[name]
            choices[name] = _ask_range(name) if values.dtype.kind == "f" else _ask_values(name, values)
    where = {name: wanted for name, wanted in choices.items() if wanted not in ([], (None, None))}
    for name, wanted in where.items():
        if isinstance(wanted, list):
            _say_what_matches(items, name, wanted, noun)
    return where


def _ask_range(attribute: str) -> tuple[float | None, float | None]:
    label = plain(criterion_label(attribute))

    def ask_end(end: str) -> float | None:
        parameter = f"{attribute} {end}"
        return widgets.number(parameter, f"{label} {end}", step=1.0, format="%g", placeholder="Any", width=140)

    return ask_end("from"), ask_end("up to")


def _ask_values(attribute: str, values: pd.Series) -> list[str]:
    commonest = values.value_counts().index[:_MAX_OPTIONS]
    return widgets.multiselect(
        f"{attribute} is",
        plain(criterion_label(attribute)),
        _text_options(tuple(commonest)),
        placeholder="Any",
        help=_TEXT_FILTER_HELP,
        accept_new_options=True,
        width=250,
    )


@lru_cache(maxsize=16)
def _text_options(values: tuple[str, ...]) -> list[str]:
    """Return the values, and the phrases that several share. Enter picks the closest option, so those must be ones."""
    phrases = shared_phrases(values)[:_MAX_OPTIONS]
    return list(dict.fromkeys([*sorted(values), *phrases]))


def _say_what_matches(items: pd.DataFrame, attribute: str, wanted: list[str], noun: str) -> None:
    """List the values that a text filter matches, unless they are just the ones that were picked."""
    is_match = matching(items, {attribute: wanted})
    counts = items.loc[is_match, attribute].value_counts()
    if set(counts.index) != set(wanted):
        values = f": {listing(counts.index, most=3)}" if len(counts) else ""
        st.caption(plain(f"{criterion_label(attribute)} matches {counted(counts.sum(), noun)}{values}."))
