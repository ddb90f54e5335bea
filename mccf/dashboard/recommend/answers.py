"""The Recommend page's answers."""

from typing import Any

import streamlit as st

from mccf.dashboard.recommend.questions import item_options
from mccf.dashboard.shared import url, widgets
from mccf.dashboard.shared.activity import progress_with_cancel, watch
from mccf.dashboard.shared.controls import k_slider, largest_k
from mccf.dashboard.shared.navigation import link
from mccf.dashboard.shared.text import chart, download, in_page_words, plain, problem, table
from mccf.dashboard.shared.workspace import Workspace
from mccf.data.about import criterion_label
from mccf.data.ratings import Ratings
from mccf.errors import MccfError
from mccf.experiments.methods import MethodSpec
from mccf.jobs.store import ACTIVE, State
from mccf.models.base import Model
from mccf.models.cost import caution, check_suits
from mccf.models.saving import load_model
from mccf.recommend.advice import Advice, less_is_better
from mccf.recommend.advisor import Advisor
from mccf.recommend.people import past_ratings
from mccf.report.advice_tables import held_out_grid, history_grid, list_caption, list_cards, similar_cards
from mccf.report.figures.advice import pareto_chart
from mccf.report.files import to_csv
from mccf.report.progress import duration
from mccf.storage.disk import discard
from mccf.storage.files import DamagedFile, file_version

DEFAULT_METHOD = "hybrid"
THRESHOLD_HELP = (
    "A card is marked if its predicted rating is below this, and gives the chance of at least this where the method "
    "knows it. The order of the list stays the same."
)


def advisor_or_button(space: Workspace, method: str) -> Advisor | None:
    """The method fitted on all the data, or a button or a bar for the job that fits it."""
    spec = space.method_spec(method)
    check_suits(spec.model, space.ratings)
    job = space.fit_job(spec)
    label = plain(spec.label)
    (status,) = watch([job], progress_with_cancel)
    if status.state == State.FAILED:
        problem(f"{spec.label} failed: {status.detail}")
        link("train", "Change its settings")
    if status.state not in (State.DONE, *ACTIVE):
        takes = f"about {duration(2 + job.effort)}"
        if status.path is None:
            st.markdown(f"A list needs a model. {label} learns from the ratings once, in {takes}.")
        else:
            st.warning(f"This {label} model is from an earlier version. It still works, and a new fit takes {takes}.")
        if slow := caution(spec.model, space.ratings, spec.name):
            st.warning(in_page_words(slow), icon=":material/hourglass_top:")
        if st.button(f"Fit {label} on all the ratings", type="secondary" if status.path else "primary"):
            space.start([job])
            st.rerun()
    if status.path is None:
        return None
    if status.diagnostics.get("dead"):
        st.warning(f"{label}'s network stayed dead after all its restarts, so its list is not to be trusted.")
    try:
        with st.spinner("Opening the model"):
            version = (space.version, file_version(status.path))
            return _advisor(space.ratings, type(spec.model), str(status.path), version)
    except DamagedFile:
        discard(status.path)
        st.rerun()


@st.cache_resource(max_entries=4, show_spinner=False)
def _advisor(_ratings: Ratings, _kind: type[Model], path: str, key: object) -> Advisor:
    return Advisor(load_model(path, _kind), _ratings)


def side_by_side(advice: dict[Advisor, Advice], titled: bool) -> None:
    for column, (advisor, own) in zip(st.columns(len(advice), gap="medium"), advice.items(), strict=True):
        with column:
            _show_list(advisor, own, titled)


def _show_list(advisor: Advisor, advice: Advice, titled: bool) -> None:
    if titled:
        st.subheader(plain(MethodSpec(str(advisor.model), advisor.model).label), anchor=False)
    for note in advice.notes:
        st.info(plain(note))
    if len(advice.items):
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
