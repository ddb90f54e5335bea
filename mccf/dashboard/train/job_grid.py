"""The Train page's live view: a method-by-fold grid, failures, and learning curves."""

from collections import Counter
from dataclasses import replace
from html import escape
from itertools import groupby

import streamlit as st

from mccf.dashboard.shared import widgets
from mccf.dashboard.shared.activity import progress_bar
from mccf.dashboard.shared.launch import queue
from mccf.dashboard.shared.navigation import link
from mccf.dashboard.shared.text import chart, folded_warning, methods_in_brief, plain, problem, with_label
from mccf.dashboard.shared.workspace import Workspace
from mccf.dashboard.train.plan_form import method_label
from mccf.errors import counted
from mccf.experiments.experiment import Experiment
from mccf.experiments.plan import Plan
from mccf.jobs.job import FIT, FOLD, REPLAY, TRIAL, Job
from mccf.jobs.store import ACTIVE, State, Status
from mccf.report.figures.results import learning_curves
from mccf.settings import spelled_out

_STOPPED = (State.FAILED, State.CANCELLED)
_FILLS = {State.DONE: "#009E7333", State.FAILED: "#D55E0055", State.RUNNING: "#0072B255"}


def draw_jobs(space: Workspace, edited: Plan | None, statuses: list[Status]) -> None:
    """`edited` is the plan as the form now has it, or None while the form holds a mistake."""
    by_key = {status.job.key: status for status in statuses}
    by_method = {name: [by_key[job.key] for job in jobs] for name, jobs in space.jobs_by_method().items()}
    own = [status for of_method in by_method.values() for status in of_method]
    planned = {status.job.key for status in own}
    # A trial shows in the job that it searches for, and ends with it.
    others = [s for s in statuses if s.state in ACTIVE and s.job.key not in planned and s.job.kind != TRIAL]
    labels = {spec.name: spec.label for spec in space.experiment.able}
    grid, side = st.columns([7, 3])
    if by_method:
        grid.html(_grid(_rows(space.experiment, by_method), space.experiment.repeats > 1))
    with side:
        with st.container(gap="xsmall"):
            with st.container():  # always there, so that what follows keeps its place
                _show_stopped(space, edited, by_method)
            progress_bar(own)
            if others:
                counts = Counter(_elsewhere(status.job) for status in others)
                listed = "\n".join(f"- {plain(name)}: {count:,}" for name, count in counts.items())
                st.caption(f"Also in the queue: {counted(len(others), 'other job')}.", help=listed)
            _cancel_buttons(by_method, others, labels)
            if not any(status.state in ACTIVE for status in own):
                done = sum(status.state == State.DONE for status in own)
                st.markdown(f"**{done:,} of {counted(len(own), 'job')} done.** Each cell is one fit of a method.")
            if any(status.path for status in own):
                link("compare", "See the results so far")
        _curves(by_method, labels)


def _elsewhere(job: Job) -> str:
    """For a job that another page, an earlier plan or a command asked for."""
    if not job.traits.fits_a_model:
        return f"{'Replaying' if job.kind == REPLAY else 'Reading the reviews of'} {job.data_name}"
    name = f"{method_label(job.method)} on {job.data_name}"
    return f"{name}, with {spelled_out(job.settings)}" if job.settings else name


def _show_stopped(space: Workspace, edited: Plan | None, by_method: dict[str, list[Status]]) -> None:
    stopped = [method for method, own in by_method.items() if any(status.state in _STOPPED for status in own)]
    if stopped:
        with folded_warning(f"{methods_in_brief([method_label(method) for method in stopped])} did not finish"):
            for method in stopped:
                _offer_retry(space, edited, method, by_method[method])


def _offer_retry(space: Workspace, edited: Plan | None, method: str, statuses: list[Status]) -> None:
    if failed := [status for status in statuses if status.state == State.FAILED]:
        parts = ", ".join(status.job.part for status in failed)
        spec = space.method_spec(method)
        problem(f"{spec.label} failed ({parts}): {with_label(failed[0].detail, spec)}")
    clicked = st.button(
        f"Retry {plain(method_label(method))}",
        help="With the folds and settings that the form above now has.",
        disabled=edited is None or method not in edited.methods,
    )
    if clicked and edited is not None:
        space.adopt(edited, only=method)
        st.rerun()


def _heading(status: Status, seeds: bool) -> str:
    return status.job.part.capitalize() + (f", seed {status.job.seed}" if seeds else "")


def _rows(experiment: Experiment, by_method: dict[str, list[Status]]) -> list[tuple[str, list[Status]]]:
    """A tuned method has a second row, for its defaults."""
    rows = []
    for spec in experiment.able:
        own = by_method[spec.name]
        if spec.tuning:
            rows.append((spec.label, [status for status in own if status.job.tuning]))
        rows.append((replace(spec, tuning=None).label, [status for status in own if not status.job.tuning]))
    return rows


def _grid(labelled: list[tuple[str, list[Status]]], seeds: bool) -> str:
    # Only some methods have top-N jobs, and theirs are the longest rows.
    longest = max((own for _, own in labelled), key=len)
    headings = [_heading(status, seeds) for status in longest]
    groups = groupby(_group(status.job, seeds) for status in longest)
    head = "".join(f'<th colspan="{len(list(own))}">{group}</th>' for group, own in groups)
    rows = ""
    for label, own in labelled:
        cells = {_heading(status, seeds): _cell(status) for status in own}
        row = "".join(cells.get(heading, "<td></td>") for heading in headings)
        rows += f"<tr><td>{escape(label)}</td>{row}</tr>"
    return f'<div class="mccf-grid mccf-jobs"><table><tr><th>Method</th>{head}</tr>{rows}</table></div>'


def _group(job: Job, seeds: bool) -> str:
    if job.kind == FIT:
        return "All data"
    return ("Ratings, by fold" if job.kind == FOLD else "Top-N lists, by fold") + (
        f", seed {job.seed}" if seeds else ""
    )


def _cell(status: Status) -> str:
    text = {
        State.DONE: f"✓ {status.seconds:.{int(status.seconds < 10)}f} s",
        State.RUNNING: status.detail or "running",
        State.FAILED: "✗ failed",
        State.MISSING: "",
        State.QUEUED: "…",
        State.EARLIER: "earlier",
    }.get(status.state, status.state)
    if restarts := status.diagnostics.get("restarts"):
        text += f", {counted(restarts, 'restart')}"
    if dead := status.diagnostics.get("dead"):
        text += ", dead"
    fill = _FILLS.get(State.FAILED if dead else status.state, "#88888833")
    filled = max(status.fraction, 0.05) if status.state == State.RUNNING else 1
    style = f"background: linear-gradient(90deg, {fill} {filled:.0%}, #8882 0)" + (
        "" if status.state in _FILLS else "; opacity: 0.65"
    )
    title = f"{status.job.part.capitalize()}: {status.state}"
    return f'<td><div class="mccf-job" style="{style}" title="{title}">{escape(text)}</div></td>'


def _cancel_buttons(by_method: dict[str, list[Status]], others: list[Status], labels: dict[str, str]) -> None:
    active = [(labels[name], status) for name, own in by_method.items() for status in own if status.state in ACTIVE]
    groups = active + [(_elsewhere(status.job), status) for status in others]
    if not groups:
        return
    choices = {"Everything": [status.job for _, status in groups]}
    for label, status in groups:
        choices.setdefault(label, []).append(status.job)
    for label, status in active:
        choices.setdefault(f"{label}, {_heading(status, True).lower()}", []).append(status.job)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        chosen = widgets.lasting_select("to cancel", "Jobs to cancel", choices, width=160)
        jobs = choices.get(chosen or "", [])
        # Each choice has a button of its own, so that a press can't reach the jobs of another.
        if st.button("Cancel", f"cancel {chosen}", icon=":material/stop_circle:", disabled=not jobs) and jobs:
            queue().cancel(jobs)
            st.rerun()
    if not jobs:
        st.caption("The chosen jobs have ended.")


def _curves(by_method: dict[str, list[Status]], labels: dict[str, str]) -> None:
    networks = {}
    for method, own in by_method.items():
        folds = {
            _heading(s, False): s.diagnostics.get("curves", {})
            for s in own
            if s.job.kind == FOLD and (s.job.seed, s.job.tuning) == (own[0].job.seed, own[0].job.tuning)
        }
        for network in dict.fromkeys(name for curves in folds.values() for name in curves):
            networks[f"{labels[method]}: {network.lower()}"] = folds, network
    if networks:
        shown = st.selectbox("Learning curves", list(networks), key="network")
        figure = learning_curves(*networks[shown])
        figure.layout.showlegend = False
        chart(figure, "learning-curves", height=180)
        st.caption("Solid is validation error and dotted training error, on a scale of 1 to 5. A colour is a fold.")
