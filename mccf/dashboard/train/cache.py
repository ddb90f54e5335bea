"""Show what the cache holds, and let the user clear a part of it."""

from collections import Counter

import pandas as pd
import streamlit as st

from mccf.dashboard.answer import show_table
from mccf.dashboard.shared import widgets
from mccf.dashboard.shared.text import plain, problem
from mccf.dashboard.train.plan_form import method_label
from mccf.errors import MccfError, counted
from mccf.jobs.inventory import inventory, job_table
from mccf.jobs.job import TRIAL, Job
from mccf.jobs.store import Store
from mccf.report.answer import Table

_EVERY_DATA_SET = "Every data set"


def cache_view(store: Store) -> None:
    """Draw the size of each data set's results, and the boxes that choose what to clear."""
    confirmation = st.session_state.pop("cleared", None)
    if confirmation:
        st.success(confirmation)
    statuses = inventory(store)
    if not statuses:
        st.caption("The cache holds no results.")
        return
    jobs = [status.job for status in statuses]
    rows = job_table(statuses)
    labels = {name: method_label(name) for name in set(rows["method"])}
    rows["data"] = _data_labels(jobs)
    rows["method"] = rows["method"].map(labels)
    rows["is_trial"] = [job.kind == TRIAL for job in jobs]
    _draw_sizes(rows)
    _draw_clear_controls(store, jobs, rows)


def _data_labels(jobs: list[Job]) -> list[str]:
    """Name each job's data set. Two data sets may share a name, and then their digests tell them apart."""
    data_sets = {(job.data_name, job.data) for job in jobs}
    uses = Counter(name for name, _ in data_sets)
    labels = []
    for job in jobs:
        is_shared = uses[job.data_name] > 1
        labels.append(f"{job.data_name} ({job.data[:8]})" if is_shared else job.data_name)
    return labels


def _draw_sizes(rows: pd.DataFrame) -> None:
    sizes = rows.groupby("data").agg(
        Methods=("method", "nunique"),
        Jobs=("id", "size"),
        Trials=("is_trial", "sum"),
        MB=("bytes", "sum"),
    )
    sizes["Jobs"] -= sizes["Trials"]
    sizes["MB"] /= 1e6
    if not sizes["Trials"].any():
        sizes = sizes.drop(columns="Trials")
    caption = f"{sizes['MB'].sum():,.1f} MB of results in all."
    sizes = sizes.rename_axis("Data set").reset_index()
    show_table(Table.of(sizes, caption, digits=1))


def _draw_clear_controls(store: Store, jobs: list[Job], rows: pd.DataFrame) -> None:
    """Draw the boxes and the button. A choice whose results are gone stays in its box, and matches nothing."""
    with st.container(horizontal=True, vertical_alignment="bottom"):
        names = [*_distinct(rows["data"]), _EVERY_DATA_SET]
        data = widgets.lasting_select("data to clear", "Data set to clear", names, None, placeholder="Choose one")
        if data != _EVERY_DATA_SET:
            rows = rows[rows["data"] == data]
        methods = _distinct(rows["method"])
        method = widgets.lasting_select("method to clear", "Method to clear", methods, None, placeholder="All methods")
        if method is not None:
            rows = rows[rows["method"] == method]
        clicked = st.button("Clear", disabled=rows.empty)
    if clicked and not rows.empty:
        method_names = ", ".join(_distinct(rows["method"]))
        data_names = ", ".join(_distinct(rows["data"]))
        description = f"{counted(len(rows), 'job')} of {method_names} on {data_names}"
        chosen = [jobs[row] for row in rows.index]
        _confirm(store, chosen, plain(description))


def _distinct(column: pd.Series) -> list[str]:
    return sorted(set(column))


@st.dialog("Delete these results?")
def _confirm(store: Store, jobs: list[Job], description: str) -> None:
    """Ask before deleting. The dialog holds the jobs that it names, so no later press can delete any others."""
    st.markdown(f"This deletes {description}. Your data sets stay.")
    with st.container(horizontal=True):
        confirmed = st.button("Delete the results", type="primary")
        if st.button("Keep them"):
            st.rerun()
    if not confirmed:
        return
    try:
        store.clear(jobs)
    except MccfError as error:
        problem(error)
        return
    st.session_state["cleared"] = f"Deleted {description}."
    st.rerun()
