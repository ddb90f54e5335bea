"""What the reviews say, as flat frames and as tables for people."""

from collections.abc import Sequence

import pandas as pd

from mccf.errors import counted
from mccf.insight.findings import Findings
from mccf.report.cell_columns import SHARE, Column, counts, figures, filled_grid, intervals, signed, words
from mccf.report.grid import Grid
from mccf.report.improvement_tables import spelling_of, target_words

_MOST_WORDS = 10


def theme_frame(found: Findings) -> pd.DataFrame:
    """The quotes have a table of their own."""
    table = found.said.table
    return table.drop(columns=["quotes", "name"]).assign(words=table["words"].map(", ".join))


def quote_frame(found: Findings) -> pd.DataFrame:
    table = found.said.table
    quotes = [(row.theme, quote) for row in table.itertuples() for quote in row.quotes]
    return pd.DataFrame(quotes, columns=["theme", "quote"])


def complaint_frame(found: Findings) -> pd.DataFrame:
    quotes = [(criterion, quote) for criterion, own in found.complaints.items() for quote in own]
    return pd.DataFrame(quotes, columns=["criterion", "quote"])


def theme_grid(found: Findings) -> Grid:
    table = found.said.table
    gap = signed(spelling_of(found, found.target))
    columns = [
        words("Theme", table["theme"]),
        counts("Reviews", table["reviews"]),
        figures("Share", table["share"], SHARE),
        figures("Peers", table["peers"], SHARE),
        words("Raised", table["standing"].replace({"more": "more often", "less": "less often", "level": "as often"})),
        figures("Of unhappy", table["unhappy"], SHARE),
        figures("Gap", table["effect"], gap),
        intervals(table["low"], table["high"], gap),
        words("Verdict", table["verdict"]),
        words("Words", map(first_words, table["words"])),
    ]
    sentences = [f"Share is of the {counted(found.said.reviews, 'review')} with text."]
    if table["unhappy"].notna().any():
        sentences.append("Unhappy reviews are those in the lower half of the scale.")
    if table["effect"].notna().any():
        sentences.append(
            f"The most harmful first. The gap is in {target_words(found)}, between the reviews that raise a theme "
            "and others of the same length. With no verdict, it may be chance."
        )
    return filled_grid(columns, sentences)


def narrow_theme_grid(found: Findings) -> Grid:
    """For a terminal or a printed page."""
    return theme_grid(found).without("Words").without("Raised").without("Reviews")


def quote_grid(found: Findings) -> Grid:
    table = quote_frame(found)
    return filled_grid([words("Theme", table["theme"]), _prose("Quote", table["quote"])], [])


def complaint_grid(found: Findings) -> Grid:
    table = complaint_frame(found)
    columns = [words("Criterion", map(found.label, table["criterion"])), _prose("Quote", table["quote"])]
    return filled_grid(columns, ["From reviews that score the criterion low."])


def theme_history_grid(found: Findings, themes: Sequence[str] | None = None) -> Grid:
    """A row a theme and a column a period."""
    history = found.said.history
    if themes is None:
        themes = list(found.said.table["theme"])
    shares = history.pivot(index="theme", columns="period", values="share").reindex(themes)
    periods = history.sort_values("start")["period"].unique()
    columns = [words("Theme", themes), *(figures(str(period), shares[period], SHARE) for period in periods)]
    sentences = ["The share of each period's reviews with text that raise the theme."]
    if found.gate.min_people > 1:
        sentences.append(f"Periods of under {found.gate.min_people} people are not shown.")
    return filled_grid(columns, sentences)


def review_grid(found: Findings, theme: str, reviews: pd.DataFrame) -> Grid:
    """`reviews` are those that match the theme."""
    columns = [
        words(found.ratings.about.item_noun.capitalize(), reviews["name"]),
        words("Date", reviews["date"]),
        figures(found.target_label, reviews["overall"], "g"),
        _prose("Review", reviews["text"]),
    ]
    return filled_grid(columns, [f"The reviews that raise {theme}, the lowest rated first.", unread_note(found, theme)])


def unread_note(found: Findings, theme: str) -> str:
    """Say why there are fewer reviews to read than raise the theme, if there are."""
    if not found.said.has_unreadable(theme):
        return ""
    return f"People at the least reviewed {found.ratings.about.item_noun}s: {found.gate.label}."


def bylines(found: Findings, reviews: pd.DataFrame) -> list[str]:
    """Each review's item, date and rating, as far as it has them."""
    lines = []
    for review in reviews.itertuples():
        rating = f"{found.target_label} {review.overall:g}" if pd.notna(review.overall) else ""
        name = str(review.name) if found.ratings.n_items > 1 and pd.notna(review.name) else ""
        date = str(review.date) if pd.notna(review.date) else ""
        lines.append(" · ".join(filter(None, [rating, name, date])))
    return lines


def first_words(all_words: Sequence[str]) -> str:
    """
    >>> first_words("abcdefghijkl")
    'a, b, c, d, e, f, g, h, i, j and 2 more'
    """
    rest = len(all_words) - _MOST_WORDS
    return ", ".join(all_words[:_MOST_WORDS]) + (f" and {rest:,} more" if rest > 0 else "")


def _prose(name: str, texts: pd.Series) -> Column:
    return words(name, (" ".join(text.split()) for text in texts))
