"""The reading options that most uploads don't need. Each field is labelled as messages name its option."""

import csv
import io
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import streamlit as st

from mccf.dashboard.data_choices import Choices
from mccf.dashboard.shared.text import option_label
from mccf.data.reading.options import DATE_ORDERS, NO_COLUMN


def show_fields(choices: Choices, sheets: Sequence[str], criteria: Sequence[str], ignored: Sequence[str]) -> None:
    with st.container(horizontal=True):
        _scale_field(choices)
        _list_field(choices, "missing", "-1, 99", "Values that mean unrated.")
        _list_field(choices, "levels", "Poor, Fair, Good", "Worded answers, from worst to best.")
        _choice_field(choices, "dates", DATE_ORDERS)
        _choice_field(choices, "response_id", [*dict.fromkeys(ignored), NO_COLUMN])
    with st.container(horizontal=True, vertical_alignment="bottom"):
        _reverse_field(choices, criteria)
        about = "Only if names look garbled: cp1251, gbk, shift_jis, ..."
        bound = _bind(choices, "encoding", lambda text: text.strip() or None)
        st.text_input("Encoding", choices.options.get("encoding", ""), placeholder="From the file", help=about, **bound)
        if len(sheets) > 1:
            _choice_field(choices, "sheet", sheets)
        bound = _bind(choices, "header", lambda has_none: False if has_none else None)
        st.checkbox("No header row", choices.options.get("header") is False, **bound)


def _scale_field(choices: Choices) -> None:
    """It holds the overall rating's scale. Other columns' scales come from answers, and stay."""
    scale = choices.options.get("scale")
    by_column = dict(scale) if isinstance(scale, Mapping) else {"": scale}
    own = by_column.pop("", None) or ""

    def as_option(text: str) -> Any:
        if not text.strip():
            return by_column or None
        return {"": text.strip(), **by_column} if by_column else text.strip()

    shown = own if isinstance(own, str) else " to ".join(f"{float(end):g}" for end in own)
    about = "The lowest and highest rating, as in 1-5 or 1 to 5."
    st.text_input("Scale", shown, placeholder="From the file", help=about, **_bind(choices, "scale", as_option))


def _list_field(choices: Choices, option: str, example: str, about: str) -> None:
    shown = io.StringIO()
    csv.writer(shown, lineterminator="").writerow(choices.options.get(option, []))
    bound = _bind(choices, option, _split)
    st.text_input(option.capitalize(), shown.getvalue(), placeholder=f"Such as {example}", help=about, **bound)


def _split(text: str) -> list[str] | None:
    """
    >>> _split('Poor, "Fair, I think", Good,'), _split(" ")
    (['Poor', 'Fair, I think', 'Good'], None)
    """
    parts = next(csv.reader([text], skipinitialspace=True), [])
    return [part.strip() for part in parts if part.strip()] or None


def _choice_field(choices: Choices, option: str, offered: Sequence[str]) -> None:
    bound = _bind(choices, option, lambda chosen: chosen)
    if choices.options.get(option) in offered:
        st.session_state.setdefault(bound["key"], choices.options[option])  # as a default, it couldn't be cleared
    st.selectbox(option_label(option), offered, None, placeholder="From the file", **bound)


def _reverse_field(choices: Choices, criteria: Sequence[str]) -> None:
    chosen = choices.options.get("reverse", [])
    offered = list(dict.fromkeys([*criteria, *chosen]))
    about = "Criteria on which less is better, such as a wait. Their scale is turned round."
    bound = _bind(choices, "reverse", lambda names: names or None)
    st.multiselect("Reverse", offered, chosen, placeholder="None", help=about, select_all=False, **bound)


def _bind(choices: Choices, option: str, as_option: Callable[[Any], Any]) -> dict[str, Any]:
    """The keywords of a widget that sets this option. Its key changes only with it, so typing elsewhere goes on."""
    key = f"{option} {choices.file_id} {choices.options.get(option)!r}"
    return {"key": key, "on_change": lambda: choices.set(option, as_option(st.session_state[key]))}
