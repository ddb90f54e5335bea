"""The tabs of the Compare page: the sections of the answer, with the page's controls in their slots."""

from functools import partial

import streamlit as st

from mccf.dashboard.answer import show_blocks, show_table, show_tabs
from mccf.dashboard.compare.export import export
from mccf.dashboard.compare.standings import standings
from mccf.dashboard.shared import widgets
from mccf.dashboard.shared.navigation import link
from mccf.dashboard.shared.text import plain
from mccf.evaluation.slices import SLICES
from mccf.evaluation.variants import original
from mccf.experiments.head_to_head import HeadToHead
from mccf.experiments.paired_tests import margins
from mccf.report.compare import answer, head_to_head
from mccf.report.compare.question import Question

TABS = [topic.tab for topic in answer.TOPICS if topic.tab]


def show_details(question: Question) -> None:
    """Draw the tabs. Only the open one is computed."""
    slots = {
        "standings": partial(standings, question),
        "head to head": partial(_head_to_head, question),
        "differences": partial(_differences, question),
        "every pair": partial(_every_pair, question),
        "link to tuning": partial(link, "train", "Give the methods some tuning trials"),
        "slices": partial(_slices, question),
        "predicted against true": partial(_predicted_against_true, question),
        "export": partial(export, question),
    }
    show_tabs("tab", answer.tab_sections(question), slots=slots)


def _head_to_head(question: Question) -> None:
    label = plain(original(question.metric).label)
    if not question.metric.testable:
        st.info(f"{label} belongs to all the lists together, and to no one user. Choose another metric.")
        return
    tested = margins(question.comparison, question.metric, question.config)
    candidates = [method for method in question.ranking if method in tested]
    if len(candidates) < 2:
        st.info(f"This needs two shown methods with all their folds in, and a figure for {label}.")
        return

    pair = _choose_pair(question, candidates)
    show_blocks(head_to_head.overall_blocks(pair))
    for column, by in zip(st.columns(len(SLICES)), SLICES, strict=True):
        with column:
            show_blocks([head_to_head.slice_block(pair, by)])
    show_blocks([head_to_head.slices_explained(pair)])


def _choose_pair(question: Question, candidates: list[str]) -> HeadToHead:
    """Draw the choice of two methods. The default opponent is the best that doesn't just repeat the first's ratings."""
    comparison = question.comparison
    with st.container(horizontal=True):
        first = widgets.select("duel", "Method", comparison.labels_of(candidates), resets=("duel_against",), width=300)
        others = [method for method in candidates if method != first]
        distinct = [method for method in others if question.of_lists or comparison.same_ratings_as.get(method) != first]
        default = (distinct or others)[0]
        second = widgets.select("duel_against", "Against", comparison.labels_of(others), default, width=300)
    return HeadToHead(comparison, first, second, question.metric, question.config)


def _differences(question: Question) -> None:
    labels = question.comparison.labels_of(answer.tested_methods(question))
    reference = widgets.select("against", "Against", labels, width=300)
    show_blocks([answer.differences_chart(question, reference)])


def _every_pair(question: Question) -> None:
    with st.expander("Every pair"):
        show_table(answer.pairs_table(question))


def _slices(question: Question) -> None:
    by = widgets.segments("slice", "Slice by", {name: name.capitalize() for name in question.comparison.slicer.choices})
    show_blocks(answer.slice_blocks(question, by))


def _predicted_against_true(question: Question) -> None:
    comparison = question.comparison
    methods = comparison.ranking("MAE", question.config)
    if methods and not question.of_lists:
        method = widgets.select("of", "Predicted against true, for", comparison.labels_of(methods), width=300)
        show_blocks([answer.predicted_against_true(comparison, method)])
