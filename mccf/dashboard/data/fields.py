"""The upload form's "More options": a field for each reading option that has no button of its own.

The option's kind decides its widget, and its declaration gives the label and the help.
"""

from collections.abc import Callable, Sequence
from typing import Any

import streamlit as st

from mccf.dashboard.data.choices import Choices
from mccf.data.reading.options import (
    ASKED,
    EVERY_COLUMN,
    NO_COLUMN,
    ROLE,
    CellValues,
    ColumnName,
    ColumnNames,
    ReadOptions,
    ScaleEnds,
    SheetName,
    by_column,
)
from mccf.options import Choice, Names, Number, Option, Switch, WholeNumber, join_commas, split_commas

_FIELDS_IN_A_ROW = 5
_LEFT_TO_THE_READER = "From the file"


def show_fields(choices: Choices, sheets: Sequence[str], column_roles: Sequence[tuple[str, str]]) -> None:
    """Show the fields. `column_roles` has the heading and the present role of each of the file's columns."""
    options = [option for option in ReadOptions.declared().values() if option.tags.isdisjoint({ROLE, ASKED})]
    for start in range(0, len(options), _FIELDS_IN_A_ROW):
        with st.container(horizontal=True, vertical_alignment="bottom"):
            for option in options[start : start + _FIELDS_IN_A_ROW]:
                _show_field(choices, option, sheets, column_roles)


def _show_field(
    choices: Choices, option: Option, sheets: Sequence[str], column_roles: Sequence[tuple[str, str]]
) -> None:
    match option.kind:
        case ScaleEnds():
            _shared_field(choices, option, _format_scale, str.strip)
        case CellValues():
            _shared_field(choices, option, join_commas, split_commas)
        case ColumnName(among=role):
            _select_field(choices, option, [*_headings(column_roles, role), NO_COLUMN])
        case ColumnNames(among=role):
            _columns_field(choices, option, _headings(column_roles, role))
        case SheetName():
            if len(sheets) > 1:
                _select_field(choices, option, sheets)
        case Choice(choices=offered):
            _select_field(choices, option, offered)
        case Names():
            shown = join_commas(choices.options.get(option.name, []))
            _text_field(choices, option, shown, lambda text: split_commas(text) or None)
        case Switch():
            _checkbox(choices, option)
        case WholeNumber() | Number():
            _number_field(choices, option)
        case _:
            _text_field(choices, option, choices.options.get(option.name, ""), lambda text: text.strip() or None)


def _headings(column_roles: Sequence[tuple[str, str]], wanted_role: str) -> list[str]:
    """Return the distinct headings of the columns with this role, or with no role given, of all."""
    headings = [heading for heading, role in column_roles if role == wanted_role or not wanted_role]
    return list(dict.fromkeys(headings))


def _text_field(choices: Choices, option: Option, shown: str, parse: Callable[[str], Any]) -> None:
    placeholder = f"Such as {option.example}" if option.example else _LEFT_TO_THE_READER
    st.text_input(option.label, shown, placeholder=placeholder, **_bind(choices, option, parse))


def _shared_field(choices: Choices, option: Option, format: Callable[[Any], str], parse: Callable[[str], Any]) -> None:
    """Show the part of an option that names no column. The columns' own parts are in their table, and stay."""
    of_columns = by_column(choices.options.get(option.name))
    shared = of_columns.pop(EVERY_COLUMN, None)

    def with_columns(text: str) -> Any:
        typed = parse(text)
        if not typed:
            return of_columns or None
        return {EVERY_COLUMN: typed, **of_columns} if of_columns else typed

    _text_field(choices, option, format(shared) if shared else "", with_columns)


def _format_scale(scale: Any) -> str:
    return scale if isinstance(scale, str) else " to ".join(f"{float(end):g}" for end in scale)


def _select_field(choices: Choices, option: Option, offered: Sequence[str]) -> None:
    binding = _bind(choices, option)
    chosen = choices.options.get(option.name)
    if chosen in offered:
        st.session_state.setdefault(binding["key"], chosen)  # as a default, it couldn't be cleared
    st.selectbox(option.label, offered, None, placeholder=_LEFT_TO_THE_READER, **binding)


def _columns_field(choices: Choices, option: Option, headings: Sequence[str]) -> None:
    chosen = choices.options.get(option.name, [])
    offered = list(dict.fromkeys([*headings, *chosen]))
    binding = _bind(choices, option, lambda names: names or None)
    st.multiselect(option.label, offered, chosen, placeholder="None", select_all=False, **binding)


def _checkbox(choices: Choices, option: Option) -> None:
    """Show a switch. A tick turns on one that is off by default, and turns off any other, as its label must say."""
    value_if_ticked = option.default is False
    is_ticked = choices.options.get(option.name) is value_if_ticked
    binding = _bind(choices, option, lambda ticked: value_if_ticked if ticked else None)
    st.checkbox(option.label, is_ticked, **binding)


def _number_field(choices: Choices, option: Option) -> None:
    binding = _bind(choices, option)
    st.session_state.setdefault(binding["key"], choices.options.get(option.name))
    step = 1 if isinstance(option.kind, WholeNumber) else 0.1
    st.number_input(option.label, value=None, step=step, placeholder=_LEFT_TO_THE_READER, **binding)


def _bind(choices: Choices, option: Option, parse: Callable[[Any], Any] = lambda value: value) -> dict[str, Any]:
    """Return the keywords of a widget that sets this option.

    Its key changes only with the option's value, so that a change elsewhere doesn't interrupt typing.
    """
    key = f"{option.name} {choices.file_id} {choices.options.get(option.name)!r}"

    def on_change() -> None:
        choices.set(option.name, parse(st.session_state[key]))

    return {"key": key, "on_change": on_change, "help": option.help}
