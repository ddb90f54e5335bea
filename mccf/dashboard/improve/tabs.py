"""The Improve page's tabs, one for each question that follows the answer."""

from collections.abc import Callable
from dataclasses import replace

import streamlit as st

from mccf.dashboard.improve.questions import Question, answer, splits
from mccf.dashboard.improve.take_away import findings_table, picture
from mccf.dashboard.improve.themes import themes
from mccf.dashboard.shared import widgets
from mccf.dashboard.shared.text import plain
from mccf.dashboard.shared.workspace import Workspace
from mccf.data.about import criterion_label
from mccf.errors import counted
from mccf.insight.findings import Findings
from mccf.report.figures import improvement as figures
from mccf.report.improvement_tables import hidden_periods_note, league_grid


def gains(space: Workspace, question: Question, found: Findings) -> None:
    if found.table.empty:
        st.info("This data has no criteria, so it can't say what would raise the rating.")
    else:
        findings_table(found, "criteria")
        if found.table["gain"].notna().any():
            st.subheader("What a higher score goes with", anchor=False)
            picture(found, figures.gain_chart(found), "gains")
        findings_table(found, "gains")
    if len(found.outcomes):
        st.subheader("Outcomes", anchor=False)
        findings_table(found, "outcomes")


def groups(space: Workspace, question: Question, found: Findings) -> None:
    choices = {name: criterion_label(name) for name in splits(space, question)}
    if not choices:
        st.info("There is nothing to split these reviews by. That takes a segment, such as the kind of trip.")
        return
    by = widgets.select("by", "Split by", choices, width=320)
    found = space.remember(answer, replace(question, by=by))
    st.markdown("\n".join(f"- {plain(sentence)}" for sentence in found.differences))
    if found.segments.empty:
        return
    if found.segments["overall"].notna().any():
        picture(found, figures.segment_chart(found), "segments")
    findings_table(found, "segments")
    if found.segment_criteria.empty:
        return
    st.subheader("The criteria in each group", anchor=False)
    if found.segment_criteria["gain"].notna().any():
        picture(found, figures.segment_gain_chart(found), "segment-gains")
    findings_table(found, "segment-criteria")


def trends(space: Workspace, question: Question, found: Findings) -> None:
    if found.history.empty:
        if found.has_hidden_periods:
            st.info(hidden_periods_note(found))
            return
        has_dates = space.ratings.times is not None
        st.info("Too few of these reviews have dates to show a trend." if has_dates else "This data has no dates.")
        return
    st.markdown(plain(found.trend_summary))
    labels = {measure: found.label(measure) for measure in found.history["measure"].unique()}
    usual = figures.telling_measures(found)
    shown = widgets.multiselect("lines", "Show", labels, placeholder=", ".join(map(found.label, usual)))
    picture(found, figures.history_chart(found, shown or usual), "history")
    since = "" if found.now is None else " The advice is about the reviews from the dotted line on."
    st.caption(f"Bands are 95% intervals.{since}")
    if len(found.trend):
        findings_table(found, "trend")
    if _has_change_to_account_for(found):
        st.subheader("What accounts for the change", anchor=False)
        picture(found, figures.contribution_chart(found), "change")
        st.caption("A line is the 95% interval of a criterion's own change, times its gain for one point.")
    st.subheader("By period", anchor=False)
    findings_table(found, "history")


def standing(space: Workspace, question: Question, found: Findings) -> None:
    noun = space.ratings.about.item_noun
    has_gaps = found.table["gap"].notna().any()
    if has_gaps:
        st.markdown(plain(f"Peers: {found.described['Peers']}"))
        picture(found, figures.gap_chart(found), "gaps")
        st.caption("A triangle is really behind or ahead. Lines are 95% intervals.")
    if len(found.rivals):
        st.subheader("Rivals", anchor=False)
        findings_table(found, "rivals")
    if len(found.league):
        st.subheader("League table", anchor=False)
        picture(found, figures.league_chart(found), "league")
        findings_table(found, "league", league_grid(found))
    elif hidden := int(found.hidden_items.sum()):
        st.info(plain(f"There is no league table. People at {counted(hidden, noun)}: {found.gate.label}."))
    elif not has_gaps:
        st.info(plain(f"There is no other {noun} to compare with."))


def _has_change_to_account_for(found: Findings) -> bool:
    trend = found.trend
    if found.target not in trend.index or trend.loc[found.target, "verdict"] == "steady":
        return False
    return bool(trend["contribution"].drop(found.target).notna().any())


_THEMES = "What do they say?"
TABS: dict[str, Callable[[Workspace, Question, Findings], None]] = {
    "What would we gain?": gains,
    _THEMES: themes,
    "For whom?": groups,
    "Is it getting better?": trends,
    "Against whom?": standing,
}


def titles(found: Findings) -> list[str]:
    """The first is open at the start. Where the themes are the advice, that is theirs."""
    return list(dict.fromkeys([_THEMES, *TABS] if found.needs_text else TABS))
