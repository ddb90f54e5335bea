"""The Start page's three cards. Each shows as much of its answer as there is so far."""

import plotly.graph_objects as go
import streamlit as st

from mccf.dashboard.compare.overview import ranking_to_come
from mccf.dashboard.improve.controls import default_query, find_improvements
from mccf.dashboard.improve.text_job import is_text_ready
from mccf.dashboard.recommend.answers import most_rated
from mccf.dashboard.shared.activity import progress_with_cancel, show_cautions, watch
from mccf.dashboard.shared.fitted import DEFAULT_METHOD, open_advisor
from mccf.dashboard.shared.navigation import link
from mccf.dashboard.shared.text import chart, plain
from mccf.dashboard.shared.workspace import Workspace
from mccf.errors import counted
from mccf.experiments.paired_tests import tied_with
from mccf.insight.findings import Findings
from mccf.jobs.store import ACTIVE, State
from mccf.recommend.people import search_users
from mccf.report.compare.captions import row_name
from mccf.report.figures import improvement, themes
from mccf.report.figures.results import ranked_chart
from mccf.report.improve.wording import by_scale
from mccf.report.lists.charts import list_chart

_CHART_HEIGHT = 290
_ROWS = 8
_LIST_METHODS = (DEFAULT_METHOD, "ordinal", "graph-filter", "svd")


def train_button(space: Workspace) -> None:
    """Draw a button for what is still to be trained, or a bar while the jobs run."""
    experiment = space.experiment
    statuses = watch(space.all_jobs(), progress_with_cancel)
    compared_keys = {job.key for job in experiment.all_jobs}
    compared = [status for status in statuses if status.job.key in compared_keys]
    if all(status.state in (State.DONE, *ACTIVE) for status in compared):
        return

    if any(status.path for status in compared):
        label = "Train the rest"
    else:
        label = f"Train {counted(len(experiment.runnable), 'method')} on {counted(experiment.split.folds, 'fold')}"
    failed = sum(status.state == State.FAILED for status in statuses)
    with st.container(horizontal=True, vertical_alignment="center"):
        is_clicked = st.button(label, type="primary", icon=":material/play_arrow:")
        show_cautions(experiment, statuses)
        if failed:
            link("train", f"{counted(failed, 'job')} failed. See why")
        else:
            link("train", "Or choose the methods and settings")
    if is_clicked:
        space.adopt(space.plan)
        st.rerun()


def best_method(space: Workspace) -> None:
    """Name the method with the lowest error, or on choices with the best lists, and chart the leaders."""
    results = space.results()
    config = results.config()
    metric = "catalogue_recall" if space.ratings.is_implicit else "MAE"
    winners = results.best(metric, config)
    if not winners:
        ranking_to_come(space.experiment, _ROWS, _CHART_HEIGHT)
        link("compare", "Compare the methods")
        return

    best = winners[0]
    means = results.ranking(metric, config)
    name = plain(row_name(results, best))
    so_far = " so far" if results.missing else ""
    if space.ratings.is_implicit:
        sentence = f"**{name} makes the best lists{so_far}**: they hold {means[best]:.1%} of the next choices."
    else:
        sentence = f"**{name} has the lowest error{so_far}**: its ratings are off by {means[best]:.3f} on average."
    tied = [rival for rival in tied_with(results, best, metric, config) if results.same_ratings_as.get(rival) != best]
    if tied:
        sentence += f" {counted(len(tied), 'other')} can't be told from it."
    st.markdown(sentence)
    _draw(ranked_chart(results, metric, config, list(means)[:_ROWS]), "methods")
    link("compare", "See the comparison")


def sample_list(space: Workspace) -> None:
    """Show one user's list from the first model that is trained, or else the most rated items."""
    user_noun = space.ratings.about.user_noun
    specs = [space.method_spec(name) for name in _LIST_METHODS]
    statuses = space.store.statuses([space.fit_job(spec) for spec in specs])
    for spec, status in zip(specs, statuses, strict=True):
        advisor = open_advisor(space, spec, status)
        if not advisor:
            continue
        user = next(iter(space.remember(search_users, "")))
        advice = advisor.advise(user, _ROWS)
        if advice.items.empty:
            continue
        first = advice.items["name"].iloc[0]
        list_name = f"{spec.label}'s list for {user_noun} {user}"
        st.markdown(f"**{plain(first)}** heads {plain(list_name)}. {plain(advice.ordered_by)}")
        _draw(list_chart(advisor, advice, with_criteria=False), "list")
        link("recommend", "Shape this list", method=spec.name, user=user)
        return
    most_rated(space, _ROWS, _CHART_HEIGHT)
    link("recommend", f"Get a list for any {user_noun}")


def first_to_fix(space: Workspace) -> None:
    """Show the Improve page's advice, and chart the weak spots."""
    findings = space.remember(find_improvements, default_query(space))
    if findings.needs_text and not is_text_ready(space):
        st.markdown("This data has no criteria, so the advice comes from the reviews' text, which is still to be read.")
    else:
        lead, colon, rest = findings.headline.partition(": ")
        st.markdown(f"**{plain(lead)}**{colon}{plain(rest)}")
        if picture := _weak_spots_chart(findings):
            _draw(picture, "weak-spots")
    link("improve", "See what to improve")


def _weak_spots_chart(findings: Findings) -> go.Figure | None:
    for column, draw in (("gap", improvement.gap_chart), ("score", improvement.score_chart)):
        known = findings.table.dropna(subset=column)["criterion"]
        for criteria in by_scale(findings, known).values():
            return draw(findings, criteria[:_ROWS])
    if findings.needs_text and not findings.said.why_no_themes:
        return themes.complaints_chart(findings, _ROWS)
    return None


def _draw(figure: go.Figure, name: str) -> None:
    chart(figure, name, f"glance {name}", _CHART_HEIGHT)
