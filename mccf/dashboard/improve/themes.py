"""The widgets of the tab "What do they say?": how to rank the themes, one theme up close, and its reviews."""

import math
import re
from functools import partial
from typing import Any

import streamlit as st

from mccf.dashboard.answer import show_blocks
from mccf.dashboard.improve import custom_themes
from mccf.dashboard.improve.text_job import is_text_ready
from mccf.dashboard.shared import url, widgets
from mccf.dashboard.shared.navigation import link
from mccf.dashboard.shared.text import download, plain
from mccf.dashboard.shared.workspace import Workspace
from mccf.insight.findings import Findings
from mccf.report.document import quotes_html
from mccf.report.files import to_csv
from mccf.report.improve import themes

PAGE_SIZE = 10  # reviews
_RANKINGS = {"gap": "Gap in rating", "share": "How often"}
_LONGEST_SLUG = 20


def themes_tab(space: Workspace, findings: Findings) -> None:
    """Draw the themes, or say what they wait for."""
    if not findings.has_text:
        _explain_how_to_add_text(space)
        return
    if not is_text_ready(space):
        st.info("The themes will be here once the reviews' text has been read. See above for how that stands.")
        return
    slots = {
        themes.NO_THEMES_SLOT: partial(_offer_a_first_theme, findings),
        themes.RANKING_SLOT: partial(_ranking, findings),
        themes.CLOSE_UP_SLOT: partial(_close_up, findings),
    }
    show_blocks(themes.QUESTION.blocks(findings, "page"), findings.file_stem, slots)


def _explain_how_to_add_text(space: Workspace) -> None:
    st.info(
        "This data has no review text. Upload a file with a column of comments, or of pros and cons, "
        "and give that column the role of text."
    )
    if space.name == "tripadvisor":
        st.markdown("`mccf data get tripadvisor --text` gets these reviews with their text.")
    link("data", "Upload a file", section="upload")


def _offer_a_first_theme(findings: Findings) -> None:
    custom_themes.new_theme_form(findings.ratings, findings.words)
    custom_themes.undo_buttons(findings.ratings, findings.words)


def _ranking(findings: Findings) -> None:
    """Chart all the themes, by their gaps in rating or by how often they are raised."""
    ranking = "share"
    if themes.has_effects(findings):
        ranking = widgets.segments("themes by", "Rank by", _RANKINGS, label_visibility="collapsed")
    make_chart = themes.effect_chart if ranking == "gap" else themes.share_chart
    show_blocks([make_chart(findings, len(findings.said.table))], findings.file_stem)


def _close_up(findings: Findings) -> None:
    """Draw the chosen theme's quotes and history, the forms that change it, and on request its reviews."""
    with st.container(horizontal=True, vertical_alignment="bottom"):
        theme = _choose_theme(findings)
        custom_themes.correction_form(findings.ratings, findings.words, theme)
        custom_themes.new_theme_form(findings.ratings, findings.words, findings.said.table["name"].tolist())
    custom_themes.undo_buttons(findings.ratings, findings.words)

    quotes = quotes_html(themes.theme_quotes(theme))
    history = findings.said.history
    shares = history.loc[history["theme"] == theme.theme, "share"]
    if shares.count() > 1:
        quotes_area, chart_area = st.columns(2, gap="medium")
        quotes_area.html(quotes)
        with chart_area:
            show_blocks([themes.history_chart(findings, [theme.theme])], findings.file_stem)
    else:
        st.html(quotes)

    readable = findings.said.readable(theme.theme)
    if not theme.reviews:
        st.info("None of these reviews uses its words.")
    elif not readable:
        st.info(f"People who raise it: {findings.gate.label}. So their whole reviews can't be read.")
    elif widgets.toggle("read", f"Read the reviews that raise it ({readable:,})", resets=["reviews_page"]):
        _page_of_reviews(findings, theme.theme, readable)


def _choose_theme(findings: Findings) -> Any:
    """Return the chosen row of the themes' table. With pros and cons, a name has a row for each side."""
    table = findings.said.table
    name = widgets.select("theme", "Theme", table["name"].unique(), resets=["side", "reviews_page"], width=380)
    rows = table[table["name"] == name]
    by_side = {row.side or "other": row for row in rows.itertuples()}
    if len(by_side) == 1:
        return next(iter(by_side.values()))
    labels = {side: row.side.capitalize() or "Other text" for side, row in by_side.items()}
    return by_side[widgets.segments("side", "Among the", labels, resets=["reviews_page"])]


def _page_of_reviews(findings: Findings, theme: str, count: int) -> None:
    pages = math.ceil(count / PAGE_SIZE)
    page = _page_in_url(pages)
    start = (page - 1) * PAGE_SIZE
    reviews = findings.said.matching(theme, start + PAGE_SIZE).iloc[start:]
    with st.container(horizontal=True, vertical_alignment="center"):
        st.button("Previous", disabled=page == 1, on_click=_turn_to, args=(page - 1,))
        st.button("Next", disabled=page == pages, on_click=_turn_to, args=(page + 1,))
        st.caption(f"{start + 1:,} to {start + len(reviews):,} of {count:,}, the lowest rated first", width="content")
        file_name = f"{findings.file_stem}_reviews-{_slug(theme)}.csv"
        download("All as CSV", partial(_reviews_csv, findings, theme), file_name)
    if note := themes.unreadable_note(findings, theme):
        st.caption(plain(note))
    st.html("".join(map(quotes_html, themes.review_quotes(findings, reviews))))


def _reviews_csv(findings: Findings, theme: str) -> str:
    reviews = findings.said.matching(theme).assign(theme=theme)
    return to_csv(themes.reviews_table(findings, theme, reviews).labelled_frame())


def _turn_to(page: int) -> None:
    url.update({"reviews_page": [str(page)]})


def _page_in_url(pages: int) -> int:
    """Return the nearest page that exists, since another subject may have fewer than the URL remembers."""
    try:
        page = int(url.value("reviews_page") or 1)
    except ValueError:
        return 1
    return min(max(page, 1), pages)


def _slug(name: str) -> str:
    return re.sub(r"[\W_]+", "-", name.lower())[:_LONGEST_SLUG].strip("-")
