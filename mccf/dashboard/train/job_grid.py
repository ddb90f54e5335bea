"""Draw the Train page's live view: a grid of methods by folds, failures, and learning curves."""

from collections import Counter
from dataclasses import replace
from html import escape
from itertools import chain, groupby
from typing import Any

import streamlit as st

from mccf.dashboard.shared import widgets
from mccf.dashboard.shared.activity import progress_bar
from mccf.dashboard.shared.launch import queue
from mccf.dashboard.shared.navigation import link
from mccf.dashboard.shared.text import chart, folded_warning, methods_in_brief, plain, problem
from mccf.dashboard.shared.workspace import Workspace
from mccf.dashboard.train.plan_form import method_label
from mccf.errors import counted
from mccf.experiments.experiment import Experiment
from mccf.experiments.plan import Plan
from mccf.jobs.job import FIT, FOLD, REPLAY, TRIAL, Job
from mccf.jobs.store import ACTIVE, State, Status
from mccf.report.figures.results import learning_curves
from mccf.settings import format_settings

StatusesByMethod = dict[str, list[Status]]

_STOPPED = (State.FAILED, State.CANCELLED)
_FILLS = {State.DONE: "#009E7333", State.FAILED: "#D55E0055", State.RUNNING: "#0072B255"}
_IDLE_FILL = "#88888833"
_STATE_TEXTS = {State.FAILED: "✗ failed", State.MISSING: "", State.QUEUED: "…", State.OUTDATED: "earlier"}


def draw_jobs(space: Workspace, edited: Plan | None, statuses: list[Status]) -> None:
    """Draw the state of the plan's jobs. `edited` is the plan in the form, or None while that holds a mistake."""
    by_key = {status.job.key: status for status in statuses}
    by_method = {}
    for method, jobs in space.jobs_by_method().items():
        by_method[method] = [by_key[job.key] for job in jobs]
    planned = list(chain.from_iterable(by_method.values()))
    others = _other_active_jobs(statuses, planned)
    labels = {method.name: method.label for method in space.experiment.runnable}

    grid, side = st.columns([7, 3])
    if by_method:
        grid.html(_grid_html(space.experiment, by_method))
    with side:
        with st.container(gap="xsmall"):
            with st.container():  # always there, so that what follows keeps its place
                _draw_stopped(space, edited, by_method)
            progress_bar(planned)
            _draw_other_jobs(others)
            _draw_cancel_controls(by_method, others, labels)
            _draw_summary(planned)
        _draw_learning_curves(by_method, labels)


def _other_active_jobs(statuses: list[Status], planned: list[Status]) -> list[Job]:
    """Return the waiting and running jobs that another page, an earlier plan or a command asked for."""
    planned_keys = {status.job.key for status in planned}
    active = [status.job for status in statuses if status.state in ACTIVE]
    # A trial shows in the job that it searches for, and ends with it.
    return [job for job in active if job.key not in planned_keys and job.kind != TRIAL]


def _other_job_label(job: Job) -> str:
    if job.kind == REPLAY:
        return f"Replaying {job.data_name}"
    if not job.traits.fits_a_model:
        return f"Reading the reviews of {job.data_name}"
    label = f"{method_label(job.method)} on {job.data_name}"
    return f"{label}, with {format_settings(job.settings)}" if job.settings else label


def _draw_other_jobs(others: list[Job]) -> None:
    if not others:
        return
    counts = Counter(map(_other_job_label, others))
    lines = [f"- {plain(label)}: {count:,}" for label, count in counts.items()]
    st.caption(f"Also in the queue: {counted(len(others), 'other job')}.", help="\n".join(lines))


def _draw_summary(planned: list[Status]) -> None:
    if not any(status.state in ACTIVE for status in planned):
        done = sum(status.state == State.DONE for status in planned)
        st.markdown(f"**{done:,} of {counted(len(planned), 'job')} done.** Each cell is one fit of a method.")
    if any(status.path for status in planned):
        link("compare", "See the results so far")


def _draw_stopped(space: Workspace, edited: Plan | None, by_method: StatusesByMethod) -> None:
    """Warn of the methods whose jobs failed or were cancelled, and offer to retry each."""
    stopped = []
    for method, statuses in by_method.items():
        if any(status.state in _STOPPED for status in statuses):
            stopped.append(method)
    if not stopped:
        return
    labels = [method_label(method) for method in stopped]
    with folded_warning(f"{methods_in_brief(labels)} did not finish"):
        for method in stopped:
            _offer_retry(space, edited, method, by_method[method])


def _offer_retry(space: Workspace, edited: Plan | None, method: str, statuses: list[Status]) -> None:
    failed = [status for status in statuses if status.state == State.FAILED]
    if failed:
        parts = ", ".join(status.job.part for status in failed)
        label = space.method_spec(method).label
        problem(f"{label} failed ({parts}): " + failed[0].detail)
    clicked = st.button(
        f"Retry {plain(method_label(method))}",
        help="With the settings that the form above now has for it. Other changes wait for Train.",
        disabled=edited is None or method not in edited.methods,
    )
    if clicked and edited is not None:
        space.adopt(space.plan.with_settings_of(method, edited), only=method)
        st.rerun()


def _grid_rows(experiment: Experiment, by_method: StatusesByMethod) -> list[tuple[str, list[Status]]]:
    """Return each row's label and jobs. A tuned method has a second row, for its defaults."""
    rows = []
    for method in experiment.runnable:
        statuses = by_method[method.name]
        if method.tuning:
            tuned = [status for status in statuses if status.job.tuning]
            rows.append((method.label, tuned))
        untuned = [status for status in statuses if not status.job.tuning]
        rows.append((replace(method, tuning=None).label, untuned))
    return rows


def _grid_html(experiment: Experiment, by_method: StatusesByMethod) -> str:
    rows = _grid_rows(experiment, by_method)
    with_seed = experiment.repeats > 1
    # Only some methods have top-N jobs, and theirs are the longest rows.
    longest = max((statuses for _, statuses in rows), key=len)
    columns = [_job_label(status.job, with_seed) for status in longest]

    head = ""
    for heading, group in groupby(_heading(status.job, with_seed) for status in longest):
        head += f'<th colspan="{len(list(group))}">{heading}</th>'
    body = ""
    for label, statuses in rows:
        cells = {_job_label(status.job, with_seed): _cell_html(status) for status in statuses}
        row = "".join(cells.get(column, "<td></td>") for column in columns)
        body += f"<tr><td>{escape(label)}</td>{row}</tr>"
    return f'<div class="mccf-grid mccf-jobs"><table><tr><th>Method</th>{head}</tr>{body}</table></div>'


def _job_label(job: Job, with_seed: bool) -> str:
    label = job.part.capitalize()
    return f"{label}, seed {job.seed}" if with_seed else label


def _heading(job: Job, with_seed: bool) -> str:
    """Return the heading over the group of columns that a job is in."""
    if job.kind == FIT:
        return "All data"
    heading = "Ratings, by fold" if job.kind == FOLD else "Top-N lists, by fold"
    return f"{heading}, seed {job.seed}" if with_seed else heading


def _cell_text(status: Status) -> str:
    if status.state == State.DONE:
        decimals = 1 if status.seconds < 10 else 0
        text = f"✓ {status.seconds:.{decimals}f} s"
    elif status.state == State.RUNNING:
        text = status.detail or "running"
    else:
        text = _STATE_TEXTS.get(status.state, status.state)
    restarts = status.diagnostics.get("restarts")
    if restarts:
        text += f", {counted(restarts, 'restart')}"
    if status.diagnostics.get("dead"):
        text += ", dead"
    return text


def _cell_html(status: Status) -> str:
    """Return a job's cell, which fills with colour as the job runs."""
    shown_state = State.FAILED if status.diagnostics.get("dead") else status.state
    fill = _FILLS.get(shown_state, _IDLE_FILL)
    filled = max(status.fraction, 0.05) if status.state == State.RUNNING else 1
    style = f"background: linear-gradient(90deg, {fill} {filled:.0%}, #8882 0)"
    if status.state not in _FILLS:
        style += "; opacity: 0.8"
    title = f"{status.job.part.capitalize()}: {status.state}"
    return f'<td><div class="mccf-job" style="{style}" title="{title}">{escape(_cell_text(status))}</div></td>'


def _cancel_choices(by_method: StatusesByMethod, others: list[Job], labels: dict[str, str]) -> dict[str, list[Job]]:
    """Group the active jobs in each way that they can be cancelled: all, by method, and one by one."""
    active = []
    for method, statuses in by_method.items():
        active += [(labels[method], status.job) for status in statuses if status.state in ACTIVE]
    labelled = active + [(_other_job_label(job), job) for job in others]
    choices = {"Everything": [job for _, job in labelled]}
    for label, job in labelled:
        choices.setdefault(label, []).append(job)
    for label, job in active:
        part = _job_label(job, with_seed=True).lower()
        choices.setdefault(f"{label}, {part}", []).append(job)
    return choices


def _draw_cancel_controls(by_method: StatusesByMethod, others: list[Job], labels: dict[str, str]) -> None:
    choices = _cancel_choices(by_method, others, labels)
    if not choices["Everything"]:
        return
    with st.container(horizontal=True, vertical_alignment="bottom"):
        chosen = widgets.lasting_select("to cancel", "Jobs to cancel", choices, width=160)
        jobs = choices.get(chosen or "", [])
        # Each choice has a button of its own, so that a press can't cancel the jobs of another.
        clicked = st.button("Cancel", f"cancel {chosen}", icon=":material/stop_circle:", disabled=not jobs)
        if clicked and jobs:
            queue().cancel(jobs)
            st.rerun()
    if not jobs:
        st.caption("The chosen jobs have ended.")


def _curves_by_fold(statuses: list[Status]) -> dict[str, dict[str, Any]]:
    """Return each fold's learning curves by network, for the seed and the tuning of a method's first job."""
    first = statuses[0].job
    by_fold = {}
    for status in statuses:
        job = status.job
        if job.kind == FOLD and job.seed == first.seed and job.tuning == first.tuning:
            by_fold[_job_label(job, with_seed=False)] = status.diagnostics.get("curves", {})
    return by_fold


def _draw_learning_curves(by_method: StatusesByMethod, labels: dict[str, str]) -> None:
    choices = {}
    for method, statuses in by_method.items():
        by_fold = _curves_by_fold(statuses)
        for network in chain.from_iterable(by_fold.values()):
            choices[f"{labels[method]}: {network.lower()}"] = by_fold, network
    if not choices:
        return
    shown = st.selectbox("Learning curves", list(choices), key="network")
    figure = learning_curves(*choices[shown])
    figure.layout.showlegend = False
    chart(figure, "learning-curves", height=180)
    st.caption("Solid is validation error and dotted training error, on a scale of 1 to 5. A colour is a fold.")
