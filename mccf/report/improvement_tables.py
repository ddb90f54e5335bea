"""What to improve, as tables for people. A column that the data can't fill is left out."""

from collections.abc import Collection, Iterable
from dataclasses import replace
from typing import Any

import pandas as pd

from mccf.data.columns import names_apart
from mccf.data.ids import as_text
from mccf.errors import counted
from mccf.insight.findings import Findings
from mccf.insight.measures import in_a_sentence
from mccf.insight.sentences import together, withheld_note
from mccf.report.cell_columns import SCORE, SHARE, Column, counts, figures, filled_grid, intervals, signed, words
from mccf.report.grid import Cell, Grid

_LABELS = ("Subject", "Filters", "Period", "Data set")


def criteria_grid(found: Findings) -> Grid:
    table = found.table
    columns = [
        _names("Criterion", found, table["criterion"]),
        figures("Score", table["score"]),
        intervals(table["score_low"], table["score_high"]),
        figures("Peers", table["peers"]),
        words("Standing", table["standing"]),
        figures("Importance", table["importance"], SHARE),
        intervals(table["importance_low"], table["importance_high"], SHARE),
        counts("Reviews", table["reviews"]),
    ]
    sentences = []
    if table["priority"].notna().any():
        sentences.append("The most urgent first.")
    if table["importance"].notna().any():
        sentences.append(f"Importance is a criterion's share of what all explain of {target_words(found)}.")
    if table["standing"].eq("level").any():
        sentences.append("Level means that the gap to peers may be chance.")
    apart = table[table["note"] != ""]
    for note, criteria in apart.groupby("note", sort=False)["criterion"]:
        sentences.append(f"Set apart: {', '.join(map(found.label, criteria))}. {note}")
    return filled_grid(columns, sentences)


def gain_grid(found: Findings) -> Grid:
    table = found.table
    change = signed(spelling_of(found, found.target))
    columns = [
        _names("Criterion", found, table["criterion"]),
        figures("Top two", table["top_two"], SHARE),
        figures("One point more", table["gain"], change),
        intervals(table["gain_low"], table["gain_high"], change),
        figures("Matching peers", table["match_gain"], change),
        intervals(table["match_gain_low"], table["match_gain_high"], change),
    ]
    sentences = []
    if table["gain"].notna().any():
        sentences.append(f"The change in {target_words(found)} that goes with one point more on a criterion.")
    if table["match_gain"].notna().any():
        sentences.append("Matching peers is the change that goes with having their score: a loss where ahead.")
    if table["top_two"].notna().any():
        sentences.append("Top two is the share of answers in the two highest boxes of the scale.")
    return filled_grid(columns, sentences)


def outcome_grid(found: Findings) -> Grid:
    table = found.outcomes
    spellings = [spelling_of(found, measure) for measure in table.index]
    columns = [
        _names("Measure", found, table.index),
        figures("Score", table["score"], spellings),
        intervals(table["low"], table["high"], spellings),
        figures("Peers", table["peers"], spellings),
        figures("Top two", table["top_two"], SHARE),
        figures("NPS", table["nps"], "+z.0f"),
        intervals(table["nps_low"], table["nps_high"], "+z.0f"),
        counts("Reviews", table["reviews"]),
    ]
    nps = "NPS is the percentage who gave 9 or 10, less the percentage who gave 0 to 6."
    return filled_grid(columns, [nps] if table["nps"].notna().any() else [])


def trend_grid(found: Findings) -> Grid:
    table = found.trend
    spellings = [spelling_of(found, measure) for measure in table.index]
    changes = list(map(signed, spellings))
    columns = [
        _names("Measure", found, table.index),
        figures("Before", table["before"], spellings),
        figures("After", table["after"], spellings),
        figures("Change", table["change"], changes),
        intervals(table["low"], table["high"], changes),
        words("Verdict", table["verdict"]),
        figures("Accounts for", table["contribution"], signed(spelling_of(found, found.target))),
    ]
    sentences = ["Steady means that the change may be chance, allowing for the number of comparisons."]
    if table["contribution"].notna().any():
        sentences.append(
            f"Each criterion accounts for part of the change in {target_words(found)}, whose own row has the rest."
        )
    return filled_grid(columns, sentences)


def history_grid(found: Findings, measures: Collection[str] | None = None) -> Grid:
    """A row a period. The first measure, which is the overall rating if there is one, has its interval."""
    history = found.history if measures is None else found.history[found.history["measure"].isin(measures)]
    if history.empty:
        return Grid(["Period"], [])
    periods = pd.Index(history.sort_values("start")["period"].unique())
    columns = [words("Period", periods), counts("Reviews", history.groupby("period")["reviews"].max()[periods])]
    for position, (measure, rows) in enumerate(history.groupby("measure", sort=False)):
        rows = rows.set_index("period").reindex(periods)
        spelling = spelling_of(found, measure)
        columns.append(figures(found.label(measure), rows["score"], spelling))
        if position == 0:
            columns.append(intervals(rows["low"], rows["high"], spelling))
    sentences = ["Mean scores in each period."]
    if found.has_hidden_periods:
        sentences.append(hidden_periods_note(found))
    return filled_grid(columns, sentences)


def hidden_periods_note(found: Findings) -> str:
    return f"People in some periods: {found.gate.label}. Nor is a period that would reveal them by subtraction."


def segment_grid(found: Findings) -> Grid:
    table = found.segments
    spelling = spelling_of(found, found.target)
    columns = [
        words(_split(found), table.index),
        counts("Reviews", table["reviews"]),
        figures(found.target_label, table["overall"], spelling),
        intervals(table["low"], table["high"], spelling),
        words("Standing", table["standing"]),
        figures("Explained", table["explained"], SHARE),
        words("Look first at", (", ".join(map(found.label, first)) for first in table["first"])),
    ]
    sentences = []
    if table["standing"].ne("").any():
        sentences.append("Standing is against the other groups, allowing for the number of comparisons.")
    if table["explained"].notna().any():
        sentences.append(f"Explained is how much of {target_words(found)} the criteria explain in that group.")
    return filled_grid(columns, sentences)


def segment_criteria_grid(found: Findings, only_differences: bool = False) -> Grid:
    table = found.segment_criteria
    if only_differences:
        table = table[table[["standing", "gain_standing"]].isin(["higher", "lower"]).any(axis=1)]
    columns = [
        words(_split(found), table["segment"]),
        _names("Criterion", found, table["criterion"]),
        figures("Score", table["score"]),
        intervals(table["low"], table["high"]),
        words("Score is", table["standing"]),
        figures("Importance", table["importance"], SHARE),
        figures("Gain", table["gain"], signed(spelling_of(found, found.target))),
        words("Gain is", table["gain_standing"]),
    ]
    sentences = ["Higher and lower are against the other groups. Level means that the difference may be chance."]
    if table["gain"].notna().any():
        sentences.append(f"Gain is the change in {target_words(found)} that goes with one point more.")
    if only_differences:
        sentences.append("Only the rows that really differ are shown.")
    return filled_grid(columns, sentences)


def league_grid(found: Findings, most: int = 15) -> Grid:
    """The best few, and wherever it ranks, the subject."""
    league = found.league
    is_marked = league["is_subject"].astype(bool)
    is_among_best = pd.Series(range(len(league)), league.index) < most
    table = league[is_among_best | (is_marked & (is_marked.cumsum() <= most))]
    spelling = spelling_of(found, found.target)
    noun = found.ratings.about.item_noun
    names = [Cell(as_text(name), best=bool(is_marked[row])) for row, name in table["name"].items()]
    columns = [
        (noun.capitalize(), names),
        counts("Rank", table["rank"]),
        ("Could rank", intervals(table["rank_low"], table["rank_high"], ",.0f")[1]),
        figures("Adjusted", table["adjusted"], spelling),
        figures("Mean", table["overall"], spelling),
        intervals(table["low"], table["high"], spelling),
        counts("Reviews", table["reviews"]),
    ]
    sentences = [f"{found.target_label}, in order of the adjusted score, which draws few reviews toward the average."]
    if is_marked.any():
        sentences.append("The subject is in bold.")
    if len(table) < len(league):
        sentences.append(f"{len(table):,} of {len(league):,} {noun}s are shown.")
    if hidden := int(found.hidden_items.sum()):
        sentences.append(f"People at {counted(hidden, f'more {noun}')}: {found.gate.label}.")
    if len(withheld := table.loc[table["overall"].isna(), "name"]):
        sentences.append(withheld_note(f"the score of {together(withheld)}"))
    return filled_grid(columns, sentences)


def rival_grid(found: Findings) -> Grid:
    table = found.rivals
    spellings = [spelling_of(found, measure) for measure in table["measure"]]
    gaps = list(map(signed, spellings))
    is_hidden = table["standing"] == found.gate.label
    columns = [
        words("Rival", table["name"]),
        _names("Measure", found, table["measure"]),
        figures("Its score", table["score"], spellings),
        figures("Gap", table["gap"], gaps),
        intervals(table["low"], table["high"], gaps),
        words("Subject is", table["standing"].mask(is_hidden, "")),
        words("Its people", table["standing"].where(is_hidden, "")),
        counts("Reviews", table["reviews"]),
    ]
    sentences = ["The gap is the subject's score less the rival's. Level means that it may be chance."]
    is_withheld = table["score"].isna() & (table["reviews"] > 0) & ~is_hidden
    if is_withheld.any():
        sentences.append(withheld_note(f"scores of {together(table.loc[is_withheld, 'name'].unique())}"))
    return filled_grid(columns, sentences)


def labels(found: Findings) -> dict[str, str]:
    """What every download says of itself."""
    said = {name: found.described[name] for name in _LABELS}
    if found.now is not None:
        said["Period"] += f" (trend and history: {found.scope.described(None)['Period']})"
    return said


def label_line(found: Findings) -> str:
    return " ".join(f"{name}: {text.removesuffix('.')}." for name, text in labels(found).items())


def labelled(found: Findings, frame: pd.DataFrame) -> pd.DataFrame:
    """The frame with last columns for its subject, filters, period and data set."""
    names = [name.lower().replace(" ", "_") for name in _LABELS]
    free = names_apart(names, list(frame.columns), "of the study")
    return frame.assign(**dict(zip(free, labels(found).values(), strict=True)))


def labelled_grid(found: Findings, grid: Grid) -> Grid:
    return replace(grid, caption=f"{label_line(found)} {grid.caption}".strip())


def is_share(found: Findings, measure: Any) -> bool:
    """Whether it is a yes/no outcome, whose score is the share who said yes."""
    return measure in found.outcomes.index and bool(found.outcomes.loc[measure, "is_share"])


def spelling_of(found: Findings, measure: Any) -> str:
    return ".1%" if is_share(found, measure) else SCORE


def target_words(found: Findings) -> str:
    return found.target_label if found.target is None else in_a_sentence(found.target)


def _split(found: Findings) -> str:
    return found.described.get("Split by", "Group")


def _names(name: str, found: Findings, measures: Iterable[str]) -> Column:
    return name, [Cell(found.label(measure)) for measure in measures]
