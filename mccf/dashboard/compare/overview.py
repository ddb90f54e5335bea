"""The top of the Compare page: the ranking, and beside it a curve under each slider."""

import streamlit as st

from mccf.dashboard.compare.view import View, ask
from mccf.dashboard.shared.controls import largest_k
from mccf.dashboard.shared.navigation import link
from mccf.dashboard.shared.text import chart, plain
from mccf.errors import counted
from mccf.evaluation.people import for_people
from mccf.experiments.comparison import Comparison
from mccf.experiments.experiment import NO_LISTS_FOR_HELD_OUT_ITEMS, Experiment
from mccf.models.leaks import leak_notice
from mccf.report.figures.results import ranked_chart, slider_curves
from mccf.report.figures.waiting import waiting_rows
from mccf.report.grid import TIE_MARK
from mccf.report.tables import claim, so_far

_K_VALUES = (*range(1, 11), 15, 20, 30, 50, 100)
_RANKING_HEIGHT = 410
_CURVE_HEIGHT = 165
_LEADERS = 3


def overview(results: Comparison) -> View:
    controls = st.container()
    answer = st.container()
    left, right = st.columns([3, 2], gap="medium")
    with right.container(key="curves"):
        k_place = st.container(gap=None)
        threshold_place = st.container(gap=None)
    with controls:
        view = ask(results, k_place, threshold_place)
    if not view.ranking:
        with left:
            _why_there_is_no_ranking(view)
        return view
    answer.markdown(f"**{plain(claim(results, view.metric, view.config, view.methods))}** {plain(so_far(results))}")
    if results.withheld:
        answer.caption(plain(leak_notice(results.withheld)))
    with left:
        height = min(_RANKING_HEIGHT, 110 + 50 * len(view.ranking))
        chart(ranked_chart(results, view.metric, view.config, view.methods, height), "ranking", "ranking")
        st.caption(plain(_how_to_read(view)))
        if view.of_lists:
            _lists_to_come(results)
    with k_place:
        _curve(view, "k", _ks(view))
    with threshold_place:
        _curve(view, "threshold", results.ratings.scale.thresholds())
    return view


def ranking_to_come(experiment: Experiment, most: int | None = None, height: int = _RANKING_HEIGHT) -> None:
    """What stands in for the ranking until a method has finished."""
    st.markdown("No method has predicted ratings yet. Each is tested on ratings that it has not seen.")
    labels = [spec.label for spec in experiment.able if spec.model.predicts_ratings]
    chart(waiting_rows(labels[:most], "MAE, as the methods finish"), "methods", height=height)


def _how_to_read(view: View) -> str:
    results = view.results
    sentences = [f"{view.metric.help}."]
    if results.margins(view.metric, view.config):
        sentences.append(f"Bars are 95% intervals. {TIE_MARK} can't be told from the best in a paired test.")
    if not all(results.status(method, view.of_lists).is_final for method in view.ranking):
        sentences.append("A hollow dot lacks folds, or is from an earlier version.")
    if hidden := len(results.runs) - len(view.methods):
        sentences.append(f"Hidden: {counted(hidden, 'method')}.")
    return " ".join(sentences)


def _ks(view: View) -> list[int]:
    """Lists of test items end early, and past the longest the curves would be flat."""
    most = largest_k(view.results)
    if not view.of_lists:
        most = min(most, max(view.results.longest_list, 2))
    return [*(k for k in _K_VALUES if k < most), most]


def _curve(view: View, over: str, values: list) -> None:
    """Of the chosen metric, or if that doesn't move with this slider, of the question's usual one that does."""
    metric = view.metric
    if over not in metric.depends_on:
        usual = next(own for own in view.metrics if own.headline and over in own.depends_on)
        metric = for_people(usual, view.people)
    at = getattr(view.config, over)
    means = view.results.curve(metric, view.config, over, sorted({*values, at}), view.methods)
    if means.isna().all(axis=None):
        st.caption(plain(f"{metric.label} is not defined for these methods, so there is no curve."))
        return
    leaders = list(view.results.ranking(metric, view.config, view.methods))[:_LEADERS]
    title = metric.label.partition(" (")[0]  # there is no room for the people
    chart(slider_curves(means, view.results.labels, title, at, leaders), f"over-{over}", f"over {over}", _CURVE_HEIGHT)


def _why_there_is_no_ranking(view: View) -> None:
    results = view.results
    if not view.methods:
        st.info("Every method is hidden. Show some under “Methods”.")
    elif view.of_lists and results.experiment.split.kind == "item":
        st.info(NO_LISTS_FOR_HELD_OUT_ITEMS)
    elif view.of_lists and results.top_n_runs.keys().isdisjoint(view.methods):
        st.info("None of the methods shown has had its lists evaluated.")
        _lists_to_come(results)
    else:
        st.info(
            plain(f"{view.metric.label} is not defined for the methods shown, at {view.config}. Try another metric.")
        )


def _lists_to_come(results: Comparison) -> None:
    experiment = results.experiment
    if results.missing_lists:
        names = ", ".join(results.labels_of(results.missing_lists).values())
        st.caption(plain(f"Lists are evaluated after the ratings. Still to come: {names}."))
    if len(experiment.with_lists) < len(experiment.able):
        link("train", "Choose whose lists are evaluated")
