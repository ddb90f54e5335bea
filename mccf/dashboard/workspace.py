"""The chosen data set, with its plan, jobs and results."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import streamlit as st

from mccf.dashboard.plan import Plan
from mccf.dashboard.text import one_slot, plain
from mccf.data import catalogue
from mccf.data.ratings import Ratings
from mccf.jobs import client
from mccf.jobs.experiment import Experiment
from mccf.jobs.job import Job
from mccf.jobs.store import CANCELLED, FAILED, Store
from mccf.report.collect import collect
from mccf.report.results import Results
from mccf.storage import file_version

IN_URL: dict[str, Any] = {"bind": "query-params", "persist_state": "session"}
MANY_RATINGS = 1_000_000
_SWITCH = "switch to"
# These make no sense on another data set.
_OF_THE_DATA = ("threshold", "k", "min_items", "user", "item")


@dataclass(eq=False)
class Workspace:
    name: str
    version: str  # of its files
    ratings: Ratings
    store: Store

    @cached_property
    def plan(self) -> Plan:
        return Plan.load(self.ratings)

    @property
    def experiment(self) -> Experiment:
        return self.experiment_for(self.plan)

    def experiment_for(self, plan: Plan) -> Experiment:
        return _experiment(self.ratings, plan, (self.version, repr(plan)))

    def remember(self, function: Callable[..., Any], *arguments: Any) -> Any:
        """`function(ratings, *arguments)`, computed once for this data."""
        return _remembered(function, self.ratings, arguments, (self.version, function.__qualname__, repr(arguments)))

    def all_jobs(self, plan: Plan | None = None) -> list[Job]:
        experiment = self.experiment_for(plan or self.plan)
        return experiment.all_jobs + list(experiment.fit_jobs.values())

    def start(self, jobs: list[Job], ratings: Ratings | None = None) -> None:
        client.submit(Store(cluster=self.plan.cluster), jobs, self.experiment.ratings if ratings is None else ratings)

    def adopt(self, plan: Plan) -> None:
        """Make this the plan, and start what it lacks."""
        jobs = self.all_jobs(plan)
        plan.save(self.ratings)
        self.plan = plan
        self.start(jobs)

    def results(self, experiment: Experiment | None = None) -> Results:
        experiment = experiment or self.experiment
        statuses = self.store.statuses(experiment.all_jobs)
        seen = [
            (s.job.key, s.state if s.path or s.state in (FAILED, CANCELLED) else "", s.path and file_version(s.path))
            for s in statuses
        ]
        return _results(
            self.store,
            experiment,
            repr((self.store.root, self.version, list(experiment.jobs), experiment.refusals, seen)),
        )


def workspace() -> Workspace:
    """Draw the choice of data set in the sidebar, and open it."""
    present = {name: entry for name, entry in catalogue.entries().items() if entry.present}
    if (wanted := st.session_state.pop(_SWITCH, None)) in present:
        st.session_state["data"] = wanted
        _forget_choices()
    name = st.sidebar.selectbox(
        "Data set",
        list(present),
        list(present).index(catalogue.default_name()),
        key="data",
        on_change=_forget_choices,
        **IN_URL,
    )
    entry = present[name]
    files = [] if entry.path is None else [entry.path, entry.path.with_name("items.csv")]
    version = repr((name, files, [file_version(path) for path in files]))
    ratings = _ratings(entry, version)
    about = ratings.about
    st.sidebar.caption(
        f"{len(ratings):,} ratings of {ratings.n_items:,} {about.item_noun}s, on a scale of {ratings.scale}."
    )
    badge = one_slot()
    if about.synthetic:
        badge.caption(f":orange-badge[demo] {plain(about.credit)}")
    return Workspace(name, version, ratings, Store())


def switch_to(name: str) -> None:
    st.session_state[_SWITCH] = name
    st.rerun()


def _forget_choices() -> None:
    for key in _OF_THE_DATA:
        st.session_state.pop(key, None)
    st.session_state["fresh data"] = set(_OF_THE_DATA)


def kept(key: str, default: Any, span: tuple[float, float] | None = None) -> dict[str, Any]:
    """The arguments of a widget that lives in the URL. It starts afresh on another data set, or outside its span."""
    fresh = st.session_state.get("fresh data", set())
    if key in fresh or (span and not span[0] <= st.session_state.get(key, default) <= span[1]):
        fresh.discard(key)
        st.session_state[key] = default
    return {"key": key, **IN_URL}


# Keys are explicit: Streamlit's own hashing reads only a sample of a large table.
@st.cache_resource(max_entries=3, show_spinner="Reading the ratings")
def _ratings(_entry: catalogue.Entry, key: str) -> Ratings:
    ratings = catalogue.load_entry(_entry)
    return replace(ratings, about=replace(ratings.about, arguments=[_entry.name]))


@st.cache_resource(max_entries=8, show_spinner=False)
def _experiment(_ratings: Ratings, _plan: Plan, key: tuple[str, ...]) -> Experiment:
    return _plan.experiment(_ratings)


@st.cache_resource(max_entries=4, show_spinner="Loading results")
def _results(_store: Store, _experiment: Experiment, key: str) -> Results:
    return collect(_store, _experiment, earlier=True)


@st.cache_resource(max_entries=32, show_spinner=False)
def _remembered(
    _function: Callable[..., Any], _ratings: Ratings, _arguments: tuple[Any, ...], key: tuple[str, ...]
) -> Any:
    return _function(_ratings, *_arguments)
