"""The Train page's choices. Each method's fields come from its settings dataclass."""

from dataclasses import Field, fields
from typing import Any

import streamlit as st

from mccf.dashboard.plan import Plan
from mccf.dashboard.workspace import Workspace
from mccf.data.splits import MAX_FOLDS, MAX_SEED, SPLITS
from mccf.jobs.experiment import MAX_REPEATS
from mccf.models.registry import METHODS, make_model, model_class
from mccf.settings import as_typed


def plan_form(space: Workspace) -> Plan:
    """The plan as the widgets now have it. Nothing is stored until it is trained."""
    plan, key = space.plan, space.ratings.digest
    methods = st.pills(
        "Methods",
        list(METHODS),
        selection_mode="multi",
        default=plan.methods,
        format_func=lambda m: model_class(m).label,
        key=f"methods {key}",
        wrap=True,
    )
    with st.expander("Folds and settings"):
        columns = st.columns(5)
        kinds = ["random", "user", *["time"] * (space.ratings.times is not None)]
        split = columns[0].selectbox(
            "Split",
            kinds,
            kinds.index(plan.split),
            help="; ".join(f"**{k}**: {SPLITS[k]}" for k in kinds),
            key=f"split {key}",
        )
        folds = columns[1].number_input("Folds", 2, MAX_FOLDS, plan.folds, key=f"folds {key}")
        seed = columns[2].number_input("Seed", 0, MAX_SEED, plan.seed, key=f"seed {key}")
        repeats = columns[3].number_input(
            "Repeats",
            1,
            MAX_REPEATS,
            plan.repeats,
            help="Run again with the next seeds, to see how much is luck.",
            key=f"repeats {key}",
        )
        least = columns[4].number_input(
            "Min ratings",
            1,
            1_000,
            plan.min_ratings,
            help="Keep only users and items with at least this many ratings.",
            key=f"least {key}",
        )
        top_n = st.checkbox("Also rank the whole catalogue for each user (top-N)", plan.top_n, key=f"top-n {key}")
        cluster = st.text_input(
            "Dask cluster",
            plan.cluster,
            placeholder=space.store.cluster or "None: train on this machine",
            help="A scheduler's address, such as tcp://127.0.0.1:8786.",
            width=340,
            key=f"cluster {key}",
        )
        settings = dict(plan.settings)
        adjustable = [method for method in METHODS if method in methods and fields(model_class(method).Options)]
        for tab, method in zip(
            st.tabs([model_class(m).label for m in adjustable]) if adjustable else [], adjustable, strict=True
        ):
            current = make_model(method, **plan.settings.get(method, {})).settings
            with tab, st.container(horizontal=True):
                given = {
                    f.name: _field(f, getattr(current, f.name), f"{method} {f.name} {key}") for f in fields(current)
                }
            settings[method] = given
    changed = {method: make_model(method, **given).settings.changed() for method, given in settings.items()}
    chosen = [method for method in METHODS if method in methods]
    return Plan(
        chosen,
        {method: own for method, own in changed.items() if own},
        split,
        folds,
        seed,
        repeats,
        least,
        top_n,
        cluster.strip(),
    )


def _field(spec: Field[Any], value: Any, key: str) -> Any:
    label, about = spec.name.replace("_", " ").capitalize(), spec.metadata
    common: dict[str, Any] = {"help": about["help"], "key": key, "width": 220}
    match value:
        case bool():
            return st.checkbox(label, value, **common)
        case str():
            return st.selectbox(label, about["choices"], about["choices"].index(value), **common)
        case tuple():
            return st.text_input(label, as_typed(value), **common)
        case int():
            return st.number_input(label, int(about["least"]), int(about["most"]), value, **common)
    return st.number_input(
        label, float(about["least"]), float(about["most"]), value, value / 10 or 0.001, "%g", **common
    )
