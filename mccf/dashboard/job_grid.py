"""The Train page's live view: a method-by-fold grid, failures, and learning curves."""

from html import escape

import streamlit as st

from mccf.dashboard.activity import progress_bar
from mccf.dashboard.text import chart, problem
from mccf.dashboard.workspace import Workspace
from mccf.jobs import client
from mccf.jobs.job import FOLD
from mccf.jobs.store import ACTIVE, DONE, FAILED, RUNNING, Status
from mccf.report.figures.results import learning_curves

_FILLS = {DONE: "#009E7333", FAILED: "#D55E0055", RUNNING: "#0072B255"}


def draw_jobs(space: Workspace, statuses: list[Status]) -> None:
    labels = {contender.name: contender.label for contender in space.experiment.able}
    by_method = {name: [status for status in statuses if status.job.method == name] for name in labels}
    progress_bar(statuses)
    if not by_method:
        return
    st.html(_grid(by_method, labels, space.experiment.repeats > 1))
    _cancel_buttons(space, [status for status in statuses if status.state in ACTIVE], labels)
    for method, own in by_method.items():
        if failed := [status for status in own if status.state == FAILED]:
            parts = ", ".join(status.job.part for status in failed)
            problem(f"{labels[method]} failed ({parts}): {failed[0].detail}")
            if st.button(f"Retry {labels[method]}"):
                space.start([status.job for status in failed])
                st.rerun()
    _curves(by_method, labels)


def _heading(status: Status, seeds: bool) -> str:
    return status.job.part.capitalize() + (f", seed {status.job.seed}" if seeds else "")


def _grid(by_method: dict[str, list[Status]], labels: dict[str, str], seeds: bool) -> str:
    head = "".join(f"<th>{_heading(status, seeds)}</th>" for status in next(iter(by_method.values())))
    rows = "".join(f"<tr><td>{labels[method]}</td>{''.join(map(_cell, own))}</tr>" for method, own in by_method.items())
    return f'<div class="mccf-grid"><table><tr><th>Method</th>{head}</tr>{rows}</table></div>'


def _cell(status: Status) -> str:
    text = {DONE: f"✓ {status.seconds:.1f} s", RUNNING: status.detail or "running", FAILED: "✗ failed"}.get(
        status.state, status.state
    )
    if restarts := status.diagnostics.get("restarts"):
        text += f", {restarts} restart{'s' * (restarts > 1)}"
    if dead := status.diagnostics.get("dead"):
        text += ", dead"
    fill = _FILLS.get(FAILED if dead else status.state, "transparent")
    filled = max(status.fraction, 0.05) if status.state == RUNNING else 1
    style = f"background: linear-gradient(90deg, {fill} {filled:.0%}, #8882 0)" + (
        "" if status.state in _FILLS else "; opacity: 0.65"
    )
    return f'<td><div class="mccf-job" style="{style}">{escape(text)}</div></td>'


def _cancel_buttons(space: Workspace, active: list[Status], labels: dict[str, str]) -> None:
    if not active:
        return
    with st.container(horizontal=True, vertical_alignment="bottom"):
        choices = {"Everything": [status.job for status in active]}
        for status in active:
            choices.setdefault(labels[status.job.method], []).append(status.job)
        choices |= {f"{labels[s.job.method]}, {_heading(s, True).lower()}": [s.job] for s in active}
        chosen = st.selectbox(
            "Jobs to cancel", list(choices), None, placeholder="Everything", key="to cancel", width=300
        )
        picked = st.session_state.get("was to cancel")
        if st.button("Cancel", icon=":material/stop_circle:"):
            # A job that ends just before the click empties the box, which must not mean everything.
            client.cancel(space.store, choices.get(chosen or picked or "Everything", []))
            st.rerun()
        st.session_state["was to cancel"] = chosen


def _curves(by_method: dict[str, list[Status]], labels: dict[str, str]) -> None:
    networks = {}
    for method, own in by_method.items():
        folds = {
            _heading(s, False): s.diagnostics.get("curves", {})
            for s in own
            if s.job.kind == FOLD and s.job.seed == own[0].job.seed
        }
        for network in dict.fromkeys(name for curves in folds.values() for name in curves):
            networks[f"{labels[method]}: {network.lower()}"] = folds, network
    if networks:
        st.subheader("Learning curves", anchor=False)
        shown = st.pills(
            "Network",
            list(networks),
            default=next(iter(networks)),
            required=True,
            label_visibility="collapsed",
            key="network",
            wrap=True,
        )
        chart(learning_curves(*networks[shown]))
        st.caption("Solid lines are validation error, and dotted lines training error, on a scale of 1 to 5.")
