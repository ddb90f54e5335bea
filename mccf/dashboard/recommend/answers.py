"""The Recommend page's answers."""

from typing import Any

import numpy as np
import streamlit as st

from mccf.dashboard.recommend.questions import item_options
from mccf.dashboard.shared import url, widgets
from mccf.dashboard.shared.controls import k_slider, largest_k
from mccf.dashboard.shared.navigation import link
from mccf.dashboard.shared.text import chart, download, plain, table
from mccf.dashboard.shared.workspace import Workspace
from mccf.data.about import criterion_label
from mccf.data.attributes import item_table
from mccf.data.ratings import Ratings
from mccf.errors import MccfError
from mccf.experiments.methods import MethodSpec
from mccf.recommend.advice import Advice, less_is_better
from mccf.recommend.advisor import Advisor
from mccf.recommend.people import past_ratings
from mccf.report.advice_tables import held_out_grid, history_grid, list_caption, list_cards, similar_cards
from mccf.report.figures.advice import list_chart, named_bars, pareto_chart
from mccf.report.files import to_csv

THRESHOLD_HELP = (
    "A card is marked if its predicted rating is below this, and gives the chance of at least this where the method "
    "knows it. The order of the list stays the same."
)


def most_rated(space: Workspace, count: int, height: int | None = None) -> None:
    """What stands in for a list until there is a model."""
    noun = space.ratings.about.item_noun
    st.markdown(f"These are the most rated {noun}s. A personal list takes their place once a model is fitted.")
    names, counts = space.remember(_most_rated, count)
    chart(named_bars(names, counts, "Ratings"), "most-rated", height=height)


def _most_rated(ratings: Ratings, count: int) -> tuple[list[str], list[int]]:
    counts = np.bincount(ratings.items)
    top = np.argsort(-counts, kind="stable")[:count]
    return item_table(ratings)["name"].iloc[top].tolist(), counts[top].tolist()


def side_by_side(advice: dict[Advisor, Advice], titled: bool) -> None:
    for column, (advisor, own) in zip(st.columns(len(advice), gap="medium"), advice.items(), strict=True):
        with column:
            _show_list(advisor, own, titled)


def _show_list(advisor: Advisor, advice: Advice, titled: bool) -> None:
    if titled:
        st.subheader(plain(MethodSpec(str(advisor.model), advisor.model).label), anchor=False)
        if len(advice.items):  # before the notes, so that two lists stand level
            chart(list_chart(advisor, advice, with_criteria=False), f"list-{advisor.model}", f"list {advisor.model}")
    if advice.notes:
        st.info(plain(" ".join(advice.notes)))
    if len(advice.items):
        if not titled:
            with st.container(key="list-chart"):  # the style of this key lets a phone scroll it sideways
                chart(list_chart(advisor, advice), f"list-{advisor.model}")
        st.caption(plain(list_caption(advice)))
        st.html(list_cards(advisor, advice))
        download("This list", lambda: to_csv(advice.items), f"list-{advisor.model}.csv")


def trade_offs(advisor: Advisor, advice: Advice) -> None:
    if advice.candidates.empty:
        st.info(f"No {advisor.ratings.about.item_noun} qualifies, so there is nothing to compare.")
        return
    numeric = [name for name, column in advisor.items.items() if column.dtype.kind == "f"]
    axes = [*advisor.criteria_columns.values(), *numeric]
    if "expected" in advice.candidates:
        axes.append("expected")
    if len(axes) < 2:
        st.info("A trade-off needs two criteria, or a criterion and a price.")
        return
    across = next((name for name in numeric if less_is_better(name)), axes[1])
    labels = {axis: criterion_label(axis) for axis in axes}
    with st.container(horizontal=True):
        y = widgets.select("up", "Up", labels)
        x = widgets.select("across", "Across", labels, across)
    points = advice.pareto(x, y)
    if points.empty:
        st.info(plain(f"Nothing that qualifies has both {labels[x]} and {labels[y]}."))
    else:
        chart(pareto_chart(points, x, y, advice.items["item"].tolist()))


def similar(space: Workspace, advisor: Advisor, advice: Advice, k: int, where: dict[str, Any]) -> None:
    """Items like one of the user's choice, which is at first the head of the list."""
    noun = space.ratings.about.item_noun
    head = advice.items["item"].head(1).tolist()
    labels = item_options(space, [*head, *url.values("like")], "search like")
    item = widgets.select("like", f"{noun.capitalize()}s like", labels, next(iter(head), None))
    if item is None:
        st.info(f"No {noun} matches this search.")
        return
    alike = advisor.similar(item, k, where=where)
    if alike.empty:
        st.info(f"No {noun}{' that passes the filters' if where else ''} has anything in common with this one.")
        return
    st.caption("The most similar first, for anyone. The filters apply, and the weights and minimums don't.")
    st.html(similar_cards(advisor, alike))
    download("This list", lambda: to_csv(alike), f"similar-{advisor.model}.csv")


def history(ratings: Ratings, user: str) -> None:
    frame = past_ratings(ratings, user)
    table(history_grid(frame, ratings.about.item_noun), "past-ratings", lambda: frame)


def was_it_right(space: Workspace, user: str, shown: list[str], threshold: float) -> None:
    results = space.results()
    if not results.runs:
        link("train", "Cross-validate the methods to see held-out predictions")
        return
    k = k_slider(largest_k(results))
    try:
        frame = results.held_out(user, k, threshold)
    except MccfError as error:
        st.info(plain(error))
        return
    available = list(frame["method"].unique())
    default = [method for method in dict.fromkeys([*shown, "dmccf", "svd"]) if method in available]
    methods = widgets.pills("checked", "Methods", results.labels_of(available), default or available[:3], wrap=True)
    frame = frame[frame["method"].isin(methods)]
    table(
        held_out_grid(frame, results.labels, results.config(k, threshold)),
        "held-out",
        lambda: frame.drop(columns="row"),
    )
