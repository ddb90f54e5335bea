"""Advice as tables and cards for people."""

from html import escape
from typing import Any

import pandas as pd

from mccf.data.about import criterion_label
from mccf.data.columns import names_apart
from mccf.data.ids import as_text
from mccf.data.scale import Scale
from mccf.errors import counted
from mccf.evaluation.config import EvalConfig
from mccf.recommend.advice import Advice
from mccf.recommend.advisor import Advisor
from mccf.report.grid import Cell, Grid

_ATTRIBUTES_SHOWN = 4
_MARKS = {"hit": "✓ hit", "missed": "✗ missed", "false alarm": "✗ false alarm", "rightly left out": "· left out"}


def _attributes(advisor: Advisor) -> list[str]:
    return list(advisor.items.columns[1 : 1 + _ATTRIBUTES_SHOWN])


def list_caption(advice: Advice) -> str:
    """What the order and the marks mean."""
    items = advice.items
    sentences = [advice.order]
    if "expected" in items:
        if below := int(items["below_threshold"].sum()):
            verb = "is" if below == 1 else "are"
            sentences.append(f"{below} of {len(items)} {verb} predicted below the threshold of {advice.threshold:g}.")
        if _is_off_scale(items).any():
            sentences.append("Some predictions lie beyond the scale, and are shown uncut, since they give the order.")
    return " ".join(sentences)


def _is_off_scale(items: Any) -> Any:
    """Of a list or one of its rows: whether clipping would show in two decimals."""
    return abs(items["unclipped"] - items["expected"]) >= 0.005


def list_grid(advisor: Advisor, advice: Advice) -> Grid:
    items = advice.items
    figures = {"Predicted": items["unclipped"]} if "expected" in items else {"Score": items["score"]}
    if "expected" in items:
        figures[f"Below {advice.threshold:g}"] = items["below_threshold"].map({True: "yes", False: "no"})
    if "chance" in items:
        figures[f"At least {advice.threshold:g}"] = items["chance"].map("{:.0%}".format)
    return _items_grid(advisor, items, figures, list_caption(advice) if len(items) else "")


def similar_grid(advisor: Advisor, items: pd.DataFrame) -> Grid:
    return _items_grid(advisor, items, {"Similarity": items["score"].map("{:.3f}".format)}, "")


def pareto_grid(unbeaten: pd.DataFrame, x: str, y: str) -> Grid:
    """From one end of the trade-off to the other."""
    items = unbeaten.sort_values(x)
    axes = list(dict.fromkeys([x, y]))
    figures = {"Predicted": "expected", "Reviews": "reviews"}
    others = {label: name for label, name in figures.items() if name in items and name not in axes}
    grid = Grid.of(items[["name", *axes, *others.values()]], digits=2)
    labels = [criterion_label(name) for name in axes]
    caption = f"Nothing that qualifies beats these on {' and '.join(labels)}." if len(items) else ""
    return Grid(["Name", *labels, *others], grid.rows, caption)


def _items_grid(advisor: Advisor, items: pd.DataFrame, figures: dict[str, pd.Series], caption: str) -> Grid:
    before = {"Rank": items["rank"], "Name": items["name"]}
    after = figures | {"Reviews": items["reviews"], "Why": items["reason"]}
    shown = _attributes(advisor)
    labels = names_apart(map(criterion_label, shown), [*before, *after], "attribute")
    attributes = {label: items[name].map(as_text) for label, name in zip(labels, shown, strict=True)}
    return Grid.of(pd.DataFrame(before | attributes | after), caption, digits=2)


def list_cards(advisor: Advisor, advice: Advice) -> str:
    trainset = advisor.model.trainset
    cards = []
    for row in advice.items.to_dict("records"):
        chips = "".join(
            _chip(name, row[advisor.criteria_columns[name]], average, scale.span)
            for name, average, scale in zip(trainset.criteria, advisor.averages, trainset.criteria_scales, strict=True)
        )
        cards.append(_card(advisor, row, _prediction(row, trainset.scale, advice.threshold), chips))
    return "".join(cards)


def similar_cards(advisor: Advisor, items: pd.DataFrame) -> str:
    rows = items.to_dict("records")
    return "".join(_card(advisor, row, f"<b>{row['score']:.3f}</b><small>similarity</small>", "") for row in rows)


def _card(advisor: Advisor, row: dict[Any, Any], figure: str, chips: str) -> str:
    facts = [
        as_text(row[name]) if isinstance(row[name], str) else f"{criterion_label(name)} {row[name]:,g}"
        for name in _attributes(advisor)
        if pd.notna(row[name])
    ]
    facts.append(counted(row["reviews"], "review"))
    title = f"<b>{escape(row['name'])}</b><small>{escape(' · '.join(facts))}</small>"
    return (
        f'<div class="mccf-card"><div>{row["rank"]}</div><div>{title}</div><div class="figure">{figure}</div>'
        f'<div class="wide">{escape(row["reason"])}<br>{chips}</div></div>'
    )


def _prediction(row: dict[Any, Any], scale: Scale, threshold: float) -> str:
    if "expected" not in row:
        return f"score {row['score']:,.4g}"
    if _is_off_scale(row):
        figure = f"<b>{row['unclipped']:.2f}</b><small>beyond the scale of {scale}</small>"
    else:
        figure = f"<b>{row['expected']:.2f}</b> of {scale.high:g}"
    if "chance" in row:
        figure += f"<small>{row['chance']:.0%} chance of {threshold:g} or more</small>"
    if row["below_threshold"]:
        figure += f'<div><span class="mccf-below">Predicted below {threshold:g}</span></div>'
    return figure


def _chip(criterion: str, value: float, average: float, span: float) -> str:
    gap = (value - average) / span
    sign, fill = ("▲", "0,114,178") if gap >= 0 else ("▼", "230,159,0")
    style = f"background: rgba({fill},{0.08 + min(abs(gap) * 1.5, 0.35):.2f})"
    text = f"{escape(criterion_label(criterion))} {value:.1f} {sign}"
    return f'<span class="mccf-chip" style="{style}" title="The average is {average:.2f}">{text}</span>'


def history_grid(past: pd.DataFrame, item_noun: str, most: int = 100) -> Grid:
    shown = past.head(most)
    for name in shown.select_dtypes("datetime"):
        (label,) = names_apart(["date"], list(shown.columns), "of rating")
        shown = shown.assign(**{name: shown[name].dt.date}).rename(columns={name: label})
    rows = [[Cell(as_text(value), not isinstance(value, str)) for value in row] for row in shown.to_numpy()]
    header = [item_noun.capitalize(), *map(criterion_label, shown.columns[1:])]
    caption = f"The first {most} of {len(past):,} are shown." if len(past) > most else ""
    return Grid(header, rows, caption)


def held_out_grid(frame: pd.DataFrame, labels: dict[str, str], config: EvalConfig, most: int = 100) -> Grid:
    methods = list(frame["method"].unique())
    cells = {
        (r.row, r.method): Cell(f"{r.expected:.2f} {_MARKS[r.outcome]}", best=r.outcome == "hit")
        for r in frame.itertuples()
    }
    stays = frame.drop_duplicates("row").sort_values(["fold", "truth"], ascending=[True, False])
    rows = [
        [
            Cell(stay.name),
            Cell.of(stay.fold),
            Cell(f"{stay.truth:g}", True),
            *(cells.get((stay.row, m), Cell("")) for m in methods),
        ]
        for stay in stays.head(most).itertuples()
    ]
    caption = (
        f"A hit was rated at least {config.threshold:g}, predicted at least that, "
        f"and among the top {config.k} of its fold."
    )
    if len(stays) > most:
        caption += f" The first {most} are shown."
    return Grid(["Name", "Fold", "Rated", *(labels[method] for method in methods)], rows, caption)
