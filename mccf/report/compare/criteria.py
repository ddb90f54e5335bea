"""How well each method predicts each criterion: the table, its bars, and a closer look at one method."""

import math
from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from mccf.data.about import criterion_label
from mccf.evaluation import slices
from mccf.experiments.comparison import ROUNDING, Comparison
from mccf.report.answer import Block, Chart, MarkKey, Sentence, Table
from mccf.report.columns import Number, Words
from mccf.report.compare.captions import Caption, caption, row_name, so_far
from mccf.report.compare.tables import SCORE
from mccf.report.figures.intervals import row_axis
from mccf.report.figures.results import truth_heat_map
from mccf.report.figures.style import BLUE, GREY, escape_labels, figure, shortened
from mccf.report.grid import Cell

_PUBLISHED_ROW = "The paper's DMCCF (Table 5)"
_PANELS_IN_A_ROW = 9
_PANEL_GAP = 0.012  # as a share of the chart's width
_LONGEST_NAME = 40
_LONGEST_HEADING = 26
_PALE = "#C4C4C4"  # opaque, so that dark figures read on it in either theme


class CriteriaErrors:
    """The MAE on each criterion of the methods that predict criteria, with the best method first.

    `published` adds a last row with the paper's errors, by criterion and under "mean". That row is never the best.
    """

    def __init__(self, comparison: Comparison, published: Mapping[str, float] | None = None) -> None:
        self.comparison = comparison
        methods = comparison.methods_with("criteria")
        errors = pd.DataFrame([comparison.criteria_mae(method) for method in methods], methods)
        means = errors.mean(axis=1)

        # Unfinished methods compete only with each other.
        contenders = [method for method in methods if comparison.status(method).is_final] or methods
        order = means.fillna(math.inf)
        methods.sort(key=lambda method: (method not in contenders, order[method], method in comparison.same_ratings_as))
        self.best = methods[0]
        self._is_contender = [method in contenders for method in methods]

        # The frame is read by position, since a criterion may be called "Method" or "Mean".
        headings = ["Method", *map(criterion_label, errors.columns), "Mean"]
        rows = [[row_name(comparison, method), *errors.loc[method], means[method]] for method in methods]
        if published:
            figures = [published.get(name, math.nan) for name in [*errors.columns, "mean"]]
            rows.append([_PUBLISHED_ROW, *figures])
            self._is_contender.append(False)
        self._frame = pd.DataFrame(rows, columns=headings)

    def blocks(self) -> Iterator[Block]:
        """Yield the claim, the bars and the table."""
        yield Sentence("".join(self.claim()))
        yield from self.bars()
        yield self.table()

    def claim(self) -> tuple[str, str]:
        """Say which method is best, in two parts, of which a page stresses the first."""
        name, *errors, mean = self._frame.iloc[0]
        sentences = [f", with a mean MAE of {mean:.3f}."]
        if len(errors) > 1:
            won = sum(0 in self._best_rows(position) for position in range(1, len(errors) + 1))
            sentences.append(f"It has the lowest error on {won} of the {len(errors)} criteria.")
        sentences.append(so_far(self.comparison))
        return f"{name} predicts the criteria best", " ".join(sentences).strip()

    def table(self) -> Table:
        """Return the table, with each column's best marked."""
        frame = self._frame
        shown: list[Any] = [Words(frame.iloc[:, 0], "Method")]
        for position in range(1, frame.shape[1]):
            best = self._best_rows(position)
            shown.append(Number(frame.iloc[:, position], frame.columns[position], SCORE, best=best))
        contents: Caption = ["MAE over the rated cells, as a mean over folds.", MarkKey("Each column's best")]
        return Table(frame, shown, caption(self.comparison, contents), name="criteria")

    def bars(self) -> Iterator[Chart]:
        """Yield as many charts as it takes to give a panel to the mean and to each criterion."""
        *criteria, mean = range(1, self._frame.shape[1])
        positions = [mean, *criteria]
        chart_count = math.ceil(len(positions) / _PANELS_IN_A_ROW)
        for number, panels in enumerate(np.array_split(positions, chart_count), 1):
            name = "criteria" if number == 1 else f"criteria-{number}"
            yield Chart(partial(self._bar_panels, panels.tolist()), name)

    def _best_rows(self, position: int) -> list[int]:
        errors = self._frame.iloc[self._is_contender, position]
        return errors.index[errors - errors.min() < ROUNDING].tolist()

    def _bar_panels(self, positions: list[int]) -> go.Figure:
        """Draw a panel for each of these columns, with a bar for each row, all on one scale."""
        all_errors = self._frame.iloc[:, 1:].to_numpy(float)
        longest_bar = float(max(all_errors[all_errors > 0], default=1))
        traces = []
        axes: dict[str, Any] = {}
        titles = []
        for panel, position in enumerate(positions):
            axis_number = str(panel + 1) if panel else ""  # Plotly's first axis has no number
            start = panel / len(positions)
            end = (panel + 1) / len(positions) - _PANEL_GAP
            traces.append(self._panel_bars(position) | {"xaxis": f"x{axis_number}"})
            axis = {"domain": [start, end], "range": [0, longest_bar], "visible": False, "fixedrange": True}
            axes[f"xaxis{axis_number}"] = axis
            titles.append(_panel_title(self._frame.columns[position], start))

        names = self._frame.iloc[:, 0].tolist()
        return figure(
            traces,
            "",
            row_axis(names, _LONGEST_NAME) | {"fixedrange": True},
            60 + 38 * len(names),
            showlegend=False,
            margin={"l": 10, "r": 0, "t": 52, "b": 0},
            bargap=0.25,
            annotations=titles,
            **axes,
        )

    def _panel_bars(self, position: int) -> dict[str, Any]:
        heading = self._frame.columns[position]
        names = self._frame.iloc[:, 0].tolist()
        errors = self._frame.iloc[:, position].tolist()
        best_rows = self._best_rows(position)
        labels = []
        colours = []
        hover_texts = []
        for row, (name, error) in enumerate(zip(names, errors, strict=True)):
            is_best = row in best_rows
            labels.append(f"<b>{error:.3f}</b>" if is_best else f"{error:.3f}")
            colours.append(BLUE if is_best else _PALE)
            hover_texts.append(f"{name}, {heading}: {Cell.of(error).text}")
        return {
            "type": "bar",
            "orientation": "h",
            "x": errors,
            "y": list(range(len(errors))),
            "text": labels,
            "textposition": "auto",
            "textangle": 0,
            "constraintext": "none",
            "marker": {"color": colours},
            "hovertext": escape_labels(hover_texts),
            "hoverinfo": "text",
        }


def _panel_title(heading: str, left: float) -> dict[str, Any]:
    (title,) = escape_labels([shortened(heading, _LONGEST_HEADING)], wrap=13)
    return {
        "text": title,
        "xref": "paper",
        "yref": "paper",
        "x": left,
        "y": 1,
        "xanchor": "left",
        "yanchor": "bottom",
        "showarrow": False,
        "align": "left",
    }


def predicted_against_true(comparison: Comparison, method: str, criterion: str) -> Chart:
    """Return the heat map of one method's predictions of a criterion against the true ratings."""
    correlation = slices.criteria_sameness(comparison.runs[method])
    remark = ""
    if pd.notna(correlation):
        remark = f"Its predicted criteria correlate at {correlation:.3f}. Near 1, they are one number in disguise."
    shares = comparison.cached(_shares_predicted, comparison, method, criterion)
    return Chart(partial(truth_heat_map, shares), "predicted-against-true", remark)


def _shares_predicted(comparison: Comparison, method: str, criterion: str) -> pd.DataFrame:
    column = comparison.ratings.criteria.index(criterion)
    runs = comparison.runs[method]
    truth = slices.pooled(runs, "criteria_truth", column)
    predicted = slices.pooled(runs, "criteria", column)
    return slices.predicted_against_true(truth, predicted, comparison.ratings.criteria_scales[column])


def learned_weights(comparison: Comparison) -> Block:
    """Return the chart of how much each criterion moves the output of DMCCF's overall network."""
    if "dmccf" not in comparison.runs:
        return Sentence("This shows once DMCCF has finished a fold.", "notice")
    weights = pd.DataFrame(run.diagnostics["criteria_weights"] for run in comparison.runs["dmccf"])
    key = "Averaged over training ratings, with the deviation over folds. Scales are mapped onto 1 to 5."
    return Chart(partial(_weight_bars, weights), "weights", key)


def _weight_bars(weights: pd.DataFrame) -> go.Figure:
    """Draw a bar for each criterion (a column), with its deviation over the folds (rows)."""
    means = weights.mean().sort_values(ascending=False)
    deviations = weights.std().fillna(0)[means.index]
    bars = {
        "type": "bar",
        "orientation": "h",
        "x": means.tolist(),
        "y": escape_labels(map(criterion_label, means.index)),
        "marker": {"color": BLUE},
        "error_x": {"array": deviations.tolist(), "color": GREY},
        "hovertemplate": "%{y}: %{x:.3f}<extra></extra>",
    }
    y_axis = {"autorange": "reversed", "type": "category"}
    return figure([bars], "Overall stars gained for one star more", y_axis, 110 + 34 * len(means))
