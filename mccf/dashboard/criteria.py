"""The Criteria page: each method's error on each criterion, and a closer look at one."""

import streamlit as st

from mccf.dashboard.answer import show_blocks, show_table
from mccf.dashboard.shared import widgets
from mccf.dashboard.shared.text import chart, plain
from mccf.data.about import criterion_label
from mccf.experiments.comparison import Comparison
from mccf.paper import published
from mccf.paper.tables import is_comparable
from mccf.report.compare.criteria import CriteriaErrors, learned_weights, predicted_against_true
from mccf.report.figures.intervals import MOST_ROWS
from mccf.report.figures.placeholder import placeholder_rows


def errors_to_come(criteria: list[str]) -> None:
    """Draw what stands in for the errors until a method that predicts criteria has finished."""
    st.markdown("No method has predicted the criteria yet. DMCCF, Ordinal and Item median can.")
    labels = [criterion_label(name) for name in criteria[:MOST_ROWS]]
    chart(placeholder_rows(labels, "MAE, as the methods finish"), "criteria")


def show_criteria(comparison: Comparison) -> None:
    """Draw the errors, with the paper's beside them if this is its data, and two closer looks below."""
    errors = CriteriaErrors(comparison, published.TABLE_5_WITH_MEAN if is_comparable(comparison) else None)
    headline, details = errors.claim()
    st.markdown(f"**{plain(headline)}**{plain(details)}")
    with st.container(key="criteria-bars"):  # the style of this key lets a phone scroll it sideways
        show_blocks(errors.bars())
    st.caption("Each bar is a mean absolute error, so shorter is better. Each column's best is blue.")
    show_table(errors.table())

    left, right = st.columns(2, gap="medium")
    with left:
        st.subheader("Predicted against true", anchor=False)
        _show_one_criterion(comparison, errors.best)
    with right:
        st.subheader("What DMCCF's overall network learned", anchor=False)
        show_blocks([learned_weights(comparison)])


def _show_one_criterion(comparison: Comparison, default_method: str) -> None:
    methods = comparison.labels_of(comparison.methods_with("criteria"))
    criteria = {name: criterion_label(name) for name in comparison.ratings.criteria}
    with st.container(horizontal=True):
        method = widgets.select("of", "Method", methods, default_method)
        criterion = widgets.select("criterion", "Criterion", criteria)
    show_blocks([predicted_against_true(comparison, method, criterion)])
