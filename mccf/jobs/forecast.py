"""How far some jobs have come, and how long the rest will take."""

from collections import defaultdict
from collections.abc import Sequence

from mccf.jobs.store import ACTIVE, State, Status

_FAR_ENOUGH_TO_TIME = 0.15


def seconds_left(statuses: Sequence[Status]) -> float:
    """A guess from each job's usual effort, corrected by the time that its method's other jobs took."""
    paces = _paces(statuses)
    left = [paces.get(s.job.method, 1) * s.job.effort * (1 - s.fraction) for s in statuses if s.state in ACTIVE]
    return max(sum(left) / _workers(statuses), max(left, default=0))


def overall_fraction(statuses: Sequence[Status]) -> float:
    done = sum(s.job.effort * (s.fraction if s.state in ACTIVE else 1) for s in statuses)
    return min(1.0, done / (sum(status.job.effort for status in statuses) or 1))


def _paces(statuses: Sequence[Status]) -> dict[str, float]:
    """By method, the seconds that a unit of effort takes here. A tuned job has many times a plain one's effort."""
    seconds: dict[str, float] = defaultdict(float)
    efforts: dict[str, float] = defaultdict(float)
    for status in statuses:
        if status.fraction > _FAR_ENOUGH_TO_TIME and status.state in (State.DONE, State.RUNNING):
            seconds[status.job.method] += status.seconds / status.fraction
            efforts[status.job.method] += status.job.effort
    return {method: seconds[method] / effort for method, effort in efforts.items() if effort}


def _workers(statuses: Sequence[Status]) -> int:
    """One for each running job. But all searches run at once, and their trials share the cores."""
    running = [status.job for status in statuses if status.state == State.RUNNING]
    if running and not any(job.tuning for job in running):
        return len(running)
    from joblib import cpu_count  # slow to load

    return cpu_count()
