"""From a job's description to the code that runs it, and that code's stamp."""

from functools import lru_cache
from pathlib import Path
from typing import Any

from mccf.context import Artifact, Context
from mccf.data.ratings import Ratings
from mccf.errors import MccfError
from mccf.jobs.compute import compute
from mccf.jobs.job import REPLAY, Job, code_stamp
from mccf.models.registry import METHODS, make_model
from mccf.online.registry import LEARNERS, named_learners
from mccf.online.source import EventSource


def current_stamp(kind: str, method: str) -> str | None:
    """None for a method that is not ours."""
    if kind == REPLAY:
        return code_stamp("mccf.online.replay", *(f"mccf.online.{name}" for name in LEARNERS if name != "mean"))
    return code_stamp("mccf.jobs.compute", METHODS[method].module) if method in METHODS else None


def load_input(job: Job, path: Path) -> Any:
    return EventSource.load(path, job.settings["columns"]) if job.kind == REPLAY else _ratings(path)


def run_job(job: Job, data: Any, context: Context) -> Artifact:
    if job.stamp != current_stamp(job.kind, job.method):
        raise MccfError(
            "The worker runs another version of mccf or its libraries than the program that asked. "
            "Restart that program."
        )
    if job.kind != REPLAY:
        return compute(job, make_model(job.method, **job.settings), data, context)
    from mccf.online.replay import replay_log
    from mccf.online.session import Session

    header, arrays = replay_log(data, Session(named_learners(job.method)), job.settings["batch"], context)
    return header | {"job": job.stored()}, arrays


_ratings = lru_cache(1)(Ratings.load)  # a worker's jobs are mostly on the same data
