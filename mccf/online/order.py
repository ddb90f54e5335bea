"""The order of events, when each outcome may be revealed, and the success rates that are known until then.

Timestamps order events within a user only. A *bundle* is one user's events with the same time. A *group* is a run of
events that are all predicted before any of their outcomes is revealed.
"""

import numpy as np

from mccf.compiled import inner, jit, kernel, prefetch
from mccf.errors import MccfError
from mccf.messages import Text
from mccf.online.events import Log

_AHEAD = 24


def in_time_order(log: Log) -> Log:
    """Sort each user's events by time, among that user's own positions in the log. A bundle meets at its first."""
    no_times_yet = np.full(log.users.max(initial=0) + 1, -np.inf)
    if _first_disorder(log.users, log.times, no_times_yet) < 0:
        return log
    timed = np.flatnonzero(~np.isnan(log.times))
    by_user = timed[np.argsort(log.users[timed], kind="stable")]
    by_user_and_time = timed[np.lexsort((log.times[timed], log.users[timed]))]
    user_changes = np.diff(log.users[by_user_and_time]) != 0
    time_changes = np.diff(log.times[by_user_and_time]) != 0
    starts_bundle = np.append(True, user_changes | time_changes)

    bundle_positions = by_user[starts_bundle]
    positions = np.arange(len(log))
    positions[by_user_and_time] = bundle_positions[np.cumsum(starts_bundle) - 1]
    return log[np.argsort(positions, kind="stable")]


def check_order(log: Log, latest: np.ndarray) -> None:
    """Refuse an event that is not later than its user's last revealed time. `latest` holds those, and is updated."""
    row = _first_disorder(log.users, log.times, latest)
    if row >= 0:
        raise MccfError(
            f"The event on line {log.lines[row]} is not later than "
            "one of the same user's that was already learned from.",
            Text(
                "Sort the log by user and time, give each event once, "
                "or set {time} to none to take the rows as they come."
            ),
        )


@inner
def _continues_bundle(users: np.ndarray, times: np.ndarray, row: int) -> bool:
    return row > 0 and users[row] == users[row - 1] and times[row] == times[row - 1]


@kernel
def _first_disorder(users: np.ndarray, times: np.ndarray, latest: np.ndarray) -> int:
    """Return the first row that is out of order, or -1."""
    for row in range(len(users)):
        user = users[row]
        time = times[row]
        if time <= latest[user] and not _continues_bundle(users, times, row):
            return row
        if not np.isnan(time):
            latest[user] = time
    return -1


@jit
def group_ends(users: np.ndarray, times: np.ndarray, batch: int) -> np.ndarray:
    """Return the position at which each group ends: after `batch` events, but never inside a bundle.

    The last event closes no group, since its bundle may go on in the next block.
    """
    ends = np.empty(len(users), np.int64)
    count = 0
    start = 0
    for row in range(1, len(users)):
        if row - start >= batch and not _continues_bundle(users, times, row):
            ends[count] = row
            count += 1
            start = row
    return ends[:count]


@kernel
def rates_so_far(
    codes: np.ndarray, outcomes: np.ndarray, ends: np.ndarray, tallies: np.ndarray, rates: np.ndarray
) -> None:
    """Fill in each event's success rate over the revealed events with its code, and update the `tallies` of those.

    Events past the last end are not revealed.
    """
    start = 0
    for group in range(len(ends) + 1):
        end = ends[group] if group < len(ends) else len(codes)
        for row in range(start, end):
            prefetch(tallies, 2 * codes[min(row + _AHEAD, len(codes) - 1)])
            n_revealed = tallies[codes[row], 0]
            rates[row] = tallies[codes[row], 1] / n_revealed if n_revealed else 0.5
        if group < len(ends):
            for row in range(start, end):
                tallies[codes[row], 0] += 1
                tallies[codes[row], 1] += outcomes[row]
        start = end
