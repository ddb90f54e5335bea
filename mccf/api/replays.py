"""Replays for Python, the command and the page: one call, and what it returns."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from mccf.context import Context
from mccf.data.datasets.catalogue import files_of
from mccf.data.reading.files import Source
from mccf.data.reading.reader import naming, open_table
from mccf.errors import MccfError, whole_number
from mccf.experiments.running import run_one
from mccf.jobs.backends.in_process import run_here
from mccf.jobs.client import default_queue
from mccf.jobs.job import REPLAY, Job
from mccf.jobs.stamp import current_stamp
from mccf.jobs.store import ACTIVE, State
from mccf.online.registry import named_learners
from mccf.online.results import Replay
from mccf.online.source import EventSource, open_events
from mccf.report.files import frame_writer
from mccf.report.progress import bars, job_bars
from mccf.storage.files import PathLike
from mccf.storage.inputs import check_outputs, protect

MAX_BATCH = 1_000_000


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
    """Predict each event, then learn from it. `batch` withholds outcomes until that many events are predicted.

    The summary is cached, and shared with the dashboard. With your own learners, or with `resume`, `save`,
    `keep` or `output`, the replay always runs, and holds every prediction unless `keep` is False.
    Your own learners stay as they are: copies are trained, and the result's `learners` holds them by name.
    """
    protect(*files_of(events))
    check_outputs([output, save])
    check_outputs([output], inputs=[resume])  # only the new state may replace the resumed one
    source = open_events(events, threshold, **columns)
    named = named_learners(learners)
    batch = whole_number("batch", batch, 1, MAX_BATCH)
    if resume or save or keep or output or any(own is not None for own in named.values()):
        return _here(source, named, batch, progress, keep=keep is not False, resume=resume, save=save, output=output)
    job = replay_job(source, list(named), batch)
    queue = default_queue()
    if queue.store.statuses([job])[0].state not in (State.DONE, *ACTIVE):
        with bars(progress) as update:  # one job gains nothing from a runner, and starting one takes seconds
            run_here(queue.store, job, source, partial(update, "replay"))
    with job_bars(progress) as show:
        found = run_one(job, source, queue, show, Replay.load)
    rows = None if keep is False else lambda: _here(source, named, batch, progress, keep=True)._kept
    return Replay(found.header, found.arrays, rows, source.notes)


def replay_job(source: EventSource, learners: list[str], batch: int) -> Job:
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


def _here(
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
    """Replay in this process."""
    from mccf.online.replay import replay_log

    session = _session(named, resume)
    kept = []
    with bars(progress) as update, frame_writer(output) as write:

        def record(log: Any, predictions: dict[str, np.ndarray]) -> None:
            write(frame := pd.DataFrame({"line": log.lines, "outcome": log.outcomes, **predictions}))
            if keep:
                kept.append(frame)

        context = Context(lambda step: update("replay", step.fraction, step.stage))
        header, arrays = replay_log(source, session, batch, context, record if keep or output else None)
    if save is not None:
        session.save(save)
    trained = {name: own for name, own in named.items() if own is not None}
    return Replay(header, arrays, (lambda: pd.concat(kept)) if keep else None, source.notes, trained)


def predict_groups(
    groups: Source, learner: Any = "bayes", resume: PathLike | None = None, *, return_learner: bool = False
) -> Any:
    """Predict a file in the grouped test layout, learning from each group's outcomes as they are revealed.

    The result is a DataFrame. Your own learner stays as it is: a copy is trained, and with `return_learner`
    the result is the DataFrame and that copy.
    """
    from mccf.online import groups as layout

    protect(groups)
    named = named_learners([learner])
    (own,) = named.values()
    if return_learner and own is None:
        raise MccfError(f"`return_learner=` is for a learner of your own, and {learner!r} is one of ours.")
    session = _session(named, resume)
    with naming(groups):
        predictions = layout.predict_groups(open_table(groups), session)
    return (predictions, own) if return_learner else predictions


def _session(named: dict[str, Any], resume: PathLike | None) -> Any:
    from mccf.online.session import Session

    session = Session(named)
    if resume is not None:
        session.resume(resume)
    return session
