"""From a job's description to the code that runs it, and that code's stamp."""

from collections.abc import Callable
from typing import Any

from mccf.context import Context, Part
from mccf.errors import MccfError
from mccf.jobs.compute import compute
from mccf.jobs.job import Job, code_stamp
from mccf.models.registry import METHODS, make_model


def current_stamp(kind: str, method: str) -> str | None:
    """None for a method that is not ours."""
    return code_stamp("mccf.jobs.compute", METHODS[method].module) if method in METHODS else None


def run_job(job: Job, load_input: Callable[[], Any], context: Context) -> Part:
    if job.stamp != current_stamp(job.kind, job.method):
        raise MccfError(
            "The worker runs another version of mccf or its libraries than the program that asked. Restart that program."
        )
    return compute(job, make_model(job.method, **job.settings), load_input(), context)
