"""What the cache holds."""

from dataclasses import replace

import pandas as pd

from mccf.jobs.job import Job
from mccf.jobs.stamp import current_stamp
from mccf.jobs.store import State, Status, Store
from mccf.settings import as_typed
from mccf.storage.files import file_version


def inventory(store: Store) -> list[Status]:
    statuses = store.statuses(store.all_jobs())
    for index, status in enumerate(statuses):
        if status.state == State.DONE and status.job.stamp != current_stamp(status.job.code, status.job.method):
            statuses[index] = replace(status, state=State.EARLIER)
    return sorted(statuses, key=lambda s: (s.job.data_name, s.job.method, s.job.kind, s.job.seed, s.job.fold or 0))


def job_table(statuses: list[Status]) -> pd.DataFrame:
    rows = [
        (
            status.job.key[:8],
            status.job.data_name,
            status.job.method,
            status.job.part,
            _settings(status.job),
            status.state,
            f"{status.fraction:.0%} {status.detail}" if status.state == State.RUNNING else status.detail,
            status.seconds,
            _bytes(status),
            str(status.path or ""),
        )
        for status in statuses
    ]
    return pd.DataFrame(
        rows, columns=["id", "data", "method", "job", "settings", "state", "detail", "seconds", "bytes", "path"]
    )


def _settings(job: Job) -> str:
    settings = {"seed": job.seed, **job.settings, **job.chosen}
    return " ".join(f"{name}={as_typed(value)}" for name, value in settings.items())


def _bytes(status: Status) -> int:
    version = file_version(status.path) if status.path else None
    _, size = version or (0, 0)
    return size
