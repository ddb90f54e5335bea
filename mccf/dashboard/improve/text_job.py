"""The job that reads text with an encoder, or a great deal of it. The page goes on without it meanwhile."""

from dataclasses import replace
from functools import partial

import streamlit as st

from mccf.api.corpora import corpus_job, usable_encoder
from mccf.dashboard.shared.activity import progress_with_cancel, watch
from mccf.dashboard.shared.launch import queue
from mccf.dashboard.shared.text import plain, problem
from mccf.dashboard.shared.workspace import Workspace
from mccf.data.datasets.saved_work import change_saved_work, saved_work
from mccf.errors import MccfError
from mccf.insight.findings import Findings
from mccf.insight.text.encoder import DEFAULT_ENCODER, DEFAULT_ENCODER_SIZE, check_encoder
from mccf.jobs.job import Job
from mccf.jobs.store import State
from mccf.messages import worded


def is_text_ready(space: Workspace) -> bool:
    """Say whether the themes can be had without waiting for a job."""
    job = _text_job(space)
    return job is None or _state(job) == State.DONE


def show_text_job(space: Workspace) -> None:
    """Start the job if need be, and show its progress. One that failed or was cancelled waits to be asked for again."""
    job = _text_job(space)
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
    if "encoder" in job.settings:
        st.button("Go on without the encoder", on_click=_remember_encoder, args=(space, None))


def encoder_choice(space: Workspace, findings: Findings) -> None:
    """Say how the text was read, with the button that adds the sentence encoder or takes it away."""
    encoder = findings.theme_choices.encoder
    with st.container(horizontal=True, vertical_alignment="center"):
        for note in findings.said.notes:
            st.caption(plain(worded(note, offered=())), width="content")
        if encoder:
            label = "Stop using the sentence encoder"
            st.button(label, help=plain(encoder), type="tertiary", on_click=_remember_encoder, args=(space, None))
            return
        label = f"Read all languages, and tone better (downloads {DEFAULT_ENCODER_SIZE} once)"
        explanation = f"It uses {DEFAULT_ENCODER} from Hugging Face. Your reviews stay on this machine."
        is_wanted = st.button(label, help=explanation, icon=":material/translate:")
    if is_wanted:
        try:
            check_encoder(DEFAULT_ENCODER)
        except MccfError as error:
            problem(error, as_warning=True)
        else:
            _remember_encoder(space, DEFAULT_ENCODER)
            st.rerun()


def _remember_encoder(space: Workspace, encoder: str | None) -> None:
    change_saved_work(space.ratings, lambda work: replace(work, encoder=encoder))


def _text_job(space: Workspace) -> Job | None:
    return corpus_job(space.ratings, usable_encoder(space.ratings, saved_work(space.ratings).encoder))


def _state(job: Job) -> State:
    (status,) = queue().poll([job])
    return status.state
