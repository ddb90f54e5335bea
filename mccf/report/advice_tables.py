"""Advice as tables and cards for people."""

from html import escape

import pandas as pd

from mccf.data.about import criterion_label
from mccf.data.columns import names_apart
from mccf.data.ids import as_text
from mccf.errors import counted
from mccf.evaluation.config import EvalConfig
from mccf.insight.improve import Improvement
from mccf.recommend.advisor import Advice, Advisor
from mccf.report.grid import Cell, Grid

_ATTRIBUTES_SHOWN = 4
_MARKS = {"hit": "✓ hit", "missed": "✗ missed", "false alarm": "✗ false alarm", "rightly left out": "· left out"}


def _attributes(advisor: Advisor) -> list[str]:
    return list(advisor.items.columns[1 : 1 + _ATTRIBUTES_SHOWN])


def list_grid(advisor: Advisor, advice: Advice, threshold: float) -> Grid:
    items = advice.items
    rated = "expected" in advice.items
    before = {"Rank": items["rank"], "Name": items["name"]}
    after = {"Predicted": items["expected"]} if rated else {"Score": items["score"]}
    if "chance" in items:
        after[f"At least {threshold:g}"] = items["chance"].map("{:.0%}".format)
    after |= {"Reviews": items["reviews"], "Why": items["reason"]}
    shown = _attributes(advisor)
    labels = names_apart(map(criterion_label, shown), [*before, *after], "attribute")
    attributes = {label: items[name].map(as_text) for label, name in zip(labels, shown, strict=True)}
    return Grid.of(pd.DataFrame(before | attributes | after), digits=2)


def list_cards(advisor: Advisor, advice: Advice, threshold: float) -> str:
    trainset = advisor.model.trainset
    cards = []
    for row in advice.items.to_dict("records"):
        facts = [
            as_text(row[name]) if isinstance(row[name], str) else f"{criterion_label(name)} {row[name]:,g}"
            for name in _attributes(advisor)
            if pd.notna(row[name])
        ]
        facts.append(counted(row["reviews"], "review"))
        figure = (
            f"<b>{row['expected']:.2f}</b> of {trainset.scale.high:g}"
            if "expected" in row
            else f"score {row['score']:,.4g}"
        )
        chance = f"<small>{row['chance']:.0%} chance of {threshold:g} or more</small>" if "chance" in row else ""
        chips = "".join(
            _chip(name, row[advisor.criteria_columns[name]], average, scale.span)
            for name, average, scale in zip(trainset.criteria, advisor.averages, trainset.criteria_scales, strict=True)
        )
        title = f"<b>{escape(row['name'])}</b><small>{escape(' · '.join(facts))}</small>"
        cards.append(
            f'<div class="mccf-card"><div>{row["rank"]}</div><div>{title}</div>'
            f'<div class="figure">{figure}{chance}</div>'
            f'<div class="wide">{escape(row["reason"])}<br>{chips}</div></div>'
        )
    return "".join(cards)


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


def improvement_grid(found: Improvement) -> Grid:
    def interval(low: float, high: float, spelling: str) -> Cell:
        return Cell(f"{low:{spelling}} to {high:{spelling}}", True) if pd.notna(low) else Cell.of(None)

    rows = [
        [
            Cell(criterion_label(row.criterion)),
            Cell.of(row.score, 2),
            interval(row.score_low, row.score_high, ".2f"),
            Cell.of(row.peers, 2),
            Cell(f"{row.importance:.0%}", True) if pd.notna(row.importance) else Cell.of(None),
            interval(row.importance_low, row.importance_high, ".0%"),
            Cell.of(row.reviews),
        ]
        for row in found.table.itertuples()
    ]
    header = ["Criterion", "Score", "95% interval", "Peers", "Importance", "95% interval", "Reviews"]
    return Grid(
        header,
        rows,
        "The most urgent first. Importance is a criterion's share of what all explain of the overall rating.",
    )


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
