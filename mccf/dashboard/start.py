"""The Start page's three cards. Each shows as much of its answer as there is so far."""

import plotly.graph_objects as go
import streamlit as st

from mccf.dashboard.compare.overview import ranking_to_come
from mccf.dashboard.improve.questions import answer, first_question
from mccf.dashboard.improve.reading import is_read
from mccf.dashboard.recommend.answers import most_rated
from mccf.dashboard.shared.activity import progress_with_cancel, show_cautions, watch
from mccf.dashboard.shared.fitted import DEFAULT_METHOD, open_advisor
from mccf.dashboard.shared.navigation import link
from mccf.dashboard.shared.text import chart, plain
from mccf.dashboard.shared.workspace import Workspace
from mccf.errors import counted
from mccf.insight.findings import Findings
from mccf.jobs.store import ACTIVE, State
from mccf.recommend.people import search_users
from mccf.report.figures import improvement, themes
from mccf.report.figures.advice import list_chart
from mccf.report.figures.results import ranked_chart
from mccf.report.tables import name_cell

_CHART_HEIGHT = 290
_ROWS = 8
_LISTS_FROM = (DEFAULT_METHOD, "ordinal", "graph-filter", "svd")


def train_button(space: Workspace) -> None:
    """A button for what is still to be trained, or a bar while the jobs run."""
    experiment = space.experiment
    statuses = watch(space.all_jobs(), progress_with_cancel)
    compared = {job.key for job in experiment.all_jobs}
    if any(status.job.key in compared and status.state not in (State.DONE, *ACTIVE) for status in statuses):
        everything = f"Train {counted(len(experiment.able), 'method')} on {counted(experiment.split.folds, 'fold')}"
        has_begun = any(status.path for status in statuses if status.job.key in compared)
        with st.container(horizontal=True, vertical_alignment="center"):
            clicked = st.button(
                "Train the rest" if has_begun else everything, type="primary", icon=":material/play_arrow:"
            )
            show_cautions(experiment, statuses)
            if failed := sum(status.state == State.FAILED for status in statuses):
                link("train", f"{counted(failed, 'job')} failed. See why")
            else:
                link("train", "Or choose the methods and settings")
        if clicked:
            space.adopt(space.plan)
            st.rerun()


def best_method(space: Workspace) -> None:
    results = space.results()
    config = results.config()
    best = results.best("MAE", config)
    if not best:
        ranking_to_come(space.experiment, _ROWS, _CHART_HEIGHT)
        link("compare", "Compare the methods")
        return
    errors = results.ranking("MAE", config)
    claim = f"{name_cell(results, best[0]).text} has the lowest error{' so far' if results.missing else ''}"
    sentence = f"**{plain(claim)}**: its ratings are off by {errors[best[0]]:.3f} on average."
    if tied := {rival for rival in results.tied_with(best[0], "MAE", config) if results.echoes.get(rival) != best[0]}:
        sentence += f" {counted(len(tied), 'other')} can't be told from it."
    st.markdown(sentence)
    _draw(ranked_chart(results, "MAE", config, list(errors)[:_ROWS]), "methods")
    link("compare", "See the comparison")


def sample_list(space: Workspace) -> None:
    about = space.ratings.about
    specs = [space.method_spec(name) for name in _LISTS_FROM]
    for spec, status in zip(specs, space.store.statuses([space.fit_job(spec) for spec in specs]), strict=True):
        if advisor := open_advisor(space, spec, status):
            user = next(iter(space.remember(search_users, "")))
            advice = advisor.advise(user, _ROWS)
            if len(advice.items):
                first = advice.items["name"].iloc[0]
                whose = f"{spec.label}'s list for {about.user_noun} {user}"
                order = advice.order.partition(". ")[0].rstrip(".")
                st.markdown(f"**{plain(first)}** heads {plain(whose)}. {plain(order)}.")
                _draw(list_chart(advisor, advice, with_criteria=False), "list")
                link("recommend", "Shape this list", method=spec.name, user=user)
                return
    most_rated(space, _ROWS, _CHART_HEIGHT)
    link("recommend", f"Get a list for any {about.user_noun}")


def first_to_fix(space: Workspace) -> None:
    found = space.remember(answer, first_question(space))
    if found.needs_text and not is_read(space):
        st.markdown("This data has no criteria, so the advice comes from the reviews' text, which is still to be read.")
    else:
        lead, colon, rest = found.headline.partition(": ")
        st.markdown(f"**{plain(lead)}**{colon}{plain(rest)}")
        if picture := _weak_spots(found):
            _draw(picture, "weak-spots")
    link("improve", "See what to improve")


def _weak_spots(found: Findings) -> go.Figure | None:
    if found.table["gap"].notna().any():
        return improvement.gap_chart(found, _ROWS)
    if found.table["score"].notna().any():
        return improvement.score_chart(found, _ROWS)
    return themes.share_chart(found, _ROWS) if found.needs_text and not found.said.lack else None


def _draw(figure: go.Figure, name: str) -> None:
    chart(figure, name, f"glance {name}", _CHART_HEIGHT)
