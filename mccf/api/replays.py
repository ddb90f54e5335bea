"""Replaying an event log and predicting a grouped test file, for Python, the command and the page."""

from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from mccf.context import Context
from mccf.data.datasets.catalogue import files_of
from mccf.data.reading.files import Source
from mccf.data.reading.reader import errors_about
from mccf.data.reading.sheets import open_table
from mccf.errors import MccfError, whole_number
from mccf.experiments.running import run_one
from mccf.jobs.backends.in_process import run_here
from mccf.jobs.client import default_queue
from mccf.jobs.job import REPLAY, Job
from mccf.jobs.stamp import current_stamp
from mccf.jobs.store import ACTIVE, State
from mccf.messages import Text
from mccf.online.events import Log
from mccf.online.options import LogOptions
from mccf.online.registry import named_learners
from mccf.online.results import Replay
from mccf.online.source import EventSource, open_events
from mccf.report.files import frame_writer
from mccf.report.progress import job_progress_bars, progress_bars
from mccf.storage.files import PathLike
from mccf.storage.inputs import check_outputs, protect_input

if TYPE_CHECKING:
    from mccf.online.session import Session

MAX_BATCH = 1_000_000


@LogOptions.document
def replay(
    events: Any,
    learners: Any = None,
    batch: int = 1,
    *,
    threshold: float | None = None,
    resume: PathLike | None = None,
    save: PathLike | None = None,
    keep: bool | None = None,
    output: PathLike | None = None,
    progress: bool = True,
    **columns: str | None,
) -> Replay:
    """Predict each event of a log, then learn from it, so that every prediction is of something unseen.

    The summary is cached, and shared with the dashboard. With your own learners, or with `resume`, `save`,
    `keep` or `output`, the replay always runs, and holds every prediction unless `keep` is False.

    Parameters
    ----------
    events
        A path, a data set's name, a DataFrame or `Ratings`.
    learners
        Names or your own learners, in a list or in a dict by name. The default is all of ours.
        Your own stay as they are: copies are trained.
    batch
        Outcomes are withheld until this many events are predicted.
    threshold
        For ratings, the least that counts as a success. A log of outcomes refuses it.
    resume, save
        Files of the learners' state, to start from and to write at the end.
    keep
        Whether the result holds every prediction.
    output
        A .csv or .parquet file for every prediction.
    progress
        Whether to show a progress bar.
    **columns
        The options for reading the log, which follow.
    {options}

    Returns
    -------
    Replay
        `table()` has each learner's accuracy, AUC and log loss, and `curves()` has them over time.
        `left_out()` says which rows were merged or set aside.
        `learners` holds the trained copies of your own, by name.

    Raises
    ------
    MccfError
        If the log can't be read, an option doesn't apply to it, a learner is unknown or predicts no probability, or
        an output would replace an input.

    Examples
    --------
    >>> log = pd.DataFrame({"user": ["ann", "bob"] * 3, "item": list("aabbcc"), "outcome": [1, 0] * 3})
    >>> replay(log, ["bayes"], progress=False).table()["events"].tolist()
    [6]
    """
    protect_input(*files_of(events))
    check_outputs([output, save])
    check_outputs([output], inputs=[resume])  # only the new state may replace the resumed one
    source = open_events(events, threshold, **columns)
    named = named_learners(learners)
    batch = whole_number("batch", batch, 1, MAX_BATCH)
    replay_here = partial(_replay_here, source, named, batch, progress)
    if resume or save or keep or output or _custom_learners(named):
        return replay_here(keep=keep is not False, resume=resume, save=save, output=output)

    job = replay_job(source, list(named), batch)
    queue = default_queue()
    (status,) = queue.store.statuses([job])
    if status.state not in (State.DONE, *ACTIVE):
        with progress_bars(progress) as update:  # one job gains nothing from a runner, and starting one takes seconds
            run_here(queue.store, job, source, partial(update, "replay"))
    with job_progress_bars(progress) as show:
        cached = run_one(job, source, queue, show, Replay.load)

    def compute_rows() -> pd.DataFrame:
        return replay_here(keep=True).rows

    return Replay(cached.header, cached.arrays, None if keep is False else compute_rows, source.notes)


def replay_job(source: EventSource, learners: list[str], batch: int) -> Job:
    """Return the job that replays a log with these built-in learners."""
    return Job(
        REPLAY,
        source.digest,
        method=",".join(learners),
        settings={"batch": batch, "columns": source.options},
        seed=0,
        split=None,
        fold=None,
        stamp=current_stamp(REPLAY, ""),
        data_name=source.name,
        effort=5,
        memory=5e8,
    )


def _replay_here(
    source: EventSource,
    named: dict[str, Any],
    batch: int,
    progress: bool,
    *,
    keep: bool = False,
    resume: PathLike | None = None,
    save: PathLike | None = None,
    output: PathLike | None = None,
) -> Replay:
    """Replay in this process, without the cache."""
    from mccf.online.replay import replay_log  # Numba is slow to load

    session = _start_session(named, resume)
    frames = []
    with progress_bars(progress) as update, frame_writer(output) as write:

        def record(log: Log, predictions: dict[str, np.ndarray]) -> None:
            frame = pd.DataFrame({"line": log.lines, "outcome": log.outcomes, **predictions})
            write(frame)
            if keep:
                frames.append(frame)

        context = Context(lambda step: update("replay", step.fraction, step.stage))
        header, arrays = replay_log(source, session, batch, context, record if keep or output else None)
    if save is not None:
        session.save(save)
    load_rows = partial(pd.concat, frames) if keep else None
    return Replay(header, arrays, load_rows, source.notes, _custom_learners(named))


def predict_groups(
    groups: Source, learner: Any = "bayes", resume: PathLike | None = None, *, return_learner: bool = False
) -> Any:
    """Predict a file in the grouped test layout, learning from each group's outcomes as they are revealed.

    Parameters
    ----------
    groups
        A file or DataFrame with users, items, row_id, group_num and prior_group_answers_correct. In that column,
        a group's first row lists the outcomes of the group before it.
    learner
        A name, or your own learner, which stays as it is: a copy is trained.
    resume
        A state that `replay` saved, to start from.
    return_learner
        Whether to return the trained copy of your own learner too.

    Returns
    -------
    DataFrame
        row_id, and in answered_correctly each question's probability. With `return_learner`, this and the copy.

    Raises
    ------
    MccfError
        If a column is missing, a group's rows are apart, or the revealed outcomes don't fit the group before.

    Examples
    --------
    >>> groups = pd.DataFrame({"row_id": [0, 1], "group_num": [0, 1], "user_id": 7, "content_id": [5, 6]})
    >>> groups["prior_group_answers_correct"] = ["[]", "[1]"]
    >>> (predict_groups(groups)["answered_correctly"] > 0.5).tolist()
    [False, True]
    """
    from mccf.online import groups as grouped_layout  # Numba is slow to load

    protect_input(groups)
    named = named_learners([learner])
    (custom,) = named.values()
    if return_learner and custom is None:
        raise MccfError(
            Text("{return_learner} is for a learner of your own, and {name!r} is one of ours.", name=learner)
        )
    session = _start_session(named, resume)
    with errors_about(groups):
        predictions = grouped_layout.predict_groups(open_table(groups), session)
    return (predictions, custom) if return_learner else predictions


def _custom_learners(named: dict[str, Any]) -> dict[str, Any]:
    return {name: learner for name, learner in named.items() if learner is not None}


def _start_session(named: dict[str, Any], resume: PathLike | None) -> "Session":
    from mccf.online.session import Session  # Numba is slow to load

    session = Session(named)
    if resume is not None:
        session.resume(resume)
    return session
