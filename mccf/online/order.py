"""When each outcome may be revealed. Timestamps order events within a user only."""

import numpy as np

from mccf.compiled import jit, kernel, prefetch
from mccf.errors import MccfError
from mccf.online.events import Log

_AHEAD = 24


def in_time_order(log: Log) -> Log:
    """Put each user's events in the order of their times, within that user's own places in the log,
    and bring a bundle (one user's events with one time) together at its first event."""
    if _first_disorder(log.users, log.times, np.full(log.users.max(initial=0) + 1, -np.inf)) < 0:
        return log
    timed = np.flatnonzero(~np.isnan(log.times))
    places = timed[np.argsort(log.users[timed], kind="stable")]
    rows = timed[np.lexsort((log.times[timed], log.users[timed]))]
    opens = np.append(True, (np.diff(log.users[rows]) != 0) | (np.diff(log.times[rows]) != 0))
    place = np.arange(len(log))
    place[rows] = places[opens][np.cumsum(opens) - 1]
    return log[np.argsort(place, kind="stable")]


def check_order(log: Log, latest: np.ndarray) -> None:
    """`latest` holds each user's last revealed time, and is moved on."""
    if (row := _first_disorder(log.users, log.times, latest)) >= 0:
        raise MccfError(
            f"The event on line {log.lines[row]} is not later than "
            "one of the same user's that was already learned from. "
            "Sort the log by user and time, give each event once, or set `time=` to none to take the rows as they come."
        )


@kernel
def _first_disorder(users: np.ndarray, times: np.ndarray, latest: np.ndarray) -> int:
    for row in range(len(users)):
        user = users[row]
        time = times[row]
        if time <= latest[user] and not (row and users[row - 1] == user and times[row - 1] == time):
            return row
        if not np.isnan(time):
            latest[user] = time
    return -1


@jit
def group_ends(users: np.ndarray, times: np.ndarray, batch: int) -> np.ndarray:
    """Outcomes are revealed once `batch` events are predicted, but never inside a bundle.

    The last event closes no group, since its bundle may go on in the next block.
    """
    ends = np.empty(len(users), np.int64)
    count = 0
    start = 0
    for row in range(1, len(users)):
        if row - start >= batch and not (users[row] == users[row - 1] and times[row] == times[row - 1]):
            ends[count] = row
            count += 1
            start = row
    return ends[:count]


@kernel
def rates_so_far(
    codes: np.ndarray, outcomes: np.ndarray, ends: np.ndarray, tallies: np.ndarray, rates: np.ndarray
) -> None:
    """Each event's success rate over the revealed events with its code. Events past the last end are not revealed."""
    start = 0
    for group in range(len(ends) + 1):
        end = ends[group] if group < len(ends) else len(codes)
        for row in range(start, end):
            prefetch(tallies, 2 * codes[min(row + _AHEAD, len(codes) - 1)])
            seen = tallies[codes[row], 0]
            rates[row] = tallies[codes[row], 1] / seen if seen else 0.5
        if group < len(ends):
            for row in range(start, end):
                tallies[codes[row], 0] += 1
                tallies[codes[row], 1] += outcomes[row]
        start = end
