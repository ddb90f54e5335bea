"""The upload form: how a file of ratings was read, the reader's questions, and ways to correct it."""

import json
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial

import streamlit as st

from mccf.dashboard.data.changes import Target, choose_target, offer_change, plan_change, reading_options, show_examples
from mccf.dashboard.data.choices import Choices, Keywords, options_that_fit
from mccf.dashboard.data.columns import show_columns
from mccf.dashboard.data.data_sets import offer_to_keep
from mccf.dashboard.data.draft import Draft, current_draft, file_field
from mccf.dashboard.data.fields import show_fields
from mccf.dashboard.data.overview import show_left_out
from mccf.dashboard.shared.text import download, in_page_words, plain, problem
from mccf.data.datasets import catalogue
from mccf.data.datasets.responses import Responses
from mccf.data.ratings import Ratings
from mccf.data.reading.duplicates import without_duplicates
from mccf.data.reading.files import Upload
from mccf.data.reading.options import PARSING, ReadOptions, checked_recipe, merge_options
from mccf.data.reading.proposal import column_recipes
from mccf.data.reading.questions import Question, Questions
from mccf.data.reading.reader import errors_about, with_items
from mccf.data.reading.roles import Roles, find_roles
from mccf.data.reading.sheets import choose_sheet, open_sheets
from mccf.data.reading.table import Column, TextTable
from mccf.data.recipe import WORDED_NOTE, ColumnRecipe
from mccf.data.recipe_file import parse_recipe, recipe_text
from mccf.errors import MccfError, counted

_CRITERIA_NAMED = 8


@dataclass
class _Attempt:
    """How far a read got. It ends in responses or in an error."""

    sheets: list[str] = field(default_factory=list)
    table: TextTable | None = None
    roles: Roles | None = None
    recipes: dict[Column, ColumnRecipe] = field(default_factory=dict)
    responses: Responses | None = None
    error: MccfError | None = None


def show_upload_form() -> None:
    """Take a file, and show how it reads under the user's choices."""
    draft = current_draft()
    left, middle, right = st.columns(3)
    with left:
        file_field(draft, "ratings", "Ratings", "CSV, TSV, Excel, SPSS, Stata, Parquet or JSON, with a row a rating.")
    with middle:
        file_field(
            draft, "items", "Item names and attributes (optional)", "A row an item: its id, name and attributes."
        )
    with right:
        file_field(
            draft, "recipe", "Recipe (optional)", "One that you saved here, or with mccf data show --save-recipe."
        )
    source = draft.files.get("ratings")
    if source is None:
        st.caption("A row a rating: who rated, what, the overall rating, and a column for each criterion.")
        return
    with st.container():
        target = choose_target()
    choices = _choices_for(draft, target)
    recipe = draft.files.get("recipe")
    attempt = _try_reading(source, recipe, target, choices.file_id, json.dumps(reading_options(choices.options)))
    with st.container():
        if attempt.responses is None:
            _show_problem(attempt.error, choices)
        elif "items" in draft.files:
            _offer_with_items(attempt.responses, draft.files["items"], draft.file_ids["items"], target, choices)
        else:
            _offer(attempt.responses, target, choices)
    with st.container(horizontal=True, vertical_alignment="center"):
        _offer_undo(choices)
        if attempt.responses is not None:
            download("Save the recipe", partial(recipe_text, attempt.responses.ratings.recipe), "recipe.toml")
    with st.expander("More options"):
        show_fields(choices, attempt.sheets, _column_roles(attempt))
    table = attempt.table
    if table is not None and attempt.roles is not None:
        choices.headings = table.headings

        def check(given: Keywords) -> None:
            column_recipes(table, find_roles(table, _read_options(given, recipe, target)))

        with st.container(key="roles"):
            show_columns(table, attempt.roles, attempt.recipes, choices, check)


def _choices_for(draft: Draft, target: Target | None) -> Choices:
    """Return the choices for this upload, starting new ones for a new file, recipe or target."""
    source = draft.files["ratings"]
    key = f"{draft.file_ids['ratings']} {draft.file_ids.get('recipe')}"
    if target is None:
        if draft.choices is None or draft.choices.file_id != key:
            # Earlier choices would overrule a recipe.
            inherited = {} if "recipe" in draft.files else _inherited_options(source, key, draft.choices)
            draft.choices = Choices(key, source.name, inherited=inherited)
        return draft.choices

    # The data set's recipe says how to read the file, and each version of it has questions of its own.
    key = f"{key} {target.key}"
    if draft.choices_for_target is None or draft.choices_for_target.file_id != key:
        draft.choices_for_target = Choices(key, source.name)
    return draft.choices_for_target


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
    criteria = ", ".join(ratings.criteria[:_CRITERIA_NAMED]) or "none"
    if len(ratings.criteria) > _CRITERIA_NAMED:
        criteria += f" and {len(ratings.criteria) - _CRITERIA_NAMED} more"
    who_and_what = f"from {counted(ratings.n_users, about.user_noun)} on {counted(ratings.n_items, about.item_noun)}"
    if ratings.has_overall or ratings.criteria:
        scale = f"on a scale of {ratings.scale}"
        st.success(f"Read {counted(len(ratings), 'rating')} {who_and_what}, {scale}. Criteria: {plain(criteria)}.")
    else:
        st.success(f"Read {counted(len(ratings), 'review')} {who_and_what}, with text and no ratings.")
    # The table below shows each column's reason and levels.
    notes = [note for note in about.notes if not note.startswith(WORDED_NOTE)]
    show_left_out(replace(ratings, about=replace(about, ignored={}, notes=notes)))


def _read_options(given: Keywords, recipe: Upload | None, target: Target | None) -> ReadOptions:
    """Return the options for the reader, which follow the recipe of any target, or else the uploaded one."""
    options = ReadOptions.of(reading_options(given))
    if target is not None:
        return options.with_recipe(target.kept.responses.ratings.recipe)
    return options if recipe is None else options.with_recipe(checked_recipe(parse_recipe(recipe.content, recipe.name)))


def _parsing_options(given: Keywords) -> Keywords:
    """Return the options that decide a file's cells."""
    return {name: given[name] for name in ReadOptions.tagged(PARSING) if name in given}


@st.cache_resource(max_entries=2, show_spinner="Reading the ratings")
def _try_reading(
    _source: Upload, _recipe: Upload | None, _target: Target | None, file_id: str, options_as_json: str
) -> _Attempt:
    """Read as far as possible. Streamlit caches by the arguments with no underscore, which stand for the others."""
    given = json.loads(options_as_json)
    kept = None if _target is None else _target.kept.responses.ratings
    attempt = _Attempt()
    try:
        with errors_about(_source):
            options = _read_options(given, _recipe, _target)
            tables = _parse_file(_source, options, file_id, json.dumps(_parsing_options(given)))
            attempt.sheets = list(tables)
            attempt.table = without_duplicates(choose_sheet(tables, options), options)
            roles = find_roles(attempt.table, options)
            attempt.recipes = column_recipes(attempt.table, roles)
            attempt.roles = roles
            attempt.responses = catalogue.responses_in(attempt.table, _source.name, options, kept)
            with_scales = attempt.responses.ratings.recipe.file_columns
            attempt.recipes = dict(zip(attempt.table.columns, with_scales, strict=True))
    except MccfError as error:
        attempt.error = error
    return attempt


@st.cache_resource(max_entries=1, show_spinner="Reading the file")
def _parse_file(_source: Upload, _options: ReadOptions, file_id: str, options_as_json: str) -> dict[str, TextTable]:
    return open_sheets(_source, _options)


@st.cache_resource(max_entries=1, show_spinner="Reading the items")
def _with_items(_ratings: Ratings, _items: Upload, key: tuple[str, ...]) -> Ratings:
    return with_items(_ratings, _items, ReadOptions())
