"""Two methods head to head, in sentences and charts.

The first method is blue and the second orange, since their usual colours may be alike.
"""

from collections.abc import Iterator, Mapping
from functools import partial

import pandas as pd
import plotly.graph_objects as go

from mccf.errors import counted
from mccf.evaluation.significance import LEVEL
from mccf.evaluation.slices import SLICES
from mccf.evaluation.variants import original
from mccf.experiments.comparison import ROUNDING
from mccf.experiments.head_to_head import HeadToHead
from mccf.report.answer import Block, Chart, Sentence
from mccf.report.compare.captions import slice_titles
from mccf.report.compare.tables import SMALLEST_P
from mccf.report.figures.style import BLUE, GREY, ORANGE, escape_label, escape_labels, faint, figure, rule

_UNCLEAR_OPACITY = 0.35


def overall_blocks(pair: HeadToHead) -> Iterator[Block]:
    """Yield who wins overall, for how many users, and in which slices."""
    yield Sentence(_verdict(pair), "headline")
    yield Chart(partial(_wins_bar, pair), "wins")
    leads = {by: pair.leads(by) for by in SLICES}
    yield Sentence(f"{_where_ahead(pair, leads, pair.first)} {_where_ahead(pair, leads, pair.second)}")


def slice_block(pair: HeadToHead, by: str) -> Block:
    """Return the chart of the first method's lead in each slice, or a sentence on why there is none."""
    leads = pair.leads(by)
    title = slice_titles(pair.comparison.ratings.about)[by]
    if leads.empty:
        return Sentence(f"{title}: {original(pair.metric).label} is not defined within these slices.", "caption")
    return Chart(partial(_lead_bars, pair, leads, title), by.replace(" ", "-"))


def slices_explained(pair: HeadToHead) -> Sentence:
    """Return the key to the charts of `slice_block`."""
    labels = pair.comparison.labels
    key = (
        f"Above the line {labels[pair.first]} is better, and below it {labels[pair.second]}. "
        "Each slice is measured as if only its ratings were tested, as a mean over folds. "
        "A pale bar's 95% interval includes zero. The intervals are not corrected for the number of slices."
    )
    return Sentence(key, "caption")


def _verdict(pair: HeadToHead) -> str:
    lead, margin, p = pair.overall()
    comparison = pair.comparison
    ahead = comparison.labels[pair.first]
    behind = comparison.labels[pair.second]
    if abs(lead) < ROUNDING:
        return f"{ahead} and {behind} have the same {pair.metric.label}."
    if lead < 0:
        ahead, behind = behind, ahead
        lead = -lead

    gap = f"by {lead:.4f} in {pair.metric.label}"
    if pd.isna(p):
        about = comparison.ratings.about
        cluster = about.item_noun if comparison.sampling.unit == "item" else about.user_noun
        return f"{ahead} is ahead of {behind} {gap}, but one {cluster} is too few to test."
    p_text = f"p < {SMALLEST_P}" if p < SMALLEST_P else f"p = {p:.2g}"
    test = f"95% interval {lead - margin:.4f} to {lead + margin:.4f}; {p_text} after Holm's correction"
    if p < LEVEL:
        return f"{ahead} beats {behind} {gap} ({test})."
    return f"{ahead} is ahead of {behind} {gap}, which may be chance ({test})."


def _where_ahead(pair: HeadToHead, leads_by_slicing: Mapping[str, pd.DataFrame], method: str) -> str:
    """Name the slices in which the method's lead is larger than its margin."""
    titles = slice_titles(pair.comparison.ratings.about)
    sign = 1 if method == pair.first else -1
    places = []
    for by, leads in leads_by_slicing.items():
        is_won = sign * leads["lead"] > leads["margin"]
        won = leads.index[is_won].tolist()
        if won:
            slices = "any" if len(won) == len(leads) > 1 else _one_of(won)
            places.append(f"{titles[by].lower()}: {slices}")
    where = f"in these slices ({'; '.join(places)})" if places else "in no slice"
    return f"{pair.comparison.labels[method]} is clearly ahead {where}."


def _one_of(names: list[str]) -> str:
    """Join names as alternatives.

    >>> _one_of(["1", "2", "5"]), _one_of(["1"])
    ('1, 2 or 5', '1')
    """
    *others, last = names
    return f"{', '.join(others)} or {last}" if others else last


def _wins_bar(pair: HeadToHead) -> go.Figure:
    """Draw the users for whom each method is better, as parts of one bar."""
    wins = pair.wins()
    user_noun = pair.comparison.ratings.about.user_noun
    labels = pair.comparison.labels
    parts = [
        (f"{labels[pair.first]} is better", wins.first, BLUE),
        ("Level", wins.level, faint(GREY, 0.4)),
        (f"{labels[pair.second]} is better", wins.second, ORANGE),
    ]
    traces = []
    for outcome, users, colour in parts:
        share = users / max(sum(wins), 1)
        bar = {
            "type": "bar",
            "orientation": "h",
            "x": [share],
            "y": [0],
            "marker": {"color": colour},
            "name": escape_label(f"{outcome} for {counted(users, user_noun)}"),
            "text": [f"{share:.0%}"],
            "hoverinfo": "skip",
            "textposition": "inside",
            "insidetextanchor": "middle",
        }
        traces.append(bar)
    legend = {"orientation": "h", "y": 1, "yanchor": "bottom", "x": 0, "traceorder": "normal", "itemclick": False}
    x_axis = {"visible": False, "range": [0, 1]}
    return figure(traces, x_axis, {"visible": False}, 110, barmode="stack", legend=legend)


def _lead_bars(pair: HeadToHead, leads: pd.DataFrame, title: str) -> go.Figure:
    """Draw the first method's lead in each slice, with its 95% interval."""
    colours = []
    for row in leads.itertuples():
        colour = BLUE if row.lead > 0 else ORANGE
        is_clear = abs(row.lead) > row.margin
        colours.append(faint(colour, 1 if is_clear else _UNCLEAR_OPACITY))
    bars = {
        "type": "bar",
        "x": escape_labels(leads.index),
        "y": leads["lead"].tolist(),
        "marker": {"color": colours},
        "error_y": {"array": leads["margin"].fillna(0).tolist(), "color": GREY, "thickness": 1.5},
        "hovertemplate": "%{x}: %{y:+.4f}<extra></extra>",
    }
    x_axis = {"title": title, "type": "category"}
    return figure([bars], x_axis, f"Lead in {pair.metric.label}", 280, shapes=[rule("y", 0)], showlegend=False)
