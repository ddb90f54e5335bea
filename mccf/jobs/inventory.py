"""List all the jobs that a cache holds."""

from dataclasses import replace

import pandas as pd

from mccf.jobs.job import Job
from mccf.jobs.stamp import current_stamp
from mccf.jobs.store import State, Status, Store
from mccf.settings import format_setting
from mccf.storage.files import file_version

_COLUMNS = ["id", "data", "method", "job", "settings", "state", "detail", "seconds", "bytes", "path"]


def inventory(store: Store) -> list[Status]:
    """Return the status of every job in the store, sorted by data set and method."""
    statuses = [_marked_if_outdated(status) for status in store.statuses(store.all_jobs())]
    return sorted(statuses, key=_listing_order)


def job_table(statuses: list[Status]) -> pd.DataFrame:
    """Return a frame with a row for each job."""
    return pd.DataFrame([_row(status) for status in statuses], columns=_COLUMNS)


def _marked_if_outdated(status: Status) -> Status:
    job = status.job
    if status.state == State.DONE and job.stamp != current_stamp(job.stamp_kind, job.method):
        return replace(status, state=State.OUTDATED)
    return status


def _listing_order(status: Status) -> tuple[object, ...]:
    job = status.job
    return job.data_name, job.method, job.kind, job.seed, job.fold or 0


def _row(status: Status) -> dict[str, object]:
    job = status.job
    detail = str(status.detail)
    if status.state == State.RUNNING:
        detail = f"{status.fraction:.0%} {detail}"
    return {
        "id": job.key[:8],
        "data": job.data_name,
        "method": job.method,
        "job": job.part,
        "settings": _settings_text(job),
        "state": status.state,
        "detail": detail,
        "seconds": status.seconds,
        "bytes": _result_bytes(status),
        "path": str(status.path or ""),
    }


def _settings_text(job: Job) -> str:
    settings = {"seed": job.seed, **job.settings, **job.chosen}
    return " ".join(f"{name}={format_setting(value)}" for name, value in settings.items())


def _result_bytes(status: Status) -> int:
    version = file_version(status.path) if status.path else None
    _, size = version or (0, 0)
    return size
