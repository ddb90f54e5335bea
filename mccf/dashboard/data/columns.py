"""Show an upload's columns as one table, in which each one's role, label and answers can be changed."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
import streamlit as st

from mccf.dashboard.data.choices import Choices, Keywords
from mccf.dashboard.data.overview import short_reason
from mccf.dashboard.shared.text import problem
from mccf.data.reading.corrections import with_answers, with_label, with_missing, with_reversal, with_role
from mccf.data.reading.evidence import PERSONAL
from mccf.data.reading.roles import ROLE_NAMES, Roles
from mccf.data.reading.table import UNNAMED, Column, TextTable
from mccf.data.recipe import IGNORED, LIST_ROLES, ColumnRecipe
from mccf.errors import MccfError
from mccf.options import join_commas

_SAMPLES = 8
_SAMPLED_ROWS = 5_000
_SAMPLE_CHARACTERS = 120  # for all of a column's samples together
_REFUSAL = "column refusal"
_ROLES_BY_NAME = {name: role for role, name in ROLE_NAMES.items()}
_CORRECTIONS: dict[str, Callable[[Keywords, Roles, Column, Any], Keywords]] = {
    "Role": lambda options, roles, column, name: with_role(options, roles, column, _ROLES_BY_NAME[name]),
    "Label": with_label,
    "Answers": with_answers,
    "Unrated": with_missing,
    "Reversed": with_reversal,
}


def show_columns(
    table: TextTable,
    roles: Roles,
    recipes: dict[Column, ColumnRecipe],
    choices: Choices,
    check: Callable[[Keywords], object],
) -> None:
    """Show the table. `check` raises for options that don't fit the file, so that a change can be tried first."""
    key = f"columns {choices.version}"

    def on_change() -> None:
        try:
            options = choices.options
            for position, cells in st.session_state[key]["edited_rows"].items():
                for field, value in cells.items():
                    options = _CORRECTIONS[field](options, roles, table.columns[int(position)], value)
            check(options)
        except MccfError as error:
            st.session_state[_REFUSAL] = error
            options = choices.options
        choices.choose(options)

    st.caption(
        "Double-click a cell to change it. Give answers as a scale, such as 1 to 5, or as words from worst to best."
    )
    with st.container():
        if _REFUSAL in st.session_state:
            problem(st.session_state.pop(_REFUSAL), as_warning=True)
    st.data_editor(
        pd.DataFrame([_row(column, recipes[column]) for column in table.columns]),
        key=key,
        on_change=on_change,
        hide_index=True,
        height="content",  # the page scrolls, and so keeps its place when the table is drawn afresh
        row_height=30,
        disabled=["Column", "Why"],
        column_config={
            "Column": st.column_config.TextColumn(width=170),
            "Role": st.column_config.SelectboxColumn(options=list(_ROLES_BY_NAME), required=True, width=110),
            "Label": st.column_config.TextColumn(help="What pages and reports call it.", width=130),
            "Answers": st.column_config.TextColumn(help="A rating's scale or levels, or else some values.", width=160),
            "Unrated": st.column_config.TextColumn(help="Values that mean no answer, such as 0, 99.", width=90),
            "Reversed": st.column_config.CheckboxColumn(help="Whether the lowest number is the best.", width=95),
            "Why": st.column_config.TextColumn(width=260),
        },
    )


def _row(column: Column, recipe: ColumnRecipe) -> dict[str, Any]:
    if recipe.levels:
        answers = join_commas(sorted(recipe.levels, key=recipe.levels.__getitem__)).replace('","', '", "')
    elif recipe.scale:
        answers = str(recipe.scale)
    else:
        answers = "(hidden)" if recipe.reason == PERSONAL else _sample_values(column)
    return {
        "Column": column.name or UNNAMED,
        "Role": ROLE_NAMES[recipe.role if recipe.is_used else IGNORED],
        "Label": recipe.label if recipe.role in LIST_ROLES else "",
        "Answers": answers,
        "Unrated": join_commas(recipe.missing),
        "Reversed": recipe.reverse,
        "Why": short_reason(recipe.reason),
    }


def _sample_values(column: Column) -> str:
    """Return the first few different values, or fewer if they are long."""
    codes = column.codes[:_SAMPLED_ROWS]
    codes = pd.unique(codes[~column.is_empty[codes]])[:_SAMPLES]
    values = [" ".join(value.split()) for value in column.values.take(np.asarray(codes)).to_pylist()]
    text = ", ".join(join_commas([value]) for value in values)
    if len(text) > _SAMPLE_CHARACTERS:
        return text[:_SAMPLE_CHARACTERS] + "…"
    return text or ("(empty)" if column.is_empty.all() else "(empty at first)")
