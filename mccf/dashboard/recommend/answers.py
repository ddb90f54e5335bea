"""The Recommend page's answers."""

import shlex
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import streamlit as st

from mccf.dashboard.shared import widgets
from mccf.dashboard.shared.activity import progress_with_cancel, watch
from mccf.dashboard.shared.controls import k_slider, largest_k
from mccf.dashboard.shared.navigation import link
from mccf.dashboard.shared.text import chart, download, in_page_words, plain, problem, table
from mccf.dashboard.shared.workspace import Workspace
from mccf.data.about import criterion_label
from mccf.data.attributes import filter_texts
from mccf.data.ratings import Ratings
from mccf.errors import MccfError
from mccf.experiments.methods import MethodSpec
from mccf.jobs.store import ACTIVE, State
from mccf.models.base import Model
from mccf.models.cost import caution, check_suits
from mccf.models.saving import load_model
from mccf.recommend.advisor import Advice, Advisor, less_is_better
from mccf.recommend.people import past_ratings
from mccf.report.advice_tables import held_out_grid, history_grid, list_cards
from mccf.report.figures.advice import pareto_chart
from mccf.report.files import frames_as_bytes, to_csv
from mccf.report.progress import duration
from mccf.report.repeat import data_words
from mccf.storage.disk import discard
from mccf.storage.files import DamagedFile, file_version

DEFAULT_METHOD = "ordinal"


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
    if status.state == State.EARLIER:
        st.warning(f"This {label} model is from an earlier version.")
    if status.state not in (State.DONE, *ACTIVE):
        st.markdown(f"A list needs a model. {label} learns from the ratings once, in about {duration(2 + job.effort)}.")
        if slow := caution(spec.model, space.ratings, spec.name):
            st.warning(in_page_words(slow), icon=":material/hourglass_top:")
        if st.button(f"Fit {label} on all the ratings", type="primary"):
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


def side_by_side(advice: dict[Advisor, Advice], threshold: float, titled: bool) -> None:
    for column, (advisor, own) in zip(st.columns(len(advice), gap="medium"), advice.items(), strict=True):
        with column:
            _show_list(advisor, own, threshold, titled)


def _show_list(advisor: Advisor, advice: Advice, threshold: float, titled: bool) -> None:
    if titled:
        st.subheader(plain(MethodSpec(str(advisor.model), advisor.model).label), anchor=False)
    for note in advice.notes:
        st.info(plain(note))
    if len(advice.items):
        if not advice.items.get("expected", advice.items["score"]).is_monotonic_decreasing:
            st.caption("In the order of your weights. The figure is still the predicted overall rating.")
        st.html(list_cards(advisor, advice, threshold))
        download("This list", lambda: to_csv(advice.items), f"list-{advisor.model}.csv")


def trade_offs(advisor: Advisor, advice: Advice) -> None:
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
    chart(pareto_chart(advice.pareto(x, y), x, y, advice.items["item"].tolist()))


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


def take_away(advisor: Advisor, spec: MethodSpec, k: int, where: dict[str, object]) -> None:
    model = advisor.model
    with st.container(horizontal=True):
        for kind, label in (("csv", "CSV"), ("parquet", "Parquet")):
            download(
                f"Everyone's top {k} as {label}",
                partial(_everyone, advisor, k, where, kind),
                f"top-{k}-{model}.{kind}",
                "secondary",
            )
        download("The fitted model", partial(_model_bytes, advisor), f"{model}.mccf", "secondary")
    st.caption(
        "Everyone's lists follow the filters, but not one person's weights. The command takes the model, "
        "and writes lists of any size:"
    )
    command = ["mccf", "recommend", *data_words(advisor.ratings.spec), "--model", f"{model}.mccf", "--all"]
    if spec.reference != spec.name:
        command += ["--method", spec.reference]
    command += [word for condition in filter_texts(where) for word in ("--where", condition)]
    st.code(shlex.join([*command, "--k", str(k), "--output", "lists.parquet"]), "bash", wrap_lines=True)


def _everyone(advisor: Advisor, k: int, where: dict[str, object], kind: str) -> bytes:
    return frames_as_bytes(advisor.everyone(k, where), kind)


def _model_bytes(advisor: Advisor) -> bytes:
    with TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        advisor.model.save(path := Path(folder) / "model.mccf")
        return path.read_bytes()
