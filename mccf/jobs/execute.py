"""The one way in which a job runs. A back end only decides where, and gives it a `Link` to the store."""

import math
import pickle
import time
import traceback
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Any

from filelock import FileLock

from mccf.context import Artifact, Context, Progress
from mccf.data.ratings import Ratings
from mccf.errors import MccfError
from mccf.jobs.compute import compute
from mccf.jobs.job import CORPUS, REPLAY, TRIAL, Job, digest
from mccf.jobs.stamp import current_stamp
from mccf.jobs.store import State, Store
from mccf.models.base import Model
from mccf.models.registry import make_model
from mccf.online.registry import named_learners
from mccf.online.source import EventSource
from mccf.storage.disk import discard
from mccf.storage.files import DamagedFile, read_arrays, write_arrays, writing
from mccf.storage.records import write_json

_SECONDS_BETWEEN_REPORTS = 0.3
_OUR_FOLDER = Path(__file__).parents[1]


class Unwanted(Exception):
    """The job's ticket is gone."""


class Link:
    """How a running job gets its data and reaches whoever wants it. Any of these may raise Unwanted."""

    def load(self) -> Any:
        raise NotImplementedError

    def report(self, progress: dict[str, Any]) -> None:
        """`progress` holds a Status's fields."""

    def deliver(self, job: Job, result: Artifact) -> None:
        raise NotImplementedError

    def reuse(self, description: dict[str, Any], make: Callable[[], Artifact]) -> Artifact:
        return make()


def execute(job: Job, link: Link, model: Model | None = None) -> None:
    """`model` is for a user's own, and is fitted in place. Ours are made from the job's description."""
    context = Context(_throttled(link.report, job), link.reuse)
    context.report(Progress(0))
    if job.stamp != current_stamp(job.code, job.method):
        raise MccfError(
            "The worker runs another version of mccf or its libraries than the program that asked. "
            "Restart that program, or give the cluster the same versions."
        )
    if job.kind in _WITHOUT_A_MODEL:
        results: Any = [(job, _WITHOUT_A_MODEL[job.kind](job, link.load(), context))]
    else:
        model = make_model(job.method, **job.settings) if model is None else model
        if job.chosen:
            model.settings = model.Options.parse(str(model), model.settings.changed() | job.chosen)
        work = _trial if job.kind == TRIAL else compute
        results = work(job, model, link.load(), context)
    for done, (header, arrays) in results:
        link.deliver(done, (header | {"job": done.stored()}, arrays))


def attempt(job: Job, link: Link, pickled_model: bytes | None) -> str | None:
    """Whatever goes wrong becomes this job's reason for failing, and no other's. None if it is done or unwanted."""
    try:
        execute(job, link, pickle.loads(pickled_model) if pickled_model else None)
    except Unwanted:
        return None
    except (Exception, SystemExit) as error:
        return describe(error, with_traceback=pickled_model is not None)
    return None


def describe(error: BaseException, with_traceback: bool = False) -> str:
    if isinstance(error, MccfError):
        return str(error)
    if isinstance(error, MemoryError):
        return "It ran out of memory."
    summary = f"{type(error).__name__}: {error}"
    if not with_traceback:
        traceback.print_exception(error)  # into the runner's log
        return summary
    frames = traceback.extract_tb(error.__traceback__)
    theirs = [frame for frame in frames if not Path(frame.filename).is_relative_to(_OUR_FOLDER)]
    return "".join(
        [f"{summary}\nTraceback (most recent call last):\n", *traceback.format_list(theirs or frames)]
    ).strip()


class StoreLink(Link):
    """For a queued job, in any process that can reach the store."""

    def __init__(self, store: Store, job: Job) -> None:
        self.store = store
        self.job = job

    def load(self) -> Any:
        path = self.store.input_path(self.job)
        try:
            return EventSource.load(path, self.job.settings["columns"]) if self.job.kind == REPLAY else _ratings(path)
        except DamagedFile:
            # Whoever waits for this job finds it gone, and asks again with a fresh copy of the data.
            discard(path)
            self.store.withdraw(self.job)
            raise Unwanted from None

    def report(self, progress: dict[str, Any]) -> None:
        self._check_wanted()
        with suppress(MccfError):  # the next report will do
            write_json(self.store.progress_path(self.job), progress)

    def deliver(self, job: Job, result: Artifact) -> None:
        self._check_wanted()
        self.store.finish(job, result)

    def reuse(self, description: dict[str, Any], make: Callable[[], Artifact]) -> Artifact:
        job = self.job
        if job.owner:
            return make()  # the stamp doesn't cover a user's code
        key = digest([job.side_data, job.split, job.fold, job.stamp, description])
        path = self.store.root / "parts" / f"{job.data}-{key}.npz"
        with writing(path), FileLock(path.with_suffix(".lock")):
            with suppress(DamagedFile):
                return read_arrays(path, "part")
            part = make()
            write_arrays(path, "part", *part)
            return part

    def conclude(self, failure: str | None) -> None:
        if failure is not None:
            self.store.stop(self.job, State.FAILED, failure)
        discard(self.store.progress_path(self.job))

    def _check_wanted(self) -> None:
        if not self.store.is_wanted(self.job):
            raise Unwanted


def _trial(job: Job, model: Model, ratings: Ratings, context: Context) -> Iterator[tuple[Job, Artifact]]:
    from mccf.jobs.trial import run_trial

    yield job, run_trial(job, model, ratings, context)


def _replay(job: Job, source: EventSource, context: Context) -> Artifact:
    from mccf.online.replay import replay_log
    from mccf.online.session import Session

    return replay_log(source, Session(named_learners(job.method)), job.settings["batch"], context)


def _corpus(job: Job, ratings: Ratings, context: Context) -> Artifact:
    from mccf.insight.text.corpus import read_corpus

    started = time.perf_counter()
    # The stored copy of the data serves every data set with these ratings, whatever each calls its items.
    ratings = replace(ratings, about=replace(ratings.about, item_noun=job.settings["item_noun"]))
    corpus = read_corpus(ratings, lambda fraction: context.report(Progress(fraction, "reading the reviews")))
    header, arrays = corpus.stored()
    return header | {"fit_seconds": time.perf_counter() - started, "diagnostics": {}}, arrays


_WITHOUT_A_MODEL: dict[str, Callable[[Job, Any, Context], Artifact]] = {REPLAY: _replay, CORPUS: _corpus}


def _throttled(send: Callable[[dict[str, Any]], None], job: Job) -> Callable[[Progress], None]:
    """Pass a fit's progress on, a few times a second at most. Any search before it counts as work done."""
    started = time.monotonic() - sum(trial["seconds"] for trial in job.trials)
    searched = len(job.trials)
    last = -math.inf

    def report(progress: Progress) -> None:
        nonlocal last
        if time.monotonic() - last > _SECONDS_BETWEEN_REPORTS:
            last = time.monotonic()
            send(
                {
                    "fraction": (searched + min(float(progress.fraction), 1.0)) / (searched + 1),
                    "seconds": last - started,
                    "detail": progress.stage,
                    "diagnostics": {"curves": progress.curves, "restarts": progress.restarts, **progress.extra},
                }
            )

    return report


_ratings = lru_cache(1)(Ratings.load)  # a worker's jobs are mostly on the same data
