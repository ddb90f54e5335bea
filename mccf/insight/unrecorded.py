"""Finding when an outcome was not recorded, in data that then holds "no" in place of a blank."""

from typing import NamedTuple

import numpy as np
import pandas as pd

_FEWEST_PEOPLE = 20  # satisfied ones, in the stretch and in the recorded time
_MOST_STRAYS = 0.05  # the share of the satisfied who may have a yes in the stretch all the same
_LEAST_AGREEMENT = 0.5  # the share of the satisfied who have a yes in the recorded time
# A satisfied reviewer's answer as evidence of recording: the log ratio of its chances, if 75% or 2% have a yes.
_YES_EVIDENCE = np.log(0.75 / 0.02)
_NO_EVIDENCE = np.log(0.25 / 0.98)


class Unrecorded(NamedTuple):
    """The time before or after `day`, in which an outcome was not recorded."""

    side: str
    day: pd.Timestamp
    rows: np.ndarray


def find_unrecorded(
    answers: np.ndarray, no: float, is_satisfied: np.ndarray, users: np.ndarray, times: np.ndarray
) -> list[Unrecorded]:
    """Find an opening or closing stretch in which even satisfied reviewers say no, though otherwise most say yes.

    A real fall takes the ratings with it, and so leaves the satisfied reviewers' answers as they were.
    """
    is_dated_answer = ~np.isnan(answers) & ~np.isnat(times)
    witnesses = np.flatnonzero(is_dated_answer & is_satisfied)
    says_yes = answers[witnesses] > no
    if not says_yes.any() or says_yes.all():
        return []
    days = times.astype("datetime64[D]")
    witness_days = days[witnesses]
    first, last = _recorded_days(witness_days, says_yes)

    def has_enough_people(among: np.ndarray) -> bool:
        return len(pd.unique(users[witnesses[among]])) >= _FEWEST_PEOPLE

    is_recorded = (witness_days >= first) & (witness_days <= last)
    if says_yes[is_recorded].mean() < _LEAST_AGREEMENT:
        return []
    stretches = []
    for side, day, in_stretch in (("before", first, days < first), ("after", last, days > last)):
        among = in_stretch[witnesses]
        if has_enough_people(among) and says_yes[among].mean() <= _MOST_STRAYS and has_enough_people(is_recorded):
            stretches.append(Unrecorded(side, pd.Timestamp(day), np.flatnonzero(in_stretch & is_dated_answer)))
    return stretches


def _recorded_days(days: np.ndarray, says_yes: np.ndarray) -> tuple[np.datetime64, np.datetime64]:
    """The first and last of the run of days with the most evidence of recording."""
    codes, distinct = pd.factorize(days.view(np.int64), sort=True)
    evidence = np.bincount(codes, np.where(says_yes, _YES_EVIDENCE, _NO_EVIDENCE))
    total_after = evidence.cumsum()
    total_before = total_after - evidence
    last = (total_after - np.minimum.accumulate(total_before)).argmax()
    first = total_before[: last + 1].argmin()
    dates = distinct.view("datetime64[D]")
    return dates[first], dates[last]
