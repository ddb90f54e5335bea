"""Names, numbers and dates as they stand in a sentence."""

from collections.abc import Iterable

import pandas as pd

from mccf.insight.analysis import Analysis
from mccf.insight.labels import together
from mccf.insight.measures import OVERALL


def join_labels(analysis: Analysis, measures: Iterable[str]) -> str:
    return together(map(analysis.label, measures))


def without_article(analysis: Analysis, measure: str) -> str:
    return "overall rating" if measure == OVERALL else analysis.label(measure)


def format_score(analysis: Analysis, measure: str, value: float) -> str:
    return f"{value:.0%}" if analysis.measures.is_share(measure) else f"{value:.2f}"


def percent(share: float) -> str:
    return f"{share:.1%}" if 0 < share < 0.02 else f"{share:.0%}"


def format_date(date: pd.Timestamp) -> str:
    """Write a date in words. The first of a month stands for that month."""
    month = f"{date:%B %Y}"
    return month if date.day == 1 else f"{date.day} {month}"


def out_of(analysis: Analysis, measure: str, value: float) -> str:
    """Return a score with the top of its scale, such as "3.10 out of 5"."""
    score = format_score(analysis, measure, value)
    return score if analysis.measures.is_share(measure) else f"{score} out of {analysis.measures.scale(measure).high:g}"


def withheld_note(what: str) -> str:
    """Say that some figures are withheld to protect a hidden group."""
    return f"Withheld, since subtraction from the total would reveal a hidden group: {what}."
