"""What do they say? The themes of the reviews' text, with quotes, and the reviews that raise each."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import pandas as pd

from mccf.errors import counted
from mccf.insight.findings import Findings
from mccf.messages import joined
from mccf.report.answer import Block, Chart, Heading, Quotes, Sentence, Slot, Table
from mccf.report.columns import SHARE, Column, Count, Interval, Number, Share, Words
from mccf.report.figures import themes as figures
from mccf.report.improve.question import Medium, Question
from mccf.report.improve.wording import download_labels, target_change_format, target_phrase

QUESTION = Question("What do they say?")
RANKING_SLOT = "theme ranking"
CLOSE_UP_SLOT = "themes close up"
NO_THEMES_SLOT = "no themes"

_MOST_WORDS = 10  # of a theme, in its table
_FEWEST_QUOTED = 6  # themes in a report, which also quotes all that clearly hurt
_HOW_OFTEN = {"more": "more often", "less": "less often", "level": "as often"}


@QUESTION.part
def overview(findings: Findings) -> Iterator[Block]:
    """Yield the themes in words, in charts and in quotes, or else say why there are none."""
    if not findings.has_text:
        return
    if findings.said.why_no_themes:
        yield Sentence(findings.said.why_no_themes, "notice")
        yield Slot(NO_THEMES_SLOT)
        return
    yield Sentence(joined(findings.said.summary))
    yield Slot(RANKING_SLOT, partial(_rankings, findings))
    yield Heading("In their words")
    yield Slot(CLOSE_UP_SLOT, partial(_leading_themes, findings))


def _rankings(findings: Findings) -> Iterator[Block]:
    if has_effects(findings):
        yield effect_chart(findings)
    yield share_chart(findings)


def _leading_themes(findings: Findings) -> Iterator[Block]:
    themes = findings.said.table
    quoted = themes[themes["flagged"] | (themes.index < _FEWEST_QUOTED)]
    yield from map(theme_quotes, quoted.itertuples())
    if findings.said.history["share"].count() > 1:
        yield history_chart(findings)


def has_effects(findings: Findings) -> bool:
    """Say whether the gap in rating is known for any theme."""
    return bool(findings.said.table["effect"].notna().any())


def effect_chart(findings: Findings, most: int = figures.MOST_THEMES, name: str = "themes") -> Chart:
    """Return the chart of the most harmful themes' gaps in rating."""
    caption = "In brackets is the share of reviews. A triangle really hurts or helps. Lines are 95% intervals."
    return Chart(partial(figures.effect_chart, findings, most), name, caption)


def share_chart(findings: Findings, most: int = figures.MOST_THEMES, name: str = "theme-shares") -> Chart:
    """Return the chart of how often the commonest themes are raised."""
    caption = "The share of reviews with text that raise each theme."
    return Chart(partial(figures.share_chart, findings, most), name, caption)


def history_chart(findings: Findings, themes: Sequence[str] | None = None) -> Chart:
    """Return the chart of these themes' shares by period, by default of the most harmful ones."""
    caption = "The share of each period's reviews with text. Bands are 95% intervals."
    return Chart(partial(figures.theme_history_chart, findings, themes), "theme-history", caption)


def theme_quotes(theme: Any) -> Quotes:
    """Return the words and the quotes of a row of the themes' table."""
    return Quotes(theme.theme, theme.quotes, f"Its words: {', '.join(theme.words)}")


@QUESTION.table(
    "themes", "Themes", needs="more review text", heading="All themes", usual=lambda findings: findings.needs_text
)
def themes_table(findings: Findings, medium: Medium) -> Table:
    """Return how often each theme is raised, and its gap in rating. The quotes have a table of their own."""
    themes = findings.said.table
    frame = themes.drop(columns=["quotes", "name"]).assign(words=themes["words"].map(", ".join))
    is_wide = medium in ("page", "whole")
    gap = target_change_format(findings)
    columns = [
        Words("theme", "Theme"),
        Count("reviews", "Reviews", on_screen=is_wide),
        Share("share", "Share"),
        Share("peers", "Peers"),
        Words(themes["standing"].replace(_HOW_OFTEN), "Raised", on_screen=is_wide),
        Share("unhappy", "Of unhappy", sheet_heading="Share of unhappy reviews"),
        Number("effect", "Gap", gap, sheet_heading="Gap in rating"),
        Interval("low", "high", gap),
        Words("verdict", "Verdict"),
        Words(themes["words"], "Words", _first_words, on_screen=is_wide),
        Number("flagged", "Clearly harmful", "", on_screen=False),
        Number("is_own", "Set by you", "", on_screen=False),
    ]
    caption = [f"Share is of the {counted(findings.said.reviews, 'review')} with text."]
    if frame["unhappy"].notna().any():
        caption.append("Unhappy reviews are those in the lower half of the scale.")
    if has_effects(findings):
        caption.append(
            f"The most harmful first. The gap is in {target_phrase(findings)}, between the reviews that raise a theme "
            "and others of the same length. With no verdict, it may be chance."
        )
    return Table(frame, columns, caption)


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
        rows += [(theme.theme, quote) for quote in theme.quotes]
    frame = pd.DataFrame(rows, columns=["theme", "quote"])
    return Table(frame, [Words("theme", "Theme"), _on_one_line(frame["quote"], "Quote")])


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
    columns = [Share("share", "Share"), Interval("low", "high", SHARE), Count("reviews", "Reviews")]
    caption = ["The share of each period's reviews with text that raise the theme."]
    if findings.gate.min_people > 1:
        caption.append(f"Periods of under {findings.gate.min_people} people are not shown.")

    themes = findings.said.table["theme"]
    shares = frame.pivot(index="theme", columns="period", values="share").reindex(themes)
    periods = frame.sort_values("start")["period"].unique()
    by_period = [Share(shares[period], str(period)) for period in periods]
    layout = Table(shares, [Words(shares.index.to_series(), "Theme"), *by_period], hide_empty=True)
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
    return Table(reviews, columns, caption, hide_empty=True, labels=download_labels(findings))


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
        yield Quotes(" · ".join(filter(None, byline)), [review.text], are_whole=True)


def unreadable_note(findings: Findings, theme: str) -> str:
    """Say why there are fewer reviews to read than raise the theme, if there are."""
    if not findings.said.has_unreadable(theme):
        return ""
    return f"People at the least reviewed {findings.ratings.about.item_noun}s: {findings.gate.label}."


def _on_one_line(texts: pd.Series, heading: str) -> Column:
    return Words(texts.map(lambda text: " ".join(text.split())), heading)
