"""The search behind a tuned job: Optuna proposes settings, and each trial is a job of its own.

Nothing but the trials' results is stored. The sampler is seeded and its rounds have fixed sizes, so a search that is
started again proposes the same settings, finds them done, and goes on where it stopped.
"""

from collections.abc import Container
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from mccf.errors import MccfError
from mccf.jobs.job import TRIAL, Job
from mccf.jobs.proposals import propose
from mccf.jobs.store import State, Store
from mccf.storage.disk import discard
from mccf.storage.files import DamagedFile, read_arrays
from mccf.storage.records import write_json

Outcome = dict[str, Any]  # settings, score, reason and seconds


class Search:
    """The runner calls `advance` until it gives the job back with its settings chosen."""

    def __init__(self, store: Store, job: Job) -> None:
        assert job.tuning is not None
        self.store = store
        self.job = job
        self.tuning = job.tuning
        self.outcomes: list[Outcome] = []
        self._rounds = propose(job.tuning, int(np.random.SeedSequence([job.seed, job.fold or 0]).generate_state(1)[0]))
        self._trials = self._trials_of(next(self._rounds))
        self._round_was_queued = False
        self._report()

    def advance(self, taken: Container[str]) -> list[Job]:
        """Queue the trials that are due, and return them. `taken` holds the keys of those on their way."""
        while self._trials and not any(trial.key in taken for trial in self._trials):
            outcomes = [self._outcome(trial) for trial in self._trials]
            if None in outcomes:
                lacking = {trial.key: trial for trial, own in zip(self._trials, outcomes, strict=True) if own is None}
                return self._queue(list(lacking.values()))
            finished = list(filter(None, outcomes))
            self.outcomes += finished
            self._trials = self._trials_of(self._rounds.send([own["score"] for own in finished]))
            self._round_was_queued = False
            self._report()
        return []

    @property
    def is_over(self) -> bool:
        return not self._trials

    def settled(self) -> Job | None:
        """The job with the best settings, or None if it has failed because no trial had a score."""
        scored = [own for own in self.outcomes if own["score"] is not None]
        if not scored:
            self.store.stop(self.job, State.FAILED, f"No trial gave a score. {self.outcomes[0]['reason']}")
            return None
        sign = 1 if self.tuning["lower_is_better"] else -1
        best = min(scored, key=lambda own: sign * own["score"])
        return replace(self.job, chosen=best["settings"], trials=self.outcomes)

    def abandon(self) -> None:
        for trial in self._trials:
            self.store.withdraw(trial)
        discard(self.store.progress_path(self.job))

    def _trials_of(self, proposals: list[dict[str, Any]]) -> list[Job]:
        """A trial is known by its metric and settings, so a larger budget reuses a smaller one's."""
        effort = self.job.effort / (self.tuning["trials"] + 1)
        tuning = {"metric": self.tuning["metric"]}
        return [replace(self.job, kind=TRIAL, tuning=tuning, chosen=own, effort=effort) for own in proposals]

    def _outcome(self, trial: Job) -> Outcome | None:
        path = self.store.result_path(trial)
        try:
            header = read_arrays(path, trial.traits.format, header_only=True)[0]
        except DamagedFile:
            discard(path)
            return None
        figures = {"score": header["score"], "reason": header["reason"], "seconds": header["fit_seconds"]}
        return {"settings": trial.chosen} | figures

    def _queue(self, trials: list[Job]) -> list[Job]:
        """A trial that this search has seen fail or be cancelled stops the search with it."""
        for status in self.store.statuses(trials) if self._round_was_queued else []:
            if status.state in (State.FAILED, State.CANCELLED):
                self.store.stop(self.job, status.state, status.detail)
                return []
        if not self.store.input_path(self.job).exists():
            self.store.withdraw(self.job)  # whoever waits asks again, with a fresh copy of the data
            return []
        self._round_was_queued = True
        for trial in trials:
            self.store.enqueue(trial)
        return trials

    def _report(self) -> None:
        budget = self.tuning["trials"]
        progress = {
            "fraction": len(self.outcomes) / (budget + 1),
            "seconds": sum(own["seconds"] for own in self.outcomes),
            "detail": f"trial {min(len(self.outcomes) + 1, budget)} of {budget}",
            "diagnostics": {},
        }
        with suppress(MccfError):  # the next report will do
            write_json(self.store.progress_path(self.job), progress)
