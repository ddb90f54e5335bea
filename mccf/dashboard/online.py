"""The Online page's curves."""

from pathlib import Path

import pandas as pd
import streamlit as st

from mccf.dashboard.shared.launch import queue
from mccf.dashboard.shared.text import chart, frame_table
from mccf.errors import counted
from mccf.jobs.store import ACTIVE, Status
from mccf.online.registry import BASE_RATE
from mccf.online.results import Replay, Windows, curves
from mccf.online.source import EventSource
from mccf.report.figures.online import LABELS, SCORE_LABELS, learning_chart
from mccf.report.figures.results import reliability_chart
from mccf.report.figures.waiting import waiting_rows
from mccf.storage.disk import discard
from mccf.storage.files import DamagedFile


def curves_to_come(learners: list[str]) -> None:
    chart(waiting_rows([LABELS[name] for name in learners], "Log loss, as the events are replayed"), height=220)


def show_running(status: Status, learners: list[str], smoothing: int) -> None:
    if status.state in ACTIVE:
        with st.container(horizontal=True, vertical_alignment="bottom"):
            st.progress(min(status.fraction, 1.0), f"Replaying: {status.detail or 'starting'}")
            if st.button("Cancel", icon=":material/stop_circle:", key=f"cancel {status.job.key}"):
                queue().cancel([status.job])
                st.rerun()
        if windows := status.diagnostics.get("windows"):
            _curves(windows, smoothing)
        else:
            curves_to_come(learners)


def show_finished(path: Path, source: EventSource, smoothing: int) -> None:
    try:
        found = Replay.load(path)
    except DamagedFile:
        discard(path)
        st.rerun()
    pooled = found.table(base_rate=True)
    _say_who_wins(pooled)
    notes = source.notes + found.left_out()
    _curves(found.windows, smoothing)
    left, right = st.columns(2, gap="medium")
    with left:
        st.subheader("Over all events", anchor=False)
        shown = pooled.rename(index=LABELS, columns=SCORE_LABELS | {"events": "Events"}).rename_axis("Learner")
        frame_table(shown.reset_index(), "replay", " ".join(notes))
    with right:
        st.subheader("Do the chances hold?", anchor=False)
        chart(reliability_chart(found.calibration(), LABELS))


def _say_who_wins(pooled: pd.DataFrame) -> None:
    losses = pooled["log_loss"].drop(BASE_RATE)
    best = losses.idxmin()
    yardstick = pooled.loc[BASE_RATE, "log_loss"]
    digits = next((n for n in range(3, 7) if round(losses[best], n) != round(yardstick, n)), 3)
    figures = (
        f"log loss is **{losses[best]:.{digits}f}** over {counted(pooled['events'].iloc[0], 'event')}, "
        f"against {yardstick:.{digits}f} for always answering the base rate."
    )
    if losses[best] < yardstick:
        st.markdown(f"{LABELS[best]} predicts best: its {figures}")
    else:
        st.warning(
            f"**No learner beats the base rate.** {LABELS[best]} comes closest: its {figures} "
            "The base rate is the whole log's share of successes, which a learner has to find out as it goes.",
            icon=":material/warning:",
        )


def _curves(windows: Windows, smoothing: int) -> None:
    chart(learning_chart(curves(windows, "log_loss", smoothing), "log_loss"), "log-loss", height=260)
    for column, score in zip(st.columns(2), ("AUC", "accuracy"), strict=True):
        with column:
            chart(learning_chart(curves(windows, score, smoothing), score, legend=False), score, height=190)
