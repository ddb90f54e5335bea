"""The tables of recommendation lists: a person's list, similar items, a trade-off, and past and held-out ratings."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from mccf.data.about import criterion_label
from mccf.data.columns import disambiguate_names
from mccf.data.ids import as_text
from mccf.data.ratings import Ratings
from mccf.evaluation.config import EvalConfig
from mccf.experiments.comparison import Comparison
from mccf.experiments.scores import annotate
from mccf.recommend.advice import Advice
from mccf.recommend.advisor import Advisor
from mccf.recommend.people import past_ratings
from mccf.report.answer import Table
from mccf.report.columns import Column, Count, Mixed, Number, Share, Words
from mccf.report.grid import Cell

_MAX_ATTRIBUTES = 4
_MAX_ROWS_SHOWN = 100  # of a person's ratings
_RATING_FORMAT = "z.2f"
_OUTCOME_MARKS = {
    "hit": "✓ hit",
    "missed": "✗ missed",
    "false alarm": "✗ false alarm",
    "rightly left out": "· left out",
}


def list_table(advisor: Advisor, advice: Advice) -> Table:
    """Describe one person's list."""
    items = advice.items
    figures: list[Column] = []
    if "expected" in items:
        predicted = rounded_ratings(items["unclipped"], advice.threshold)
        figures.append(Number(predicted, "Predicted", _RATING_FORMAT))
        figures.append(Words("below_threshold", f"Below {advice.threshold:g}", _yes_or_no))
    else:
        figures.append(Number("score", "Score", _RATING_FORMAT))
    if "chance" in items:
        figures.append(Share("chance", f"At least {advice.threshold:g}"))
    caption = _list_caption(advice) if len(items) else []
    return Table(items, _item_columns(advisor, figures), caption, name=f"list-{advisor.model}")


def similar_table(advisor: Advisor, items: pd.DataFrame) -> Table:
    """Describe the result of `Advisor.similar`."""
    columns = _item_columns(advisor, [Number("score", "Similarity", ".3f")])
    return Table(items, columns, name=f"similar-{advisor.model}")


def pareto_table(advice: Advice, x: str, y: str) -> Table:
    """Describe the candidates that nothing beats on both measures, from one end of the trade-off to the other."""
    front = advice.pareto(x, y).query("unbeaten").drop(columns="unbeaten")
    axes = list(dict.fromkeys(advice.axes(x, y)))
    columns: list[Column] = [Words("name", "Name", str)]
    columns += [Mixed(axis, criterion_label(axis), digits=2) for axis in axes]
    if "expected" in front and "expected" not in axes:
        columns.append(Number("expected", "Predicted", _RATING_FORMAT))
    if "reviews" not in axes:
        columns.append(Count("reviews", "Reviews"))
    measures = " and ".join(map(criterion_label, axes))
    caption = f"Nothing that qualifies beats these on {measures}." if len(front) else ""
    return Table(front, columns, caption, rows=front.sort_values(axes[0]).index.tolist())


def history_table(ratings: Ratings, user: str) -> Table:
    """Describe a user's past ratings, the newest first."""
    frame = past_ratings(ratings, user)
    columns: list[Column] = [Words("item", ratings.about.item_noun.capitalize())]
    for name, values in frame.drop(columns="item").items():
        if values.dtype.kind == "M":
            (heading,) = disambiguate_names(["date"], list(frame.columns), "of rating")
            columns.append(_AsTyped(values.dt.date, criterion_label(heading)))
        else:
            columns.append(_AsTyped(values, criterion_label(name)))
    is_cut = len(frame) > _MAX_ROWS_SHOWN
    caption = f"The first {_MAX_ROWS_SHOWN} of {len(frame):,} are shown." if is_cut else ""
    return Table(frame, columns, caption, name="past-ratings", rows=frame.index[:_MAX_ROWS_SHOWN].tolist())


def held_out_table(comparison: Comparison, predictions: pd.DataFrame, config: EvalConfig) -> Table:
    """Describe the rows of `held_out_ratings`. People see a row per rating, with a column for each method."""
    ratings = predictions.drop_duplicates("row").set_index("row")
    ratings = ratings.sort_values(["fold", "truth"], ascending=[True, False])
    columns: list[Column] = [
        Words("name", "Name", str),
        Count("fold", "Fold"),
        Number("truth", "Rated", "g"),
    ]
    for method in predictions["method"].unique():
        of_method = predictions[predictions["method"] == method].set_index("row")
        predicted = rounded_ratings(of_method["expected"], config.threshold)
        marks = of_method["outcome"].map(_OUTCOME_MARKS)
        texts = [f"{rating:.2f} {mark}" for rating, mark in zip(predicted, marks, strict=True)]
        cells = pd.Series(texts, of_method.index).reindex(ratings.index)
        hits = of_method.index[of_method["outcome"] == "hit"]
        columns.append(Words(cells, comparison.labels[method], best=hits))

    caption = [
        f"A hit was rated at least {config.threshold:g}, predicted at least that, "
        f"and among the top {config.k} of its fold."
    ]
    if len(ratings) > _MAX_ROWS_SHOWN:
        caption.append(f"The first {_MAX_ROWS_SHOWN} are shown.")
    frame = annotate(comparison, predictions.drop(columns="row"))
    layout = Table(ratings.head(_MAX_ROWS_SHOWN), columns)
    return Table(frame, [], caption, name="held-out", layout=layout)


def shown_attributes(advisor: Advisor) -> list[str]:
    """Return the item attributes that a list shows beside each name."""
    return list(advisor.items.columns[1 : 1 + _MAX_ATTRIBUTES])


def rounded_ratings(ratings: Any, threshold: float) -> Any:
    """Round a rating, or a column of them, to two decimals. One below the threshold stays below it.

    >>> print(rounded_ratings(3.998, 4), rounded_ratings(3.998, 3.5))
    3.99 4.0
    """
    rounded = np.round(ratings, 2)
    has_crossed = (ratings < threshold) & (rounded >= threshold)
    return np.round(rounded - 0.01 * has_crossed, 2)


def is_off_scale(items: Any) -> Any:
    """Return whether clipping a prediction would show in two decimals, for a list or for one of its rows."""
    return abs(items["unclipped"] - items["expected"]) >= 0.005


def _list_caption(advice: Advice) -> list[str]:
    """Say what a list's order and marks mean."""
    items = advice.items
    sentences = [advice.order]
    if "expected" not in items:
        return sentences
    n_below = int(items["below_threshold"].sum())
    if n_below:
        verb = "is" if n_below == 1 else "are"
        sentences.append(f"{n_below} of {len(items)} {verb} predicted below the threshold of {advice.threshold:g}.")
    if is_off_scale(items).any():
        sentences.append("Some predictions lie beyond the scale, and are shown uncut, since they give the order.")
    return sentences


def _item_columns(advisor: Advisor, figures: list[Column]) -> list[Column]:
    """Return the columns of a ranked list of items, with these figures after the attributes."""
    before = [Count("rank", "Rank"), Words("name", "Name", str)]
    after = [*figures, Count("reviews", "Reviews"), Words("reason", "Why", str)]
    attributes = shown_attributes(advisor)
    taken_headings = [column.heading for column in [*before, *after]]
    headings = disambiguate_names(map(criterion_label, attributes), taken_headings, "attribute")
    return [*before, *map(Words, attributes, headings), *after]


def _yes_or_no(flag: bool) -> str:
    return "yes" if flag else "no"


@dataclass(frozen=True, eq=False)
class _AsTyped(Column):
    """A column of ratings or dates as a person would have typed them, aligned as numbers. A blank stays blank."""

    source: pd.Series

    def cells(self, frame: pd.DataFrame) -> list[Cell]:
        """Return a cell for each row of the frame."""
        return [Cell(as_text(value), numeric=True) for value in self.source.loc[frame.index]]
