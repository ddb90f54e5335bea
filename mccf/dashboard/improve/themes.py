"""The widgets of the tab "What do they say?": the chart of the themes, one theme up close, and its reviews."""

import math
import re
from functools import partial
from typing import Any

import streamlit as st

from mccf.dashboard.answer import show_blocks
from mccf.dashboard.improve import custom_themes
from mccf.dashboard.improve.text_job import encoder_choice, is_text_ready
from mccf.dashboard.shared import url, widgets
from mccf.dashboard.shared.navigation import link
from mccf.dashboard.shared.text import chart, download, plain
from mccf.dashboard.shared.workspace import Workspace
from mccf.insight.findings import Findings
from mccf.report.document import quotes_html
from mccf.report.figures import themes as figures
from mccf.report.files import to_csv
from mccf.report.improve import themes

PAGE_SIZE = 10  # reviews
_STANCES = {"complaint": "Complaints", "praise": "Praise", "all": "All mentions"}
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
        themes.NO_THEMES_SLOT: partial(_offer_a_first_theme, space, findings),
        themes.READING_SLOT: partial(encoder_choice, space, findings),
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


def _offer_a_first_theme(space: Workspace, findings: Findings) -> None:
    encoder_choice(space, findings)
    custom_themes.new_theme_form(findings.ratings, findings.words)
    custom_themes.undo_buttons(findings.ratings, findings.words)


def _ranking(findings: Findings) -> None:
    """Chart the themes. A click on a bar shows its reviews."""
    most = figures.MOST_THEMES
    if len(findings.said.table) > most and widgets.toggle("all_themes", "Show every theme"):
        most = len(findings.said.table)
    charted = figures.charted_themes(findings, most)["theme"]

    def show_reviews(point: dict[str, Any]) -> None:
        stance = "praise" if point["x"] > 0 else "complaint"
        url.update({"theme": [charted[round(point["y"])]], "stance": [stance], "read": ["yes"], "reviews_page": []})

    picture = themes.complaints_chart(findings, most)
    chart(picture.draw(), f"{findings.file_stem}_{picture.name}", key="picture themes", on_click=show_reviews)
    st.caption(plain(f"{picture.caption} Click a bar to read its reviews below."))


def _close_up(findings: Findings) -> None:
    """Draw the chosen theme's quotes and history, the forms that change it, and on request its reviews."""
    table = findings.said.table
    labels = {name: findings.said.label(name) for name in table["theme"]}
    with st.container(horizontal=True, vertical_alignment="bottom"):
        name = widgets.select("theme", "Theme", labels, resets=["stance", "reviews_page"], width=380)
        theme = next(table[table["theme"] == name].itertuples())
        custom_themes.correction_form(findings.ratings, findings.words, theme, labels)
        custom_themes.new_theme_form(findings.ratings, findings.words, [*labels, *labels.values()])
    custom_themes.undo_buttons(findings.ratings, findings.words)

    if not theme.reviews:
        st.info("None of these reviews uses its words.")
    elif not findings.said.readable(name):
        st.info(f"People who raise it: {findings.gate.label}. So their whole reviews can't be read.")
    elif widgets.toggle("read", "Read its reviews", resets=["reviews_page"]):
        _reviews(findings, name)
        return

    quotes = "".join(map(quotes_html, themes.theme_quotes(findings, theme)))
    history = findings.said.history
    if history.loc[history["theme"] == name, "share"].count() > 1:
        quotes_area, chart_area = st.columns(2, gap="medium")
        quotes_area.html(quotes)
        with chart_area:
            show_blocks([themes.history_chart(findings, [name])], findings.file_stem)
    else:
        st.html(quotes)


def _reviews(findings: Findings, theme: str) -> None:
    """Draw the reviews that complain of a theme, praise it or mention it, as far as enough people do."""
    counts = {stance: findings.said.readable(theme, None if stance == "all" else stance) for stance in _STANCES}
    labels = {stance: f"{label} ({counts[stance]:,})" for stance, label in _STANCES.items() if counts[stance]}
    stance = widgets.segments("stance", "Which reviews", labels, resets=["reviews_page"], label_visibility="collapsed")
    _page_of_reviews(findings, theme, None if stance == "all" else stance, counts[stance])


def _page_of_reviews(findings: Findings, theme: str, stance: str | None, count: int) -> None:
    pages = math.ceil(count / PAGE_SIZE)
    page = _page_in_url(pages)
    start = (page - 1) * PAGE_SIZE
    reviews = findings.said.matching(theme, start + PAGE_SIZE, stance).iloc[start:]
    with st.container(horizontal=True, vertical_alignment="center"):
        st.button("Previous", disabled=page == 1, on_click=_turn_to, args=(page - 1,))
        st.button("Next", disabled=page == pages, on_click=_turn_to, args=(page + 1,))
        st.caption(f"{start + 1:,} to {start + len(reviews):,} of {count:,}, the lowest rated first", width="content")
        file_name = f"{findings.file_stem}_reviews-{_slug(theme)}.csv"
        download("All as CSV", partial(_reviews_csv, findings, theme, stance), file_name)
    if note := themes.unreadable_note(findings, theme):
        st.caption(plain(note))
    st.html("".join(map(quotes_html, themes.review_quotes(findings, reviews))))


def _reviews_csv(findings: Findings, theme: str, stance: str | None) -> str:
    reviews = findings.said.matching(theme, stance=stance).assign(theme=theme)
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
