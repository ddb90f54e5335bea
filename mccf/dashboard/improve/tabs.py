"""The Improve page's tabs, one for each question that follows the advice, and its downloads."""

from dataclasses import replace
from functools import partial

import streamlit as st

from mccf.dashboard.answer import show_blocks
from mccf.dashboard.improve.controls import Query, find_improvements, split_in_url, split_options
from mccf.dashboard.improve.themes import themes_tab
from mccf.dashboard.shared import widgets
from mccf.dashboard.shared.text import download
from mccf.dashboard.shared.workspace import Workspace
from mccf.insight.findings import Findings
from mccf.report.figures.improvement import default_measures
from mccf.report.improve import segments, themes, trends
from mccf.report.improve.exports import report_html, workbook_bytes
from mccf.report.improve.outline import questions_for
from mccf.report.improve.question import Question


def download_menu(space: Workspace, query: Query, findings: Findings) -> None:
    """Offer the report and the workbook, split as the tab "For whom?" is. Each is made only when it is asked for."""
    with st.popover("Download", icon=":material/download:"):
        title = widgets.text("title", "Title", placeholder=findings.title, width=320)
        split_query = replace(query, by=split_in_url(space, query), title=title or None)
        find = partial(find_improvements, space.ratings, split_query)
        file_stem = findings.file_stem_for(split_query.by, title)
        download("Report (HTML)", lambda: report_html(find()), f"{file_stem}.html")
        download("Workbook (Excel)", lambda: workbook_bytes(find()), f"{file_stem}.xlsx")


def question_tabs(space: Workspace, query: Query, findings: Findings) -> None:
    """Draw a tab for each question. Only the open one is computed."""
    tabs = {question.title: partial(_tab, question, space, query, findings) for question in questions_for(findings)}
    widgets.tabs("tab", tabs)


def _tab(question: Question, space: Workspace, query: Query, findings: Findings) -> None:
    if question is themes.QUESTION:
        themes_tab(space, findings)
    elif question is segments.QUESTION:
        _segments_tab(space, query, findings)
    else:
        slots = {trends.HISTORY_SLOT: partial(_history_with_choice, findings)}
        show_blocks(question.blocks(findings, "page"), findings.file_stem, slots)


def _segments_tab(space: Workspace, query: Query, findings: Findings) -> None:
    """Ask what to split by, which takes findings of its own."""
    labels = {name: findings.label(name) for name in split_options(space, query)}
    if not labels:
        st.info("There is nothing to split these reviews by. That takes a segment, such as the kind of trip.")
        return
    by = widgets.select("by", "Split by", labels, width=320)
    findings = space.remember(find_improvements, replace(query, by=by))
    show_blocks(segments.QUESTION.blocks(findings, "page"), findings.file_stem)


def _history_with_choice(findings: Findings) -> None:
    labels = {measure: findings.label(measure) for measure in findings.history["measure"].unique()}
    default = default_measures(findings)
    chosen = widgets.multiselect("lines", "Show", labels, placeholder=", ".join(map(findings.label, default)))
    show_blocks(trends.history_charts(findings, chosen or default), findings.file_stem)
