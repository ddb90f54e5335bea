"""The change over time in words."""

import pandas as pd

from mccf.insight.analysis import Analysis
from mccf.insight.change_points import MIN_CHANGE
from mccf.insight.labels import together
from mccf.insight.measures import OVERALL
from mccf.insight.sentences.wording import format_date, format_score, join_labels
from mccf.insight.trends import ITEMS, SEASONS, Trend

_MAX_CONTRIBUTORS = 3


def trend(analysis: Analysis) -> list[str]:
    """Say whether the ratings changed, when, and with which criteria. Data without dates gets no sentence."""
    if analysis.is_hidden or analysis.ratings.times is None:
        return []
    comparison = analysis.course
    if comparison is None:
        return ["There are too few dated reviews to tell a trend."]
    first, *details = _change(analysis, comparison)
    return [first, *_caveats(analysis, comparison), *details]


def change_in_brief(analysis: Analysis) -> list[str]:
    """Return the sentences on time that belong in the advice: any change, and what must be known beside it."""
    comparison = analysis.course
    if comparison is None:
        return []
    change = _change(analysis, comparison)[:1] if comparison.changes else []
    return change + _caveats(analysis, comparison)


def _caveats(analysis: Analysis, comparison: Trend) -> list[str]:
    """Say what is only a change of mix or a season, and whether a change is too brief to go by."""
    measure = analysis.measures.tracked[0]
    name = analysis.measures.in_a_sentence(measure)
    noun = analysis.ratings.about.item_noun
    sentences = []
    segment = comparison.within_segment
    if (segment or ITEMS in comparison.within) and abs(comparison.mix[0]) >= MIN_CHANGE * analysis.measures.scale(
        measure
    ).span:
        before, after = (
            format_score(analysis, measure, means[0]) for means in (comparison.plain_before, comparison.plain_after)
        )
        mix = f"the mix of {analysis.label(segment)}" if segment else f"the mix of {noun}s"
        effect = f"{'added' if comparison.mix[0] > 0 else 'took off'} {abs(comparison.mix[0]):.2f}"
        sentences.append(f"The plain mean went from {before} to {after}, but a mere change in {mix} {effect}.")
    if comparison.segment_mix:
        segment, part = comparison.segment_mix
        sentences.append(f"Of that change, {part:+.2f} goes with a change in the mix of {analysis.label(segment)}.")
    if comparison.changes and comparison.is_across_items:
        sentences.append(f"Too few {noun}s have reviews both before and after, so this compares different {noun}s.")
    if season := comparison.season:
        verb = "dips" if season.size < 0 else "peaks"
        sentences.append(f"There is a season: {name} {verb} by {abs(season.size):.2f} each year {season}.")
    if comparison.changes and not analysis.pools_dates and analysis.now != comparison.date:
        period = "the whole period" if analysis.now is None else f"the time since {format_date(analysis.now)}"
        sentences.append(f"The latest change is too brief to go by, so the advice covers {period}.")
    return sentences


def _change(analysis: Analysis, comparison: Trend) -> list[str]:
    table = analysis.trend
    moved = table[table["verdict"].isin(["rising", "falling"])]
    date = format_date(comparison.date)
    if moved.empty:
        return [f"No rating has clearly changed between the reviews since {date} and the earlier ones."]

    target = analysis.target
    measure = str(target if target in moved.index else moved["change"].abs().idxmax())
    change = table.loc[measure, "change"]
    opening = _describe_change(analysis, comparison, measure)
    if measure == target:
        sentences = _with_contributors(analysis, opening, moved.drop(measure), change)
    elif target is not None:
        sentences = [f"{opening}, while {analysis.measures.in_a_sentence(target)} shows no clear change."]
    else:
        sentences = [f"{opening}."]

    latest = comparison.changes[-1]
    is_reversal = analysis.measures.tracked[latest.column] == measure and latest.size * change < 0
    if len(comparison.changes) > 1 and is_reversal:
        sentences.append(f"Its latest move was the other way: {latest.size:+.2f} in {date}.")
    return sentences


def _describe_change(analysis: Analysis, comparison: Trend, measure: str) -> str:
    """Say how far a measure moved and when, as the opening of a sentence."""
    row = analysis.trend.loc[measure]
    name = "The overall rating" if measure == OVERALL else analysis.label(measure)
    verb = "rose" if row["change"] > 0 else "fell"
    before = format_score(analysis, measure, row["before"])
    after = format_score(analysis, measure, row["after"])
    date = format_date(comparison.date)
    if comparison.baseline_end != comparison.date:
        when = f"between {format_date(comparison.baseline_end)} and {date}"
    elif comparison.date.day == 1:
        when = f"in {date}"
    else:
        when = f"around {date}"
    alike = [f"the same {analysis.ratings.about.item_noun}s"] if ITEMS in comparison.within else []
    alike += ["the same months"] if SEASONS in comparison.within else []
    alike += [f"the same {analysis.label(comparison.within_segment)}"] if comparison.within_segment else []
    if alike:
        return (
            f"For {together(alike)}, {analysis.measures.in_a_sentence(measure)} {verb} from {before} to {after} {when}"
        )
    return f"{name} {verb} from {before} to {after} {when}"


def _with_contributors(analysis: Analysis, opening: str, moved: pd.DataFrame, target_change: float) -> list[str]:
    """Finish a sentence on the target's change with the criteria that contributed most, and give their share."""
    same_way = moved[moved["contribution"] * target_change > 0]
    largest_first = same_way["contribution"].abs().sort_values().index[::-1]
    contributors = same_way.loc[largest_first[:_MAX_CONTRIBUTORS]]
    if contributors.empty:
        return [f"{opening}."]
    moves = [f"{analysis.label(name)} ({change:+.2f})" for name, change in contributors["change"].items()]
    share = contributors["contribution"].sum() / target_change
    amount = f"{share:.0%}" if share < 1 else "all"
    verb = "accounts" if len(contributors) == 1 else "account"
    return [
        f"{opening}, along with {together(moves)}.",
        f"{join_labels(analysis, contributors.index)} {verb} for {amount} of that change.",
    ]
