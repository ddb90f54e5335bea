"""While someone reads one page, work out what the others open with. It only fills caches that they would fill."""

import threading
from collections.abc import Iterator
from contextlib import suppress

import streamlit as st
from streamlit.runtime.scriptrunner import add_script_run_ctx

from mccf.dashboard.navigation import no_page_is_drawing
from mccf.dashboard.workspace import MANY_RATINGS, Workspace
from mccf.errors import MccfError
from mccf.jobs.store import DONE
from mccf.report.results import Results


def look_ahead(space: Workspace) -> None:
    # On large data, work that nobody asked for would slow the pages that they do ask for.
    if len(space.ratings) <= MANY_RATINGS and not space.store.queued():
        results = space.results()
        if st.session_state.get("looked ahead") is not results:
            st.session_state["looked ahead"] = results
            add_script_run_ctx(threading.Thread(target=_prepare, args=(space, results), daemon=True)).start()


def _prepare(space: Workspace, results: Results) -> None:
    with suppress(MccfError):  # the page itself will say what is wrong
        for _ in _steps(space, results):
            no_page_is_drawing.wait()


def _steps(space: Workspace, results: Results) -> Iterator[object]:
    yield None
    from mccf.advice.attributes import item_table
    from mccf.advice.improve import improve
    from mccf.advice.people import search_users
    from mccf.dashboard import guest, lists, replay_view
    from mccf.data import catalogue, summary
    from mccf.report import paper
    from mccf.report.figures.data import count_bars
    from mccf.report.replays import replay_job

    for metric in results.metrics:
        yield results.tied_with("", metric, results.view())
    for facts in (summary.describe, summary.distributions, summary.correlations, item_table):
        yield space.remember(facts)
    yield count_bars(space.remember(summary.users_by_history), "", "").to_json()  # Plotly loads on first use
    for method in results.runs:
        yield results.by_fold(method, "MAE", paper.paper_view(results))
    yield replay_job(replay_view.open_log(catalogue.entries()["demo"], None), [], 1)
    yield (users := space.remember(search_users, ""))
    (status,) = space.store.statuses([space.fit_job(space.contender(lists.DEFAULT_METHOD))])
    if status.state == DONE and status.path:
        yield (advisor := lists.open_advisor(space, status.path))
        yield advisor.advise(next(iter(users)))
    yield (items := space.remember(guest.item_labels))
    yield space.remember(improve, items.index[0], None, None)
