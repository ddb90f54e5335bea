"""Widgets that show a choice in the URL, and change it there. Each takes the choice's name first.

`resets` names the choices that a change makes void, by the start of their names.
`after_change` is called once the URL holds a change.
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
from mccf.errors import MccfError
from mccf.settings import LARGEST_EXACT_INTEGER

Option = TypeVar("Option")
# Options in order, or a mapping from each to its label.
Options = Iterable[Option] | Mapping[Option, str]


def select(name: str, label: str, options: Options[Any], default: Any = None, **keywords: Any) -> Any:
    """Draw a select box. With a `placeholder` it may be empty, and otherwise defaults to the first option."""
    labels = _labels(options)
    optional = "placeholder" in keywords
    if optional and default not in labels:
        default = None
    if default is None and not optional:
        default = next(iter(labels), None)
    chosen = _one_of(name, label, labels, default)
    binding = _bind(name, chosen, list(labels.items()), keywords)
    st.selectbox(label, list(labels), None if optional else 0, labels.__getitem__, **binding)
    return chosen


def segments(name: str, label: str, options: Options[Option], **keywords: Any) -> Option:
    """Draw a few options side by side, of which one is chosen. The default is the first."""
    labels = _labels(options)
    chosen = _one_of(name, label, labels, next(iter(labels)))
    binding = _bind(name, chosen, list(labels.items()), keywords)
    st.segmented_control(
        label, list(labels), required=True, format_func=lambda option: plain(labels[option]), **binding
    )
    return chosen


def pills(name: str, label: str, options: Options[Option], default: Sequence[Option], **keywords: Any) -> list[Option]:
    """Draw a few options side by side, of which any may be chosen."""
    labels = _labels(options)
    chosen = _some_of(name, label, labels) if url.values(name) else list(default)
    # A blank value tells "none" from "the default".
    binding = _bind(name, chosen, list(labels.items()), keywords, encode=lambda picked: _texts(picked) or [""])
    st.pills(label, list(labels), selection_mode="multi", format_func=lambda option: plain(labels[option]), **binding)
    return chosen


def pills_to_hide(name: str, label: str, options: Options[str], **keywords: Any) -> None:
    """Draw pills that are all on but for those that the choice names. Several can share one choice."""
    labels = _labels(options)

    def write(shown: list[str]) -> None:
        elsewhere = [option for option in url.values(name) if option not in labels]
        url.update({name: [*elsewhere, *(option for option in labels if option not in shown)]})

    chosen = [option for option in labels if option not in url.values(name)]
    binding = _bind(f"{name} {label}", chosen, list(labels.items()), keywords | {"write": write})
    st.pills(label, list(labels), selection_mode="multi", format_func=lambda option: plain(labels[option]), **binding)


def choice(name: str, label: str, options: Iterable[Option], default: Option) -> Option:
    """Read a choice that has no widget of its own."""
    return _one_of(name, label, options, default)


def multiselect(name: str, label: str, options: Options[str], **keywords: Any) -> list[str]:
    """Draw a box in which any of many options may be chosen."""
    labels = _labels(options)
    chosen = url.values(name) if keywords.get("accept_new_options") else _some_of(name, label, labels)
    binding = _bind(name, chosen, list(labels.items()), keywords)
    st.multiselect(
        label, list(labels), format_func=lambda option: labels.get(option, option), select_all=False, **binding
    )
    return chosen


def toggle(name: str, label: str, **keywords: Any) -> bool:
    """Draw a switch that is off by default."""
    chosen = _one_of(name, label, ["yes", "no"], "no") == "yes"
    st.toggle(label, **_bind(name, chosen, None, keywords, encode=lambda is_on: ["yes"] if is_on else []))
    return chosen


def tabs(name: str, titles: Mapping[str, Callable[[], None]]) -> None:
    """Draw tabs, and the content of the open one alone."""
    chosen = _one_of(name, "Tab", _labels(list(titles)), next(iter(titles)))
    for tab, title in zip(st.tabs(list(titles), **_bind(name, chosen, list(titles), {})), titles, strict=True):
        if title == chosen:
            with tab:
                titles[title]()


def lasting_tabs(name: str, titles: Mapping[str, str], default: str) -> Sequence[DeltaGenerator]:
    """Return tabs that are all drawn, so that what is uploaded in one outlasts a look at another."""
    names = {title: key for key, title in titles.items()}
    chosen = titles[_one_of(name, "Tab", titles, default)]
    return st.tabs(list(names), **_bind(name, chosen, list(names), {}, encode=lambda title: [names[title]]))


def slider(name: str, label: str, low: Any, high: Any, default: Any, step: Any = 1, **keywords: Any) -> Any:
    """Draw a slider, of whole numbers if `low` is an int."""
    chosen = _number(name, label, low, high, default)
    st.slider(label, low, high, step=step, format="%g", **_bind(name, chosen, (low, high, step), keywords))
    return chosen


def number(
    name: str, label: str, low: Any = -math.inf, high: Any = math.inf, default: Any = None, **keywords: Any
) -> Any:
    """Draw a number box, of whole numbers if `low` is an int. With a `placeholder` it may be empty, and gives None.

    The bounds are checked here, since the browser would keep a value beyond them to itself, and send the old one.
    """
    chosen = _number(name, label, type(low)(-LARGEST_EXACT_INTEGER), LARGEST_EXACT_INTEGER, default)
    when_emptied = None if "placeholder" in keywords else default
    st.number_input(label, value=when_emptied, **_bind(name, chosen, None, keywords))
    if chosen is not None and not low <= chosen <= high:
        bounds = f"at least {low:,}" if math.isinf(high) else f"from {low:,} to {high:,}"
        raise MccfError(f"“{label}” must be {bounds}, not {chosen:,}.")
    return chosen


def text(name: str, label: str, default: str | None = None, **keywords: Any) -> str:
    """Draw a text box, and return its text without outer spaces."""
    chosen = url.value(name) or default or ""
    st.text_input(label, **_bind(name, chosen, None, keywords))
    return chosen.strip()


def lasting_select(key: str, label: str, options: Iterable[str], index: int | None = 0, **keywords: Any) -> str | None:
    """A box, outside the URL, whose choice stays when it is no longer among the options.

    Streamlit would fall back to the default, which beside a button that cancels or deletes may mean everything.
    """
    shown = list(options)
    chosen = st.session_state.get(key)
    if chosen is not None and chosen not in shown:
        shown.append(chosen)
    return st.selectbox(label, shown, index, key=key, **keywords)


def _bind(
    name: str, chosen: Any, shape: object, keywords: dict[str, Any], encode: Callable[[Any], list[str]] | None = None
) -> dict[str, Any]:
    """Return the keywords of a widget that shows `chosen`. `shape` is its options or bounds."""
    resets = keywords.pop("resets", ())
    write = keywords.pop("write", None)
    after_change = keywords.pop("after_change", None)
    drawn = st.session_state.setdefault("widgets drawn", {})
    number, last_shape = drawn.get(name, (0, shape))
    if shape != last_shape or st.session_state.get(f"{name} #{number}", chosen) != chosen:
        number += 1  # a new widget, since the browser may still send the old one's value
    drawn[name] = (number, shape)
    key = f"{name} #{number}"
    if keywords.pop("in_popover", False) or key not in st.session_state:
        st.session_state[key] = chosen

    def on_change() -> None:
        if write is not None:
            write(st.session_state[key])
        else:
            url.update({name: (encode or _texts)(st.session_state[key])}, resets)
        if after_change is not None:
            after_change()

    return {"key": key, "on_change": on_change, **keywords}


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
    chosen = _some_of(name, label, options)
    return chosen[-1] if chosen else default


def _number(name: str, label: str, low: Any, high: Any, default: Any) -> Any:
    asked = url.value(name)
    if asked is None:
        return default
    try:
        parsed = type(low)(asked)
    except ValueError:
        parsed = math.nan
    if low <= parsed <= high and abs(parsed) < math.inf:
        return parsed
    _say_left_out(label, asked)
    return default


def _say_left_out(label: str, asked: str) -> None:
    notice(
        f"The address asks for {plain(repr(asked[:60]))} in “{label}”, which is not a choice here, so it is left out."
    )
