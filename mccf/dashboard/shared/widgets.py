"""Widgets that show a choice in the URL, and change it there. Each takes the choice's name first.

`resets` names the choices that a change makes void, by the start of their names.
`in_popover` sends the value in every run, since the browser builds such a widget only when the popover opens.
Further keywords go to Streamlit's widget.
"""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, TypeVar

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from mccf.dashboard.shared import url
from mccf.dashboard.shared.text import notice, plain

Option = TypeVar("Option")
# Options in order, or a mapping from each to its label.
Options = Iterable[Option] | Mapping[Option, str]


def select(name: str, label: str, options: Options[Any], default: Any = None, **more: Any) -> Any:
    """With a `placeholder` the box may be empty, and gives None. Without, the default is the first option."""
    labels = _labels(options)
    optional = "placeholder" in more
    if default is None and not optional:
        default = next(iter(labels), None)
    chosen = _one_of(name, label, labels, default)
    binding = _bind(name, chosen, list(labels.items()), more)
    st.selectbox(label, list(labels), None if optional else 0, labels.__getitem__, **binding)
    return chosen


def segments(name: str, label: str, options: Options[Option], **more: Any) -> Option:
    """One of a few, side by side. The default is the first."""
    labels = _labels(options)
    chosen = _one_of(name, label, labels, next(iter(labels)))
    binding = _bind(name, chosen, list(labels.items()), more)
    st.segmented_control(
        label, list(labels), required=True, format_func=lambda option: plain(labels[option]), **binding
    )
    return chosen


def pills(name: str, label: str, options: Options[Option], default: Sequence[Option], **more: Any) -> list[Option]:
    """Any of a few, side by side."""
    labels = _labels(options)
    chosen = _some_of(name, label, labels) if url.values(name) else list(default)
    # A blank value tells "none" from "the default".
    binding = _bind(name, chosen, list(labels.items()), more, encode=lambda picked: _texts(picked) or [""])
    st.pills(label, list(labels), selection_mode="multi", format_func=lambda option: plain(labels[option]), **binding)
    return chosen


def pills_to_hide(name: str, label: str, options: Options[str], **more: Any) -> None:
    """All are on but those that the choice names. Several of these can share one choice."""
    labels = _labels(options)

    def write(shown: list[str]) -> None:
        elsewhere = [own for own in url.values(name) if own not in labels]
        url.update({name: [*elsewhere, *(own for own in labels if own not in shown)]})

    chosen = [own for own in labels if own not in url.values(name)]
    binding = _bind(f"{name} {label}", chosen, list(labels.items()), more | {"write": write})
    st.pills(label, list(labels), selection_mode="multi", format_func=lambda option: plain(labels[option]), **binding)


def choice(name: str, label: str, options: Iterable[Option], default: Option) -> Option:
    """One that has no widget of its own."""
    return _one_of(name, label, options, default)


def multiselect(name: str, label: str, options: Options[str], **more: Any) -> list[str]:
    labels = _labels(options)
    chosen = url.values(name) if more.get("accept_new_options") else _some_of(name, label, labels)
    binding = _bind(name, chosen, list(labels.items()), more)
    st.multiselect(label, list(labels), format_func=lambda own: labels.get(own, own), select_all=False, **binding)
    return chosen


def toggle(name: str, label: str, **more: Any) -> bool:
    """Off by default."""
    chosen = _one_of(name, label, ["yes", "no"], "no") == "yes"
    st.toggle(label, **_bind(name, chosen, None, more, encode=lambda is_on: ["yes"] if is_on else []))
    return chosen


def tabs(name: str, titles: Mapping[str, Callable[[], None]]) -> None:
    """Only the open tab is drawn."""
    chosen = _one_of(name, "Tab", _labels(list(titles)), next(iter(titles)))
    for tab, title in zip(st.tabs(list(titles), **_bind(name, chosen, list(titles), {})), titles, strict=True):
        if title == chosen:
            with tab:
                titles[title]()


def lasting_tabs(name: str, titles: Mapping[str, str], default: str) -> Sequence[DeltaGenerator]:
    """Tabs that are all drawn, so that what is uploaded in one outlasts a look at another."""
    names = {title: own for own, title in titles.items()}
    chosen = titles[_one_of(name, "Tab", titles, default)]
    return st.tabs(list(names), **_bind(name, chosen, list(names), {}, encode=lambda title: [names[title]]))


def slider(name: str, label: str, low: Any, high: Any, default: Any, step: Any = 1, **more: Any) -> Any:
    """Whole numbers if `low` is an int."""
    chosen = _number(name, label, low, high, default)
    st.slider(label, low, high, step=step, format="%g", **_bind(name, chosen, (low, high, step), more))
    return chosen


def number(name: str, label: str, low: Any = -math.inf, high: Any = math.inf, default: Any = None, **more: Any) -> Any:
    """Whole numbers if `low` is an int. With no default the box may be empty, and gives None."""
    chosen = _number(name, label, low, high, default)
    bounds = [None if math.isinf(bound) else bound for bound in (low, high)]
    st.number_input(label, *bounds, value=default, **_bind(name, chosen, bounds, more))
    return chosen


def text(name: str, label: str, **more: Any) -> str:
    chosen = url.value(name) or ""
    st.text_input(label, **_bind(name, chosen, None, more))
    return chosen.strip()


def lasting_select(key: str, label: str, options: Iterable[str], index: int | None = 0, **more: Any) -> str | None:
    """A box, outside the URL, whose choice stays when it is no longer among the options.

    Streamlit would fall back to the default, which beside a button that cancels or deletes may mean everything.
    """
    shown = list(options)
    chosen = st.session_state.get(key)
    if chosen is not None and chosen not in shown:
        shown.append(chosen)
    return st.selectbox(label, shown, index, key=key, **more)


def _bind(
    name: str, chosen: Any, shape: object, more: dict[str, Any], encode: Callable[[Any], list[str]] | None = None
) -> dict[str, Any]:
    """The keywords of a widget that shows `chosen`. `shape` is its options or bounds."""
    resets = more.pop("resets", ())
    write = more.pop("write", None)
    drawn = st.session_state.setdefault("widgets drawn", {})
    number, last_shape = drawn.get(name, (0, shape))
    if shape != last_shape or st.session_state.get(f"{name} #{number}", chosen) != chosen:
        number += 1  # a new widget, since the browser may still send the old one's value
    drawn[name] = (number, shape)
    key = f"{name} #{number}"
    if more.pop("in_popover", False) or key not in st.session_state:
        st.session_state[key] = chosen

    def on_change() -> None:
        if write is not None:
            write(st.session_state[key])
        else:
            url.update({name: (encode or _texts)(st.session_state[key])}, resets)

    return {"key": key, "on_change": on_change, **more}


def _texts(chosen: Any) -> list[str]:
    if isinstance(chosen, list):
        return [str(one) for one in chosen]
    if chosen is None or chosen == "":
        return []
    return [str(chosen).removesuffix(".0") if isinstance(chosen, float) else str(chosen)]


def _labels(options: Options[Option]) -> dict[Option, str]:
    return dict(options) if isinstance(options, Mapping) else {option: str(option) for option in options}


def _some_of(name: str, label: str, options: Iterable[Option]) -> list[Option]:
    by_text = {str(option): option for option in options}
    texts = [text for text in dict.fromkeys(url.values(name)) if text]
    for text in texts:
        if text not in by_text:
            _say_left_out(label, text)
    return [by_text[text] for text in texts if text in by_text]


def _one_of(name: str, label: str, options: Iterable[Option], default: Option) -> Option:
    found = _some_of(name, label, options)
    return found[-1] if found else default


def _number(name: str, label: str, low: Any, high: Any, default: Any) -> Any:
    asked = url.value(name)
    if asked is None:
        return default
    try:
        found = type(low)(asked)
    except ValueError:
        found = math.nan
    if low <= found <= high and abs(found) < math.inf:
        return found
    _say_left_out(label, asked)
    return default


def _say_left_out(label: str, asked: str) -> None:
    notice(
        f"The address asks for {plain(repr(asked[:60]))} in “{label}”, which is not a choice here, so it is left out."
    )
