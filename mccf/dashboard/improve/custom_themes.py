"""The forms that define, correct or remove a theme. The changes are kept with the data set."""

from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import streamlit as st

from mccf.dashboard.shared import url
from mccf.dashboard.shared.text import in_page_words, notice, plain, problem
from mccf.data.datasets.saved_work import SavedWork, change_saved_work
from mccf.data.ratings import Ratings
from mccf.errors import MccfError
from mccf.insight.text.lexicon import check_words, parse_words, word_texts

ThemeWords = dict[str, list[str]]  # each changed theme's words, by its name. A removed theme has none

_WORDS_HELP = "Words or phrases, with commas between. “wait” also finds waits, waited and waiting; “wait*” any ending."


def words_in_url() -> ThemeWords:
    """Return the themes that a link gives. One that can't be read is left out, with a notice."""
    words: ThemeWords = {}
    for text in url.values("words"):
        try:
            words |= parse_words([text])
        except MccfError as error:
            notice(f"A theme in the address is left out. {in_page_words(error)}")
    return words


def new_theme_form(ratings: Ratings, words: ThemeWords, taken: Collection[str] = ()) -> None:
    """Draw the form that adds a theme. It is by default called after its first word. `taken` are the names in use."""
    # Its key changes with the themes, so that a form that was saved closes and empties.
    with (
        st.popover("Add a theme", icon=":material/add:", key=f"add to {words}"),
        st.form(f"new in {words}", border=False),
    ):
        name = st.text_input("Name", placeholder="waiting", width=360)
        typed = st.text_input("Words", placeholder="queue, wait, stood in line", help=_WORDS_HELP, width=360)
        if st.form_submit_button("Add", type="primary"):
            first_word = typed.partition(",")[0].strip()
            name = name.strip() or first_word
            if not _is_refused(name, [*taken, *words]) and _save_theme(ratings, words, name, typed):
                st.rerun()


def correction_form(ratings: Ratings, words: ThemeWords, theme: Any, labels: Mapping[str, str]) -> None:
    """Draw the form that renames a row of the themes' table, changes its words, or removes it."""
    key = f"{theme.theme} in {words}"
    label = labels[theme.theme]
    with (
        st.popover("Correct it", icon=":material/edit:", key=f"correct {key}"),
        st.form(f"words of {key}", border=False),
    ):
        name = " ".join(st.text_input("Its name", label, width=360).split()) or theme.source
        listed = ", ".join(theme.words)
        typed = st.text_area("Its words", listed, help=_WORDS_HELP, width=360)
        with st.container(horizontal=True):
            is_saved = st.form_submit_button("Save", type="primary")
            is_removed = st.form_submit_button("Drop my words" if theme.is_own else "Remove the theme")
        if is_removed:
            _keep(ratings, theme.source, None if theme.is_own else [])
            st.rerun()
        others = [text for other, shown in labels.items() if other != theme.theme for text in (other, shown)]
        if not is_saved or _is_refused(name, others):
            return
        if typed != listed and not _save_theme(ratings, words, theme.source, typed):
            return
        if name != label:
            change_saved_work(ratings, lambda work: replace(work, theme_names=work.theme_names | {theme.source: name}))
        url.update({"theme": [theme.theme if name == label else name]})
        st.rerun()


def _is_refused(name: str, taken: Collection[str]) -> bool:
    """Tell whether a name is in use, and if so say that on the page."""
    is_taken = name.casefold() in {other.casefold() for other in taken}
    if is_taken:
        problem(MccfError(f"There is already a theme called {name!r}. Correct that one, or choose another name."))
    return is_taken


def undo_buttons(ratings: Ratings, words: ThemeWords) -> None:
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
                on_click=_keep,
                args=(ratings, name, None),
            )


@contextmanager
def undo_on_failure(ratings: Ratings, words: ThemeWords) -> Iterator[None]:
    """Draw the undo buttons if the page fails, since a theme may be the cause, and their tab is then not drawn."""
    try:
        yield
    except MccfError:
        undo_buttons(ratings, words)
        raise


def _without(words: ThemeWords, name: str) -> ThemeWords:
    return {other: theme_words for other, theme_words in words.items() if other != name}


def _save_theme(ratings: Ratings, words: ThemeWords, name: str, typed: str) -> bool:
    """Keep the typed words, or show why they can't be kept and return False."""
    try:
        theme = _parse_theme(name, typed)
        check_words(words | theme)
    except MccfError as error:
        problem(error)
        return False
    _keep(ratings, *next(iter(theme.items())))
    return True


def _parse_theme(name: str, typed: str) -> ThemeWords:
    if not typed.replace(",", "").strip():
        raise MccfError("Give the theme at least one word.")
    if "=" in typed:
        raise MccfError("A theme's words can't hold an equals sign.")
    on_one_line = ",".join(typed.splitlines())
    return parse_words([f"{name}={on_one_line}"])


def _keep(ratings: Ratings, name: str, theme_words: list[str] | None) -> None:
    """Keep a theme's words with the data set, or with None forget them."""

    def change(work: SavedWork) -> SavedWork:
        others = _without(work.themes, name)
        if theme_words is not None:
            return replace(work, themes=others | {name: theme_words})
        names = {source: new_name for source, new_name in work.theme_names.items() if source != name}
        return replace(work, themes=others, theme_names=names)

    change_saved_work(ratings, change)
    in_the_link = word_texts(_without(words_in_url(), name))
    url.update({"words": in_the_link, "theme": [name] if theme_words else [], "stance": [], "reviews_page": []})
