"""What the Compare page is asked: the question, its metric, and the methods to show."""

from dataclasses import dataclass
from functools import cached_property

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from mccf.dashboard.shared import url, widgets
from mccf.dashboard.shared.controls import counting_rules, k_slider, largest_k, threshold_slider
from mccf.evaluation.base import Metric
from mccf.evaluation.catalogue_metrics import CATALOGUE_METRICS
from mccf.evaluation.config import EvalConfig
from mccf.evaluation.people import EVERYONE, for_people
from mccf.experiments.comparison import Comparison
from mccf.report.list_tables import people_labels
from mccf.report.tables import GROUP_LABELS

_QUESTIONS = {"ratings": "Predicting ratings", "lists": "Making lists"}


@dataclass(frozen=True)
class View:
    results: Comparison
    config: EvalConfig
    metrics: list[Metric]  # all of the question's, for everyone
    chosen: Metric  # one of them
    people: str
    methods: list[str]  # those that are not hidden

    @cached_property
    def metric(self) -> Metric:
        """The chosen metric, for the chosen people."""
        return for_people(self.chosen, self.people)

    @property
    def of_lists(self) -> bool:
        return self.chosen.needs_catalogue

    @cached_property
    def ranking(self) -> list[str]:
        return list(self.results.ranking(self.metric, self.config, self.methods))


def ask(results: Comparison, k_place: DeltaGenerator, threshold_place: DeltaGenerator) -> View:
    """Draw the row of controls here, and the two sliders in their places."""
    with st.container(horizontal=True, vertical_alignment="center", key="compare-controls"):
        unlabelled = {"label_visibility": "collapsed"}
        question = widgets.segments(
            "question", "Best at", _QUESTIONS, resets=("metric", "sort", "people", "duel"), **unlabelled
        )
        metrics: list[Metric] = list(CATALOGUE_METRICS) if question == "lists" else results.rating_metrics
        by_name = {metric.name: metric for metric in metrics}
        labels = {metric.name: metric.label for metric in metrics}
        chosen = by_name[widgets.select("metric", "Metric", labels, resets=("sort",), **unlabelled)]
        people = EVERYONE
        if question == "lists" and results.top_n_runs:
            people = widgets.select("people", "Lists for", people_labels(results), **unlabelled)
        methods = _methods_to_show(results)
        with st.popover("Who counts"):
            protocol, fewest = counting_rules(results)
    with k_place:
        k = k_slider(largest_k(results))
    with threshold_place:
        threshold = threshold_slider(results.ratings.scale)
    return View(results, EvalConfig(k, threshold, protocol, fewest), metrics, chosen, people, methods)


def _methods_to_show(results: Comparison) -> list[str]:
    """The address names the hidden ones, so that a method that finishes later shows up."""
    hidden = set(url.values("hide"))
    shown = [method for method in results.runs if method not in hidden]
    with st.popover("Methods", key="methods shown"):
        for group, title in GROUP_LABELS.items():
            if members := [method for method in results.runs if results.groups[method] == group]:
                widgets.pills_to_hide("hide", title, results.labels_of(members), wrap=True, in_popover=True)
        st.button("Show all", on_click=url.update, args=({"hide": []},), disabled=not hidden, type="tertiary")
    return shown
