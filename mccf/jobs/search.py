"""The search behind a tuned job: Optuna proposes settings, and each trial is a job of its own.

Nothing but the trials' results is stored. The sampler is seeded and its rounds have fixed sizes, so a search that is
started again proposes the same settings, finds them done, and goes on where it stopped.
"""

from collections.abc import Container
from dataclasses import replace
from typing import Any

import numpy as np

from mccf import messages
from mccf.jobs.job import TRIAL, Job
from mccf.jobs.proposals import propose
from mccf.jobs.store import JobProgress, State, Store
from mccf.storage.disk import discard
from mccf.storage.files import DamagedFile, read_arrays

Outcome = dict[str, Any]  # settings, score, reason and seconds


class Search:
    """The search for one tuned job's settings. The runner calls `advance` until it is over, and then `conclude`."""

    def __init__(self, store: Store, job: Job) -> None:
        assert job.tuning is not None
        self.store = store
        self.job = job
        self.tuning = job.tuning
        self.outcomes: list[Outcome] = []
        (seed,) = np.random.SeedSequence([job.seed, job.fold or 0]).generate_state(1)
        self._rounds = propose(job.tuning, int(seed))
        self._trials = self._trials_of(next(self._rounds))
        self._round_was_queued = False
        self._report()

    def advance(self, taken: Container[str]) -> list[Job]:
        """Queue the trials that are due, and return them. `taken` holds the keys of those on their way."""
        while self._trials and not any(trial.key in taken for trial in self._trials):
            outcomes = [self._outcome(trial) for trial in self._trials]
            if None in outcomes:
                paired = zip(self._trials, outcomes, strict=True)
                missing = {trial.key: trial for trial, outcome in paired if outcome is None}
                return self._queue(list(missing.values()))
            finished = list(filter(None, outcomes))
            self.outcomes += finished
            scores = [outcome["score"] for outcome in finished]
            self._trials = self._trials_of(self._rounds.send(scores))
            self._round_was_queued = False
            self._report()
        return []

    @property
    def is_over(self) -> bool:
        """Whether all the trials have been run."""
        return not self._trials

    def conclude(self) -> Job | None:
        """Return the job with the best settings. If no trial had a score, fail the job and return None."""
        scored = [outcome for outcome in self.outcomes if outcome["score"] is not None]
        if not scored:
            self.store.stop(self.job, State.FAILED, "No trial gave a score. " + self.outcomes[0]["reason"])
            return None
        sign = 1 if self.tuning["lower_is_better"] else -1
        best = min(scored, key=lambda outcome: sign * outcome["score"])
        return replace(self.job, chosen=best["settings"], trials=self.outcomes)

    def abandon(self) -> None:
        """Withdraw the trials, when the tuned job is no longer wanted."""
        for trial in self._trials:
            self.store.withdraw(trial)
        discard(self.store.progress_path(self.job))

    def _trials_of(self, proposals: list[dict[str, Any]]) -> list[Job]:
        """Return a job for each proposal. Its key holds no budget, so a larger search reuses a smaller one's."""
        effort = self.job.effort / (self.tuning["trials"] + 1)
        tuning: dict[str, Any] = {
            name: self.tuning[name] for name in ("metric", "metric_code", "k", "threshold") if name in self.tuning
        }
        return [replace(self.job, kind=TRIAL, tuning=tuning, chosen=settings, effort=effort) for settings in proposals]

    def _outcome(self, trial: Job) -> Outcome | None:
        """Return the trial's outcome, or None if it has no result that can be read."""
        path = self.store.result_path(trial)
        try:
            header, _ = read_arrays(path, trial.traits.format, header_only=True)
        except DamagedFile:
            discard(path)
            return None
        reason = messages.from_json(header.get("message", header["reason"]))
        return {"settings": trial.chosen, "score": header["score"], "reason": reason, "seconds": header["fit_seconds"]}

    def _queue(self, trials: list[Job]) -> list[Job]:
        """Queue the trials. If one that this search queued has failed or been cancelled, stop the search too."""
        statuses = self.store.statuses(trials) if self._round_was_queued else []
        for status in statuses:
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
        trials_done = len(self.outcomes)
        progress = JobProgress(
            fraction=trials_done / (budget + 1),  # the final fit counts as one more
            seconds=sum(outcome["seconds"] for outcome in self.outcomes),
            detail=f"trial {min(trials_done + 1, budget)} of {budget}",
            diagnostics={},
        )
        self.store.write_progress(self.job, progress)
