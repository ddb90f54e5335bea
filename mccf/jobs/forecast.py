"""Estimate how far some jobs have come, and how long the rest will take."""

from collections import defaultdict
from collections.abc import Sequence

from mccf.jobs.job import Job
from mccf.jobs.store import ACTIVE, State, Status

_FAR_ENOUGH_TO_TIME = 0.15  # the fraction of a job after which its pace is trusted
_SECONDS_A_TRIAL = 0.1  # beside its fit: to propose, queue, score and store it


def seconds_left(statuses: Sequence[Status]) -> float:
    """Estimate the time left from each job's usual effort, corrected by the time that its method's other jobs took."""
    paces = _paces(statuses)
    remaining = []
    for status in statuses:
        if status.state in ACTIVE:
            pace = paces.get(status.job.method, 1)
            remaining.append(pace * _effort(status.job) * (1 - status.fraction))
    longest = max(remaining, default=0)
    return max(sum(remaining) / _workers(statuses), longest)


def overall_fraction(statuses: Sequence[Status]) -> float:
    """Return the share of the jobs' effort that is behind them. A job that has stopped counts in full."""
    effort_done = 0.0
    for status in statuses:
        fraction = status.fraction if status.state in ACTIVE else 1
        effort_done += status.job.effort * fraction
    total_effort = sum(status.job.effort for status in statuses)
    return min(1.0, effort_done / (total_effort or 1))


def _effort(job: Job) -> float:
    trials = job.tuning["trials"] if job.tuning else 0
    return job.effort + _SECONDS_A_TRIAL * trials


def _paces(statuses: Sequence[Status]) -> dict[str, float]:
    """Return the seconds that a unit of effort takes on this machine, by method."""
    seconds: dict[str, float] = defaultdict(float)
    efforts: dict[str, float] = defaultdict(float)
    for status in statuses:
        # Searches all start at once and wait for each other's trials, so their clocks don't show the machine's pace.
        is_timed = status.state in (State.DONE, State.RUNNING) and not status.job.tuning
        if is_timed and status.fraction > _FAR_ENOUGH_TO_TIME:
            seconds[status.job.method] += status.seconds / status.fraction
            efforts[status.job.method] += status.job.effort
    return {method: seconds[method] / effort for method, effort in efforts.items() if effort}


def _workers(statuses: Sequence[Status]) -> int:
    """Guess the number of workers: one per running job, or the cores if searches run, as they all start at once."""
    running = [status.job for status in statuses if status.state == State.RUNNING]
    if running and not any(job.tuning for job in running):
        return len(running)
    from joblib import cpu_count  # slow to load

    return cpu_count()
