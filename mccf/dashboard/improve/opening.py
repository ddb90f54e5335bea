"""The top of the Improve page: where the subject stands, the answer, and a picture of it."""

import re
from collections.abc import Callable
from html import escape

import pandas as pd
import streamlit as st

from mccf.dashboard.improve.reading import is_read, reading_progress
from mccf.dashboard.improve.take_away import picture
from mccf.dashboard.shared import url
from mccf.dashboard.shared.text import in_page_words, plain, tiles, with_page_labels
from mccf.dashboard.shared.workspace import Workspace
from mccf.insight.findings import Findings
from mccf.report.figures import improvement as figures
from mccf.report.figures import themes as theme_figures
from mccf.report.improvement_words import key_figures
from mccf.report.quotes import brief_complaints_html, quotes_html

# The controls show the subject and the data set, but fold these away.
_FOLDED_AWAY = ("Filters", "Period", "Peers", "Target", "Left out")
# Notes that hold nothing but what the tiles and their button say. One that goes on to draw a conclusion stays.
_IN_THE_TILES = re.compile(
    r"(The peers are|The criteria explain|There are no peers) (?:(?!\. ).)*|The ratings have changed, .*"
)
_MOST_THEMES = 8


def opening(space: Workspace, found: Findings) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        tiles(key_figures(found))
        if found.now is not None:
            _pooling_button(found)
    is_waiting = not is_read(space)
    has_answer = not (is_waiting and found.needs_text)
    draw = _picture_for(found, is_waiting)
    widths = [11, 9] if found.has_text and not found.needs_text else [9, 11]
    words, drawing = st.columns(widths, gap="medium") if draw else (st.container(), st.container())
    with words, st.container(key="answer", gap="xsmall"):
        if has_answer:
            _answer(found)
        if is_waiting:
            reading_progress(space)
        elif found.has_text:
            _what_they_say(found)
        if has_answer:
            _small_print(found)
    if draw:
        with drawing:
            draw(found)


def _pooling_button(found: Findings) -> None:
    pooled = {"since": [f"{pd.Series(found.ratings.times).min():%Y-%m-%d}"]}
    label = "Use the earlier reviews too"
    why = f"The ratings have changed, so the advice is about the latest {len(found.rows):,} of {found.reviews:,}."
    st.button(label, help=why, type="tertiary", icon=":material/history:", on_click=url.update, args=(pooled,))


def _answer(found: Findings) -> None:
    st.markdown(f"**{plain(found.headline)}** {plain(found.advice.removeprefix(found.headline).strip())}")


def _what_they_say(found: Findings) -> None:
    said = found.said
    if found.is_hidden:
        return
    if found.needs_text:
        for worst in said.table[said.table["flagged"]].head(1).itertuples():
            st.html(quotes_html(f"On {worst.theme}", worst.quotes[:2]))
        return
    st.markdown(f":material/chat: {in_page_words(' '.join(said.summary[:2]))}")
    if complaints := brief_complaints_html(found):
        st.html(complaints)


def _small_print(found: Findings) -> None:
    if notes := [note for note in found.notes if not _IN_THE_TILES.fullmatch(note)]:
        st.html(f'<p class="mccf-notes">{escape(with_page_labels(" ".join(notes)))}</p>')
    choices = [f"{name}: {text}" for name, text in found.described.items() if name in _FOLDED_AWAY and text != "None"]
    st.caption(plain(" · ".join(choices)))


def _picture_for(found: Findings, is_waiting: bool) -> Callable[[Findings], None] | None:
    if found.table["score"].notna().any():
        return _criteria_picture
    return _theme_picture if found.needs_text and not is_waiting and not found.said.lack else None


def _theme_picture(found: Findings) -> None:
    if found.said.table["effect"].notna().any():
        picture(found, theme_figures.effect_chart(found, _MOST_THEMES), "worst-themes")
        st.caption(theme_figures.EFFECT_KEY)
    else:
        picture(found, theme_figures.share_chart(found, _MOST_THEMES), "commonest-themes")


def _criteria_picture(found: Findings) -> None:
    if found.table["importance"].count() > 1:
        picture(found, figures.importance_chart(found), "importance")
        key = ["Lines are 95% intervals."]
        if found.first:
            key.append("◆ comes first.")
        if found.table["peers"].notna().any():
            key.append("○ is the peers' score.")
        st.caption(" ".join(key))
    else:
        picture(found, figures.score_chart(found), "scores")
        st.caption("Lines are 95% intervals.")
