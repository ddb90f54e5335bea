"""Uploads of predictions and lists that other tools made on our folds. They last while the browser tab is open."""

from dataclasses import replace
from typing import Any

import streamlit as st

from mccf.dashboard.shared.text import in_page_words, notice, plain
from mccf.data.reading.files import Upload
from mccf.errors import MccfError, listing
from mccf.experiments.comparison import Comparison
from mccf.experiments.outside import outside_runs

_HELP = (
    "Run another tool on the folds from the Export tab, and add a file for each method.\n\n"
    "- **Predictions:** `user`, `item` and `prediction` for each test row.\n"
    "- **Criteria:** add a column named after each criterion.\n"
    "- **Ranked lists:** `user`, `item`, `fold`, and `rank` or `score`."
)


def with_outside_rows(comparison: Comparison) -> Comparison:
    """Draw the uploader, and return the comparison with a row for each file. A refused file only gets a warning."""
    with st.sidebar.expander("Add outside predictions"):
        st.caption(_HELP)
        uploader_key = f"outside {comparison.ratings.digest}"
        files = st.file_uploader("Predictions or ranked lists", accept_multiple_files=True, key=uploader_key)
    if not files:
        return comparison

    # The files are read again only when they or the comparison change.
    inputs = comparison, [file.file_id for file in files]
    if st.session_state.get("outside key") != inputs:
        st.session_state["outside results"] = _add_files(comparison, files)
        st.session_state["outside key"] = inputs
    extended, warnings = st.session_state["outside results"]
    for warning in warnings:
        notice(warning)
    return extended


def _add_files(comparison: Comparison, files: list[Any]) -> tuple[Comparison, list[str]]:
    """Return the comparison with the files that can be read, and warnings in Markdown."""
    outside = {}
    warnings = []
    for file in files:
        left_out = f"**{plain(file.name)} is left out.**"
        if file.name in outside or file.name in comparison.labels:
            warnings.append(f"{left_out} Another row has that name, so rename the file.")
            continue
        try:
            runs = outside_runs(comparison.experiment, Upload(file.name, file.getvalue()))
        except MccfError as error:
            warnings.append(f"{left_out} {in_page_words(error)}")
            continue
        outside[file.name] = runs
        ignored_columns = runs[0].header.get("ignored")
        if ignored_columns:
            warnings.append(plain(f"Ignored in {file.name}: {listing(ignored_columns)}."))

    if outside:
        file_names = {name: name for name in outside}
        comparison = replace(comparison, runs=outside | comparison.runs, files=file_names)
    return comparison, warnings
