"""The Recommend page's tabs: the list, trade-offs, similar items, past ratings, and held-out predictions."""

from functools import partial
from typing import Any

import numpy as np
import streamlit as st

from mccf.dashboard.answer import show_blocks, show_table
from mccf.dashboard.recommend.questions import item_options
from mccf.dashboard.shared import url, widgets
from mccf.dashboard.shared.controls import k_slider, largest_k
from mccf.dashboard.shared.navigation import link
from mccf.dashboard.shared.text import chart, download, in_page_words, plain
from mccf.dashboard.shared.workspace import Workspace
from mccf.data.about import criterion_label
from mccf.data.attributes import item_table
from mccf.data.ratings import Ratings
from mccf.errors import MccfError
from mccf.experiments.methods import MethodSpec
from mccf.experiments.predictions import held_out_ratings
from mccf.recommend.advice import Advice, less_is_better
from mccf.recommend.advisor import Advisor
from mccf.report.answer import Table
from mccf.report.files import to_csv
from mccf.report.lists.answer import ITEMS, WIDE_CHART, list_blocks, list_chart_block, trade_off_blocks
from mccf.report.lists.cards import list_cards, similar_cards
from mccf.report.lists.charts import most_rated_chart
from mccf.report.lists.tables import held_out_table, history_table, list_table, similar_table

_USUAL_BENCHMARKS = ["dmccf", "svd"]  # whose held-out predictions are shown at first, beside the page's methods


def most_rated(space: Workspace, count: int, height: int | None = None) -> None:
    """Draw the most rated items, which stand in for a list until there is a model."""
    noun = space.ratings.about.item_noun
    st.markdown(f"These are the most rated {noun}s. A method's list takes their place once it is fitted.")
    names, counts = space.remember(_most_rated_items, count)
    chart(most_rated_chart(names, counts), "most-rated", height=height)


def _most_rated_items(ratings: Ratings, count: int) -> tuple[list[str], list[int]]:
    counts = np.bincount(ratings.items)
    top = np.argsort(-counts, kind="stable")[:count]
    names = item_table(ratings)["name"].iloc[top]
    return names.tolist(), counts[top].tolist()


def show_lists(advice_by_advisor: dict[Advisor, Advice], with_headings: bool) -> None:
    """Draw each method's list, side by side."""
    columns = st.columns(len(advice_by_advisor), gap="medium")
    for column, (advisor, advice) in zip(columns, advice_by_advisor.items(), strict=True):
        heading = MethodSpec(str(advisor.model), advisor.model).label if with_headings else ""
        slots = {
            WIDE_CHART: partial(_show_wide_chart, advisor, advice),
            ITEMS: partial(_show_list_cards, advisor, advice),
        }
        with column:
            show_blocks(list_blocks(advisor, advice, heading), slots=slots)


def _show_wide_chart(advisor: Advisor, advice: Advice) -> None:
    with st.container(key="list-chart"):  # the style of this key hides it on a phone, where the cards say it all
        show_blocks([list_chart_block(advisor, advice)])


def _show_list_cards(advisor: Advisor, advice: Advice) -> None:
    table = list_table(advisor, advice)
    st.caption(plain(table.caption_text()))
    _show_cards(list_cards(advisor, advice), table)


def _show_cards(cards: str, table: Table) -> None:
    """Draw cards in place of a table, and offer the table's numbers as a file."""
    st.html(cards)
    download("This list", partial(to_csv, table.frame), f"{table.name}.csv")


def show_trade_offs(advisor: Advisor, advice: Advice) -> None:
    """Draw the candidates on two measures that the user chooses."""
    if advice.candidates.empty:
        st.info(f"No {advisor.ratings.about.item_noun} qualifies, so there is nothing to compare.")
        return
    numeric_attributes = [name for name, column in advisor.items.items() if column.dtype.kind == "f"]
    axes = [*advisor.criteria_columns.values(), *numeric_attributes]
    if "expected" in advice.candidates:
        axes.append("expected")
    if len(axes) < 2:
        st.info("A trade-off needs two criteria, or a criterion and a price.")
        return
    default_x = next(filter(less_is_better, numeric_attributes), axes[1])
    labels = {axis: criterion_label(axis) for axis in axes}
    with st.container(horizontal=True):
        y = widgets.select("up", "Up", labels)
        x = widgets.select("across", "Across", labels, default_x)
    show_blocks(trade_off_blocks(advice, x, y))


def show_similar(space: Workspace, advisor: Advisor, advice: Advice, k: int, where: dict[str, Any]) -> None:
    """Draw the items that are like one of the user's choice, which is at first the head of the list."""
    noun = space.ratings.about.item_noun
    head_of_list = advice.items["item"].head(1).tolist()
    labels = item_options(space, [*head_of_list, *url.values("like")], "search like")
    default = head_of_list[0] if head_of_list else None
    item = widgets.select("like", f"{noun.capitalize()}s like", labels, default)
    if item is None:
        st.info(f"No {noun} matches this search.")
        return
    similar = advisor.similar(item, k, where=where)
    if similar.empty:
        candidate = f"{noun} that passes the filters" if where else noun
        st.info(f"No {candidate} has anything in common with this one.")
        return
    st.caption("The most similar first, for anyone. The filters apply, and the weights and minimums don't.")
    _show_cards(similar_cards(advisor, similar), similar_table(advisor, similar))


def show_history(ratings: Ratings, user: str) -> None:
    """Draw a user's past ratings."""
    show_table(history_table(ratings, user))


def show_held_out(space: Workspace, user: str, page_methods: list[str], threshold: float) -> None:
    """Draw a user's held-out ratings beside the predictions of the cross-validated methods."""
    comparison = space.results()
    if not comparison.runs:
        link("train", "Cross-validate the methods to see held-out predictions")
        return
    k = k_slider(largest_k(comparison))
    try:
        config = comparison.config(k, threshold)
        predictions = held_out_ratings(comparison, user, config)
    except MccfError as error:
        st.info(in_page_words(error))
        return
    available = list(predictions["method"].unique())
    for method in page_methods:
        if method not in available:
            st.info(plain(_why_no_predictions(space.method_spec(method))))
    preferred = dict.fromkeys([*page_methods, *_USUAL_BENCHMARKS])
    default = [method for method in preferred if method in available] or available[:3]
    methods = widgets.pills("checked", "Methods", comparison.labels_of(available), default, wrap=True)
    predictions = predictions[predictions["method"].isin(methods)]
    show_table(held_out_table(comparison, predictions, config))


def _why_no_predictions(spec: MethodSpec) -> str:
    if not spec.model.predicts_ratings:
        return f"{spec.label} predicts no ratings, so it is not in this table. Compare measures its lists."
    return f"{spec.label} has no held-out predictions for this person yet. Cross-validate it on the Train page."
