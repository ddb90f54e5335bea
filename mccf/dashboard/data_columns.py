"""An upload's columns, each with some of its values and a row of roles to choose from."""

from collections.abc import Callable, Sequence

import numpy as np
import streamlit as st

from mccf.dashboard.data_choices import Choices, Options
from mccf.dashboard.shared.text import options_named, plain, problem
from mccf.data.reading.options import ReadOptions
from mccf.data.reading.roles import ROLE_NAMES, Roles, find_roles, with_role
from mccf.data.reading.rules import PERSONAL
from mccf.data.reading.table import Column, Table
from mccf.errors import MccfError

_COLUMNS_AT_ONCE = 40
_SAMPLES = 4
_SAMPLED_ROWS = 5_000
_SAMPLE_CHARACTERS = 40  # for all of a column's samples together


def show_columns(table: Table, roles: Roles, choices: Choices, as_options: Callable[[Options], ReadOptions]) -> None:
    """`as_options` turns choices into what the reader takes, so that a role can be tried before it is chosen."""
    for position in _positions_shown(table.columns, choices):
        column = table.columns[position]
        about, buttons = st.columns([3, 7], vertical_alignment="center")
        with about.container(gap=None):
            st.markdown(f"**{plain(column.name or '(unnamed)')}**")
            reason = roles.ignored.get(column)
            if reason != PERSONAL:
                st.caption(plain(samples(column)))
            if reason:
                st.caption(f"Ignored: {plain(ignored_because(reason))}.")
        with buttons:
            _role_buttons(table, position, roles, choices, as_options)


def samples(column: Column) -> str:
    """The first few different values, or fewer if they are long."""
    codes = column.codes[:_SAMPLED_ROWS]
    codes = codes[~column.is_empty[codes]]
    firsts = np.sort(np.unique(codes, return_index=True)[1])[:_SAMPLES]
    values = column.values.take(codes[firsts]).to_pylist()
    text = " · ".join(" ".join(value.split()) for value in values)
    if len(text) > _SAMPLE_CHARACTERS:
        return text[:_SAMPLE_CHARACTERS] + "…"
    return text or ("(empty)" if column.is_empty.all() else "(empty at first)")


def ignored_because(reason: str) -> str:
    """Without the advice to give an option: an upload has buttons for that, and a kept data set is already read."""
    causes = [part for part in reason.split("; ") if not options_named(part)]
    return "; ".join(causes) or "by your choice"


def _positions_shown(columns: Sequence[Column], choices: Choices) -> range:
    positions = range(len(columns))
    pages = [positions[start : start + _COLUMNS_AT_ONCE] for start in positions[::_COLUMNS_AT_ONCE]]
    if len(pages) < 2:
        return positions
    labels = {f"{page[0] + 1} to {page[-1] + 1}": page for page in pages}
    return labels[st.selectbox("Columns", list(labels), key=f"columns {choices.file_id}", width=200)]


def _role_buttons(
    table: Table, position: int, roles: Roles, choices: Choices, as_options: Callable[[Options], ReadOptions]
) -> None:
    column = table.columns[position]
    key = f"role {position} {choices.version}"
    refusal = f"role {position} refused"

    def on_change() -> None:
        options = with_role(choices.options, roles, column, st.session_state[key])
        try:
            find_roles(table, as_options(options))
        except MccfError as error:
            st.session_state[refusal] = error
            options = choices.options
        choices.choose(options)

    st.segmented_control(
        f"Role of {plain(column.name)}",
        list(ROLE_NAMES),
        default=roles.role_of(column),
        required=True,
        format_func=ROLE_NAMES.__getitem__,
        key=key,
        on_change=on_change,
        label_visibility="collapsed",
        wrap=True,
    )
    if refusal in st.session_state:
        problem(st.session_state.pop(refusal), as_warning=True)
