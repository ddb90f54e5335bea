"""What the report, the workbook and the command all say of an improvement study."""

from importlib.metadata import version
from typing import NamedTuple

import pandas as pd

from mccf.errors import counted
from mccf.insight.findings import Findings
from mccf.report.improvement_tables import labels, spelling_of


class KeyFigure(NamedTuple):
    name: str
    figure: str
    detail: str

    @property
    def in_full(self) -> str:
        return f"{self.figure} ({self.detail})" if self.detail else self.figure


def title(found: Findings) -> str:
    return f"What to improve: {found.described['Subject']}"


def key_figures(found: Findings) -> list[KeyFigure]:
    """The target's score, trend and rank, where there are any, and what they rest on."""
    figures = []
    spelling = spelling_of(found, found.target)
    if found.target in found.outcomes.index and pd.notna((own := found.outcomes.loc[found.target])["score"]):
        interval = _interval(own["low"], own["high"], spelling)
        figures.append(KeyFigure(found.target_label, f"{own['score']:{spelling}}", interval))
    if found.target in found.trend.index and pd.notna((trend := found.trend.loc[found.target])["change"]):
        change = f"from {trend['before']:{spelling}} to {trend['after']:{spelling}}"
        figures.append(KeyFigure("Trend", trend["verdict"].capitalize(), change))
    if found.rank is not None:
        own = found.league[found.league["is_subject"]].iloc[0]
        best, worst = own["rank_low"], own["rank_high"]
        doubt = f"could be {best:,.0f} to {worst:,.0f}" if best < worst else ""
        figures.append(KeyFigure("Rank", f"{found.rank:,} of {len(found.league):,}", doubt))
    if pd.notna(found.explained):
        interval = _interval(found.explained_low, found.explained_high, "z.0%")
        figures.append(KeyFigure("Criteria explain", f"{found.explained:z.0%}", interval))
    figures.append(_reviews_figure(found))
    return figures


def _reviews_figure(found: Findings) -> KeyFigure:
    if found.peers_are_hidden:
        peers = f"peers: {found.gate.label}"
    elif found.peer_items:
        peers = f"{counted(found.peer_items, 'peer')} with {counted(found.peer_reviews, 'review')}"
    else:
        peers = "no peers"
    if found.is_hidden:
        return KeyFigure("People", found.gate.label, peers)
    return KeyFigure("Reviews", f"{len(found.rows):,}" if found.reviews else "none", peers)


def _interval(low: float, high: float, spelling: str) -> str:
    return f"95% interval {low:{spelling}} to {high:{spelling}}" if pd.notna(low) else ""


def strengths_line(found: Findings) -> str:
    return f"Strengths: {', '.join(map(found.label, found.strengths))}." if found.strengths else ""


def theme_summary(found: Findings) -> list[str]:
    """What the reviews say, where the advice has not said it already."""
    if not found.has_text or not found.reviews:
        return []
    return [sentence for sentence in found.said.summary if sentence not in found.advice]


def about(found: Findings) -> dict[str, str]:
    facts = {"Data credit": found.ratings.about.credit, "Made with": f"mccf {version('mccf')}"}
    return {name: text for name, text in (found.described | labels(found) | facts).items() if text}


def method(found: Findings) -> list[str]:
    """Only of the figures that are shown."""
    table = found.table
    applies = {
        "A score is a mean of the answers given. An interval holds the true value 95% of the time, "
        "if those who answered are like those who didn't.": True,
        "Importance is Johnson's relative weight: it shares out what the criteria explain together, "
        "and stays stable when they overlap.": table["importance"].notna().any(),
        "A gain is a regression slope, with the other criteria held constant. "
        "It is an association in these reviews, and only a trial can show a cause.": table["gain"].notna().any(),
        "A gap's interval holds the peers' uncertainty as well as the subject's.": table["gap_low"].notna().any(),
        f"No group of under {found.gate.min_people} people is shown. Where subtraction from a total would reveal one, "
        "the next smallest group's score is withheld too.": found.gate.min_people > 1,
        "Groups are said to differ only after allowing for the number of comparisons.": len(found.segments),
        "A trend compares earlier reviews with later ones. When ratings have changed and no start date is given, "
        "the other figures are about the time since.": len(found.trend),
        "The league draws each mean toward the average, the more so the fewer its reviews.": len(found.league),
        "A theme is a set of words that are used together, and a review raises it by using one of them. "
        "Its gap compares those reviews with others of the same length, and is an association too. "
        "E-mail addresses and phone numbers in quotes are masked.": len(found.said.table),
    }
    return [sentence for sentence, is_shown in applies.items() if is_shown]
