"""Against whom? The gaps to the peers, named rivals head to head, and the league table."""

from collections.abc import Iterator
from functools import partial

import pandas as pd

from mccf.errors import counted
from mccf.insight.findings import Findings
from mccf.insight.labels import item_label, together
from mccf.insight.sentences.wording import withheld_note
from mccf.messages import Text
from mccf.report.answer import Block, Chart, Heading, MarkKey, Sentence, SheetChart, Table
from mccf.report.columns import COUNT, Count, Interval, Number, Words, signed
from mccf.report.figures import improvement as figures
from mccf.report.improve.question import Medium, Question, always
from mccf.report.improve.wording import STANDING_KEY, charts_by_scale, score_formats, target_format

QUESTION = Question("Against whom?")

LEAGUE_EXCERPT = 15  # rows from the top, and at most as many of the subject's
_RANK_HEADINGS = ("Could rank as high as", "Could rank as low as")


def _has_gaps(findings: Findings) -> bool:
    return bool(findings.table["gap"].notna().any())


@QUESTION.part
def gap_chart(findings: Findings) -> Iterator[Block]:
    """Yield who the peers are, and the chart of each criterion's gap to them."""
    if _has_gaps(findings):
        yield Sentence(f"Peers: {findings.description['Peers']}")
        caption = "A triangle is really behind or ahead. Lines are 95% intervals."
        compared = findings.table.dropna(subset="gap")["criterion"]
        yield from charts_by_scale(findings, compared, figures.gap_chart, "gaps", caption)


@QUESTION.table("rivals", "Rivals", needs=Text("{rivals}"), heading="Rivals", usual=always)
def rivals_table(findings: Findings, medium: Medium) -> Table:
    """Return the subject's gap to each rival on each measure."""
    frame = findings.rivals.reset_index(drop=True)
    formats = score_formats(findings, frame["measure"])
    is_hidden = frame["standing"] == findings.gate.label
    columns = [
        Words("name", "Rival", item_label, sheet_heading="Name"),
        Words("item", "Id", on_screen=False),
        Words("measure", "Measure", findings.label),
        Number("score", "Its score", formats, sheet_heading="Score"),
        Number("gap", "Gap", signed(formats)),
        Interval("low", "high", signed(formats)),
        Words(frame["standing"].mask(is_hidden, ""), "Subject is"),
        Words(frame["standing"].where(is_hidden, ""), "Its people"),
        Count("reviews", "Reviews", on_screen=medium != "terminal"),  # or the table would pass 100 characters
    ]
    caption = ["The gap is the subject's score less the rival's.", STANDING_KEY]
    is_withheld = frame["score"].isna() & (frame["reviews"] > 0) & ~is_hidden
    if is_withheld.any():
        withheld = frame.loc[is_withheld, "name"].unique()
        caption.append(withheld_note(f"scores of {together(withheld)}"))
    return Table(frame, columns, caption)


@QUESTION.part
def league_chart(findings: Findings) -> Iterator[Block]:
    """Yield the chart of the league, or else say why there is none."""
    noun = findings.ratings.about.item_noun
    hidden = int(findings.hidden_items.sum())
    if len(findings.league):
        yield Heading("League table")
        yield Chart(partial(figures.league_chart, findings), "league")
    elif hidden:
        yield Sentence(f"There is no league table. People at {counted(hidden, noun)}: {findings.gate.label}.", "notice")
    elif not _has_gaps(findings):
        yield Sentence(f"There is no other {noun} to compare with.", "notice")


@QUESTION.table(
    "league",
    "League",
    needs=Text("two items or more with as many people as {min_people}"),
    usual=lambda findings: findings.table.empty,
)
def league_table(findings: Findings, medium: Medium) -> Table:
    """Return the items in order of their adjusted scores. An excerpt has the best few, and the subject."""
    frame = findings.league.reset_index(drop=True)
    is_subject = frame["is_subject"].astype(bool)
    shown = frame
    if medium != "whole":
        is_among_best = frame.index < LEAGUE_EXCERPT
        is_shown_subject = is_subject & (is_subject.cumsum() <= LEAGUE_EXCERPT)
        shown = frame[is_among_best | is_shown_subject]

    score = target_format(findings)
    noun = findings.ratings.about.item_noun
    columns = [
        Words("name", noun.capitalize(), item_label, best=frame.index[is_subject], sheet_heading="Name"),
        Words("item", "Id", on_screen=False),
        Count("rank", "Rank"),
        Interval("rank_low", "rank_high", COUNT, heading="Could rank", end_headings=_RANK_HEADINGS),
        Number("adjusted", "Adjusted", score),
        Number("overall", "Mean", score, sheet_heading="Score"),
        Interval("low", "high", score),
        Count("reviews", "Reviews"),
        Number("is_subject", "Is the subject", "", on_screen=False),
    ]
    chart = SheetChart("bar", findings.target_label, "name", ["overall"], range(min(len(frame), LEAGUE_EXCERPT)))
    return Table(frame, columns, _league_caption(findings, shown), rows=shown.index.tolist(), chart=chart)


def _league_caption(findings: Findings, shown: pd.DataFrame) -> list[str | MarkKey]:
    league = findings.league
    noun = findings.ratings.about.item_noun
    caption: list[str | MarkKey] = [
        f"{findings.target_label}, in order of the adjusted score, which draws few reviews toward the average."
    ]
    if findings.benchmark.periods or findings.benchmark.reversal:
        caption.append(f"Unlike the peers' scores, these are each {noun}'s plain mean, whatever its dates and mix.")
    if league["is_subject"].any():
        caption.append(MarkKey("The subject"))
    if len(shown) < len(league):
        caption.append(f"{len(shown):,} of {len(league):,} {noun}s are shown.")
    hidden = int(findings.hidden_items.sum())
    if hidden:
        caption.append(f"People at {counted(hidden, f'more {noun}')}: {findings.gate.label}.")
    withheld = shown.loc[shown["overall"].isna(), "name"]
    if len(withheld):
        caption.append(withheld_note(f"the score of {together(withheld)}"))
    return caption
