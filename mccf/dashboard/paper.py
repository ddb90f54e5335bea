"""The Paper page's two kinds of view: the networks with a trace through them, and a table beside the paper's."""

from typing import cast

import numpy as np
import streamlit as st

from mccf.dashboard.answer import show_blocks, show_table
from mccf.dashboard.recommend.questions import item_options, known_user
from mccf.dashboard.shared import url, widgets
from mccf.dashboard.shared.activity import results_or_button
from mccf.dashboard.shared.controls import metric_choice
from mccf.dashboard.shared.fitted import advisor_or_button
from mccf.dashboard.shared.public_data import offer
from mccf.dashboard.shared.text import chart, plain
from mccf.dashboard.shared.workspace import Workspace, switch_to
from mccf.data.ratings import Ratings
from mccf.experiments.experiment import Experiment
from mccf.experiments.methods import method_specs
from mccf.models.paper.dmccf import Dmccf
from mccf.paper import published
from mccf.paper.chart import paper_chart, published_chart
from mccf.paper.drawing import networks_figure
from mccf.paper.tables import NOT_COMPARABLE, paper_methods, paper_table
from mccf.paper.trace import Trace, blank_trace, trace
from mccf.paper.verdicts import verdict
from mccf.recommend.people import user_rows
from mccf.report.answer import Bullets

_SHAPE_KEY = "Each bar is a unit, and every unit reads all those of the layer before. The numbers count the units."
_TRACE_KEY = (
    "A bar is a unit: blue above 0, orange below, grey at 0. Point at one for its value. "
    "Lines are the largest weights times values. The numbers below count the units."
)
_UNFOLDED_SENTENCES = 3  # of the verdict
_PAPERS_DATA = "tripadvisor"


def show_networks(space: Workspace) -> None:
    """Draw the two networks. Once DMCCF is fitted, they show the numbers for a chosen user and item."""
    ratings = space.ratings
    user_noun = ratings.about.user_noun.capitalize()
    item_noun = ratings.about.item_noun.capitalize()
    if not ratings.has_overall or np.isnan(ratings.criteria_values).all():
        st.info("The model learns from criteria and an overall rating. This data lacks one, so here are the paper's.")
        _draw(blank_trace(list(published.TABLE_5)), user_noun, item_noun)
        return
    (spec,) = method_specs(["dmccf"])
    with st.container():
        advisor = advisor_or_button(space, spec, "Tracing a rating")
    if advisor is None:
        _draw(blank_trace(ratings.criteria), user_noun, item_noun)
        return

    with st.container(horizontal=True, key="traced"):
        user = known_user(space, resets=["item"])
        history = user_rows(ratings, user)
        rated_items = ratings.item_ids[ratings.items[history]].tolist()
        item = _choose_item(space, item_noun, rated_items)
    if item is None:
        st.info(f"No {ratings.about.item_noun} matches this search.")
        return

    traced = trace(cast(Dmccf, advisor.model), user, item)
    item_name = advisor.items["name"][item]
    row = history[rated_items.index(item)] if item in rated_items else None
    prediction = f"**{traced.overall:.2f}** of {ratings.scale.high:g}"
    background = _what_the_model_knows(ratings, len(history), row)
    st.markdown(f"DMCCF predicts that {plain(user)} rates {plain(item_name)} {prediction}. {background}")
    true_criteria = None
    if row is not None:
        true_criteria = dict(zip(ratings.criteria, ratings.criteria_values[row].tolist(), strict=True))
    _draw(traced, f"{user_noun} {user}", item_name, true_criteria)


def _choose_item(space: Workspace, label: str, rated_items: list[str]) -> str | None:
    """Draw the choice of an item, with those that the user has rated first."""
    names = item_options(space, [*rated_items, *url.values("item")])
    options = {item: f"{names[item]} (rated)" for item in rated_items}
    for item, name in names.items():
        options.setdefault(item, name)
    return widgets.select("item", label, options)


def _what_the_model_knows(ratings: Ratings, history_length: int, row: int | None) -> str:
    if row is not None:
        return f"They gave it {ratings.overall[row]:g}, and the model has learned from that rating."
    if history_length:
        return "They have not rated it."
    return f"This is an unknown {ratings.about.user_noun}, so the vector is the one for any stranger."


def _draw(traced: Trace, user: str, item: str, true_criteria: dict[str, float] | None = None) -> None:
    with st.container(key="networks"):  # the style of this key lets a phone scroll it sideways
        chart(networks_figure(traced, user, item, true_criteria), "networks")
    st.caption(_SHAPE_KEY if np.isnan(traced.overall) else _TRACE_KEY)


def show_paper_table(space: Workspace, number: int) -> None:
    """Draw one of the paper's tables beside ours: the chart, the verdict and the figures."""
    is_comparable = published.is_the_papers_data(space.ratings)
    offers_papers_data = not is_comparable and space.name != _PAPERS_DATA
    # Always the paper's settings and folds, whatever the Train page has.
    experiment = Experiment(space.ratings, paper_methods(number))
    comparison = results_or_button(space, experiment, f"Train Table {number}")

    left, right = st.columns([2, 1], gap="medium")
    with left:
        metric = metric_choice(list(published.TABLE_6.columns)) if number == 6 else "MAE"
    if not is_comparable:
        right.warning(NOT_COMPARABLE, icon=":material/warning:")
    if offers_papers_data:
        right.caption("The paper's data is at the foot of this page.")

    if comparison is None:
        with left:
            chart(published_chart(number, metric))
        right.markdown("The chart has the paper's own figures, on its TripAdvisor data. Ours come with training.")
    else:
        table = paper_table(comparison, number)
        figure = paper_chart(comparison, table.frame, number, metric)
        if figure is not None:
            with left:
                chart(figure)
        if is_comparable:
            with right:
                _show_verdict(verdict(comparison, number))
        show_table(table)

    if offers_papers_data:
        st.subheader("The paper's data", anchor=False)
        if offer(_PAPERS_DATA):
            switch_to(_PAPERS_DATA)


def _show_verdict(sentences: list[str]) -> None:
    show_blocks([Bullets(sentences[:_UNFOLDED_SENTENCES])])
    if len(sentences) > _UNFOLDED_SENTENCES:
        with st.expander("The rest of the verdict"):
            show_blocks([Bullets(sentences[_UNFOLDED_SENTENCES:])])
