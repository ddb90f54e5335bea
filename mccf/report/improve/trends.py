"""Is it getting better? The change in each measure, what accounts for it, and the scores by period."""

from collections.abc import Iterator, Sequence
from functools import partial

import pandas as pd

from mccf.data.columns import disambiguate_names
from mccf.insight.findings import Findings
from mccf.report.answer import Block, Chart, Heading, Sentence, SheetChart, Slot, Table
from mccf.report.columns import Column, Count, Interval, Number, Words, signed
from mccf.report.figures import improvement as figures
from mccf.report.improve.question import Medium, Question
from mccf.report.improve.wording import (
    charts_by_scale,
    download_labels,
    score_format,
    score_formats,
    target_change_format,
    target_phrase,
)

QUESTION = Question("Is it getting better?")
HISTORY_SLOT = "history chart"

_MOST_PRINTED_MEASURES = 12  # by period; beyond it, paper has only the measures that are charted


@QUESTION.part
def trend_summary(findings: Findings) -> Iterator[Block]:
    """Yield the trend in words and the chart of scores by period, or else say why there is none."""
    if findings.history.empty:
        yield Sentence(_why_no_history(findings), "notice", topic="Over time" if findings.trend_summary else "")
    if len(findings.history) or len(findings.trend):
        yield Sentence(findings.trend_summary, topic="Over time")
    if len(findings.history):
        yield Slot(HISTORY_SLOT, partial(history_charts, findings))


def history_charts(findings: Findings, measures: Sequence[str] | None = None) -> list[Chart]:
    """Return the charts of these measures' scores by period, by default of the few that matter most."""
    caption = "Bands are 95% intervals."
    if findings.now is not None:
        caption += " The advice is about the reviews from the dotted line on."
    if findings.trend["mix"].notna().any():
        caption += " These are plain means, which also move with the mix of the reviews."
    measures = measures or figures.default_measures(findings)
    return charts_by_scale(findings, measures, figures.history_chart, "history", caption)


def _why_no_history(findings: Findings) -> str:
    if findings.has_hidden_periods:
        return _hidden_periods_note(findings)
    if findings.ratings.times is None:
        return "This data has no dates."
    return "Too few of these reviews have dates to show a trend."


def _hidden_periods_note(findings: Findings) -> str:
    return f"People in some periods: {findings.gate.label}. Nor is a period that would reveal them by subtraction."


@QUESTION.table("trend", "Trend", needs="more dated reviews")
def trend_table(findings: Findings, medium: Medium) -> Table:
    """Return each measure's score in the earlier and the later reviews, and whether it has really changed."""
    frame = findings.trend.reset_index(names="measure")
    formats = score_formats(findings, frame["measure"])
    columns = [
        Words("measure", "Measure", findings.label),
        Number("before", "Before", formats),
        Number("after", "After", formats),
        Number("change", "Change", signed(formats)),
        Interval("low", "high", signed(formats)),
        Words("verdict", "Verdict"),
        Number("contribution", "Accounts for", target_change_format(findings)),
        Number("mix", "Only the mix", signed(formats)),
    ]
    caption = ["Steady means that the change may be chance, allowing for the number of comparisons."]
    if frame["contribution"].notna().any():
        target = target_phrase(findings)
        caption.append(f"Each criterion accounts for part of the change in {target}, whose own row has the rest.")
    if frame["mix"].notna().any():
        caption.append("Before and after compare like with like. The plain means also changed by the mix.")
    return Table(frame, columns, caption)


@QUESTION.part
def contribution_chart(findings: Findings) -> Iterator[Block]:
    """Yield the chart of what accounts for the change in the target, if it has changed."""
    trend = findings.trend
    has_changed = findings.target in trend.index and trend.loc[findings.target, "verdict"] != "steady"
    if has_changed and trend["contribution"].drop(findings.target).notna().any():
        yield Heading("What accounts for the change")
        caption = "A line is the 95% interval of a criterion's own change, times its gain for one point."
        yield Chart(partial(figures.contribution_chart, findings), "change", caption)


@QUESTION.table("history", "History", needs="more dated reviews", heading="By period")
def history_table(findings: Findings, medium: Medium) -> Table:
    """Return each measure's score in each period. People see a row a period, and a column a measure."""
    frame = findings.history.reset_index(drop=True)
    formats = score_formats(findings, frame["measure"])
    columns = [
        Words("period", "Period"),
        Words("measure", "Measure", findings.label),
        Number("score", "Score", formats),
        Interval("low", "high", formats),
        Count("reviews", "Reviews"),
    ]
    caption = ["Mean scores in each period."]
    if findings.has_hidden_periods:
        caption.append(_hidden_periods_note(findings))
    shown = frame
    if medium == "paper" and frame["measure"].nunique() > _MOST_PRINTED_MEASURES:
        shown = frame[frame["measure"].isin(figures.default_measures(findings))]
    chart = None
    if len(frame):
        measure = frame["measure"].iloc[0]
        chart = SheetChart(
            "line", findings.label(measure), "period", ["score"], frame.index[frame["measure"] == measure]
        )
    return Table(frame, columns, caption, layout=_by_period(findings, shown), chart=chart)


def _by_period(findings: Findings, history: pd.DataFrame) -> Table:
    """Pivot the history. The first measure, which is the overall rating if there is one, has its interval."""
    periods = pd.Index(history.sort_values("start")["period"].unique())
    reviews = history.groupby("period")["reviews"].max()
    frame = pd.DataFrame({"period": periods, "reviews": reviews}, index=periods)
    columns: list[Column] = [Words("period", "Period"), Count("reviews", "Reviews")]
    for position, (measure, rows) in enumerate(history.groupby("measure", sort=False)):
        scores = rows.set_index("period").reindex(periods)
        number_format = score_format(findings, measure)
        columns.append(Number(scores["score"], findings.label(measure), number_format))
        if position == 0:
            columns.append(Interval(scores["low"], scores["high"], number_format))
    return Table(frame, columns, hide_empty=True)


def over_time_table(findings: Findings) -> Table:
    """Return what --over-time prints: a row a period, and a column a criterion under its name in the data."""
    scores = findings.over_time
    (period,) = disambiguate_names(["period"], list(scores.columns), "date")
    return Table.of(scores.reset_index(names=period), digits=2, labels=download_labels(findings))
