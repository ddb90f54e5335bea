"""Show an upload's columns, each with some of its values and a row of roles to choose from."""

from collections.abc import Callable, Sequence

import pandas as pd
import streamlit as st

from mccf.dashboard.data.choices import Choices, Keywords
from mccf.dashboard.data.overview import short_reason
from mccf.dashboard.shared.text import plain, problem
from mccf.data.reading.evidence import PERSONAL
from mccf.data.reading.options import ReadOptions
from mccf.data.reading.roles import ROLE_NAMES, Roles, find_roles, with_role
from mccf.data.reading.table import UNNAMED, Column, TextTable
from mccf.errors import MccfError

_COLUMNS_AT_ONCE = 40
_SAMPLES = 4
_SAMPLED_ROWS = 5_000
_SAMPLE_CHARACTERS = 40  # for all of a column's samples together


def show_columns(
    table: TextTable, roles: Roles, choices: Choices, as_options: Callable[[Keywords], ReadOptions]
) -> None:
    """Show the columns. `as_options` turns choices into the reader's options, so that a role can be tried first."""
    for position in _positions_shown(table.columns, choices):
        column = table.columns[position]
        description, buttons = st.columns([3, 7], vertical_alignment="center")
        with description.container(gap=None):
            st.markdown(f"**{plain(column.name or UNNAMED)}**")
            reason = roles.ignored.get(column)
            if reason != PERSONAL:
                st.caption(plain(_sample_values(column)))
            if reason:
                st.caption(f"Ignored: {plain(short_reason(reason))}.")
        with buttons:
            _role_buttons(table, position, roles, choices, as_options)


def _sample_values(column: Column) -> str:
    """Return the first few different values, or fewer if they are long."""
    codes = column.codes[:_SAMPLED_ROWS]
    codes = codes[~column.is_empty[codes]]
    values = column.values.take(pd.unique(codes)[:_SAMPLES]).to_pylist()
    text = " · ".join(" ".join(value.split()) for value in values)
    if len(text) > _SAMPLE_CHARACTERS:
        return text[:_SAMPLE_CHARACTERS] + "…"
    if text:
        return text
    return "(empty)" if column.is_empty.all() else "(empty at first)"


def _positions_shown(columns: Sequence[Column], choices: Choices) -> range:
    """Return the positions of the columns to show, with a choice of page if there are many."""
    positions = range(len(columns))
    pages = [positions[start : start + _COLUMNS_AT_ONCE] for start in positions[::_COLUMNS_AT_ONCE]]
    if len(pages) < 2:
        return positions
    labels = {f"{page[0] + 1} to {page[-1] + 1}": page for page in pages}
    return labels[st.selectbox("Columns", list(labels), key=f"columns {choices.file_id}", width=200)]


def _role_buttons(
    table: TextTable, position: int, roles: Roles, choices: Choices, as_options: Callable[[Keywords], ReadOptions]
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
