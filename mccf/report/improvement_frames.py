"""Every table of what to improve, by the name that the command knows it by: its full numbers, and its grid."""

from collections.abc import Callable
from dataclasses import dataclass

import pandas as pd

from mccf.insight.findings import Findings
from mccf.report import improvement_tables as grids
from mccf.report import theme_tables as themes
from mccf.report.grid import Grid

_GAIN_COLUMNS = [
    "criterion",
    "top_two",
    *(f"{figure}{end}" for figure in ("gain", "gap", "match_gain") for end in ("", "_low", "_high")),
]


@dataclass(frozen=True)
class Table:
    title: str
    frame: Callable[[Findings], pd.DataFrame]  # flat: what names a row is a column
    grid: Callable[[Findings], Grid]
    needs: str  # what the data lacks when the frame is empty
    shares: tuple[str, ...] = ()  # columns that are shares here, and scores in other tables


def _flat(frame: pd.DataFrame, name: str) -> pd.DataFrame:
    return frame.rename_axis(name).reset_index()


def _whole_league(found: Findings) -> Grid:
    return grids.league_grid(found, len(found.league))


TABLES = {
    "criteria": Table("Criteria", lambda found: found.table, grids.criteria_grid, "criteria ratings"),
    "gains": Table("Gains", lambda found: found.table[_GAIN_COLUMNS], grids.gain_grid, "criteria ratings"),
    "outcomes": Table(
        "Outcomes", lambda found: _flat(found.outcomes, "measure"), grids.outcome_grid, "an overall rating or outcome"
    ),
    "segments": Table(
        "Segments",
        lambda found: _flat(found.segments, "segment"),
        grids.segment_grid,
        "`by=`, and groups with as many people as `min_people=`",
    ),
    "segment-criteria": Table(
        "Criteria by segment",
        lambda found: found.segment_criteria,
        grids.segment_criteria_grid,
        "`by=`, criteria ratings, and groups with as many people as `min_people=`",
    ),
    "trend": Table("Trend", lambda found: _flat(found.trend, "measure"), grids.trend_grid, "more dated reviews"),
    "history": Table("History", lambda found: found.history, grids.history_grid, "more dated reviews"),
    "rivals": Table("Rivals", lambda found: found.rivals, grids.rival_grid, "`rivals=`"),
    "league": Table(
        "League", lambda found: found.league, _whole_league, "two items or more with as many people as `min_people=`"
    ),
    "themes": Table("Themes", themes.theme_frame, themes.theme_grid, "more review text", ("peers",)),
    "quotes": Table("Quotes", themes.quote_frame, themes.quote_grid, "more review text"),
    "complaints": Table(
        "Complaints",
        themes.complaint_frame,
        themes.complaint_grid,
        "a criterion that comes first, and low scorers who write about it",
    ),
    "theme-history": Table(
        "Themes by period",
        lambda found: found.said.history,
        themes.theme_history_grid,
        "more dated reviews with text",
        ("low", "high"),
    ),
}
