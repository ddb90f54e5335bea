"""What would we gain? The criteria's scores and importances, and the change that goes with a higher score."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from mccf.insight.findings import Findings
from mccf.report.answer import Block, Chart, Heading, Sentence, Table
from mccf.report.columns import SCORE, SHARE, Column, Count, Interval, Number, Share, Words, signed
from mccf.report.figures import improvement as figures
from mccf.report.improve.question import Medium, Question, always
from mccf.report.improve.wording import score_formats, target_change_format, target_phrase

GAIN_HEADING = "Gain from one point more"
_MATCH_HEADING = "Gain from matching peers"
_NPS_FORMAT = signed(".0f")
_GAIN_KEYS = [
    "criterion",
    "top_two",
    *("gain", "gain_low", "gain_high"),
    *("gap", "gap_low", "gap_high"),
    *("match_gain", "match_gain_low", "match_gain_high"),
]


def _has_gains(findings: Findings) -> bool:
    return bool(findings.table["gain"].notna().any())


def _has_no_criteria(findings: Findings) -> bool:
    return findings.table.empty


def _report_title(findings: Findings) -> str:
    """Return a heading that promises no gains where there are none."""
    return QUESTION.title if _has_gains(findings) else "How high are the scores?"


QUESTION = Question("What would we gain?", _report_title)


@QUESTION.part
def no_criteria_notice(findings: Findings) -> Iterator[Block]:
    """Say so if the data has no criteria."""
    if _has_no_criteria(findings):
        yield Sentence("This data has no criteria, so it can't say what would raise the rating.", "notice")


@QUESTION.table("criteria", "Criteria", needs="criteria ratings", usual=always)
def criteria_table(findings: Findings, medium: Medium) -> Table:
    """Return each criterion's score, its standing among the peers, and its importance."""
    frame = findings.table
    columns = [
        Words("criterion", "Criterion", findings.label),
        Number("score", "Score"),
        Interval("score_low", "score_high", sheet_heading="Score"),
        Number("peers", "Peers"),
        Words("standing", "Standing"),
        Share("importance", "Importance"),
        Interval("importance_low", "importance_high", SHARE, sheet_heading="Importance"),
        Count("reviews", "Reviews", on_screen=medium != "terminal"),  # or the table would pass 100 characters
        Number("priority", "Priority", ".3f", on_screen=False),
        Count("peer_reviews", "Peer reviews", on_screen=False),
        *(replace(column, on_screen=False) for column in _gain_columns(findings)),
    ]
    caption = []
    if frame["priority"].notna().any():
        caption.append("The most urgent first.")
    if frame["importance"].notna().any():
        caption.append(f"Importance is a criterion's share of what all explain of {target_phrase(findings)}.")
    if frame["standing"].eq("level").any():
        caption.append("Level means that the gap to peers may be chance.")
    set_apart = frame[frame["note"] != ""]
    for note, criteria in set_apart.groupby("note", sort=False)["criterion"]:
        names = ", ".join(map(findings.label, criteria))
        caption.append(f"Set apart: {names}. {note}")
    return Table(frame, columns, caption)


@QUESTION.part
def gain_chart(findings: Findings) -> Iterator[Block]:
    """Yield the chart of what one point more on each criterion goes with."""
    if _has_gains(findings):
        yield Heading("What a higher score goes with")
        caption = "Lines are 95% intervals. These are associations, not promises."
        yield Chart(partial(figures.gain_chart, findings), "gains", caption)


@QUESTION.table("gains", "Gains", needs="criteria ratings")
def gains_table(findings: Findings, medium: Medium) -> Table:
    """Return the change in the target that goes with one point more on each criterion, or with matching the peers."""
    frame = findings.table[_GAIN_KEYS]
    columns = [Words("criterion", "Criterion", findings.label), *_gain_columns(findings)]
    caption = []
    if frame["gain"].notna().any():
        caption.append(f"The change in {target_phrase(findings)} that goes with one point more on a criterion.")
    if frame["match_gain"].notna().any():
        caption.append("Matching peers is the change that goes with having their score: a loss where ahead.")
    if frame["top_two"].notna().any():
        caption.append("Top two is the share of answers in the two highest boxes of the scale.")
    return Table(frame, columns, caption)


def _gain_columns(findings: Findings) -> list[Column]:
    change = target_change_format(findings)
    return [
        Share("top_two", "Top two"),
        Number("gain", "One point more", change, sheet_heading=GAIN_HEADING),
        Interval("gain_low", "gain_high", change, sheet_heading=GAIN_HEADING),
        Number("gap", "Gap", signed(SCORE), on_screen=False),
        Interval("gap_low", "gap_high", signed(SCORE), on_screen=False, sheet_heading="Gap"),
        Number("match_gain", "Matching peers", change, sheet_heading=_MATCH_HEADING),
        Interval("match_gain_low", "match_gain_high", change, sheet_heading=_MATCH_HEADING),
    ]


@QUESTION.table(
    "outcomes", "Outcomes", needs="an overall rating or outcome", heading="Outcomes", usual=_has_no_criteria
)
def outcomes_table(findings: Findings, medium: Medium) -> Table:
    """Return the score of the overall rating and of each outcome, with its top two boxes and NPS."""
    frame = findings.outcomes.reset_index(names="measure")
    formats = score_formats(findings, frame["measure"])
    columns = [
        Words("measure", "Measure", findings.label),
        Number("score", "Score", formats),
        Interval("low", "high", formats),
        Number("peers", "Peers", formats),
        Share("top_two", "Top two"),
        Number("nps", "NPS", _NPS_FORMAT),
        Interval("nps_low", "nps_high", _NPS_FORMAT, sheet_heading="NPS"),
        Count("reviews", "Reviews"),
    ]
    caption = []
    if frame["nps"].notna().any():
        caption.append("NPS is the percentage who gave 9 or 10, less the percentage who gave 0 to 6.")
    return Table(frame, columns, caption, not_in_sheet=["is_share"])
