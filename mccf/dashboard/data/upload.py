"""The upload form: how a file of ratings was read, the reader's questions, and ways to correct it."""

import json
from contextlib import suppress
from dataclasses import dataclass, field, replace

import streamlit as st

from mccf.dashboard.data.changes import Target, choose_target, offer_change, plan_change, reading_options, show_examples
from mccf.dashboard.data.choices import Choices, Keywords, options_that_fit
from mccf.dashboard.data.columns import show_columns
from mccf.dashboard.data.data_sets import offer_to_keep
from mccf.dashboard.data.fields import show_fields
from mccf.dashboard.data.overview import show_left_out
from mccf.dashboard.shared.text import in_page_words, plain, problem
from mccf.data.datasets import catalogue
from mccf.data.datasets.responses import Responses
from mccf.data.ratings import Ratings
from mccf.data.reading.files import Upload
from mccf.data.reading.options import PARSING, ReadOptions, merge_options
from mccf.data.reading.questions import Question, Questions
from mccf.data.reading.reader import errors_about, with_items
from mccf.data.reading.roles import Roles, find_roles
from mccf.data.reading.sheets import choose_sheet, open_sheets
from mccf.data.reading.table import TextTable
from mccf.errors import MccfError, counted

_CHOICES = "upload choices"
_CHOICES_FOR_TARGET = "append choices"


@dataclass
class _Attempt:
    """How far a read got. It ends in responses or in an error."""

    sheets: list[str] = field(default_factory=list)
    table: TextTable | None = None
    roles: Roles | None = None
    responses: Responses | None = None
    error: MccfError | None = None


def show_upload_form() -> None:
    """Take a file, and show how it reads under the user's choices."""
    left, right = st.columns(2)
    file = left.file_uploader("Ratings", help="CSV, TSV, Excel, Parquet, JSON Lines or .inter, with a row a rating.")
    items = right.file_uploader(
        "Item names and attributes (optional)", help="A row an item: its id, a name, and any attributes."
    )
    if file is None:
        st.caption("A row a rating: who rated, what, the overall rating, and a column for each criterion.")
        return
    source = Upload(file.name, file.getvalue())
    with st.container():
        target = choose_target()
    choices = _choices_for(source, file.file_id, target)
    attempt = _try_reading(source, target, choices.file_id, json.dumps(reading_options(choices.options)))
    with st.container():
        if attempt.responses is None:
            _show_problem(attempt.error, choices)
        elif items is None:
            _offer(attempt.responses, target, choices)
        else:
            items_source = Upload(items.name, items.getvalue())
            _offer_with_items(attempt.responses, items_source, items.file_id, target, choices)
    with st.container():
        _offer_undo(choices)
    with st.expander("More options"):
        show_fields(choices, attempt.sheets, _column_roles(attempt))
    if attempt.table is not None and attempt.roles is not None:
        choices.headings = attempt.table.headings
        with st.container(key="roles"):
            show_columns(attempt.table, attempt.roles, choices, lambda given: _read_options(given, target))


def _choices_for(source: Upload, file_id: str, target: Target | None) -> Choices:
    """Return the session's choices for this upload, starting new ones for a new file or target."""
    if target is None:
        last: Choices | None = st.session_state.get(_CHOICES)
        if last is None or last.file_id != file_id:
            inherited = _inherited_options(source, file_id, last)
            st.session_state[_CHOICES] = Choices(file_id, source.name, inherited=inherited)
        return st.session_state[_CHOICES]

    # The data set's recipe says how to read the file, and each version of it has questions of its own.
    key = f"{file_id} {target.key}"
    last = st.session_state.get(_CHOICES_FOR_TARGET)
    if last is None or last.file_id != key:
        st.session_state[_CHOICES_FOR_TARGET] = Choices(key, source.name)
    return st.session_state[_CHOICES_FOR_TARGET]


def _inherited_options(source: Upload, file_id: str, last: Choices | None) -> Keywords:
    """Return the choices made for the last upload if this one corrects it, or else for a kept file of this name."""
    if last is not None:
        options, headings = _carry_over(source, file_id, last.options)
        has_same_columns = bool(headings) and set(headings) == set(last.headings)
        if last.file_name == source.name or has_same_columns:
            return options
    options, _ = _carry_over(source, file_id, catalogue.options_for(source.name))
    return options


def _carry_over(source: Upload, file_id: str, options: Keywords) -> tuple[Keywords, list[str]]:
    """Return those of an earlier file's options that fit this one, and its headings under them."""
    # A corrected file may have been saved in another encoding, or without the other sheets.
    for dropped in ((), ("sheet",), ("sheet", "encoding")):
        tried = {name: value for name, value in options.items() if name not in dropped}
        parsing = _parsing_options(tried)
        with suppress(MccfError):
            tables = _parse_file(source, ReadOptions.of(parsing), file_id, json.dumps(parsing))
            table = choose_sheet(tables, ReadOptions(sheet=tried.get("sheet")))
            return options_that_fit(tried, table), table.headings
    return options, []  # they wait for a file that opens


def _column_roles(attempt: _Attempt) -> list[tuple[str, str]]:
    if attempt.table is None or attempt.roles is None:
        return []
    return [(column.name, attempt.roles.role_of(column)) for column in attempt.table.columns]


def _show_problem(error: MccfError | None, choices: Choices) -> None:
    if isinstance(error, Questions):
        _show_questions(error.questions, choices)
    else:
        problem(error)


def _show_questions(questions: tuple[Question, ...], choices: Choices) -> None:
    st.info(f"{counted(len(questions), 'question')} before this file can be used.", icon=":material/help:")
    for number, question in enumerate(questions):
        with st.container(border=True):
            _show_question(question, number, choices)


def _show_question(question: Question, number: int, choices: Choices) -> None:
    # Where there are buttons, they take the place of the remedies that name options.
    offered = () if question.answers else None
    st.markdown(in_page_words(question.text, offered))
    show_examples(question.examples)
    with st.container(horizontal=True):
        for position, answer in enumerate(question.answers):
            st.button(
                plain(answer.label),
                key=f"answer {number} {position} {choices.version}",
                on_click=choices.choose,
                args=[merge_options(choices.options, answer.options)],
            )


def _offer_undo(choices: Choices) -> None:
    if not choices.steps and not choices.options:
        return
    with st.container(horizontal=True, vertical_alignment="center"):
        st.button("Undo", icon=":material/undo:", on_click=choices.undo, disabled=not choices.steps)
        st.button("Start afresh", on_click=choices.choose, args=[{}], disabled=not choices.options)
        if choices.inherited and {} not in choices.steps:
            st.caption("The choices made for the earlier file are carried over.")


def _offer_with_items(
    responses: Responses, items: Upload, items_id: str, target: Target | None, choices: Choices
) -> None:
    try:
        ratings = _with_items(responses.ratings, items, _cache_key(choices, items_id))
    except MccfError as error:
        problem(error)
    else:
        _offer(replace(responses, ratings=ratings), target, choices, items_id)


def _offer(responses: Responses, target: Target | None, choices: Choices, items_id: str = "") -> None:
    """Sum up the ratings, and offer to keep them or to change the target with them."""
    _show_summary(responses.ratings)
    if target is None:
        offer_to_keep(responses)
        return
    key = _cache_key(choices, items_id)
    change = plan_change(target, responses, choices.options, key)
    if isinstance(change, MccfError):
        _show_problem(change, choices)
    else:
        offer_change(change, repr(key))


def _cache_key(choices: Choices, items_id: str) -> tuple[str, ...]:
    return choices.file_id, json.dumps(choices.options), items_id


def _show_summary(ratings: Ratings) -> None:
    about = ratings.about
    criteria = plain(", ".join(ratings.criteria) or "none")
    st.success(
        f"Read {counted(len(ratings), 'rating')} from {counted(ratings.n_users, about.user_noun)} "
        f"on {counted(ratings.n_items, about.item_noun)}, on a scale of {ratings.scale}. Criteria: {criteria}."
    )
    if not ratings.has_overall:
        st.warning("With no overall rating, this gives scores, but no importances and nothing to train.")
    show_left_out(replace(ratings, about=replace(about, ignored={})))  # each column's reason stands beside it


def _read_options(given: Keywords, target: Target | None) -> ReadOptions:
    """Return the options for the reader, which follow the recipe of any target."""
    options = ReadOptions.of(reading_options(given))
    return options if target is None else options.with_recipe(target.kept.responses.ratings.recipe)


def _parsing_options(given: Keywords) -> Keywords:
    """Return the options that decide a file's cells."""
    return {name: given[name] for name in ReadOptions.tagged(PARSING) if name in given}


@st.cache_resource(max_entries=2, show_spinner="Reading the ratings")
def _try_reading(_source: Upload, _target: Target | None, file_id: str, options_as_json: str) -> _Attempt:
    """Read as far as possible. Streamlit caches by the arguments with no underscore, which stand for the others."""
    given = json.loads(options_as_json)
    kept = None if _target is None else _target.kept.responses.ratings
    attempt = _Attempt()
    try:
        with errors_about(_source):
            options = _read_options(given, _target)
            tables = _parse_file(_source, options, file_id, json.dumps(_parsing_options(given)))
            attempt.sheets = list(tables)
            attempt.table = choose_sheet(tables, options)
            attempt.roles = find_roles(attempt.table, options)
            attempt.responses = catalogue.responses_in(attempt.table, _source.name, options, kept)
    except MccfError as error:
        attempt.error = error
    return attempt


@st.cache_resource(max_entries=1, show_spinner="Reading the file")
def _parse_file(_source: Upload, _options: ReadOptions, file_id: str, options_as_json: str) -> dict[str, TextTable]:
    return open_sheets(_source, _options)


@st.cache_resource(max_entries=1, show_spinner="Reading the items")
def _with_items(_ratings: Ratings, _items: Upload, key: tuple[str, ...]) -> Ratings:
    return with_items(_ratings, _items, ReadOptions())
