"""The forms that define, correct or remove a theme. The changes live in the URL, written as the command's --words."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import streamlit as st

from mccf.dashboard.shared import url
from mccf.dashboard.shared.text import in_page_words, notice, plain, problem
from mccf.errors import MccfError
from mccf.insight.text.lexicon import check_words, parse_words, word_texts

ThemeWords = dict[str, list[str]]  # each changed theme's words, by its name. A removed theme has none

_WORDS_HELP = "Words or phrases, with commas between. “wait” also finds waits, waited and waiting; “wait*” any ending."


def words_in_url() -> ThemeWords:
    """Return the changes that the URL holds. One that can't be read is left out, with a notice."""
    words: ThemeWords = {}
    for text in url.values("words"):
        try:
            words |= parse_words([text])
        except MccfError as error:
            notice(f"A theme in the address is left out. {in_page_words(error)}")
    return words


def new_theme_form(words: ThemeWords) -> None:
    """Draw the form that adds a theme. Without a name, it is called after its first word."""
    # Its key changes with the themes, so that a form that was saved closes and empties.
    with (
        st.popover("Add a theme", icon=":material/add:", key=f"add to {words}"),
        st.form(f"new in {words}", border=False),
    ):
        name = st.text_input("Name", placeholder="waiting", width=360)
        typed = st.text_input("Words", placeholder="queue, wait, stood in line", help=_WORDS_HELP, width=360)
        if st.form_submit_button("Add", type="primary"):
            first_word = typed.partition(",")[0].strip()
            _save_theme(words, name.strip() or first_word, typed)


def correction_form(words: ThemeWords, theme: Any) -> None:
    """Draw the form that changes the words of a row of the themes' table, or removes it."""
    key = f"{theme.name} in {words}"
    with (
        st.popover("Correct it", icon=":material/edit:", key=f"correct {key}"),
        st.form(f"words of {key}", border=False),
    ):
        typed = st.text_area("Its words", ", ".join(theme.words), help=_WORDS_HELP, width=360)
        with st.container(horizontal=True):
            is_saved = st.form_submit_button("Save", type="primary")
            is_removed = st.form_submit_button("Drop my words" if theme.is_own else "Remove the theme")
        if is_saved:
            _save_theme(words, theme.name, typed)
        if is_removed:
            _write_url(_without(words, theme.name) if theme.is_own else words | {theme.name: []})
            st.rerun()


def undo_buttons(words: ThemeWords) -> None:
    """Draw a button for each change, which takes it back."""
    if not words:
        return
    with st.container(horizontal=True, vertical_alignment="center"):
        st.caption("Undo your changes", width="content")
        for name, theme_words in words.items():
            st.button(
                plain(name if theme_words else f"{name} (removed)"),
                key=f"undo {name}",
                icon=":material/undo:",
                type="tertiary",
                on_click=_write_url,
                args=(_without(words, name),),
            )


@contextmanager
def undo_on_failure(words: ThemeWords) -> Iterator[None]:
    """Draw the undo buttons if the page fails, since a theme may be the cause, and their tab is then not drawn."""
    try:
        yield
    except MccfError:
        undo_buttons(words)
        raise


def _without(words: ThemeWords, name: str) -> ThemeWords:
    return {other: theme_words for other, theme_words in words.items() if other != name}


def _save_theme(words: ThemeWords, name: str, typed: str) -> None:
    try:
        theme = _parse_theme(name, typed)
        check_words(words | theme)
    except MccfError as error:
        problem(error)
    else:
        _write_url(words | theme, theme_to_show=next(iter(theme)))
        st.rerun()


def _parse_theme(name: str, typed: str) -> ThemeWords:
    if not typed.replace(",", "").strip():
        raise MccfError("Give the theme at least one word.")
    if "=" in typed:
        raise MccfError("A theme's words can't hold an equals sign.")
    on_one_line = ",".join(typed.splitlines())
    return parse_words([f"{name}={on_one_line}"])


def _write_url(words: ThemeWords, theme_to_show: str | None = None) -> None:
    theme = [theme_to_show] if theme_to_show else []
    url.update({"words": word_texts(words), "theme": theme, "side": [], "reviews_page": []})
