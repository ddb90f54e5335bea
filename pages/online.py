"""The Online page: replay an event log, and see how fast each learner learns."""

import streamlit as st

from mccf.api.replays import MAX_BATCH, replay_job
from mccf.dashboard.online import show_finished, show_placeholder, show_running
from mccf.dashboard.online_logs import choose_log, for_this_page
from mccf.dashboard.shared import widgets
from mccf.dashboard.shared.activity import watch
from mccf.dashboard.shared.launch import queue
from mccf.dashboard.shared.navigation import page
from mccf.dashboard.shared.text import problem
from mccf.jobs.store import ACTIVE, State
from mccf.online.registry import LEARNERS

with page("How fast do models learn from a stream?"):
    with st.container():
        source = choose_log()
    with st.container(horizontal=True, vertical_alignment="bottom", gap="medium"):
        labels = {name: learner.label for name, learner in LEARNERS.items()}
        chosen = widgets.pills("learners", "Learners", labels, default=list(LEARNERS))
        batch_help = "Outcomes are withheld until this many events have been predicted."
        batch = widgets.number("batch", "Batch size", 1, MAX_BATCH, 1, help=batch_help, width=160)
        smoothing_help = "The windows in each average, as many on one side as on the other."
        smoothing = widgets.slider("smoothing", "Smoothing", 1, 41, 9, step=2, help=smoothing_help, width=240)
    if source is None or not chosen:
        st.stop()

    learners = [name for name in LEARNERS if name in chosen]  # in one order, so that the job has one key
    job = replay_job(source, learners, batch)
    (status,) = watch([job], lambda statuses: show_running(statuses[0], chosen, smoothing))
    if status.state == State.FAILED:
        problem("The replay failed: " + for_this_page(status.detail))
    if status.state == State.OUTDATED:
        st.warning("This replay is from an earlier version.")
    if status.state not in (State.DONE, *ACTIVE):
        with st.container(horizontal=True, vertical_alignment="center"):
            clicked = st.button("Replay", type="primary", icon=":material/play_arrow:")
            st.markdown("Each event is predicted first and learned from afterwards, so every score is on unseen data.")
        if status.path is None:
            show_placeholder(chosen)
        if clicked:
            queue().submit([job], source)
            st.rerun()
    if status.path is not None:
        show_finished(status.path, source, smoothing)
