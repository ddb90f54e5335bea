"""Gather what the store holds for an experiment. Nothing here starts a job."""

from pathlib import Path
from weakref import WeakValueDictionary

from mccf.evaluation.run import Run, load_run
from mccf.experiments.comparison import Comparison
from mccf.experiments.experiment import Experiment
from mccf.jobs.job import FOLD, TOP_N
from mccf.jobs.store import State, Status, Store
from mccf.storage.disk import discard
from mccf.storage.files import DamagedFile, file_version


def collect(store: Store, experiment: Experiment, earlier: bool = False) -> Comparison:
    """With `earlier`, a method that has no current run shows those of an earlier version, marked as such."""
    statuses = iter(store.statuses(job for jobs in experiment.jobs.values() for job in jobs))
    results = Comparison(experiment, {}, failures=dict(experiment.refusals))
    for name, own in experiment.jobs.items():
        mine = [next(statuses) for _ in own]
        has_current = any(s.state == State.DONE and s.job.kind == FOLD for s in mine)
        shown = State.EARLIER if earlier and not has_current else State.DONE
        for kind, shelf in ((FOLD, results.runs), (TOP_N, results.top_n_runs)):
            opened = [_open(s) for s in mine if s.state == shown and s.job.kind == kind]
            if any(opened):
                shelf[name] = list(filter(None, opened))
        if shown == State.EARLIER and name in results.runs:
            results.earlier |= {name}
        if stopped := next((s for s in mine if s.state in (State.FAILED, State.CANCELLED)), None):
            results.failures[name] = stopped.detail or "It was cancelled."
    if experiment.untuned is not None:
        results.defaults = collect(store, experiment.untuned, earlier)
    return results


def _open(status: Status) -> Run | None:
    assert status.path is not None
    try:
        return _load(status.path, file_version(status.path))
    except DamagedFile:
        discard(status.path)
        return None


_loaded: "WeakValueDictionary[tuple[Path, object], Run]" = WeakValueDictionary()


def _load(path: Path, version: object) -> Run:
    """A run that some Results still holds is not read again, and keeps what it has computed."""
    if (run := _loaded.get((path, version))) is None:
        run = _loaded[path, version] = load_run(path)
    return run
