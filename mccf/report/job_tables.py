"""The table of the cache's jobs, in which a search's many trials can take one row."""

from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import replace

import pandas as pd

from mccf.errors import counted
from mccf.jobs.inventory import job_table
from mccf.jobs.job import TRIAL
from mccf.jobs.store import State, Status
from mccf.report.answer import Table

_STATES_BY_URGENCY = (State.RUNNING, State.QUEUED, State.FAILED, State.CANCELLED, State.DONE)


def job_list(statuses: list[Status], word: Callable[[str], str] = str, fold_trials: bool = True) -> Table:
    """Describe the jobs as a table. `word` puts the reason for a failure into an interface's words."""
    worded_statuses = [replace(status, detail=word(status.detail)) for status in statuses]
    frame = job_table(worded_statuses)
    if fold_trials:
        frame = _with_trials_folded(frame, statuses)
    return Table.of(frame, digits=1).without("bytes", "path")


def _with_trials_folded(frame: pd.DataFrame, statuses: list[Status]) -> pd.DataFrame:
    """Replace all the trials of a method on a data set with one row."""
    groups: dict[object, list[int]] = defaultdict(list)
    for position, status in enumerate(statuses):
        job = status.job
        group = (job.data, job.method) if job.kind == TRIAL else position
        groups[group].append(position)

    rows = frame.to_dict("records")
    folded_rows = []
    for positions in groups.values():
        first = positions[0]
        row = rows[first]
        if statuses[first].job.kind == TRIAL:
            row |= _trials_summary(frame.iloc[positions])
        folded_rows.append(row)
    return pd.DataFrame(folded_rows, columns=frame.columns)


def _trials_summary(trials: pd.DataFrame) -> dict[str, object]:
    counts = Counter(trials["state"])
    most_urgent = next(state for state in (*_STATES_BY_URGENCY, *counts) if state in counts)
    breakdown = ", ".join(f"{count:,} {state}" for state, count in counts.items())
    return {
        "id": "",
        "job": counted(len(trials), "trial"),
        "settings": "",
        "state": most_urgent,
        "detail": breakdown if len(counts) > 1 else "",
        "seconds": trials["seconds"].sum(),
        "bytes": trials["bytes"].sum(),
        "path": "",
    }
