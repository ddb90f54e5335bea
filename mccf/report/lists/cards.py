"""A list of items as HTML cards, which the Recommend page shows in place of the list's table."""

from html import escape
from typing import Any

import pandas as pd

from mccf.data.about import criterion_label
from mccf.data.ids import as_text
from mccf.data.scale import Scale
from mccf.errors import counted
from mccf.recommend.advice import Advice
from mccf.recommend.advisor import Advisor
from mccf.report.lists.tables import is_off_scale, rounded_ratings, shown_attributes

Row = dict[Any, Any]

_BLUE = "0,114,178"
_ORANGE = "230,159,0"


def list_cards(advisor: Advisor, advice: Advice) -> str:
    """Return a card for each item of a person's list, with its prediction, its reason and its criteria."""
    scale = advisor.model.trainset.scale
    cards = []
    for row in advice.items.to_dict("records"):
        prediction = _prediction(row, scale, advice.threshold)
        cards.append(_card(advisor, row, prediction, _criteria_chips(advisor, advice, row)))
    return "".join(cards)


def similar_cards(advisor: Advisor, items: pd.DataFrame) -> str:
    """Return a card for each row of `Advisor.similar`."""
    cards = []
    for row in items.to_dict("records"):
        similarity = f"<b>{row['score']:.3f}</b><small>similarity</small>"
        cards.append(_card(advisor, row, similarity, chips=""))
    return "".join(cards)


def _card(advisor: Advisor, row: Row, figure: str, chips: str) -> str:
    """Return one card. `figure` and `chips` are HTML already."""
    facts = []
    for name in shown_attributes(advisor):
        value = row[name]
        if isinstance(value, str):
            facts.append(as_text(value))
        elif pd.notna(value):
            facts.append(f"{criterion_label(name)} {value:,g}")
    facts.append(counted(row["reviews"], "review"))
    return (
        '<div class="mccf-card">'
        f"<div>{row['rank']}</div>"
        f"<div><b>{escape(row['name'])}</b><small>{escape(' · '.join(facts))}</small></div>"
        f'<div class="figure">{figure}</div>'
        f'<div class="wide">{escape(row["reason"])}<br>{chips}</div>'
        "</div>"
    )


def _prediction(row: Row, scale: Scale, threshold: float) -> str:
    if "expected" not in row:
        return f"score {row['score']:,.4g}"
    if is_off_scale(row):
        html = f"<b>{row['unclipped']:.2f}</b><small>beyond the scale of {scale}</small>"
    else:
        html = f"<b>{rounded_ratings(row['expected'], threshold):.2f}</b> of {scale.high:g}"
    if "chance" in row:
        html += f"<small>{row['chance']:.0%} chance of {threshold:g} or more</small>"
    if row["below_threshold"]:
        html += f'<div><span class="mccf-below">Predicted below {threshold:g}</span></div>'
    return html


def _criteria_chips(advisor: Advisor, advice: Advice, row: Row) -> str:
    """Return a chip for each criterion: blue above the candidates' mean and orange below, the stronger the further."""
    trainset = advisor.model.trainset
    chips = []
    for name, scale in zip(trainset.criteria, trainset.criteria_scales, strict=True):
        average = advice.averages[name]
        value = row[advisor.criteria_columns[name]]
        gap = (value - average) / scale.span
        arrow, colour = ("▲", _BLUE) if gap >= 0 else ("▼", _ORANGE)
        opacity = 0.08 + min(abs(gap) * 1.5, 0.35)
        style = f"background: rgba({colour},{opacity:.2f})"
        text = f"{escape(criterion_label(name))} {value:.1f} {arrow}"
        chips.append(f'<span class="mccf-chip" style="{style}" title="The rest average {average:.2f}">{text}</span>')
    return "".join(chips)
