"""While someone reads one page, work out what the others open with. It only fills caches that they would fill."""

import threading
from collections.abc import Iterator
from contextlib import suppress

import streamlit as st
from streamlit.runtime.scriptrunner import add_script_run_ctx

from mccf.dashboard.shared.navigation import no_page_is_drawing
from mccf.dashboard.shared.workspace import MANY_RATINGS, Workspace
from mccf.errors import MccfError
from mccf.experiments.comparison import Comparison
from mccf.jobs.store import State


def look_ahead(space: Workspace) -> None:
    # On large data, work that nobody asked for would slow the pages that they do ask for.
    if len(space.ratings) <= MANY_RATINGS and not space.store.queued():
        results = space.results()
        if st.session_state.get("looked ahead") is not results:
            st.session_state["looked ahead"] = results
            add_script_run_ctx(threading.Thread(target=_prepare, args=(space, results), daemon=True)).start()


def _prepare(space: Workspace, results: Comparison) -> None:
    with suppress(MccfError):  # the page itself will say what is wrong
        for _ in _steps(space, results):
            no_page_is_drawing.wait()


def _steps(space: Workspace, results: Comparison) -> Iterator[object]:
    yield None
    from mccf.api.replays import replay_job
    from mccf.dashboard import online as replay_view
    from mccf.dashboard.recommend import answers as lists
    from mccf.dashboard.recommend import questions as guest
    from mccf.data import summary
    from mccf.data.attributes import item_table
    from mccf.data.datasets import catalogue
    from mccf.insight.improve import improve
    from mccf.paper import tables as paper
    from mccf.recommend.people import search_users
    from mccf.report.figures.data import count_bars

    for metric in results.metrics:
        yield results.tied_with("", metric, results.config())
    for facts in (summary.describe, summary.distributions, summary.correlations, item_table):
        yield space.remember(facts)
    yield count_bars(space.remember(summary.users_by_history), "", "").to_json()  # Plotly loads on first use
    for method in results.runs:
        yield results.by_fold(method, "MAE", paper.paper_config(results))
    yield replay_job(replay_view.open_log(catalogue.entries()["demo"], None), [], 1)
    yield (users := space.remember(search_users, ""))
    (status,) = space.store.statuses([space.fit_job(space.method_spec(lists.DEFAULT_METHOD))])
    if status.state == State.DONE and status.path:
        yield (advisor := lists.open_advisor(space, status.path, type(space.method_spec(lists.DEFAULT_METHOD).model)))
        yield advisor.advise(next(iter(users)))
    yield (items := space.remember(guest.item_labels))
    yield space.remember(improve, items.index[0], None, None)
