"""What the cache holds, and a way to clear it."""

import streamlit as st

from mccf.dashboard.text import table
from mccf.jobs.store import Store
from mccf.report.grid import Grid
from mccf.report.inventory import inventory, job_table


def cache_view(store: Store) -> None:
    statuses = inventory(store)
    jobs = job_table(statuses)
    if jobs.empty:
        st.caption("The cache holds no results.")
        return
    sizes = jobs.groupby("data").agg(Methods=("method", "nunique"), Jobs=("id", "size"), MB=("bytes", "sum"))
    sizes["MB"] /= 1e6
    table(
        Grid.of(
            sizes.rename_axis("Data set").reset_index(), f"{sizes['MB'].sum():,.1f} MB of results in all.", digits=1
        )
    )
    with st.container(horizontal=True, vertical_alignment="bottom"):
        data = st.selectbox("Data set to clear", sizes.index, None, placeholder="Any")
        method = st.selectbox("Method to clear", sorted(set(jobs["method"])), None, placeholder="Any")
        chosen = [s.job for s in statuses if data in (None, s.job.data_name) and method in (None, s.job.method)]
        with st.popover(f"Clear {len(chosen)} jobs", disabled=not chosen):
            st.write("Their results are deleted. Your data sets stay.")
            if st.button("Delete the results", type="primary"):
                store.clear(chosen)
                st.rerun()
