"""Jobs in progress, on any page. Pages only read the store, and poll it while something is running."""

import time
from collections.abc import Callable

import streamlit as st

from mccf.dashboard.shared.launch import queue
from mccf.dashboard.shared.navigation import link
from mccf.dashboard.shared.text import folded_warning, in_page_words, methods_in_brief, problem, with_page_labels
from mccf.dashboard.shared.workspace import Workspace
from mccf.errors import MccfError, counted
from mccf.experiments.comparison import Comparison
from mccf.experiments.experiment import Experiment
from mccf.jobs.forecast import overall_fraction, seconds_left
from mccf.jobs.job import Job
from mccf.jobs.store import ACTIVE, State, Status
from mccf.report.progress import format_duration

_POLL_SECONDS = 1
_SECONDS_BETWEEN_REDRAWS = 4  # of a whole page, whose charts take the cores from the jobs


def watch(jobs: list[Job], draw: Callable[[list[Status]], None], each_result: bool = True) -> list[Status]:
    """Keep drawing the jobs' state. The whole page redraws as results come in, or else only at the end."""
    at_start = queue().poll(jobs)
    waiting = sum(status.state in ACTIVE for status in at_start)
    first = [at_start]
    drawn_at = time.monotonic()

    @st.fragment(run_every=_POLL_SECONDS if waiting else None)
    def live() -> None:
        try:
            statuses = first.pop() if first else queue().poll(jobs)
            left = sum(status.state in ACTIVE for status in statuses)
            is_due = each_result and time.monotonic() - drawn_at > _SECONDS_BETWEEN_REDRAWS
            if left != waiting and (is_due or not left or not waiting):
                st.rerun()
            draw(statuses)
        except MccfError as error:
            problem(error)

    live()
    return at_start


def progress_bar(statuses: list[Status], doing: str = "Training") -> None:
    """Draw a bar with the time left, while any of the jobs is active."""
    if any(status.state in ACTIVE for status in statuses):
        done = sum(status.state == State.DONE for status in statuses)
        left = format_duration(seconds_left(statuses))
        state = f"{done} of {len(statuses)} jobs done" if len(statuses) > 1 else doing
        text = f"{state}, about {left} left. It goes on if you close this tab."
        st.progress(overall_fraction(statuses), text)


def progress_with_cancel(statuses: list[Status], doing: str = "Training") -> None:
    """Draw the bar beside a button that cancels these jobs."""
    active = [status.job for status in statuses if status.state in ACTIVE]
    if active:
        with st.container(horizontal=True, vertical_alignment="bottom"):
            progress_bar(statuses, doing)
            if st.button("Cancel", icon=":material/stop_circle:", key=f"cancel {statuses[0].job.key}"):
                queue().cancel(active)
                st.rerun()


def show_cautions(experiment: Experiment, statuses: list[Status]) -> None:
    """Say which of the methods that are still to be trained will take long."""
    to_train = {status.job.key for status in statuses if status.state != State.DONE}
    slow = [
        spec
        for spec in experiment.runnable
        if spec.name in experiment.slow_fit_warnings and any(job.key in to_train for job in experiment.jobs[spec.name])
    ]
    if slow:
        with folded_warning(f"{methods_in_brief([spec.label for spec in slow])} will take long", "hourglass_top"):
            for spec in slow:
                caution = in_page_words(experiment.slow_fit_warnings[spec.name])
                st.warning(caution, icon=":material/hourglass_top:")


def show_failures(experiment: Experiment, reasons: dict[str, str], with_link: bool = False) -> None:
    """Say which methods were refused, failed or were cancelled, and on a click why."""
    specs = [spec for spec in experiment.methods if spec.name in reasons]
    if not specs:
        return
    outcome = "can't run on this data" if reasons.keys() <= experiment.refusals.keys() else "did not finish"
    with folded_warning(f"{methods_in_brief([spec.label for spec in specs])} {outcome}"):
        for spec in specs:
            reason = reasons[spec.name]
            if not with_page_labels(reason).startswith(spec.label):
                reason = f"{spec.label}: " + reason
            problem(reason, as_warning=True)
        if with_link:
            link("train", "Change the methods or their settings")


def results_or_button(
    space: Workspace, experiment: Experiment | None = None, label: str = "Train the methods"
) -> Comparison | None:
    """Return the results so far. Draw a bar while more are coming, a button for the rest, and any failures."""
    is_the_plan = experiment is None
    experiment = experiment or space.experiment
    jobs = experiment.all_jobs
    with st.container(horizontal=True, vertical_alignment="center"):
        statuses = watch(jobs, progress_with_cancel)
        results = space.results(experiment, statuses)
        untrained = sum(status.state not in (State.DONE, *ACTIVE) for status in statuses)
        if untrained:
            left = f"Still to be trained: {untrained:,} of {counted(len(jobs), 'job')}."
            if results.runs:
                clicked = st.button("Train the rest", help=left)
            else:
                clicked = st.button(label, type="primary")
                st.caption(f"{left} You can use the other pages meanwhile.", width="content")
            if clicked:
                space.start(space.all_jobs() if is_the_plan else jobs)
                st.rerun()
            show_cautions(experiment, statuses)
        show_failures(experiment, results.failures, with_link=is_the_plan)
    return results if results.runs else None
