"""The Criteria page: the methods' errors by criterion, and a closer look at one."""

import math

import numpy as np
import pandas as pd
import streamlit as st

from mccf.dashboard.shared import widgets
from mccf.dashboard.shared.text import chart, plain, table
from mccf.data.about import criterion_label
from mccf.evaluation import slices
from mccf.experiments.comparison import Comparison
from mccf.paper import published
from mccf.paper.tables import is_comparable
from mccf.report.figures import results as figures
from mccf.report.figures.criteria import criteria_bars
from mccf.report.figures.intervals import MOST_ROWS
from mccf.report.figures.waiting import waiting_rows
from mccf.report.grid import Grid
from mccf.report.tables import caption, criteria_contenders, criteria_grid, criteria_table, so_far

_PANELS_IN_A_ROW = 9


def errors_to_come(criteria: list[str]) -> None:
    st.markdown("No method has predicted the criteria yet. DMCCF, Ordinal and Item median can.")
    labels = [criterion_label(name) for name in criteria[:MOST_ROWS]]
    chart(waiting_rows(labels, "MAE, as the methods finish"), "criteria")


def errors_by_criterion(results: Comparison) -> str:
    """Gives the best method."""
    methods = results.methods_with("criteria")
    papers = published.TABLE_5 | {"mean": published.TABLE_5_MEAN} if is_comparable(results) else None
    errors = criteria_table(results, papers)
    contenders = criteria_contenders(results, len(errors))
    means = errors.iloc[:, -1].fillna(math.inf)
    order = sorted(
        range(len(methods)), key=lambda row: (not contenders[row], means[row], methods[row] in results.echoes)
    )
    best = methods[order[0]]
    order += range(len(methods), len(errors))
    errors = errors.iloc[order]
    what = "MAE over the rated cells, as a mean over folds. Each column's best is in bold."
    grid = criteria_grid(errors, [contenders[row] for row in order], caption(results, what))

    criteria = len(results.ratings.criteria)
    won = sum(cell.best for cell in grid.rows[0][1:-1])
    tally = f"It has the lowest error on {won} of the {criteria} criteria." if criteria > 1 else ""
    st.markdown(
        f"**{plain(errors.iloc[0, 0])} predicts the criteria best**, with a mean MAE of {errors.iloc[0, -1]:.3f}. "
        f"{tally} {plain(so_far(results))}"
    )
    _bars(grid, errors)
    table(grid, "criteria", lambda: errors)
    return best


def _bars(grid: Grid, errors: pd.DataFrame) -> None:
    *criteria, mean = range(1, len(grid.header))
    columns = [mean, *criteria]
    numbers = errors.iloc[:, 1:].to_numpy().tolist()
    with st.container(key="criteria-bars"):
        for row, own in enumerate(np.array_split(columns, math.ceil(len(columns) / _PANELS_IN_A_ROW))):
            chart(criteria_bars(grid, numbers, own.tolist()), "criteria", f"criteria {row}")
    st.caption("Each bar is a mean absolute error, so shorter is better. Each column's best is blue.")


def predicted_against_true(results: Comparison, default: str) -> None:
    criteria = results.ratings.criteria
    st.subheader("Predicted against true", anchor=False)
    with st.container(horizontal=True):
        method = widgets.select("of", "Method", results.labels_of(results.methods_with("criteria")), default)
        column = criteria.index(widgets.select("criterion", "Criterion", {c: criterion_label(c) for c in criteria}))
    chart(figures.truth_heat_map(results.remembered(_shares_predicted, results, method, column)))
    if pd.notna(sameness := slices.criteria_sameness(results.runs[method])):
        st.caption(f"Its predicted criteria correlate at {sameness:.3f}. Near 1, they are one number in disguise.")


def _shares_predicted(results: Comparison, method: str, column: int) -> pd.DataFrame:
    truth, predicted = (slices.pooled(results.runs[method], name, column) for name in ("criteria_truth", "criteria"))
    return slices.predicted_against_true(truth, predicted, results.ratings.criteria_scales[column])


def learned_weights(results: Comparison) -> None:
    st.subheader("What DMCCF's overall network learned", anchor=False)
    if "dmccf" in results.runs:
        weights = pd.DataFrame(run.diagnostics["criteria_weights"] for run in results.runs["dmccf"])
        chart(figures.weight_bars(weights, "Overall stars gained for one star more"))
        st.caption("Averaged over training ratings, with the deviation over folds. Scales are mapped onto 1 to 5.")
    else:
        st.info("This shows once DMCCF has finished a fold.")
