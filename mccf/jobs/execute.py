"""Execute one job. Every back end comes through here, and differs only in the `Link` that it provides."""

import math
import pickle
import time
import traceback
from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path

from mccf.context import Artifact, Context, Progress
from mccf.data.ratings import Ratings
from mccf.errors import MccfError
from mccf.jobs.compute import compute
from mccf.jobs.job import CORPUS, REPLAY, TRIAL, Job
from mccf.jobs.links import JobWithdrawn, Link
from mccf.jobs.stamp import current_stamp
from mccf.jobs.store import JobProgress
from mccf.models.base import Model
from mccf.models.registry import make_model
from mccf.online.registry import named_learners
from mccf.online.source import EventSource

_SECONDS_BETWEEN_REPORTS = 0.3
_OUR_FOLDER = Path(__file__).parents[1]


def execute(job: Job, link: Link, model: Model | None = None) -> None:
    """Compute the job and deliver its results. A user's `model` is fitted in place; ours are made from the job."""
    context = Context(_progress_reporter(job, link), link.reuse)
    context.report(Progress(0))
    if job.stamp != current_stamp(job.stamp_kind, job.method):
        raise MccfError(
            "The worker runs another version of mccf or its libraries than the program that asked.",
            "Restart that program, or give the cluster the same versions.",
        )
    for finished_job, (header, arrays) in _results(job, link, model, context):
        link.deliver(finished_job, (header | {"job": finished_job.stored()}, arrays))


def attempt(job: Job, link: Link, pickled_model: bytes | None) -> str | None:
    """Execute the job, and return why it failed, or None if it is done or withdrawn. No error reaches other jobs."""
    try:
        model = pickle.loads(pickled_model) if pickled_model else None
        execute(job, link, model)
    except JobWithdrawn:
        return None
    except (Exception, SystemExit) as error:
        return failure_message(error, with_traceback=pickled_model is not None)
    return None


def failure_message(error: BaseException, with_traceback: bool = False) -> str:
    """Return what to tell the user of an error. The traceback shows their own code, if it went through any."""
    if isinstance(error, MccfError):
        return error.message
    if isinstance(error, MemoryError):
        return "It ran out of memory."
    summary = f"{type(error).__name__}: {error}"
    if not with_traceback:
        traceback.print_exception(error)  # into the runner's log
        return summary
    frames = traceback.extract_tb(error.__traceback__)
    user_frames = [frame for frame in frames if not Path(frame.filename).is_relative_to(_OUR_FOLDER)]
    lines = "".join(traceback.format_list(user_frames or frames))
    return f"{summary}\nTraceback (most recent call last):\n{lines}".strip()


def _results(job: Job, link: Link, model: Model | None, context: Context) -> Iterable[tuple[Job, Artifact]]:
    """Do the work of the job's kind. A kind whose modules are slow to load imports them for itself."""
    if job.kind == REPLAY:
        return [(job, _replay(job, link.load(), context))]
    if job.kind == CORPUS:
        return [(job, _corpus(job, link.load(), context))]

    if model is None:
        model = make_model(job.method, **job.settings)
    if job.chosen:
        model.settings = model.Options.parse(str(model), model.settings.changed() | job.chosen)
    if job.kind == TRIAL:
        from mccf.jobs.trial import run_trial

        return [(job, run_trial(job, model, link.load(), context))]
    return compute(job, model, link.load(), context)


def _replay(job: Job, source: EventSource, context: Context) -> Artifact:
    from mccf.online.replay import replay_log
    from mccf.online.session import Session

    session = Session(named_learners(job.method))
    return replay_log(source, session, job.settings["batch"], context)


def _corpus(job: Job, ratings: Ratings, context: Context) -> Artifact:
    from mccf.insight.text.corpus import read_corpus

    started = time.perf_counter()
    # The stored copy of the data serves every data set with these ratings, whatever each calls its items.
    about = replace(ratings.about, item_noun=job.settings["item_noun"])
    ratings = replace(ratings, about=about)

    def report(fraction: float) -> None:
        context.report(Progress(fraction, "reading the reviews"))

    corpus = read_corpus(ratings, report, job.settings.get("encoder"))
    header, arrays = corpus.stored()
    return header | {"fit_seconds": time.perf_counter() - started, "diagnostics": {}}, arrays


def _progress_reporter(job: Job, link: Link) -> Callable[[Progress], None]:
    """Return a function that passes a fit's progress to the link, a few times a second at most.

    The trials of any search before the fit count as work done.
    """
    trials_done = len(job.trials)
    started = time.monotonic() - sum(trial["seconds"] for trial in job.trials)
    last_report = -math.inf

    def report(progress: Progress) -> None:
        nonlocal last_report
        now = time.monotonic()
        if now - last_report <= _SECONDS_BETWEEN_REPORTS:
            return
        last_report = now
        fit_fraction = min(float(progress.fraction), 1.0)
        fraction = (trials_done + fit_fraction) / (trials_done + 1)
        diagnostics = {"curves": progress.curves, "restarts": progress.restarts, **progress.extra}
        link.report(JobProgress(fraction, now - started, progress.stage, diagnostics))

    return report
