"""The top of the Compare page: the controls, the ranking, and beside it a curve under each slider."""

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from mccf.dashboard.shared import url, widgets
from mccf.dashboard.shared.controls import counting_rules, k_slider, largest_k, threshold_slider
from mccf.dashboard.shared.navigation import link
from mccf.dashboard.shared.text import chart, in_page_words, plain
from mccf.errors import counted
from mccf.evaluation.config import EvalConfig
from mccf.evaluation.variants import EVERYONE, original
from mccf.experiments.breakdowns import metric_curves
from mccf.experiments.comparison import Comparison
from mccf.experiments.experiment import NO_LISTS_FOR_HELD_OUT_ITEMS, Experiment
from mccf.experiments.paired_tests import margins
from mccf.experiments.scores import built_in_list_metrics, metrics_among
from mccf.models.leaks import leak_notice
from mccf.report.compare.captions import GROUP_LABELS, claim, hidden_count, people_labels, so_far
from mccf.report.compare.question import Question
from mccf.report.figures.placeholder import placeholder_rows
from mccf.report.figures.results import ranked_chart, slider_curves
from mccf.report.grid import TIE_MARK

_TASKS = {"ratings": "Predicting ratings", "lists": "Making lists"}
_K_VALUES = (*range(1, 11), 15, 20, 30, 50, 100)
_RANKING_HEIGHT = 410
_CURVE_HEIGHT = 165
_LEADERS = 3  # the methods whose curves are in colour


def overview(comparison: Comparison) -> Question:
    """Draw the top of the page, and return the question that its controls ask."""
    controls_place = st.container()
    claim_place = st.container()
    left, right = st.columns([3, 2], gap="medium")
    with right.container(key="curves"):
        k_place = st.container(gap=None)
        threshold_place = st.container(gap=None)

    with controls_place:
        question = _ask(comparison, k_place, threshold_place)
    if not question.ranking:
        with left:
            _explain_missing_ranking(question)
        return question

    with claim_place:
        _show_claim(question)
    with left:
        _show_ranking(question)
    with k_place:
        _show_curves(question, "k", _k_values(comparison, question.of_lists))
    with threshold_place:
        _show_curves(question, "threshold", comparison.ratings.scale.thresholds())
    return question


def ranking_to_come(experiment: Experiment, most: int | None = None, height: int = _RANKING_HEIGHT) -> None:
    """Draw what stands in for the ranking until a method has finished."""
    if experiment.ratings.is_implicit:
        st.markdown("No method has made lists yet. Each is tested on choices that it has not seen.")
        return
    st.markdown("No method has predicted ratings yet. Each is tested on ratings that it has not seen.")
    labels = [spec.label for spec in experiment.runnable if spec.model.predicts_ratings]
    chart(placeholder_rows(labels[:most], "MAE, as the methods finish"), "methods", height=height)


def _ask(comparison: Comparison, k_place: DeltaGenerator, threshold_place: DeltaGenerator) -> Question:
    """Draw the row of controls here, and the two sliders in their places."""
    with st.container(horizontal=True, vertical_alignment="center", key="compare-controls"):
        dependants = ("metric", "sort", "people", "duel")
        tasks = {"lists": _TASKS["lists"]} if comparison.ratings.is_implicit else _TASKS
        task = widgets.segments("question", "Best at", tasks, resets=dependants, label_visibility="collapsed")
        metrics = built_in_list_metrics() if task == "lists" else comparison.rating_metrics
        if comparison.ratings.is_implicit and comparison.top_n_runs:
            metrics = comparison.choose_metrics()  # without those that need ratings, such as regret
        labels = {metric.name: metric.label for metric in metrics}
        chosen_name = widgets.select("metric", "Metric", labels, resets=("sort",), label_visibility="collapsed")
        people = EVERYONE
        if task == "lists" and comparison.top_n_runs:
            people = widgets.select("people", "Lists for", people_labels(comparison), label_visibility="collapsed")
        hidden = _hidden_methods(comparison)
        with st.popover("Who counts"):
            protocol, min_items = counting_rules(comparison)
    with k_place:
        k = k_slider(largest_k(comparison))
    with threshold_place:
        threshold = threshold_slider(comparison.ratings.scale)

    config = EvalConfig(k, threshold, protocol, min_items)
    chosen = next(metric for metric in metrics if metric.name == chosen_name)
    return Question.about(comparison.without(hidden), config, chosen, metrics, people)


def _hidden_methods(comparison: Comparison) -> list[str]:
    """Draw the choice of methods. The address names the hidden ones, so that one that finishes later shows up."""
    hidden = url.values("hide")
    with st.popover("Methods", key="methods shown"):
        for group, title in GROUP_LABELS.items():
            members = [method for method in comparison.runs if comparison.groups[method] == group]
            if members:
                widgets.pills_to_hide("hide", title, comparison.labels_of(members), wrap=True, in_popover=True)
        st.button("Show all", on_click=url.update, args=({"hide": []},), disabled=not hidden, type="tertiary")
    return hidden


def _show_claim(question: Question) -> None:
    comparison = question.comparison
    headline = claim(comparison, question.metric, question.config)
    st.markdown(f"**{plain(headline)}** {plain(so_far(comparison))}")
    if comparison.withheld:
        st.caption(in_page_words(leak_notice(comparison.withheld)))


def _show_ranking(question: Question) -> None:
    comparison = question.comparison
    height = min(_RANKING_HEIGHT, 110 + 50 * len(question.ranking))
    chart(ranked_chart(comparison, question.metric, question.config, height=height), "ranking", "ranking")

    key = [f"{question.metric.help}."]
    if margins(comparison, question.metric, question.config):
        key.append(f"Bars are 95% intervals. {TIE_MARK} can't be told from the best in a paired test.")
    if not all(comparison.status(method, question.of_lists).is_final for method in question.ranking):
        key.append("A hollow dot lacks folds, or is from an earlier version.")
    if hidden_count(comparison):
        key.append(f"Hidden: {counted(hidden_count(comparison), 'method')}.")
    st.caption(plain(" ".join(key)))
    if question.of_lists:
        _show_lists_to_come(comparison)


def _k_values(comparison: Comparison, of_lists: bool) -> list[int]:
    """Return the Ks of the curves. Lists of test items end early, and past the longest a curve would be flat."""
    largest = largest_k(comparison)
    if not of_lists:
        largest = min(largest, max(comparison.longest_list, 2))
    smaller = [k for k in _K_VALUES if k < largest]
    return [*smaller, largest]


def _show_curves(question: Question, option: str, values: list) -> None:
    """Draw the metric against a slider's option. If it ignores that option, draw a headline metric that doesn't."""
    comparison = question.comparison
    metric = question.metric
    if option not in metric.depends_on:
        candidates = metrics_among(question.columns)
        stand_in = next(other for other in candidates if other.headline and option in other.depends_on)
        metric = question.narrowed(stand_in)

    current = getattr(question.config, option)
    means = metric_curves(comparison, metric, question.config, option, sorted({*values, current}))
    if means.isna().all(axis=None):
        st.caption(plain(f"{metric.label} is not defined for these methods, so there is no curve."))
        return
    leaders = list(comparison.ranking(metric, question.config))[:_LEADERS]
    title = original(metric).label  # there is no room for the group of people
    curves = slider_curves(means, comparison.labels, title, current, leaders)
    chart(curves, f"over-{option}", f"over {option}", _CURVE_HEIGHT)


def _explain_missing_ranking(question: Question) -> None:
    comparison = question.comparison
    if not comparison.runs:
        st.info("Every method is hidden. Show some under “Methods”.")
    elif question.of_lists and comparison.experiment.split.kind == "item":
        st.info(in_page_words(NO_LISTS_FOR_HELD_OUT_ITEMS))
    elif question.of_lists and not comparison.top_n_runs:
        st.info("None of the methods shown has had its lists evaluated.")
        _show_lists_to_come(comparison)
    else:
        undefined = f"{question.metric.label} is not defined for the methods shown, at {question.config}."
        st.info(plain(f"{undefined} Try another metric."))


def _show_lists_to_come(comparison: Comparison) -> None:
    if comparison.missing_lists:
        names = ", ".join(comparison.labels_of(comparison.missing_lists).values())
        st.caption(plain(f"Lists are evaluated after the ratings. Still to come: {names}."))
    experiment = comparison.experiment
    if len(experiment.with_lists) < len(experiment.runnable):
        link("train", "Choose whose lists are evaluated")
