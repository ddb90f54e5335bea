"""The Online page's choice of log, and its curves."""

from pathlib import Path

import streamlit as st

from mccf.dashboard.shared import url, widgets
from mccf.dashboard.shared.launch import queue
from mccf.dashboard.shared.public_data import offer
from mccf.dashboard.shared.text import chart, frame_table, plain
from mccf.data.datasets import catalogue
from mccf.data.reading.files import Upload
from mccf.jobs.store import ACTIVE, Status
from mccf.online import demo
from mccf.online.results import Replay, Windows, curves
from mccf.online.source import EventSource, open_events
from mccf.report.figures.online import LABELS, SCORE_LABELS, learning_chart
from mccf.report.figures.results import reliability_chart
from mccf.storage.disk import discard
from mccf.storage.files import DamagedFile, file_version

_UPLOAD = "Upload a log"


def choose_log() -> EventSource | None:
    entries = catalogue.entries(events=True)
    names = [name for name, entry in entries.items() if entry.present or name == "ednet"]
    with st.sidebar:
        about = "Ratings with dates are a log too."
        name = widgets.select("log", "Event log", [*names, _UPLOAD], help=about, resets=["success"])
    if url.value("log") not in (None, name):
        return None  # the address names a log that is not here, and the page says so
    if name == _UPLOAD:
        file = st.file_uploader(
            "A row an event: user, item and an outcome of 0 or 1. A skill and a timestamp are used if given."
        )
        return None if file is None else _source(Upload(file.name, file.getvalue()), None, file.file_id)
    entry = entries[name]
    if entry.path is None and name != "demo":
        if offer(name):
            st.rerun()
        return None
    st.caption(f":orange-badge[demo] {demo.CREDIT}" if name == "demo" else plain(entry.credit))
    threshold = None
    if entry.path is not None and entry.path.name != "answers.csv":
        with st.sidebar:
            question = "A success is a rating of at least"
            threshold = widgets.number("success", question, step=0.5, format="%g", placeholder="4 on five stars")
    with st.spinner("Opening the log"):
        return open_log(entry, threshold)


def open_log(entry: catalogue.Entry, threshold: float | None) -> EventSource:
    return _source(entry.name, threshold, (entry.name, str(entry.path), entry.path and file_version(entry.path)))


@st.cache_resource(max_entries=3, show_spinner=False)
def _source(_events: str | Upload, threshold: float | None, key: object) -> EventSource:
    return open_events(_events, threshold)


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
