"""What would we gain? The criteria's scores and importances, and the change that goes with a higher score."""

from collections.abc import Iterator
from dataclasses import replace

from mccf.insight.findings import Findings
from mccf.insight.means import TOO_FEW
from mccf.report.answer import Block, Heading, Sentence, SheetChart, Table
from mccf.report.columns import SCORE, SHARE, Column, Count, Interval, Number, Share, Words, signed
from mccf.report.figures import improvement as figures
from mccf.report.improve.question import Medium, Question, always
from mccf.report.improve.wording import (
    STANDING_KEY,
    by_scale,
    charts_by_scale,
    score_formats,
    target_change_format,
    target_phrase,
)

GAIN_HEADING = "Gain from one point more"
_MATCH_HEADING = "Gain from matching peers"
_NPS_FORMAT = signed(".0f")
_GAIN_KEYS = [
    "criterion",
    "top_two",
    *("gain", "gain_low", "gain_high"),
    *("gap", "gap_low", "gap_high"),
    *("match_gain", "match_gain_low", "match_gain_high"),
    "shape",
]
_SHAPE_MEANINGS = {
    "must-have": "A must-have costs more when it is poor than it earns when it is good.",
    "delighter": "A delighter earns more when it is good than it costs when it is poor.",
    "linear": "A linear one counts about the same all along its scale.",
}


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
        Words("shape", "Shape", on_screen=False),
        Words("better", "Better", on_screen=False),
        Number("priority", "Priority", ".3f", on_screen=False),
        Count("peer_reviews", "Peer reviews", on_screen=False),
        *(replace(column, on_screen=False) for column in _gain_columns(findings)),
    ]
    caption = []
    if frame["priority"].notna().any():
        caption.append("The most urgent first.")
    if frame["importance"].notna().any():
        caption.append(f"Importance is a criterion's share of what all explain of {target_phrase(findings)}.")
    if frame["standing"].isin(["level", TOO_FEW]).any():
        caption.append(STANDING_KEY)
    if findings.inverse_criteria:
        caption.append(f"Less is better for {', '.join(map(findings.label, findings.inverse_criteria))}.")
    set_apart = frame[frame["note"] != ""]
    for note, criteria in set_apart.groupby("note", sort=False)["criterion"]:
        names = ", ".join(map(findings.label, criteria))
        caption.append(f"Set apart: {names}. {note}")
    charted = "importance" if frame["importance"].notna().any() else "score"
    is_one_axis = charted == "importance" or len(by_scale(findings, frame["criterion"])) == 1
    chart = SheetChart("bar", charted.capitalize(), "criterion", [charted]) if is_one_axis else None
    return Table(frame, columns, caption, chart=chart)


@QUESTION.part
def answer_charts(findings: Findings) -> Iterator[Block]:
    """Yield each criterion's answers as a stacked bar."""
    answered = findings.answers.dropna(how="all").index
    if len(answered):
        yield Heading("How people answered")
        caption = f"The share of answers at each level. {_shape_key(findings)}".strip()
        yield from charts_by_scale(findings, answered, figures.answers_chart, "answers", caption)


def _shape_key(findings: Findings) -> str:
    shapes = set(findings.table["shape"])
    return " ".join(meaning for shape, meaning in _SHAPE_MEANINGS.items() if shape in shapes)


@QUESTION.table("answers", "Answers", needs="criteria ratings", on_screen=False)
def answers_table(findings: Findings, medium: Medium) -> Table:
    """Return the share of each criterion's answers at each level, those on one scale together."""
    answers = findings.answers.dropna(how="all").rename(columns=str)
    groups = list(by_scale(findings, answers.index).values())
    frame = answers.loc[[name for group in groups for name in group]].reset_index()
    columns = [Words("criterion", "Criterion", findings.label), *(Share(level, level) for level in answers.columns)]
    chart = None
    if groups:
        levels = list(answers.loc[groups[0]].dropna(axis=1, how="all").columns)
        chart = SheetChart("stacked", "How people answered", "criterion", levels, range(len(groups[0])))
    return Table(frame, columns, "The share of answers at each level.", chart=chart)


@QUESTION.part
def gain_chart(findings: Findings) -> Iterator[Block]:
    """Yield the chart of what one point more on each criterion goes with."""
    if _has_gains(findings):
        yield Heading("What a higher score goes with")
        caption = "Lines are 95% intervals. These are associations, not promises."
        weighed = findings.table.dropna(subset="gain")["criterion"]
        yield from charts_by_scale(findings, weighed, figures.gain_chart, "gains", caption)


@QUESTION.table("gains", "Gains", needs="criteria ratings")
def gains_table(findings: Findings, medium: Medium) -> Table:
    """Return the change in the target that goes with one point more on each criterion, or with matching the peers."""
    frame = findings.table[_GAIN_KEYS]
    columns = [Words("criterion", "Criterion", findings.label), *_gain_columns(findings), Words("shape", "Shape")]
    caption = []
    if frame["gain"].notna().any():
        caption.append(f"The change in {target_phrase(findings)} that goes with one point more on a criterion.")
    if frame["match_gain"].notna().any():
        caption.append("Matching peers is the change that goes with having their score: a loss where ahead.")
    if frame["top_two"].notna().any():
        caption.append("Top two is the share of answers in the two highest boxes of the scale.")
    return Table(frame, columns, [*caption, _shape_key(findings)])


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
