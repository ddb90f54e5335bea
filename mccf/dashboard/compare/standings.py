"""The Compare page's table of results, in groups of methods, and sorted by a click on a heading."""

from dataclasses import replace

import streamlit as st

from mccf.dashboard.answer import show_table
from mccf.dashboard.shared import url, widgets
from mccf.dashboard.shared.workspace import MANY_RATINGS
from mccf.evaluation.base import Metric
from mccf.evaluation.variants import original
from mccf.experiments.scores import metrics_among
from mccf.report.answer import Table
from mccf.report.compare.captions import GROUP_LABELS
from mccf.report.compare.question import Question

# Streamlit's own tables sort in the browser alone, so their order would be lost to a link, a reload and a download.
_PASS_ON_CLICKS = """
export default function ({ setTriggerValue }) {
    const onClick = (event) => {
        const button = event.target.closest(".mccf-grid button[data-column]");
        if (button) setTriggerValue("column", Number(button.dataset.column));
    };
    document.addEventListener("click", onClick);
    return () => document.removeEventListener("click", onClick);
}
"""


def standings(question: Question) -> None:
    """Draw the table in the order that the address asks for, with its downloads."""
    comparison = question.comparison
    metrics = metrics_among(question.columns)
    by_name = {metric.name: metric for metric in metrics}
    is_flat = widgets.toggle("flat", "One ranking, without groups")
    sorted_by = by_name[widgets.choice("sort", "Sort by", by_name, original(question.metric).name)]
    is_reversed = widgets.choice("sort_from", "Sort from", ["best", "worst"], "best") == "worst"

    methods = _sorted_methods(question, sorted_by, is_reversed)
    is_large = len(comparison.ratings) > MANY_RATINGS  # testing every column would then take seconds
    table = question.results_table(methods, tested=question.metric if is_large else None)
    table.frame["group"] = table.frame["method"].map(comparison.groups)
    if not is_flat:
        table = _in_groups(table)

    metric_at = dict(enumerate(metrics, 1))  # by the number of its column
    direction = "ascending" if sorted_by.lower_is_better != is_reversed else "descending"
    sort_orders = {column: direction if metric is sorted_by else "none" for column, metric in metric_at.items()}
    show_table(table, sort_orders=sort_orders)
    _sort_on_click(metric_at, sorted_by, is_reversed)


def _sorted_methods(question: Question, sorted_by: Metric, is_reversed: bool) -> list[str]:
    """Sort the rows. Those for which the metric is undefined come last, either way."""
    ranked = list(question.comparison.ranking(question.narrowed(sorted_by), question.config, question.methods))
    if is_reversed:
        ranked.reverse()
    return ranked + [method for method in question.methods if method not in ranked]


def _in_groups(table: Table) -> Table:
    """Gather the rows of each group of methods where its first row stood."""
    groups = table.frame["group"].tolist()
    rows = sorted(range(len(groups)), key=lambda row: groups.index(groups[row]))
    return replace(table, rows=rows, groups=table.frame["group"].map(GROUP_LABELS))


def _sort_on_click(metric_at: dict[int, Metric], sorted_by: Metric, is_reversed: bool) -> None:
    """Put a clicked heading's metric in the address. A second click on it reverses the order."""

    def sort() -> None:
        clicked = metric_at.get(st.session_state["headings"].get("column"))
        if clicked:
            reverses = clicked is sorted_by and not is_reversed
            url.update({"sort": [clicked.name], "sort_from": ["worst"] if reverses else []})

    listener = st.components.v2.component("sortable_headings", js=_PASS_ON_CLICKS)
    listener(key="headings", on_column_change=sort)
