"""The Online page's results: the learning curves as they grow, and a finished replay's verdict and scores."""

from pathlib import Path

import pandas as pd
import streamlit as st

from mccf.dashboard.answer import show_table
from mccf.dashboard.shared.launch import queue
from mccf.dashboard.shared.text import chart
from mccf.errors import counted
from mccf.jobs.store import ACTIVE, Status
from mccf.online.registry import BASE_RATE
from mccf.online.results import Replay, Windows, curves
from mccf.online.source import EventSource
from mccf.report.answer import Table
from mccf.report.figures.online import LABELS, SCORE_LABELS, learning_chart
from mccf.report.figures.placeholder import placeholder_rows
from mccf.report.figures.results import reliability_chart
from mccf.storage.disk import discard
from mccf.storage.files import DamagedFile


def show_placeholder(learners: list[str]) -> None:
    """Draw a placeholder where the learners' curves will be."""
    labels = [LABELS[name] for name in learners]
    chart(placeholder_rows(labels, "Log loss, as the events are replayed"), height=220)


def show_running(status: Status, learners: list[str], smoothing: int) -> None:
    """Show a running replay's progress, a button that cancels it, and its curves so far."""
    if status.state not in ACTIVE:
        return
    with st.container(horizontal=True, vertical_alignment="bottom"):
        st.progress(min(status.fraction, 1.0), f"Replaying: {status.detail or 'starting'}")
        if st.button("Cancel", icon=":material/stop_circle:", key=f"cancel {status.job.key}"):
            queue().cancel([status.job])
            st.rerun()
    windows = status.diagnostics.get("windows")
    if windows:
        _show_curves(windows, smoothing)
    else:
        show_placeholder(learners)


def show_finished(path: Path, source: EventSource, smoothing: int) -> None:
    """Show a stored replay. A damaged one is discarded, so that it can be run again."""
    try:
        results = Replay.load(path)
    except DamagedFile:
        discard(path)
        st.rerun()
    pooled = results.table(base_rate=True)
    _show_verdict(pooled)
    notes = source.notes + results.left_out()
    _show_curves(results.windows, smoothing)
    left, right = st.columns(2, gap="medium")
    with left:
        st.subheader("Over all events", anchor=False)
        headings = SCORE_LABELS | {"events": "Events"}
        labelled = pooled.rename(index=LABELS, columns=headings).rename_axis("Learner")
        show_table(Table.of(labelled.reset_index(), notes, name="replay"))
    with right:
        st.subheader("Do the chances hold?", anchor=False)
        chart(reliability_chart(results.calibration(), LABELS))


def _show_verdict(pooled: pd.DataFrame) -> None:
    losses = pooled["log_loss"].drop(BASE_RATE)
    best = losses.idxmin()
    baseline = pooled.loc[BASE_RATE, "log_loss"]
    digits = _digits_to_tell_apart(losses[best], baseline)
    events = counted(pooled["events"].iloc[0], "event")
    figures = (
        f"log loss is **{losses[best]:.{digits}f}** over {events}, "
        f"against {baseline:.{digits}f} for always answering the base rate."
    )
    if losses[best] < baseline:
        st.markdown(f"{LABELS[best]} predicts best: its {figures}")
    else:
        st.warning(
            f"**No learner beats the base rate.** {LABELS[best]} comes closest: its {figures} "
            "The base rate is the whole log's share of successes, which a learner has to find out as it goes.",
            icon=":material/warning:",
        )


def _digits_to_tell_apart(first: float, second: float) -> int:
    """Return the fewest decimals, from 3 to 6, at which two numbers differ, or 3 if they never do."""
    for digits in range(3, 7):
        if round(first, digits) != round(second, digits):
            return digits
    return 3


def _show_curves(windows: Windows, smoothing: int) -> None:
    losses = curves(windows, "log_loss", smoothing)
    chart(learning_chart(losses, "log_loss"), "log-loss", height=260)
    for column, score in zip(st.columns(2), ("AUC", "accuracy"), strict=True):
        scores = curves(windows, score, smoothing)
        with column:
            chart(learning_chart(scores, score, legend=False), score, height=190)
