"""The Compare page's table: all of the question's metrics, in groups, sorted by a click on a heading."""

from dataclasses import replace

import pandas as pd
import streamlit as st

from mccf.dashboard.compare.view import View
from mccf.dashboard.shared import url, widgets
from mccf.dashboard.shared.text import plain, table_downloads
from mccf.dashboard.shared.workspace import MANY_RATINGS
from mccf.evaluation.base import Metric
from mccf.evaluation.people import EVERYONE, for_people
from mccf.report import tables
from mccf.report.grid import Grid
from mccf.report.list_tables import about_people, lists_explained, people_labels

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


def standings(view: View) -> None:
    results = view.results
    methods = [method for method in view.methods if not view.of_lists or method in results.top_n_runs]
    if view.of_lists:
        st.markdown(plain(lists_explained(results, view.config)))
    is_flat = widgets.toggle("flat", "One ranking, without groups")
    by_name = {metric.name: metric for metric in view.metrics}
    sorted_by = by_name[widgets.choice("sort", "Sort by", by_name, view.chosen.name)]
    is_reversed = widgets.choice("sort_from", "Sort from", ["best", "worst"], "best") == "worst"
    ranked = list(results.ranking(for_people(sorted_by, view.people), view.config, methods))
    if is_reversed:
        ranked.reverse()
    ranked += [method for method in methods if method not in ranked]

    grid = _grid(view, ranked)
    orders = dict.fromkeys(range(1, len(grid.header)), "none")
    orders[1 + view.metrics.index(sorted_by)] = (
        "ascending" if sorted_by.lower_is_better != is_reversed else "descending"
    )
    shown = grid if is_flat else _in_groups(grid, [results.groups[method] for method in ranked])
    st.html(shown.html(orders))
    table_downloads(grid, grid.label, lambda: _frame(view, ranked))
    _sort_on_click(view.metrics, sorted_by, is_reversed)


def _grid(view: View, methods: list[str]) -> Grid:
    results = view.results
    tests_all = len(results.ratings) <= MANY_RATINGS  # on millions, testing every column would take seconds
    columns = [
        tables.metric_cells(
            results, methods, for_people(metric, view.people), view.config, tests_all or metric is view.chosen
        )
        for metric in view.metrics
    ]
    rows = [
        [tables.name_cell(results, method, view.of_lists), *own] for method, *own in zip(methods, *columns, strict=True)
    ]
    sentences = [tables.marks_explained(view.metrics, results)]
    if not tests_all:
        sentences.append(f"With this many ratings, only the chosen metric, {view.chosen.label}, is tested.")
    if view.people != EVERYONE:
        sentences.insert(0, f"{people_labels(results)[view.people]} only.")
    sentences += [about_people(results)] if view.of_lists else tables.echo_notes(results)
    helps = {metric.label: metric.help for metric in view.metrics}
    caption = tables.caption(results, " ".join(sentences), view.config)
    return Grid(["Method", *helps], rows, caption, helps, "lists" if view.of_lists else "results")


def _in_groups(grid: Grid, groups: list[str]) -> Grid:
    """Each group stands where its first row did."""
    rows: list = []
    sections = {}
    for group in dict.fromkeys(groups):
        sections[len(rows)] = tables.GROUP_LABELS[group]
        rows += [row for row, own in zip(grid.rows, groups, strict=True) if own == group]
    return replace(grid, rows=rows, sections=sections)


def _frame(view: View, methods: list[str]) -> pd.DataFrame:
    metrics = [for_people(metric, view.people) for metric in view.metrics]
    frame = pd.DataFrame(view.results.records(view.config, metrics)).set_index("method").loc[methods]
    notes = [view.results.status(method, view.of_lists).note for method in methods]
    return frame.assign(note=notes, group=frame.index.map(view.results.groups)).reset_index()


def _sort_on_click(metrics: list[Metric], sorted_by: Metric, is_reversed: bool) -> None:
    def sort() -> None:
        column = st.session_state["headings"].get("column")
        if clicked := dict(enumerate(metrics, 1)).get(column):
            turns = clicked is sorted_by and not is_reversed
            url.update({"sort": [clicked.name], "sort_from": ["worst"] if turns else []})

    st.components.v2.component("sortable_headings", js=_PASS_ON_CLICKS)(key="headings", on_column_change=sort)
