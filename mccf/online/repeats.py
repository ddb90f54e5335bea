"""Rows that repeat an event, as in logs that write an answer once for each of its skills.

A learner that took such a row for a new event would be asked for an outcome that it has just been told.
"""

import copy
from dataclasses import replace

import numpy as np
import pandas as pd

from mccf.data.reading.table import Column
from mccf.online.events import Log
from mccf.online.numbering import Numbering

_NO_ID = 0
_REMEMBERED_EVENTS = 2**20


class RepeatFinder:
    """Finds the repeats in a log, block after block.

    A row repeats an event if it has that event's user, item, outcome and time, and either
    - has the same event id, or
    - follows it directly, with another skill and no other event id.

    So a row that has the event's first skill again is a new attempt, unless its id says otherwise.
    """

    def __init__(self, skill_numbering: Numbering, earlier: Log) -> None:
        """Start on a log. `earlier` ends with the event before the log's first row, if a replay is resumed."""
        self._skill_numbering = copy.deepcopy(skill_numbering)  # learners must not get codes for the repeats' skills
        self._run_start = earlier[-1:]
        self._run_start_id = np.full(len(self._run_start), _NO_ID, np.uint64)
        self._fingerprints = np.empty(0, np.uint64)

    def find(self, rows: Log, kept: np.ndarray, skill: Column | None, event_id: Column | None) -> np.ndarray:
        """Return whether each row is a repeat. `kept` marks those rows in the columns, which hold a whole block."""
        is_repeat = np.zeros(len(rows), bool)
        if not len(rows):
            return is_repeat
        ids = np.full(len(rows), _NO_ID, np.uint64)
        if event_id is not None:
            ids = _hashed(event_id)[kept]
            is_repeat |= self._has_known_id(rows, ids)
        if skill is not None:
            skills = self._skill_numbering.codes(skill.values, skill.codes[kept])
            is_repeat |= self._adds_a_skill(replace(rows, skills=skills), ids)
        return is_repeat

    def _has_known_id(self, rows: Log, ids: np.ndarray) -> np.ndarray:
        has_id = ids != _NO_ID
        events = pd.DataFrame(
            {"id": ids, "user": rows.users, "item": rows.items, "outcome": rows.outcomes, "time": rows.times}
        )
        new = pd.util.hash_pandas_object(events[has_id], index=False).to_numpy()
        fingerprints = np.concatenate([self._fingerprints, new])
        is_known = pd.Index(fingerprints).duplicated()
        is_repeat = np.zeros(len(rows), bool)
        is_repeat[has_id] = is_known[len(self._fingerprints) :]
        self._fingerprints = fingerprints[~is_known][-_REMEMBERED_EVENTS:]
        return is_repeat

    def _adds_a_skill(self, rows: Log, ids: np.ndarray) -> np.ndarray:
        n_carried = len(self._run_start)  # the last block's last run may go on in this one
        rows = self._run_start + rows
        ids = np.concatenate([self._run_start_id, ids])

        # A run is a series of rows that differ in nothing but their skill.
        continues_run = _is_like_the_row_before(rows, ids)
        run_starts = np.flatnonzero(~continues_run)
        followers = np.flatnonzero(continues_run)
        run_of_follower = np.searchsorted(run_starts, followers) - 1
        first_skills = rows.skills[run_starts[run_of_follower]]
        skills = rows.skills[followers]
        is_repeat = np.zeros(len(rows), bool)
        is_repeat[followers] = (skills != first_skills) & (skills >= 0) & (first_skills >= 0)

        self._run_start = rows[run_starts[-1:]]
        self._run_start_id = ids[-1:]
        return is_repeat[n_carried:]


def _is_like_the_row_before(rows: Log, ids: np.ndarray) -> np.ndarray:
    same_user = rows.users[1:] == rows.users[:-1]
    same_item = rows.items[1:] == rows.items[:-1]
    after = 1 + np.flatnonzero(same_user & same_item)
    before = after - 1
    same_outcome = rows.outcomes[after] == rows.outcomes[before]
    both_untimed = np.isnan(rows.times[after]) & np.isnan(rows.times[before])
    same_time = (rows.times[after] == rows.times[before]) | both_untimed
    lacks_an_id = (ids[after] == _NO_ID) | (ids[before] == _NO_ID)
    no_other_id = (ids[after] == ids[before]) | lacks_an_id
    is_alike = np.zeros(len(rows), bool)
    is_alike[after] = same_outcome & same_time & no_other_id
    return is_alike


def _hashed(column: Column) -> np.ndarray:
    """Return a hash of each row's text, which is the same in every block."""
    hashes = pd.util.hash_array(column.values.to_numpy(zero_copy_only=False), categorize=False)
    hashes[column.is_unanswered] = _NO_ID
    return hashes[column.codes]
