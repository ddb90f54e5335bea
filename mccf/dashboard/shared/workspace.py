"""The chosen data set, with its plan, jobs and results."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import streamlit as st

from mccf.dashboard.shared import url, widgets
from mccf.dashboard.shared.launch import launch, queue
from mccf.dashboard.shared.text import plain
from mccf.data.datasets import catalogue
from mccf.data.ratings import Ratings
from mccf.errors import MccfError, counted
from mccf.experiments.collect import collect
from mccf.experiments.comparison import Comparison
from mccf.experiments.experiment import Experiment
from mccf.experiments.methods import MethodSpec
from mccf.experiments.plan import Plan
from mccf.jobs.job import FIT, Job
from mccf.jobs.store import ACTIVE, State, Status, Store
from mccf.models.registry import METHODS
from mccf.storage.files import file_version

MANY_RATINGS = 1_000_000


@dataclass(eq=False)
class Workspace:
    """The data set that a page is about, with its training plan and the store of its jobs."""

    name: str
    version: str  # of its files
    ratings: Ratings
    store: Store

    @cached_property
    def plan(self) -> Plan:
        return Plan.load(self.ratings, launch().classes)

    @cached_property
    def draft(self) -> Plan:
        """The plan with the edits that have not been trained yet."""
        return Plan.load_draft(self.ratings, launch().classes) or self.plan

    @property
    def methods(self) -> list[str]:
        """The names of all the methods on offer."""
        return [*METHODS, *launch().classes]

    @property
    def experiment(self) -> Experiment:
        return self.experiment_for(self.plan)

    def experiment_for(self, plan: Plan) -> Experiment:
        return _experiment(self.ratings, plan, (self.version, repr(plan)))

    def remember(self, function: Callable[..., Any], *arguments: Any) -> Any:
        """Return `function(ratings, *arguments)`, which is computed once for this data."""
        return _remembered(function, self.ratings, arguments, (self.version, function.__qualname__, repr(arguments)))

    def method_spec(self, method: str) -> MethodSpec:
        return self.plan.method_spec(method, launch().classes)

    def fit_job(self, spec: MethodSpec) -> Job:
        """Return the job that fits a method on all the ratings, whatever the plan leaves out of the comparison."""
        return spec.job(self.ratings, FIT, self.plan.seed)

    def jobs_by_method(self, experiment: Experiment | None = None) -> dict[str, list[Job]]:
        """Return the plan's folds, the same untuned, and the fit on all the data that Recommend reads."""
        experiment = experiment or self.experiment
        return {
            spec.name: [*experiment.jobs_of(spec.name), self.fit_job(replace(spec, tuning=None))]
            for spec in experiment.runnable
        }

    def all_jobs(self, experiment: Experiment | None = None) -> list[Job]:
        return [job for jobs in self.jobs_by_method(experiment).values() for job in jobs]

    def start(self, jobs: list[Job]) -> None:
        """Queue jobs, each with the ratings that it trains on."""
        chosen = queue(self.plan.cluster)
        on_all = [job for job in jobs if job.data == self.ratings.digest]
        on_dense_core = [job for job in jobs if job.data != self.ratings.digest]
        chosen.submit(on_all, self.ratings)
        if on_dense_core:
            chosen.submit(on_dense_core, self.experiment.ratings)

    def adopt(self, plan: Plan, only: str | None = None) -> None:
        """Make this the plan, and start what it lacks: of every method, or of `only` one."""
        self.experiment_for(plan)  # a plan that can't run is not stored
        plan.save(self.ratings)
        self.plan = plan
        self.start(self.all_jobs() if only is None else self.jobs_by_method().get(only, []))

    def results(self, experiment: Experiment | None = None, statuses: list[Status] | None = None) -> Comparison:
        """Return the results so far, which are collected anew only once a job has ended."""
        experiment = experiment or self.experiment
        statuses = statuses or self.store.statuses(experiment.all_jobs)
        ended = [status for status in statuses if status.state not in (State.MISSING, *ACTIVE)]
        seen = []
        for status in ended:
            result_version = status.path and file_version(status.path)
            seen.append((status.job.key, status.state, result_version))
        names = [(spec.name, spec.label) for spec in experiment.methods]
        planned = [status.job.key for status in statuses]
        key = repr((self.store.root, self.version, names, experiment.refusals, planned, seen))
        return _results(self.store, experiment, key)


def workspace() -> Workspace:
    """Draw the choice of data set in the sidebar, and open it."""
    present = {name: entry for name, entry in catalogue.entries().items() if entry.present}
    name = url.value("data")
    if name is None:
        # Named, so that a link made now opens the same data after the next upload.
        url.update({"data": [catalogue.default_name()]})
        st.rerun()
    with st.sidebar:
        labels = {key: entry.label for key, entry in present.items()}
        options = labels if name in present else {name: name, **labels}
        widgets.select("data", "Data set", options, write=url.switch_data)
    if name not in present:
        raise MccfError(f"There is no data set {name[:60]!r} here. Choose one in the sidebar.")
    entry = present[name]
    files = [] if entry.path is None else [entry.path, entry.path.with_name("items.csv")]
    version = repr((name, files, [file_version(path) for path in files]))
    ratings = _ratings(entry, version)
    about = ratings.about
    noun = "choice" if ratings.is_implicit else "rating"
    size = f"{counted(len(ratings), noun)} of {counted(ratings.n_items, about.item_noun)}"
    scale = "with no ratings" if ratings.is_implicit else f"on a scale of {ratings.scale}"
    st.sidebar.caption(f"{size}, {scale}.")
    badge = st.container()  # always there, so that what follows keeps its place
    if about.synthetic:
        badge.caption(f":orange-badge[demo] {plain(about.credit)}")
    return Workspace(name, version, ratings, queue().store)


def switch_to(name: str) -> None:
    """Open another data set, and redraw the page."""
    url.switch_data(name)
    st.rerun()


# Keys are explicit: Streamlit's own hashing reads only a sample of a large table.
@st.cache_resource(max_entries=3, show_spinner="Reading the ratings")
def _ratings(_entry: catalogue.Entry, key: str) -> Ratings:
    return catalogue.load_entry(_entry)


@st.cache_resource(max_entries=8, show_spinner=False)
def _experiment(_ratings: Ratings, _plan: Plan, key: tuple[str, ...]) -> Experiment:
    return _plan.experiment(_ratings, launch().classes)


@st.cache_resource(max_entries=4, show_spinner="Loading results")
def _results(_store: Store, _experiment: Experiment, key: str) -> Comparison:
    return collect(_store, _experiment, earlier=True)


@st.cache_resource(max_entries=32, show_spinner=False)
def _remembered(
    _function: Callable[..., Any], _ratings: Ratings, _arguments: tuple[Any, ...], key: tuple[str, ...]
) -> Any:
    return _function(_ratings, *_arguments)
