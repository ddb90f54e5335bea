"""Show a data set at a glance: its size, how people rate, and what was left out."""

from dataclasses import replace

import streamlit as st

from mccf.dashboard.shared.text import chart, in_page_words, plain, tiles
from mccf.dashboard.shared.workspace import Workspace
from mccf.data import summary
from mccf.data.ratings import Ratings
from mccf.errors import counted
from mccf.messages import keeping_remedies, options_in
from mccf.report.figures import data as figures

_MOST_LEVELS_IN_A_THIRD = 6  # of the page's width
_KEPT = {"unrated_cells": "unrated criteria cell", "repeats": "repeat rating", "anonymous": "anonymous rating"}
_OPTIONS_IN_NOTES = (
    "scale",
    "encoding",
)  # the other options that notes advise are a role's, which the table of columns offers


def show_overview(space: Workspace) -> None:
    """Show the key figures and charts of the open data set."""
    ratings = space.ratings
    facts = space.remember(summary.describe)
    _show_tiles(ratings, facts["sparsity"])
    _show_charts(space)
    kept_oddities = [counted(facts[key], noun) for key, noun in _KEPT.items() if facts[key]]
    if kept_oddities:
        st.caption(f"Kept, with {', '.join(kept_oddities)}.")
    if ratings.about.credit and not ratings.about.synthetic:
        st.caption(plain(ratings.about.credit))
    show_left_out(ratings)


def show_left_out(ratings: Ratings) -> None:
    """List the rows and columns that the reader left out, and what it assumed."""
    ignored = {heading: short_reason(reason) for heading, reason in ratings.about.ignored.items()}
    about = replace(ratings.about, ignored=ignored)
    sentences = summary.reading_notes(replace(ratings, about=about)) + summary.ignored_notes(about)
    if sentences:
        st.caption("\n".join(f"- {in_page_words(sentence, _OPTIONS_IN_NOTES)}" for sentence in sentences))


def short_reason(reason: str) -> str:
    """Return why a column is ignored, with no advice: an upload has its table for that, and a data set is final."""
    cause = keeping_remedies(reason, offered=())
    is_caused_by_an_option = bool(options_in(cause))
    return "by your choice" if is_caused_by_an_option else cause


def _show_tiles(ratings: Ratings, sparsity: float) -> None:
    about = ratings.about
    overall = "and an overall rating" if ratings.has_overall else "no overall rating"
    tiles(
        [
            ("Ratings", f"{len(ratings):,}", f"from {ratings.scale}"),
            _count_tile(about.user_noun, ratings.n_users, len(ratings)),
            _count_tile(about.item_noun, ratings.n_items, len(ratings)),
            ("Criteria", str(len(ratings.criteria)), overall),
            ("Sparsity", f"{sparsity:.2%}", "of pairs have no rating"),
        ]
    )


def _count_tile(noun: str, count: int, n_ratings: int) -> tuple[str, str, str]:
    return f"{noun.capitalize()}s", f"{count:,}", f"{n_ratings / count:,.1f} ratings each"


def _show_charts(space: Workspace) -> None:
    ratings = space.ratings
    user_noun = ratings.about.user_noun
    distributions = space.remember(summary.distributions)
    if len(distributions) <= _MOST_LEVELS_IN_A_THIRD:
        shares, correlations, histories = st.columns([7, 9, 5])
    else:
        shares, correlations = st.columns([5, 4])
        histories = st.container()
    with shares:
        st.subheader("How people rate", anchor=False)
        chart(figures.shares_heat_map(distributions), "rating-shares")
    with correlations:
        st.subheader("How the criteria move together", anchor=False)
        if len(ratings.criteria) + ratings.has_overall > 1:
            chart(figures.correlation_heat_map(space.remember(summary.correlations)), "correlations")
        elif ratings.criteria:
            st.info("This data has one criterion and no overall rating, so there is nothing to set it against.")
        else:
            st.info("This data has no criteria. The single-rating methods still run on it.")
    with histories:
        st.subheader(f"Ratings per {user_noun}", anchor=False)
        users_by_history = space.remember(summary.users_by_history)
        chart(figures.count_bars(users_by_history, "Ratings", f"{user_noun.capitalize()}s"), "histories")
