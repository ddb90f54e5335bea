"""The tab "What do they say?": all the themes, and then one of them up close."""

import math
import re
from typing import Any

import streamlit as st

from mccf.dashboard.improve import own_themes
from mccf.dashboard.improve.questions import Question
from mccf.dashboard.improve.reading import is_read
from mccf.dashboard.improve.take_away import findings_table, picture
from mccf.dashboard.shared import url, widgets
from mccf.dashboard.shared.navigation import link
from mccf.dashboard.shared.text import download, in_page_words, plain
from mccf.dashboard.shared.workspace import Workspace
from mccf.insight.findings import Findings
from mccf.report.figures import themes as figures
from mccf.report.files import to_csv
from mccf.report.improvement_tables import labelled
from mccf.report.quotes import complaints_html, quotes_html, theme_html
from mccf.report.theme_tables import bylines, unread_note

PAGE_SIZE = 10


def themes(space: Workspace, question: Question, found: Findings) -> None:
    if not found.has_text:
        _how_to_bring_text(space)
        return
    if not is_read(space):
        st.info("The themes will be here once the reviews' text has been read. See above for how that stands.")
        return
    said = found.said
    if said.lack:
        st.info(in_page_words(said.lack))
        own_themes.new_theme_form(question.words)
        own_themes.changes(question.words)
    else:
        st.markdown(plain(" ".join(said.summary)))
        _overview(found)
        _one_theme(found, question.words)
        st.subheader("All themes", anchor=False)
        findings_table(found, "themes")
    if complaints := complaints_html(found):
        st.subheader("On what comes first", anchor=False)
        st.html(complaints)


def _how_to_bring_text(space: Workspace) -> None:
    st.info(
        "This data has no review text. Upload a file with a column of comments, or of pros and cons, "
        "and give that column the role of text."
    )
    if space.name == "tripadvisor":
        st.markdown("`mccf data get tripadvisor --text` gets these reviews with their text.")
    link("data", "Upload a file", section="upload")


def _overview(found: Findings) -> None:
    views = {"gap": "Gap in rating", "share": "How often"}
    count = len(found.said.table)
    has_effects = found.said.table["effect"].notna().any()
    if has_effects and widgets.segments("themes by", "Rank by", views, label_visibility="collapsed") == "gap":
        picture(found, figures.effect_chart(found, count), "themes")
        st.caption(figures.EFFECT_KEY)
    else:
        picture(found, figures.share_chart(found, count), "theme-shares")
        st.caption(figures.SHARE_KEY)


def _one_theme(found: Findings, words: dict[str, list[str]]) -> None:
    st.subheader("In their words", anchor=False)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        theme = _chosen_theme(found)
        own_themes.correction_form(words, theme)
        own_themes.new_theme_form(words)
    own_themes.changes(words)
    history = found.said.history
    has_history = history.loc[history["theme"] == theme.theme, "share"].count() > 1
    quotes, drawing = st.columns(2, gap="medium") if has_history else (st.container(), st.container())
    quotes.html(theme_html(theme))
    if has_history:
        with drawing:
            picture(found, figures.theme_history_chart(found, [theme.theme]), "theme-history")
            st.caption(figures.HISTORY_KEY)
    readable = found.said.readable(theme.theme)
    if not theme.reviews:
        st.info("None of these reviews uses its words.")
    elif not readable:
        st.info(f"People who raise it: {found.gate.label}. So their whole reviews can't be read.")
    elif widgets.toggle("read", f"Read the reviews that raise it ({readable:,})", resets=["reviews_page"]):
        _reviews(found, theme, readable)


def _chosen_theme(found: Findings) -> Any:
    """A row of the themes' table. With pros and cons, a name has a row for each."""
    table = found.said.table
    name = widgets.select("theme", "Theme", table["name"].unique(), resets=["side", "reviews_page"], width=380)
    sides = {row.side: row for row in table[table["name"] == name].itertuples()}
    if len(sides) == 1:
        return next(iter(sides.values()))
    labels = {side or "other": side.capitalize() or "Other text" for side in sides}
    side = widgets.segments("side", "Among the", labels, resets=["reviews_page"])
    return sides.get(side) or sides[""]


def _reviews(found: Findings, theme: Any, count: int) -> None:
    pages = math.ceil(count / PAGE_SIZE)
    page = _page_asked(pages)
    start = (page - 1) * PAGE_SIZE
    reviews = found.said.matching(theme.theme, start + PAGE_SIZE).iloc[start:]
    with st.container(horizontal=True, vertical_alignment="center"):
        st.button("Previous", disabled=page == 1, on_click=url.update, args=({"reviews_page": [str(page - 1)]},))
        st.button("Next", disabled=page == pages, on_click=url.update, args=({"reviews_page": [str(page + 1)]},))
        st.caption(f"{start + 1:,} to {start + len(reviews):,} of {count:,}, the lowest rated first", width="content")
        download(
            "All as CSV",
            lambda: to_csv(labelled(found, found.said.matching(theme.theme).assign(theme=theme.theme))),
            f"{found.file_stem}_reviews-{_slug(theme.theme)}.csv",
        )
    if note := unread_note(found, theme.theme):
        st.caption(plain(note))
    pairs = zip(bylines(found, reviews), reviews["text"], strict=True)
    st.html("".join(quotes_html(byline, [text]) for byline, text in pairs))


def _page_asked(pages: int) -> int:
    """Another subject may have fewer pages than the address remembers."""
    try:
        return min(max(int(url.value("reviews_page") or 1), 1), pages)
    except ValueError:
        return 1


def _slug(name: str) -> str:
    return re.sub(r"[\W_]+", "-", name.lower())[:20].strip("-")
