"""Bring a file of ratings: a preview, the column roles that were found, and a way to correct them."""

from typing import Any

import streamlit as st

from mccf.dashboard.shared.text import in_page_words, plain, problem
from mccf.dashboard.shared.workspace import switch_to
from mccf.data.datasets import catalogue
from mccf.data.ratings import Ratings
from mccf.data.reading.files import Upload, open_tables
from mccf.data.reading.options import DATE_ORDERS, NO_COLUMN, ReadOptions
from mccf.data.reading.reader import naming, ratings_from_table, with_items
from mccf.data.reading.roles import ROLES
from mccf.data.reading.sheets import choose_sheet
from mccf.data.reading.table import Table
from mccf.data.side_roles import SIDE_ROLES
from mccf.data.summary import left_out
from mccf.errors import MccfError


def upload_form() -> None:
    left, right = st.columns(2)
    file = left.file_uploader("Ratings", help="CSV, TSV, Excel, Parquet, JSON Lines or .inter, with a row a rating.")
    items = right.file_uploader(
        "Item names and attributes (optional)", help="A row an item: its id, a name, and any attributes."
    )
    if file is None:
        st.caption("A row a rating: who rated, what, the overall rating, and a column for each criterion.")
        return
    verdict = st.container()  # above the preview and the fields, which most files don't need
    try:
        source = Upload(file.name, file.getvalue())
        with naming(source):
            table = _choose_table(source, file.file_id)
            if table is None:
                return
            st.dataframe(table.preview(), hide_index=True)
            options = _options(table, file.name, f"{file.file_id} {st.session_state.get(f'sheet {file.file_id}')}")
            ratings = ratings_from_table(table, options, file.name)
        if items is not None:
            ratings = with_items(ratings, Upload(items.name, items.getvalue()), ReadOptions())
    except MccfError as error:
        with verdict:
            problem(error)
        return
    with verdict:
        _offer_to_keep(ratings)


def _offer_to_keep(ratings: Ratings) -> None:
    about = ratings.about
    criteria = plain(", ".join(ratings.criteria) or "none")
    st.success(
        f"Read {len(ratings):,} ratings from {ratings.n_users:,} {about.user_noun}s "
        f"on {ratings.n_items:,} {about.item_noun}s, on a scale of {ratings.scale}. Criteria: {criteria}."
    )
    show_left_out(ratings)
    if st.button("Keep and use this data set", type="primary"):
        st.session_state["uploads kept"] = st.session_state.get("uploads kept", 0) + 1
        switch_to(catalogue.keep(ratings))


def show_left_out(ratings: Ratings) -> None:
    sentences = left_out(ratings)
    if sentences:
        st.caption("\n".join(f"- {in_page_words(sentence)}" for sentence in sentences))


def _choose_table(source: Upload, key: str) -> Table | None:
    encoding = ""
    if not source.name.lower().endswith((".xlsx", ".xls", ".ods", ".parquet")):
        about = "Only if names look garbled: cp1251, gbk, shift_jis, ..."
        encoding = st.text_input("Encoding", placeholder="From the file", help=about, width=300)
    tables = _tables(source, encoding.strip() or None, key)
    if len(tables) == 1:
        return next(iter(tables.values()))
    try:
        found = list(tables.values()).index(choose_sheet(tables, ReadOptions()))
    except MccfError:
        found = None
    sheet = st.selectbox("Sheet", list(tables), found, placeholder="Which sheet holds the ratings?", key=f"sheet {key}")
    return None if sheet is None else tables[sheet]


def _options(table: Table, name: str, key: str) -> ReadOptions:
    """A field left empty is worked out from the file, and shows what was found."""
    given = _given(
        {
            option: st.session_state.get(f"{option} {key}")
            for option in (*ROLES, *SIDE_ROLES, "criteria", "scale", "missing", "levels", "dates")
        }
    )
    try:
        found: Ratings | None = ratings_from_table(table, ReadOptions.of(given), name)
    except MccfError:
        found = None
    names = list(dict.fromkeys(column.name for column in table.columns if column.name))
    for column, role in zip(st.columns(4), ROLES, strict=True):
        hint = f"Found: {found.about.roles.get(role, NO_COLUMN)}" if found else "Choose a column"
        choices = names if role == "overall" else [*names, NO_COLUMN]
        column.selectbox(role.capitalize(), choices, None, placeholder=hint, key=f"{role} {key}")
    hint = f"Found: {', '.join(found.criteria) or NO_COLUMN}" if found else "Choose columns"
    st.multiselect("Criteria", [*names, NO_COLUMN], placeholder=hint, key=f"criteria {key}")
    for column, (option, side_role) in zip(st.columns(len(SIDE_ROLES)), SIDE_ROLES.items(), strict=True):
        column.multiselect(option.capitalize(), names, placeholder="None", help=side_role.help, key=f"{option} {key}")
    columns = st.columns(4)
    columns[0].text_input("Scale", placeholder=f"Found: {found.scale}" if found else "1 to 5", key=f"scale {key}")
    columns[1].text_input("Missing", placeholder="-1, 99", help="Values that mean unrated.", key=f"missing {key}")
    columns[2].text_input(
        "Levels", placeholder="Poor, Fair, Good", help="Worded answers, from worst to best.", key=f"levels {key}"
    )
    columns[3].selectbox("Dates", DATE_ORDERS, None, placeholder="From the file", key=f"dates {key}")
    return ReadOptions.of(given)


def _given(fields: dict[str, Any]) -> dict[str, Any]:
    given = {name: value for name, value in fields.items() if value}
    for name in given.keys() & {"scale", "missing", "levels"}:
        text = given[name].replace(" to ", ",") if name == "scale" else given[name]
        given[name] = [part.strip() for part in text.split(",") if part.strip()]
    if "criteria" in given:
        given["criteria"] = [name for name in given["criteria"] if name != NO_COLUMN]
    return given


@st.cache_resource(max_entries=1, show_spinner="Reading the file")
def _tables(_source: Upload, encoding: str | None, key: str) -> dict[str, Table]:
    return open_tables(_source, encoding)
