"""Bring a file of ratings: how it was read, the reader's questions, and ways to correct it."""

import json
from contextlib import suppress
from dataclasses import dataclass, field, replace

import streamlit as st

from mccf.dashboard.data_changes import Target, choose_target, offer_change, planned, reading_options, show_examples
from mccf.dashboard.data_choices import Choices, Options, fitting
from mccf.dashboard.data_columns import ignored_because, show_columns
from mccf.dashboard.data_fields import show_fields
from mccf.dashboard.data_sets import offer_to_keep
from mccf.dashboard.shared.text import in_page_words, plain, problem, without_advice
from mccf.data.datasets import catalogue
from mccf.data.datasets.responses import Responses
from mccf.data.ratings import Ratings
from mccf.data.reading.files import Upload
from mccf.data.reading.options import ReadOptions, overlaid
from mccf.data.reading.questions import Question, Questions
from mccf.data.reading.reader import naming, with_items
from mccf.data.reading.roles import Roles, find_roles
from mccf.data.reading.sheets import choose_sheet, open_sheets
from mccf.data.reading.table import Table
from mccf.data.summary import left_out
from mccf.errors import MccfError, counted

_CHOICES = "upload choices"
_CHOICES_FOR_TARGET = "append choices"


@dataclass
class _Reading:
    """As far as the read got. It ends in ratings or in an error."""

    sheets: list[str] = field(default_factory=list)
    table: Table | None = None
    roles: Roles | None = None
    responses: Responses | None = None
    error: MccfError | None = None


def upload_form() -> None:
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
    reading = _read(source, target, choices.file_id, json.dumps(reading_options(choices.options)))
    with st.container():
        if reading.responses is None:
            _show_problem(reading.error, choices)
        elif items is None:
            _offer(reading.responses, target, choices)
        else:
            _offer_with_items(reading.responses, Upload(items.name, items.getvalue()), items.file_id, target, choices)
    with st.container():
        _offer_undo(choices)
    with st.expander("More options"):
        show_fields(choices, reading.sheets, _names_having(reading, "criteria"), _names_having(reading, "ignore"))
    if reading.table is not None and reading.roles is not None:
        choices.columns = _names(reading.table)
        with st.container(key="roles"):
            show_columns(reading.table, reading.roles, choices, lambda given: _following(given, target))


def show_left_out(ratings: Ratings) -> None:
    ignored = {name: ignored_because(reason) for name, reason in ratings.about.ignored.items()}
    found = left_out(replace(ratings, about=replace(ratings.about, ignored=ignored)))
    sentences = [without_advice(sentence, fields=("scale", "encoding")) for sentence in found]
    if sentences:
        st.caption("\n".join(f"- {in_page_words(sentence)}" for sentence in sentences))


def _choices_for(source: Upload, file_id: str, target: Target | None) -> Choices:
    if target is not None:
        # The data set's recipe says how to read the file, and each version of it has questions of its own.
        key = f"{file_id} {target.key}"
        if _CHOICES_FOR_TARGET not in st.session_state or st.session_state[_CHOICES_FOR_TARGET].file_id != key:
            st.session_state[_CHOICES_FOR_TARGET] = Choices(key, source.name)
        return st.session_state[_CHOICES_FOR_TARGET]
    last: Choices | None = st.session_state.get(_CHOICES)
    if last is None or last.file_id != file_id:
        st.session_state[_CHOICES] = Choices(file_id, source.name, inherited=_inherited(source, file_id, last))
    return st.session_state[_CHOICES]


def _inherited(source: Upload, file_id: str, last: Choices | None) -> Options:
    """The choices made for the last upload if this one corrects it, or else for a kept file of this name."""
    if last is not None:
        options, columns = _carried(source, file_id, last.options)
        if last.file_name == source.name or (columns and set(columns) == set(last.columns)):
            return options
    return _carried(source, file_id, catalogue.options_for(source.name))[0]


def _carried(source: Upload, file_id: str, options: Options) -> tuple[Options, list[str]]:
    """Those of the options that fit this file, and its columns under them."""
    # A corrected file may have been saved in another encoding, or without the other sheets.
    for dropped in ((), ("sheet",), ("sheet", "encoding")):
        tried = {name: value for name, value in options.items() if name not in dropped}
        with suppress(MccfError):
            tables = _tables(source, ReadOptions.of(_of_the_file(tried)), file_id, json.dumps(_of_the_file(tried)))
            table = choose_sheet(tables, ReadOptions(sheet=tried.get("sheet")))
            return fitting(tried, table), _names(table)
    return options, []  # they wait for a file that opens


def _names(table: Table) -> list[str]:
    return [column.name for column in table.columns]


def _names_having(reading: _Reading, role: str) -> list[str]:
    if reading.table is None or reading.roles is None:
        return []
    return [column.name for column in reading.table.columns if reading.roles.role_of(column) == role]


def _show_problem(error: MccfError | None, choices: Choices) -> None:
    if isinstance(error, Questions):
        _ask(error.questions, choices)
    else:
        problem(error)


def _ask(questions: tuple[Question, ...], choices: Choices) -> None:
    st.info(f"{counted(len(questions), 'question')} before this file can be used.", icon=":material/help:")
    for number, question in enumerate(questions):
        with st.container(border=True):
            st.markdown(in_page_words(without_advice(question.text) if question.answers else question.text))
            show_examples(question.examples)
            with st.container(horizontal=True):
                for position, answer in enumerate(question.answers):
                    st.button(
                        plain(answer.label),
                        key=f"answer {number} {position} {choices.version}",
                        on_click=choices.choose,
                        args=[overlaid(choices.options, answer.options)],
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
        ratings = _with_items(responses.ratings, items, (choices.file_id, json.dumps(choices.options), items_id))
    except MccfError as error:
        problem(error)
    else:
        _offer(replace(responses, ratings=ratings), target, choices, items_id)


def _offer(responses: Responses, target: Target | None, choices: Choices, items_id: str = "") -> None:
    _show_summary(responses.ratings)
    if target is None:
        offer_to_keep(responses)
        return
    key = (choices.file_id, json.dumps(choices.options), items_id)
    change = planned(target, responses, choices.options, key)
    if isinstance(change, MccfError):
        _show_problem(change, choices)
    else:
        offer_change(change, repr(key))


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


def _following(given: Options, target: Target | None) -> ReadOptions:
    options = ReadOptions.of(reading_options(given))
    return options if target is None else options.following(target.kept.responses.ratings.recipe)


def _of_the_file(given: Options) -> Options:
    """The options that decide a file's cells."""
    return {name: given[name] for name in ("encoding", "header", "sheet") if name in given}


@st.cache_resource(max_entries=2, show_spinner="Reading the ratings")
def _read(_source: Upload, _target: Target | None, file_id: str, options_as_json: str) -> _Reading:
    given = json.loads(options_as_json)
    kept = None if _target is None else _target.kept.responses.ratings
    reading = _Reading()
    try:
        with naming(_source):
            options = _following(given, _target)
            tables = _tables(_source, options, file_id, json.dumps(_of_the_file(given)))
            reading.sheets = list(tables)
            reading.table = choose_sheet(tables, options)
            reading.roles = find_roles(reading.table, options)
            reading.responses = catalogue.responses_in(reading.table, _source.name, options, kept)
    except MccfError as error:
        reading.error = error
    return reading


@st.cache_resource(max_entries=1, show_spinner="Reading the file")
def _tables(_source: Upload, _options: ReadOptions, file_id: str, options_as_json: str) -> dict[str, Table]:
    return open_sheets(_source, _options)


@st.cache_resource(max_entries=1, show_spinner="Reading the items")
def _with_items(_ratings: Ratings, _items: Upload, key: tuple[str, ...]) -> Ratings:
    return with_items(_ratings, _items, ReadOptions())
