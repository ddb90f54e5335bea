"""The description of a job, and the key that follows from everything that decides its result."""

import hashlib
import json
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import Any

FOLD = "fold"  # predict a fold's test ratings
TOP_N = "top-n"  # rank the whole catalogue for a fold's test users
FIT = "fit"  # fit a model on all the ratings
REPLAY = "replay"  # run online learners over an event log
CORPUS = "corpus"  # index the reviews' text
TRIAL = "trial"  # score one choice of settings, for tuning


@dataclass(frozen=True)
class KindTraits:
    """How one kind of job stores its results, and whether it fits a model."""

    folder: str  # of the cache, for its results
    suffix: str
    format: str  # of those files
    fits_a_model: bool  # only such a job has a method's settings, and may go to a cluster


_RUN = KindTraits("runs", ".npz", "run", fits_a_model=True)
KINDS = {
    FOLD: _RUN,
    TOP_N: _RUN,
    FIT: KindTraits("models", ".mccf", "model", fits_a_model=True),
    TRIAL: KindTraits("trials", ".npz", "trial", fits_a_model=True),
    REPLAY: KindTraits("replays", ".npz", "replay", fits_a_model=False),
    CORPUS: KindTraits("corpora", ".npz", "corpus", fits_a_model=False),
}


@dataclass(frozen=True, eq=False)
class Job:
    """One unit of work, such as a method on a fold. It holds only plain values, so that a ticket can store it."""

    kind: str
    data: str  # the digest of the ratings or the log
    method: str
    settings: dict[str, Any]  # those that differ from the defaults
    seed: int
    split: dict[str, Any] | None
    fold: int | None
    stamp: str  # of the code that computes it
    side_data: str = ""  # the digest of the attributes, segments, outcomes and text that the method reads
    tuning: dict[str, Any] | None = None  # the metric, and for a tuned job its budget and what it may search
    chosen: dict[str, Any] = field(default_factory=dict)  # the settings that a trial tries, or that a search found
    # None of the rest decides the result.
    trials: list[dict[str, Any]] = field(default_factory=list)  # of the search, once it is over
    data_name: str = ""
    reads: list[str] = field(default_factory=list)
    effort: float = 1.0
    memory: float = 0.0
    cluster: str = ""  # a Dask scheduler's address
    owner: str = ""  # for a user's own model, the process that holds its code

    @cached_property
    def identity(self) -> str:
        """A hash of all that decides the result, apart from the version of the code."""
        decisive: list[Any] = [self.kind, self.data, self.method, self.settings, self.seed, self.split, self.fold]
        if self.side_data:
            decisive.append(self.side_data)
        if self.tuning:
            tried_settings = self.chosen if self.kind == TRIAL else None
            decisive += [self.tuning, tried_settings]
        return digest(decisive)

    @property
    def stamp_kind(self) -> str:
        """The kind of job whose code this job's stamp covers."""
        return TRIAL if self.tuning else self.kind

    @property
    def needs_search(self) -> bool:
        """Whether this is a tuned job whose settings are still to be chosen."""
        return self.tuning is not None and self.kind != TRIAL and not self.trials

    @property
    def key(self) -> str:
        """The name of the job's files: its identity and its stamp."""
        return f"{self.identity}-{self.stamp}"

    @property
    def traits(self) -> KindTraits:
        """The traits of the job's kind."""
        return KINDS.get(self.kind, _RUN)  # a newer release may have left jobs of other kinds

    @property
    def input_name(self) -> str:
        """The name under which the job's data is stored for the workers."""
        return f"{self.data}-{self.side_data}" if self.side_data else self.data

    @property
    def part(self) -> str:
        """A label for the job among its method's jobs, such as "fold 2"."""
        if self.kind == FIT:
            return "all data"
        return self.kind if self.fold is None else f"{self.kind} {self.fold + 1}"

    def of_kind(self, kind: str) -> "Job":
        """Return the same job as another kind, such as the fold job that a top-N job also serves."""
        return replace(self, kind=kind)

    def stored(self) -> dict[str, Any]:
        """Return the job as a dict, for a ticket or a result's header."""
        return {job_field.name: getattr(self, job_field.name) for job_field in fields(Job)}


@dataclass(frozen=True, eq=False)
class UserModelJob(Job):
    """A job for a user's own model. Its ticket holds no code, so only a process that has the model can run it."""

    model: Any = None


def digest(content: Any, length: int = 20) -> str:
    """Return a hash of plain values, whatever the order of their keys."""
    text = json.dumps(content, sort_keys=True, default=repr)
    return hashlib.sha256(text.encode()).hexdigest()[:length]
