"""What do they say? The themes of the reviews' text, with quotes, and the reviews that raise each."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import pandas as pd

from mccf.errors import counted
from mccf.insight.findings import Findings
from mccf.messages import joined
from mccf.report.answer import Block, Chart, Heading, Quotes, Sentence, SheetChart, Slot, Table
from mccf.report.columns import SHARE, Column, Count, Interval, Number, Share, Words
from mccf.report.figures import themes as figures
from mccf.report.improve.question import Medium, Question
from mccf.report.improve.wording import download_labels, target_change_format, target_phrase

QUESTION = Question("What do they say?")
RANKING_SLOT = "theme ranking"
CLOSE_UP_SLOT = "themes close up"
READING_SLOT = "how the text is read"
NO_THEMES_SLOT = "no themes"

_MOST_WORDS = 10  # of a theme, in its table
_QUOTED_THEMES = 6  # in a report
_MOST_MENTIONS = 20_000  # in a workbook
_HOW_OFTEN = {"more": "more often", "less": "less often", "level": "as often"}


@QUESTION.part
def overview(findings: Findings) -> Iterator[Block]:
    """Yield the themes in words, in a chart and in quotes, or else say why there are none."""
    if not findings.has_text:
        return
    if findings.said.why_no_themes:
        yield Sentence(findings.said.why_no_themes, "notice")
        yield Slot(NO_THEMES_SLOT)
        return
    yield Sentence(joined(findings.said.summary))
    yield Slot(READING_SLOT, lambda: [Sentence(note, "caption", "Note") for note in findings.said.notes])
    yield Slot(RANKING_SLOT, lambda: [complaints_chart(findings)])
    yield Heading("In their words")
    yield Slot(CLOSE_UP_SLOT, partial(_leading_themes, findings))


def _leading_themes(findings: Findings) -> Iterator[Block]:
    themes = findings.said.table
    for theme in themes[themes["reviews"] > 0].head(_QUOTED_THEMES).itertuples():
        yield from theme_quotes(findings, theme)[:1]
    if findings.said.history["share"].count() > 1:
        yield history_chart(findings)


def complaints_chart(findings: Findings, most: int = figures.MOST_THEMES, name: str = "themes") -> Chart:
    """Return the chart of complaints against praise, with the costliest themes."""
    table = findings.said.table
    caption = ["The share of reviews with text that complain of each theme, and that praise it."]
    if table["cost"].notna().any():
        caption.append(f"The cost is that share times how much lower they give {target_phrase(findings)}.")
        caption.append("A cost in brackets may be chance.")
    if table["trend"].isin(["growing", "shrinking"]).any():
        caption.append("▲ is growing, and ▼ shrinking.")
    return Chart(partial(figures.complaints_chart, findings, most), name, " ".join(caption))


def history_chart(findings: Findings, themes: Sequence[str] | None = None) -> Chart:
    """Return the chart of these themes' complaints by period, by default of the costliest ones."""
    caption = "The share of each period's reviews with text that complain. Bands are 95% intervals."
    return Chart(partial(figures.theme_history_chart, findings, themes), "theme-history", caption)


def theme_quotes(findings: Findings, theme: Any) -> list[Quotes]:
    """Return the quotes of a row of the themes' table: any complaints, and then any praise."""
    label = findings.said.label(theme.theme)
    words = f"Its words: {_first_words(theme.words)}"
    quotes = []
    if theme.complaining:
        quotes.append(Quotes(f"{label}: complaints in {counted(theme.complaining, 'review')}", theme.quotes, words))
    if theme.praising:
        heading = f"{label}: praise in {counted(theme.praising, 'review')}"
        quotes.append(Quotes(heading, theme.praise_quotes, "" if quotes else words))
    return quotes or [Quotes(label, theme.quotes, words)]


@QUESTION.table(
    "themes", "Themes", needs="more review text", heading="All themes", usual=lambda findings: findings.needs_text
)
def themes_table(findings: Findings, medium: Medium) -> Table:
    """Return each theme's complaints, praise and cost. The quotes have a table of their own."""
    themes = findings.said.table
    frame = themes.drop(columns=["quotes", "praise_quotes", "source"]).assign(words=themes["words"].map(", ".join))
    is_wide = medium in ("page", "whole")
    gap = target_change_format(findings)
    columns = [
        Words("theme", "Theme", findings.said.label),
        Count("complaining", "Complain", sheet_heading="Reviews that complain"),
        Share("complaints", "Share", sheet_heading="Complaints"),
        Share("peer_complaints", "Peers", sheet_heading="Peers' complaints"),
        Words("standing", "Against peers", lambda word: _HOW_OFTEN.get(word, word), on_screen=is_wide),
        Words("trend", "Trend", on_screen=medium != "terminal"),
        Share("praise", "Praise"),
        Number("complaint_effect", "Gap", gap, sheet_heading="Gap of a complaint"),
        Interval("complaint_low", "complaint_high", gap, on_screen=medium != "paper"),
        Number("cost", "Cost", gap.replace("+", "")),
        Words(themes["flagged"].map({True: "clear", False: ""}), "Verdict", on_screen=medium != "paper"),
        Words(themes["words"], "Words", _first_words, on_screen=medium == "whole"),
        Count("reviews", "Reviews that mention it", on_screen=False),
        Count("praising", "Reviews that praise", on_screen=False),
        Share("share", "Mentions", on_screen=False),
        Share("peers", "Peers' mentions", on_screen=False),
        Share("unhappy", "Mentions among unhappy reviews", on_screen=False),
        Number("effect", "Gap of a mention", gap, on_screen=False),
        Interval("low", "high", gap, on_screen=False),
        Words("verdict", "Verdict on mentions", on_screen=False),
        Number("flagged", "Clearly costly", "", on_screen=False),
        Number("is_own", "Set by you", "", on_screen=False),
    ]
    caption = [f"Shares are of the {counted(findings.said.reviews, 'review')} with text."]
    if themes["cost"].notna().any():
        caption.append(
            f"The gap is in {target_phrase(findings)}, between reviews that complain and others of the same length. "
            "The cost is the share times the gap. A review can have several complaints, so costs don't add up."
        )
    shown = themes.index[(themes["reviews"] > 0) | themes["is_own"]]
    chart = SheetChart("bar", "Complaints and praise", "theme", ["complaints", "praise"])
    return Table(frame, columns, caption, rows=shown, chart=chart)


def _first_words(words: Sequence[str]) -> str:
    """Return a theme's first few words, and how many more it has.

    >>> _first_words("abcdefghijkl")
    'a, b, c, d, e, f, g, h, i, j and 2 more'
    """
    first = ", ".join(words[:_MOST_WORDS])
    more = len(words) - _MOST_WORDS
    return f"{first} and {more:,} more" if more > 0 else first


@QUESTION.table("quotes", "Quotes", needs="more review text", on_screen=False)
def quotes_table(findings: Findings, medium: Medium) -> Table:
    """Return every theme's quotes."""
    rows = []
    for theme in findings.said.table.itertuples():
        if theme.complaining or not theme.praising:
            rows += [(theme.theme, quote, "complaint" if theme.complaining else "neutral") for quote in theme.quotes]
        rows += [(theme.theme, quote, "praise") for quote in theme.praise_quotes]
    frame = pd.DataFrame(rows, columns=["theme", "quote", "stance"])
    columns = [Words("theme", "Theme", findings.said.label), Words("stance", "Stance")]
    return Table(frame, [*columns, _on_one_line(frame["quote"], "Quote")])


@QUESTION.table("mentions", "Mentions", needs="more review text", on_screen=False)
def mentions_table(findings: Findings, medium: Medium) -> Table:
    """Return the clauses that mention each theme, as many as a sheet can well hold."""
    if findings.said.why_no_themes:
        return Table(pd.DataFrame(), [])
    clauses = findings.said.mentions(_MOST_MENTIONS).sort_values(["theme", "tone"], kind="stable", ignore_index=True)
    caption = f"Each theme's clauses, the harshest first. Of over {_MOST_MENTIONS:,}, the kindest are left out."
    return replace(clauses_table(findings, clauses[["theme", "stance", "tone", "column", "text"]]), caption=caption)


def clauses_table(findings: Findings, clauses: pd.DataFrame) -> Table:
    """Return the table of some rows of `mentions`."""
    columns = [
        Words("theme", "Theme", findings.said.label),
        Words("stance", "Stance"),
        Number("tone", "Tone", "+.2f"),
        Words("column", "Column"),
        Words("text", "Clause"),
    ]
    return Table(clauses, columns)


@QUESTION.part
def complaints(findings: Findings) -> Iterator[Block]:
    """Yield what low scorers say about the criteria that come first."""
    if findings.complaints:
        yield Heading("On what comes first")
    yield from complaint_quotes(findings)


def complaint_quotes(findings: Findings) -> list[Quotes]:
    """Return the quotes from low scorers on each criterion that comes first."""
    complaints = findings.complaints.items()
    return [Quotes(f"Low scorers on {findings.label(criterion)}", quotes) for criterion, quotes in complaints]


@QUESTION.table(
    "complaints",
    "Complaints",
    needs="a criterion that comes first, and low scorers who write about it",
    usual=lambda findings: findings.has_text and not findings.needs_text,
    on_screen=False,
)
def complaints_table(findings: Findings, medium: Medium) -> Table:
    """Return the quotes from low scorers, a row each."""
    rows = []
    for criterion, quotes in findings.complaints.items():
        rows += [(criterion, quote) for quote in quotes]
    frame = pd.DataFrame(rows, columns=["criterion", "quote"])
    columns = [Words("criterion", "Criterion", findings.label), _on_one_line(frame["quote"], "Quote")]
    return Table(frame, columns, "From reviews that score the criterion low.")


@QUESTION.table("theme-history", "Themes by period", needs="more dated reviews with text", on_screen=False)
def theme_history_table(findings: Findings, medium: Medium) -> Table:
    """Return each theme's share in each period. People see a row a theme, and a column a period."""
    frame = findings.said.history
    columns = [
        Words("theme", "Theme", findings.said.label),
        Share("complaints", "Complaints"),
        Interval("complaints_low", "complaints_high", SHARE),
        Share("share", "Mentions"),
        Interval("low", "high", SHARE),
        Count("reviews", "Reviews"),
    ]
    caption = ["The share of each period's reviews with text that complain of the theme."]
    if findings.gate.min_people > 1:
        caption.append(f"Periods of under {findings.gate.min_people} people are not shown.")

    themes = findings.said.table["theme"]
    shares = frame.pivot(index="theme", columns="period", values="complaints").reindex(themes)
    periods = frame.sort_values("start")["period"].unique()
    by_period = [Share(shares[period], str(period)) for period in periods]
    layout = Table(shares, [Words(shares.index.to_series(), "Theme", findings.said.label), *by_period], hide_empty=True)
    return Table(frame, columns, caption, layout=layout)


def reviews_table(findings: Findings, theme: str, reviews: pd.DataFrame) -> Table:
    """Return the table of `reviews`, which are those that raise the theme."""
    columns = [
        Words("name", findings.ratings.about.item_noun.capitalize()),
        Words("date", "Date"),
        Number("overall", findings.target_label, "g"),
        _on_one_line(reviews["text"], "Review"),
    ]
    caption = [f"The reviews that raise {theme}, the lowest rated first.", unreadable_note(findings, theme)]
    return Table(reviews.drop(columns="clauses"), columns, caption, hide_empty=True, labels=download_labels(findings))


def review_quotes(findings: Findings, reviews: pd.DataFrame) -> Iterator[Quotes]:
    """Yield each whole review under its rating, item and date, as far as it has them."""
    for review in reviews.itertuples():
        byline = []
        if pd.notna(review.overall):
            byline.append(f"{findings.target_label} {review.overall:g}")
        if findings.ratings.n_items > 1 and pd.notna(review.name):
            byline.append(str(review.name))
        if pd.notna(review.date):
            byline.append(str(review.date))
        yield Quotes(" · ".join(filter(None, byline)), [review.text], are_whole=True, marks=review.clauses)


def unreadable_note(findings: Findings, theme: str) -> str:
    """Say why there are fewer reviews to read than raise the theme, if there are."""
    if not findings.said.has_unreadable(theme):
        return ""
    return f"People at the least reviewed {findings.ratings.about.item_noun}s: {findings.gate.label}."


def _on_one_line(texts: pd.Series, heading: str) -> Column:
    return Words(texts.map(lambda text: " ".join(text.split())), heading)
