"""How far some jobs have come, and how long the rest will take."""

import os
from collections.abc import Sequence

from mccf.jobs.store import ACTIVE, State, Status


def seconds_left(statuses: Sequence[Status]) -> float:
    """A guess from the time that each method's other jobs took, or else from its usual effort."""
    measured: dict[str, list[float]] = {}
    for status in statuses:
        if status.fraction > 0.15 and status.state in (State.DONE, State.RUNNING):
            measured.setdefault(status.job.method, []).append(status.seconds / status.fraction)
    usual = {method: sum(times) / len(times) for method, times in measured.items()}
    left = []
    for status in statuses:
        if status.state in ACTIVE:
            left.append(usual.get(status.job.method, status.job.effort) * (1 - status.fraction))
    workers = sum(status.state == State.RUNNING for status in statuses) or os.cpu_count() or 1
    return max(sum(left) / workers, max(left, default=0))


def overall_fraction(statuses: Sequence[Status]) -> float:
    done = sum(s.job.effort * (s.fraction if s.state in ACTIVE else 1) for s in statuses)
    return min(1.0, done / (sum(status.job.effort for status in statuses) or 1))
