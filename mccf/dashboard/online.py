"""The Online page's curves."""

from pathlib import Path

import streamlit as st

from mccf.dashboard.shared.launch import queue
from mccf.dashboard.shared.text import chart, frame_table
from mccf.jobs.store import ACTIVE, Status
from mccf.online.results import Replay, Windows, curves
from mccf.online.source import EventSource
from mccf.report.figures.online import LABELS, SCORE_LABELS, learning_chart
from mccf.report.figures.results import reliability_chart
from mccf.storage.disk import discard
from mccf.storage.files import DamagedFile


def show_running(status: Status, smoothing: int) -> None:
    if status.state in ACTIVE:
        st.progress(min(status.fraction, 1.0), f"Replaying: {status.detail or 'starting'}")
        if st.button("Cancel"):
            queue().cancel([status.job])
            st.rerun()
        if windows := status.diagnostics.get("windows"):
            _curves(windows, smoothing)


def show_finished(path: Path, source: EventSource, smoothing: int) -> None:
    try:
        found = Replay.load(path)
    except DamagedFile:
        discard(path)
        st.rerun()
    pooled = found.table(base_rate=True)
    best = found.table()["log_loss"].idxmin()
    st.markdown(
        f"{LABELS[best]} predicts best: its log loss is "
        f"**{pooled.loc[best, 'log_loss']:.3f}** over {pooled['events'].iloc[0]:,} events, "
        f"against {pooled['log_loss'].iloc[-1]:.3f} for always answering the base rate."
    )
    _curves(found.windows, smoothing)
    left, right = st.columns(2, gap="medium")
    with left:
        st.subheader("Over all events", anchor=False)
        shown = pooled.rename(index=LABELS, columns=SCORE_LABELS | {"events": "Events"}).rename_axis("Learner")
        frame_table(shown.reset_index(), "replay", " ".join(source.notes + found.left_out()))
    with right:
        st.subheader("Do the chances hold?", anchor=False)
        chart(reliability_chart(found.calibration(), LABELS))


def _curves(windows: Windows, smoothing: int) -> None:
    chart(learning_chart(curves(windows, "AUC", smoothing), "AUC"))
    for column, score in zip(st.columns(2), ("accuracy", "log_loss"), strict=True):
        with column:
            chart(learning_chart(curves(windows, score, smoothing), score, legend=False))
