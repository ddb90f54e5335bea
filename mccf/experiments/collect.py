"""Gather the runs that the store holds for an experiment. Nothing here starts a job."""

from pathlib import Path
from weakref import WeakValueDictionary

from mccf.evaluation.run import Run, load_run
from mccf.experiments.comparison import Comparison
from mccf.experiments.experiment import Experiment
from mccf.jobs.job import FOLD, TOP_N
from mccf.jobs.store import State, Status, Store
from mccf.storage.disk import discard
from mccf.storage.files import DamagedFile, file_version

# A run that some comparison still holds is not read again, and so keeps the measurements that it has cached.
_loaded_runs: "WeakValueDictionary[tuple[Path, object], Run]" = WeakValueDictionary()


def collect(store: Store, experiment: Experiment, earlier: bool = False) -> Comparison:
    """Return the experiment's finished runs as a comparison.

    With `earlier`, a method that has no current run gets those of an earlier version of the code, marked as such.
    """
    comparison = Comparison(experiment, {}, failures=dict(experiment.refusals))
    for method, statuses in _statuses_by_method(store, experiment).items():
        has_current_run = any(status.state == State.DONE and status.job.kind == FOLD for status in statuses)
        state = State.OUTDATED if earlier and not has_current_run else State.DONE
        finished = [status for status in statuses if status.state == state]

        runs = _open_runs(finished, FOLD)
        if runs:
            comparison.runs[method] = runs
            if state == State.OUTDATED:
                comparison.earlier |= {method}
        top_n_runs = _open_runs(finished, TOP_N)
        if top_n_runs:
            comparison.top_n_runs[method] = top_n_runs

        stopped = [status for status in statuses if status.state in (State.FAILED, State.CANCELLED)]
        if stopped:
            comparison.failures[method] = stopped[0].detail or "It was cancelled."
    if experiment.untuned is not None:
        comparison.defaults = collect(store, experiment.untuned, earlier)
    return comparison


def _statuses_by_method(store: Store, experiment: Experiment) -> dict[str, list[Status]]:
    all_jobs = []
    for jobs in experiment.jobs.values():
        all_jobs += jobs
    statuses = iter(store.statuses(all_jobs))  # one call, since each reads the store's folders

    by_method = {}
    for method, jobs in experiment.jobs.items():
        by_method[method] = [next(statuses) for _ in jobs]
    return by_method


def _open_runs(statuses: list[Status], kind: str) -> list[Run]:
    """Open the results of the jobs of one kind. A damaged one is removed, so that it is trained again."""
    runs = []
    for status in statuses:
        if status.job.kind != kind:
            continue
        assert status.path is not None
        try:
            runs.append(_load(status.path))
        except DamagedFile:
            discard(status.path)
    return runs


def _load(path: Path) -> Run:
    key = (path, file_version(path))
    run = _loaded_runs.get(key)
    if run is None:
        run = load_run(path)
        _loaded_runs[key] = run
    return run
