"""For whom? The scores and gains in each group of a segment or an item attribute."""

from collections.abc import Iterable, Iterator
from functools import partial

from mccf.insight.findings import Findings
from mccf.messages import Text
from mccf.report.answer import Block, Bullets, Chart, Heading, SheetChart, Table
from mccf.report.columns import Count, Interval, Number, Share, Words
from mccf.report.figures import improvement as figures
from mccf.report.improve.gains import GAIN_HEADING
from mccf.report.improve.question import Medium, Question, always
from mccf.report.improve.wording import (
    STANDING_KEY,
    charts_by_scale,
    target_change_format,
    target_format,
    target_phrase,
)

QUESTION = Question("For whom?")

_MOST_PRINTED_ROWS = 16  # of criteria by segment; beyond it, paper has only those that differ


@QUESTION.part
def differences(findings: Findings) -> Iterator[Block]:
    """Yield the sentences on how the groups differ, and the chart of the target in each."""
    if findings.differences:
        yield Bullets(findings.differences, topic="Segments")
    if findings.segments["overall"].notna().any():
        caption = "A triangle really differs from the other groups."
        yield Chart(partial(figures.segment_chart, findings), "segments", caption)


@QUESTION.table(
    "segments", "Segments", needs=Text("{by}, and groups with as many people as {min_people}"), usual=always
)
def segments_table(findings: Findings, medium: Medium) -> Table:
    """Return the target's score in each group, and what that group should look at first."""

    def criteria_names(criteria: Iterable[str]) -> str:
        return ", ".join(map(findings.label, criteria))

    frame = findings.segments.reset_index(names="segment")
    columns = [
        Words("segment", _split_name(findings)),
        Count("reviews", "Reviews"),
        Count("people", "People", on_screen=False),
        Number("overall", findings.target_label, target_format(findings), sheet_heading="Score"),
        Interval("low", "high", target_format(findings)),
        Words("standing", "Standing"),
        Share("explained", "Explained"),
        Words("first", "Look first at", criteria_names),
    ]
    caption = []
    if frame["standing"].ne("").any():
        caption.append("Standing is against the other groups, allowing for the number of comparisons.")
    if frame["explained"].notna().any():
        caption.append(f"Explained is how much of {target_phrase(findings)} the criteria explain in that group.")
    return Table(frame, columns, caption, chart=SheetChart("bar", findings.target_label, "segment", ["overall"]))


@QUESTION.part
def segment_gain_chart(findings: Findings) -> Iterator[Block]:
    """Yield the chart of each criterion's gain in each group."""
    if len(findings.segment_criteria):
        yield Heading("The criteria in each group")
    if findings.segment_criteria["gain"].notna().any():
        weighed = findings.segment_criteria.dropna(subset="gain")["criterion"].unique()
        caption = "What counts in each group."
        yield from charts_by_scale(findings, weighed, figures.segment_gain_chart, "segment-gains", caption)


@QUESTION.table(
    "segment-criteria",
    "Criteria by segment",
    needs=Text("{by}, criteria ratings, and groups with as many people as {min_people}"),
)
def segment_criteria_table(findings: Findings, medium: Medium) -> Table:
    """Return each criterion's score, importance and gain in each group."""
    frame = findings.segment_criteria.reset_index(drop=True)
    change = target_change_format(findings)
    columns = [
        Words("segment", _split_name(findings)),
        Words("criterion", "Criterion", findings.label),
        Number("score", "Score"),
        Interval("low", "high"),
        Words("standing", "Score is", sheet_heading="Standing"),
        Share("importance", "Importance"),
        Number("gain", "Gain", change, sheet_heading=GAIN_HEADING),
        Interval("gain_low", "gain_high", change, on_screen=False, sheet_heading=GAIN_HEADING),
        Words("gain_standing", "Gain is", sheet_heading="Gain standing"),
    ]
    is_excerpt = medium == "paper" and len(frame) > _MOST_PRINTED_ROWS
    shown = frame
    if is_excerpt:
        differs = frame[["standing", "gain_standing"]].isin(["higher", "lower"]).any(axis=1)
        shown = frame[differs]

    caption = ["Higher and lower are against the other groups.", STANDING_KEY]
    if shown["gain"].notna().any():
        caption.append(f"Gain is the change in {target_phrase(findings)} that goes with one point more.")
    if is_excerpt:
        caption.append("Only the rows that really differ are shown.")
    return Table(frame, columns, caption, rows=shown.index.tolist())


def _split_name(findings: Findings) -> str:
    return findings.description.get("Split by", "Group")
