"""Draw the Train page's form. Its fields follow from the options of `Plan`, and from each method's settings."""

from dataclasses import Field, fields, replace
from typing import Any

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from mccf.dashboard.shared.launch import launch, queue
from mccf.dashboard.shared.text import plain
from mccf.dashboard.shared.workspace import Workspace
from mccf.data.splits import ONE_FOLD, SPLITS
from mccf.errors import counted
from mccf.evaluation.metrics import METRICS
from mccf.experiments.experiment import NO_LISTS_FOR_HELD_OUT_ITEMS, Experiment
from mccf.experiments.methods import is_objective
from mccf.experiments.plan import NOT_ON_THE_FORM, Plan, draft_path
from mccf.experiments.spec import ExperimentSpec
from mccf.jobs.forecast import seconds_left
from mccf.jobs.job import Job
from mccf.jobs.store import ACTIVE, State, Status, Store
from mccf.models.registry import METHODS
from mccf.options import Choice, Number, Option, Switch, WholeNumber, default_label
from mccf.report.progress import format_duration
from mccf.settings import Settings, field_metadata, format_setting
from mccf.storage.disk import discard

_OPTIONS = {**ExperimentSpec.declared(), **Plan.declared()}
# Every option that is not placed by name gets a field in the folded section.
_PLACED = ("methods", "settings", "top_n", "tune", "tune_for", "cluster")
_FOLDED = [name for name in _OPTIONS if name not in _PLACED and name not in NOT_ON_THE_FORM]
_DISCARDS = "discarded drafts"


def plan_form(space: Workspace, top: DeltaGenerator, row: DeltaGenerator) -> Plan:
    """Draw the form, and return the plan as it now stands there. It starts from the stored draft.

    Folded widgets are not drawn, so the plan is read from the session, where their values persist.
    """
    with top:
        methods = _methods_field(space)
    with row:
        top_n = _top_n_field(space)
        _option_field(space, "tune")
        _option_field(space, "tune_for")
    if _current(space, "split") == "item":
        st.caption(NO_LISTS_FOR_HELD_OUT_ITEMS)

    stored_settings = {method: space.draft.method_spec(method, launch().classes).model.settings for method in methods}
    section = st.expander("Folds and settings", key="form", on_change="rerun")
    if section.open:
        with section:
            for column, name in zip(st.columns(len(_FOLDED)), _FOLDED, strict=True):
                with column:
                    _option_field(space, name)
            _option_field(space, "cluster")
            _settings_tabs(space, stored_settings)

    choices = {name: _current(space, name) for name in [*_FOLDED, "tune", "tune_for"]}
    if choices["split"] in ONE_FOLD:
        choices["holdout"] = None
    classes_on_offer = {*space.draft.declined, *launch().classes}
    return replace(
        space.draft,
        methods=methods,
        settings=_current_settings(space, stored_settings),
        top_n=top_n,
        cluster=_current(space, "cluster").strip(),
        declined=sorted(classes_on_offer - set(methods)),
        **choices,
    )


def keep_edits(space: Workspace, edited: Plan) -> None:
    """Store the form's changes, so that they outlast a reload, and offer to discard them."""
    last_seen = _key(space, "last plan")
    # Another tab may have stored a newer draft, which a mere redraw of this one must not replace.
    is_new = not edited.is_same_as(st.session_state.get(last_seen, space.draft))
    st.session_state[last_seen] = edited
    if edited.is_same_as(space.plan):
        if is_new or edited.is_same_as(space.draft):
            discard(draft_path(space.ratings.digest))
        return
    if is_new:
        edited.save_as_draft(space.ratings)
    with st.container(horizontal=True, vertical_alignment="center"):
        st.caption("Your changes apply when you press Train.", width="content")
        st.button("Discard them", type="tertiary", on_click=_discard_edits, args=(space,))


def _discard_edits(space: Workspace) -> None:
    discard(draft_path(space.ratings.digest))
    st.session_state[_DISCARDS] = st.session_state.get(_DISCARDS, 0) + 1


def method_label(method: str) -> str:
    """Return a method's label without its settings. What is not on offer, such as a script's model, keeps its name."""
    if method not in METHODS and method not in launch().classes:
        return method
    return Plan().method_spec(method, launch().classes).label


def _key(space: Workspace, name: str) -> str:
    """Return a field's key in the session. Each data set has its own."""
    discards = st.session_state.get(_DISCARDS)  # new keys give new widgets, without the discarded values
    return f"{name} {space.ratings.digest}" + (f" #{discards}" if discards else "")


def _persisting(space: Workspace, name: str) -> dict[str, Any]:
    """Return the keywords that make a widget keep its value while it is not drawn."""
    return {"key": _key(space, name), "persist_state": "session"}


def _current(space: Workspace, name: str) -> Any:
    """Return an option's value in the form, or in the stored plan if its field has never been drawn."""
    return st.session_state.get(_key(space, name), getattr(space.draft, name))


def _methods_field(space: Workspace) -> list[str]:
    stored = space.draft.methods
    rivals = [method_label(name) for name, method in METHODS.items() if method.opt_in]
    picked = st.pills(
        _OPTIONS["methods"].label,
        space.methods,
        selection_mode="multi",
        default=stored,
        format_func=lambda method: plain(method_label(method)),
        wrap=True,
        help=f"These rivals train only when you choose them: {', '.join(rivals)}.",
        **_persisting(space, "methods"),
    )
    if set(picked) == set(stored):  # the stored order stays, so that an untouched form equals the stored plan
        return stored
    return [method for method in space.methods if method in picked]


def _top_n_field(space: Workspace) -> bool | list[str]:
    """Draw the choice of methods with lists. It is returned in its stored form until it changes."""
    top_n = space.draft.top_n
    if isinstance(top_n, bool):
        stored = space.methods if top_n else []
    else:
        stored = [method for method in top_n if method in space.methods]
    picked = st.multiselect(
        _OPTIONS["top_n"].label,
        space.methods,
        stored,
        format_func=method_label,
        placeholder="No method",
        help="Those of these that are chosen above rank every item for each user, after the other methods' jobs.",
        disabled=_current(space, "split") == "item",
        **_persisting(space, "with lists"),
    )
    return top_n if set(picked) == set(stored) else picked


def _option_field(space: Workspace, name: str) -> None:
    """Draw the widget that suits an option's kind.

    A number's box has no bounds, since the browser would keep a value beyond them to itself, and send the old one.
    """
    option = _OPTIONS[name]
    value = getattr(space.draft, name)
    keywords = {"help": option.help, **_persisting(space, name), **_page_keywords(space, option)}
    if isinstance(option.kind, Choice):
        keywords.setdefault("options", list(option.kind.choices))

    if "options" in keywords:
        choices = keywords["options"]
        index = choices.index(value) if value in choices else 0
        st.selectbox(option.label, index=index, **keywords)
    elif isinstance(option.kind, Switch):
        st.checkbox(option.label, value, **keywords)
    elif not isinstance(option.kind, Number | WholeNumber):
        st.text_input(option.label, value, **keywords)
    elif getattr(Plan(), name) is None:
        # Streamlit lets a box be emptied only if it has no default of its own.
        st.session_state.setdefault(keywords["key"], value)
        st.number_input(option.label, value=None, placeholder="None", **keywords)
    else:
        st.number_input(option.label, value=value, **keywords)


def _page_keywords(space: Workspace, option: Option) -> dict[str, Any]:
    """Return what a widget needs beyond its option's declaration, such as whether another choice disables it."""
    split_is_fixed = _current(space, "split") in ONE_FOLD
    match option.name:
        case "split":
            return _split_keywords(space, option)
        case "folds":
            has_holdout = _current(space, "holdout") is not None
            return {"disabled": split_is_fixed or has_holdout}
        case "holdout":
            return {"step": 0.05, "disabled": split_is_fixed}
        case "tune":
            help_text = f"{option.help} With 0, nothing is tuned. A setting that you change below is not searched."
            return {"step": 10, "help": help_text, "width": 125}
        case "tune_for":
            return _objective_keywords(space)
        case "cluster":
            return {"placeholder": queue().cluster or "None: train on this machine", "width": 340}
    return {}


def _split_keywords(space: Workspace, option: Option) -> dict[str, Any]:
    assert isinstance(option.kind, Choice)
    kinds = list(option.kind.choices)
    if space.ratings.times is None:
        kinds.remove("time")
    explanations = [f"**{kind}**: {SPLITS[kind]}" for kind in kinds]
    return {"options": kinds, "help": "; ".join(explanations)}


def _objective_keywords(space: Workspace) -> dict[str, Any]:
    labels = {"": "Each method's own aim"}
    labels |= {name: metric.label for name, metric in METRICS.items() if is_objective(name)}
    return {
        "options": list(labels),
        "format_func": labels.__getitem__,
        "help": "A method's own aim is RMSE, or catalogue recall if its point is its lists.",
        "disabled": not _current(space, "tune"),
        "width": 210,
    }


def _settings_tabs(space: Workspace, stored: dict[str, Settings]) -> None:
    """Draw a tab of fields for each method that has settings."""
    methods = [method for method, settings in stored.items() if fields(settings)]
    if not methods:
        return
    tabs = st.tabs([plain(method_label(method)) for method in methods])
    for tab, method in zip(tabs, methods, strict=True):
        with tab, st.container(horizontal=True):
            for declared in fields(stored[method]):
                value = getattr(stored[method], declared.name)
                _setting_field(declared, value, _persisting(space, f"{method} {declared.name}"))


def _setting_field(declared: Field[Any], value: Any, persisting: dict[str, Any]) -> None:
    """Draw the widget that suits a setting's type."""
    metadata = field_metadata(declared)
    label = metadata["label"] or default_label(declared.name)
    choices = metadata["choices"]
    keywords: dict[str, Any] = {"help": metadata["help"], "width": 220, **persisting}
    match value:
        case bool():
            st.checkbox(label, value, **keywords)
        case str() if choices:
            st.selectbox(label, choices, choices.index(value), **keywords)
        case str() | tuple():
            st.text_input(label, format_setting(value), **keywords)
        case int():
            st.number_input(label, value=value, **keywords)
        case float():
            step = value / 10 or 0.001
            st.number_input(label, value=value, step=step, format="%g", **keywords)


def _current_settings(space: Workspace, stored: dict[str, Settings]) -> dict[str, dict[str, Any]]:
    """Return the changed settings by method: from the form, or from the plan for a method that is not chosen."""
    changes = dict(space.draft.settings)
    for method, settings in stored.items():
        typed = {}
        for name, value in vars(settings).items():
            typed[name] = st.session_state.get(_key(space, f"{method} {name}"), value)
        changes[method] = settings.parse(method, typed).changed()
    return {method: changed for method, changed in changes.items() if changed}


def draw_tuning_cost(experiment: Experiment, all_jobs: list[Job], store: Store) -> None:
    """Say how many trials the searches that are still to run will take, and roughly how long."""
    jobs = []
    for name in experiment.tuned:
        jobs += experiment.jobs[name]
    waiting = [status.job for status in store.statuses(jobs) if status.state != State.DONE]
    if not waiting:
        return
    statuses = store.statuses(all_jobs)
    if any(status.state in ACTIVE for status in statuses):  # the progress bar then has the estimate
        return
    budgets = {}
    for job in waiting:
        if job.tuning:
            search = (job.method, repr(job.settings), job.seed, job.fold)  # a fold's lists and ratings share one
            budgets[search] = job.tuning["trials"]
    trials = sum(budgets.values())
    once_started = [status if status.state == State.DONE else Status(status.job, State.QUEUED) for status in statuses]
    seconds = seconds_left(once_started)
    st.caption(
        f"Tuning {counted(len(experiment.tuned), 'method')} takes up to {counted(trials, 'trial')}, "
        f"and training takes roughly {format_duration(seconds)} in all. "
        "Finished trials are kept, so you can cancel and go on later. "
        "The Recommend and Paper pages stay untuned."
    )
