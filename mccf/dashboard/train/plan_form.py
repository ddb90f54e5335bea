"""The Train page's choices. Each method's fields come from its settings dataclass."""

from dataclasses import Field, fields, replace
from functools import partial
from typing import Any

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from mccf.dashboard.shared.launch import launch, queue
from mccf.dashboard.shared.text import option_label, plain
from mccf.dashboard.shared.workspace import Workspace
from mccf.dashboard.train.tuning_form import tuning_fields
from mccf.data.splits import MAX_FOLDS, MAX_SEED, ONE_FOLD, SPLITS
from mccf.experiments.experiment import MAX_REPEATS, NO_LISTS_FOR_HELD_OUT_ITEMS
from mccf.experiments.plan import Plan
from mccf.models.registry import METHODS
from mccf.settings import as_typed, described

_OPT_IN = [name for name, method in METHODS.items() if method.opt_in]


def plan_form(space: Workspace, top: DeltaGenerator, row: DeltaGenerator) -> Plan:
    """The plan as the widgets now have it. Nothing is stored until it is trained.

    Folded widgets are not drawn, so the plan is read from the session, where their values persist.
    """
    plan = space.plan
    data = space.ratings.digest
    picked = top.pills(
        "Methods",
        space.methods,
        selection_mode="multi",
        default=plan.methods,
        format_func=lambda method: plain(method_label(method)),
        wrap=True,
        help=f"These rivals train only when you choose them: {', '.join(map(method_label, _OPT_IN))}.",
        **_persisting("methods", data),
    )
    # The stored order stays until the choice changes, so that an untouched form equals the stored plan.
    methods = plan.methods if set(picked) == set(plan.methods) else [own for own in space.methods if own in picked]
    with row:
        top_n = _lists_field(space)
        tuning_fields(plan, partial(_persisting, data=data))
    if _holds_out_items(space):
        st.caption(NO_LISTS_FOR_HELD_OUT_ITEMS)
    stored = {method: space.method_spec(method).model.settings for method in methods}
    if (section := st.expander("Folds and settings", key="form", on_change="rerun")).open:
        with section:
            _experiment_fields(space)
            adjustable = [method for method in methods if fields(stored[method])]
            tabs = st.tabs([plain(method_label(method)) for method in adjustable]) if adjustable else []
            for tab, method in zip(tabs, adjustable, strict=True):
                with tab, st.container(horizontal=True):
                    for spec in fields(stored[method]):
                        _field(spec, getattr(stored[method], spec.name), _persisting(f"{method} {spec.name}", data))

    def edited(current: Any, prefix: str = "") -> dict[str, Any]:
        return {name: st.session_state.get(f"{prefix}{name} {data}", value) for name, value in vars(current).items()}

    settings = {m: stored[m].parse(m, edited(stored[m], f"{m} ")).changed() for m in methods}
    settings = {method: own for method, own in (plan.settings | settings).items() if own}
    chosen = Plan(**edited(plan))
    declined = sorted({*plan.declined, *launch().classes} - set(methods))
    if chosen.split in ONE_FOLD:
        chosen = replace(chosen, holdout=None)
    cluster = chosen.cluster.strip()
    return replace(chosen, methods=methods, settings=settings, top_n=top_n, cluster=cluster, declined=declined)


def method_label(method: str) -> str:
    """Whatever its settings. What is not on offer here, such as a replay or a script's model, keeps its name."""
    if method not in METHODS and method not in launch().classes:
        return method
    return Plan().method_spec(method, launch().classes).label


def _persisting(name: str, data: str) -> dict[str, Any]:
    return {"key": f"{name} {data}", "persist_state": "session"}


def _starting_at(value: Any, identity: dict[str, Any]) -> dict[str, Any]:
    """For a box that can be emptied, which Streamlit allows only if it has no default of its own."""
    st.session_state.setdefault(identity["key"], value)
    return identity


def _holds_out_items(space: Workspace) -> bool:
    return bool(st.session_state.get(f"split {space.ratings.digest}", space.plan.split) == "item")


def _lists_field(space: Workspace) -> bool | list[str]:
    """The plan's `top_n`. It stays as it was stored until the choice changes."""
    plan = space.plan
    data = space.ratings.digest
    if isinstance(plan.top_n, bool):
        stored = space.methods if plan.top_n else []
    else:
        stored = [method for method in plan.top_n if method in space.methods]
    picked = st.multiselect(
        option_label("top_n"),
        space.methods,
        stored,
        format_func=method_label,
        placeholder="No method",
        help="Those of these that are chosen above rank every item for each user, after the other methods' jobs.",
        disabled=_holds_out_items(space),
        **_persisting("with lists", data),
    )
    return plan.top_n if set(picked) == set(stored) else picked


def _experiment_fields(space: Workspace) -> None:
    plan = space.plan
    columns = st.columns(6)
    field = partial(_persisting, data=space.ratings.digest)
    kinds = ["random", "per-user", "leave-one-out", "user", "item"]
    if space.ratings.times is not None:
        kinds.append("time")
    about_splits = "; ".join(f"**{kind}**: {SPLITS[kind]}" for kind in kinds)
    kind = columns[0].selectbox("Split", kinds, kinds.index(plan.split), help=about_splits, **field("split"))
    holdout = columns[2].number_input(
        "Holdout",
        0.01,
        0.99,
        step=0.05,
        value=None,
        placeholder="None",
        help="In place of folds, test once on this share of the ratings, such as 0.2.",
        disabled=kind in ONE_FOLD,
        **_starting_at(plan.holdout, field("holdout")),
    )
    is_one_fold = kind in ONE_FOLD or holdout is not None
    columns[1].number_input("Folds", 2, MAX_FOLDS, plan.folds, disabled=is_one_fold, **field("folds"))
    columns[3].number_input("Seed", 0, MAX_SEED, plan.seed, **field("seed"))
    about_repeats = "Run again with the next seeds, to see how much is luck."
    columns[4].number_input("Repeats", 1, MAX_REPEATS, plan.repeats, help=about_repeats, **field("repeats"))
    about_least = "Keep only users and items with at least this many ratings."
    columns[5].number_input("Min ratings", 1, 1_000, plan.min_ratings, help=about_least, **field("min_ratings"))
    st.text_input(
        "Dask cluster",
        plan.cluster,
        placeholder=queue().cluster or "None: train on this machine",
        help="A scheduler's address, such as tcp://127.0.0.1:8786.",
        width=340,
        **field("cluster"),
    )


def _field(spec: Field[Any], value: Any, identity: dict[str, Any]) -> None:
    about = described(spec)
    label = about["label"] or spec.name.replace("_", " ").capitalize()
    common: dict[str, Any] = {"help": about["help"], "width": 220, **identity}
    match value:
        case bool():
            st.checkbox(label, value, **common)
        case str() if about["choices"]:
            st.selectbox(label, about["choices"], about["choices"].index(value), **common)
        case str() | tuple():
            st.text_input(label, as_typed(value), **common)
        case int():
            st.number_input(label, int(about["least"]), int(about["most"]), value, **common)
        case float():
            step = value / 10 or 0.001
            st.number_input(label, float(about["least"]), float(about["most"]), value, step, "%g", **common)
