"""The job that reads a large data set's text. The page starts it, and goes on without it meanwhile."""

from functools import partial

import streamlit as st

from mccf.api.corpora import corpus_job
from mccf.dashboard.shared.activity import progress_with_cancel, watch
from mccf.dashboard.shared.launch import queue
from mccf.dashboard.shared.text import problem
from mccf.dashboard.shared.workspace import Workspace
from mccf.jobs.job import Job
from mccf.jobs.store import State


def is_text_ready(space: Workspace) -> bool:
    """Say whether the themes can be had without waiting for a job."""
    job = corpus_job(space.ratings)
    return job is None or _state(job) == State.DONE


def show_text_job(space: Workspace) -> None:
    """Start the job if need be, and show its progress. One that failed or was cancelled waits to be asked for again."""
    job = corpus_job(space.ratings)
    if job is None:
        return
    if _state(job) in (State.MISSING, State.OUTDATED):
        queue().submit([job], space.ratings)
    (status,) = watch([job], partial(progress_with_cancel, doing="Reading what the reviews say"))
    if status.state == State.DONE:
        st.rerun()  # it ended while the page was being drawn
    if status.state == State.FAILED:
        problem("The reviews' text could not be read: " + status.detail, as_warning=True)
    elif status.state == State.CANCELLED:
        st.info("Reading the reviews' text was cancelled, so there are no themes or quotes.")
    else:
        return
    if st.button("Read the text again", icon=":material/refresh:"):
        queue().submit([job], space.ratings)
        st.rerun()


def _state(job: Job) -> State:
    (status,) = queue().poll([job])
    return status.state
