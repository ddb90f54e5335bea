"""What the cache holds, and a way to clear it."""

from collections import Counter

import pandas as pd
import streamlit as st

from mccf.dashboard.shared import widgets
from mccf.dashboard.shared.text import plain, problem, table
from mccf.dashboard.train.plan_form import method_label
from mccf.errors import MccfError, counted
from mccf.jobs.inventory import inventory, job_table
from mccf.jobs.job import TRIAL, Job
from mccf.jobs.store import Store
from mccf.report.grid import Grid

_EVERY_DATA_SET = "Every data set"


def cache_view(store: Store) -> None:
    if done := st.session_state.pop("cleared", None):
        st.success(done)
    statuses = inventory(store)
    if not statuses:
        st.caption("The cache holds no results.")
        return
    jobs = [status.job for status in statuses]
    rows = job_table(statuses).assign(data=_data_labels(jobs))
    rows["method"] = rows["method"].map({name: method_label(name) for name in set(rows["method"])})
    rows["is_trial"] = [job.kind == TRIAL for job in jobs]
    sizes = rows.groupby("data").agg(
        Methods=("method", "nunique"), Jobs=("id", "size"), Trials=("is_trial", "sum"), MB=("bytes", "sum")
    )
    sizes["Jobs"] -= sizes["Trials"]
    sizes["MB"] /= 1e6
    if not sizes["Trials"].any():
        sizes = sizes.drop(columns="Trials")
    total = f"{sizes['MB'].sum():,.1f} MB of results in all."
    table(Grid.of(sizes.rename_axis("Data set").reset_index(), total, digits=1))
    _choose(store, jobs, rows)


def _data_labels(jobs: list[Job]) -> list[str]:
    """Two data sets may share a name, and then their digests tell them apart."""
    uses = Counter(name for name, _ in {(job.data_name, job.data) for job in jobs})
    return [job.data_name if uses[job.data_name] == 1 else f"{job.data_name} ({job.data[:8]})" for job in jobs]


def _choose(store: Store, jobs: list[Job], rows: pd.DataFrame) -> None:
    """A choice whose results are gone stays in its box, and then matches nothing."""
    with st.container(horizontal=True, vertical_alignment="bottom"):
        names = [*sorted(set(rows["data"])), _EVERY_DATA_SET]
        data = widgets.lasting_select("data to clear", "Data set to clear", names, None, placeholder="Choose one")
        if data != _EVERY_DATA_SET:
            rows = rows[rows["data"] == data]
        methods = sorted(set(rows["method"]))
        method = widgets.lasting_select("method to clear", "Method to clear", methods, None, placeholder="All methods")
        if method is not None:
            rows = rows[rows["method"] == method]
        clicked = st.button("Clear", disabled=rows.empty)
    if clicked and len(rows):
        count = counted(len(rows), "job")
        what = f"{count} of {', '.join(sorted(set(rows['method'])))} on {', '.join(sorted(set(rows['data'])))}"
        _confirm(store, [jobs[row] for row in rows.index], plain(what))


@st.dialog("Delete these results?")
def _confirm(store: Store, jobs: list[Job], what: str) -> None:
    """It holds the jobs that it names, so no later press can reach any others."""
    st.markdown(f"This deletes {what}. Your data sets stay.")
    with st.container(horizontal=True):
        confirmed = st.button("Delete the results", type="primary")
        if st.button("Keep them"):
            st.rerun()
    if confirmed:
        try:
            store.clear(jobs)
        except MccfError as error:
            problem(error)
            return
        st.session_state["cleared"] = f"Deleted {what}."
        st.rerun()
