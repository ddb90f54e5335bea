"""The top of the Improve page: the key figures, and then the advice beside a picture of it."""

from html import escape

import pandas as pd
import streamlit as st

from mccf.dashboard.answer import show_blocks
from mccf.dashboard.improve.text_job import is_text_ready, show_text_job
from mccf.dashboard.shared import url
from mccf.dashboard.shared.text import in_page_words, plain, tiles, with_page_labels
from mccf.dashboard.shared.workspace import Workspace
from mccf.insight.findings import Findings
from mccf.messages import joined
from mccf.report.answer import Quotes
from mccf.report.improve.summary import key_figures, opening_chart
from mccf.report.improve.themes import complaint_quotes
from mccf.report.terminal import printable

# The controls show the subject and the data set, but fold these choices away.
_FOLDED_CHOICES = ("Filters", "Period", "Peers", "Target", "Left out", "Weights")


def opening(space: Workspace, findings: Findings) -> None:
    """Draw as much of the advice as can be had without waiting for the reviews' text to be read."""
    with st.container(horizontal=True, vertical_alignment="center"):
        tiles(key_figures(findings))
        if findings.now is not None:
            _earlier_reviews_button(findings)

    has_themes = is_text_ready(space)
    has_advice = has_themes or not findings.needs_text
    chart = opening_chart(findings, has_themes)
    if chart is None:
        text_area = chart_area = st.container()
    else:
        has_more_text = findings.has_text and not findings.needs_text
        text_area, chart_area = st.columns([11, 9] if has_more_text else [9, 11], gap="medium")

    with text_area, st.container(key="answer", gap="xsmall"):
        if has_advice:
            for doubt in findings.doubts:
                st.warning(plain(doubt))
            st.markdown(f"**{plain(findings.headline)}** {plain(findings.explanation)}")
        if not has_themes:
            show_text_job(space)
        elif findings.has_text and not findings.is_hidden:
            _themes_in_brief(findings)
        if has_advice:
            _small_print(findings)
    if chart is not None:
        with chart_area:
            show_blocks([chart], findings.file_stem)


def _earlier_reviews_button(findings: Findings) -> None:
    first_day = pd.Series(findings.ratings.times).min()
    latest = f"the latest {len(findings.rows):,} of {findings.reviews:,}"
    st.button(
        "Use the earlier reviews too",
        help=f"The ratings have changed, so the advice is about {latest}.",
        type="tertiary",
        icon=":material/history:",
        on_click=url.update,
        args=({"since": [f"{first_day:%Y-%m-%d}"]},),
    )


def _themes_in_brief(findings: Findings) -> None:
    """Quote the worst theme if it is the advice. Otherwise name it, and quote one low scorer."""
    if findings.needs_text:
        themes = findings.said.table
        worst = themes[themes["flagged"]].head(1)
        show_blocks(Quotes(f"On {findings.said.label(theme.theme)}", theme.quotes[:2]) for theme in worst.itertuples())
        return
    st.markdown(f":material/chat: {in_page_words(joined(findings.said.summary[:1]))}")
    for complaint in complaint_quotes(findings)[:1]:
        line = f"<b>{escape(complaint.heading)}:</b> “{escape(printable(complaint.quotes[0]))}”"
        st.html(f'<div class="mccf-quotes"><blockquote>{line}</blockquote></div>')


def _small_print(findings: Findings) -> None:
    """Show the notes that the key figures don't already give, and the choices that the controls fold away."""
    if findings.further_notes:
        notes = with_page_labels(joined(findings.further_notes))
        st.html(f'<p class="mccf-notes">{escape(notes)}</p>')
    choices = []
    for name, choice in findings.description.items():
        if name in _FOLDED_CHOICES and choice != "None":
            choices.append(f"{name}: {choice}")
    st.caption(plain(" · ".join(choices)))
