"""The Compare page's section on whole-catalogue lists."""

import streamlit as st

from mccf.dashboard.shared import widgets
from mccf.dashboard.shared.navigation import link
from mccf.dashboard.shared.text import plain, table
from mccf.dashboard.shared.workspace import MANY_RATINGS
from mccf.evaluation.config import EvalConfig
from mccf.experiments.comparison import Comparison
from mccf.experiments.experiment import NO_LISTS_FOR_HELD_OUT_ITEMS
from mccf.experiments.list_quality import list_frame, list_metrics
from mccf.report.list_tables import list_grid, lists_explained, people_labels


def list_quality(results: Comparison, config: EvalConfig) -> None:
    experiment = results.experiment
    st.subheader("How good are the lists?", anchor=False)
    if experiment.split.kind == "item":
        st.markdown(NO_LISTS_FOR_HELD_OUT_ITEMS)
        return
    if results.top_n_runs:
        _figures(results, config)
    if results.missing_lists:
        names = ", ".join(results.labels_of(results.missing_lists).values())
        st.caption(plain(f"Lists are evaluated after the ratings. Still to come: {names}."))
    if not experiment.with_lists:
        link("train", "No method's lists are evaluated. Choose some")
    elif len(experiment.with_lists) < len(experiment.able):
        link("train", "Evaluate other methods' lists too")


def _figures(results: Comparison, config: EvalConfig) -> None:
    st.markdown(plain(lists_explained(results, config)))
    people = widgets.segments("people", "Lists for", people_labels(results), label_visibility="collapsed")
    place = st.empty()
    if len(results.ratings) > MANY_RATINGS:  # the figures are ready seconds before their tests
        place.html(list_grid(results, config, people=[people], tested=False).html())
    grid = list_grid(results, config, people=[people])
    with place.container():
        table(grid, "lists", lambda: list_frame(results, config, list_metrics(results)))
