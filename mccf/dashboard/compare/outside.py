"""Uploads of predictions and lists that other tools made on our folds. They are kept until they are removed."""

from dataclasses import replace

import streamlit as st

from mccf.dashboard.shared.text import in_page_words, notice, plain
from mccf.data.reading.files import Upload
from mccf.errors import MccfError, listing
from mccf.experiments.comparison import Comparison
from mccf.experiments.outside import outside_runs
from mccf.storage.uploads import KeptUpload, KeptUploads, kept_predictions

_HELP = (
    "Run another tool on the folds from the Export tab, and add a file for each method.\n\n"
    "- **Predictions:** `user`, `item` and `prediction` for each test row.\n"
    "- **Criteria:** add a column named after each criterion.\n"
    "- **Ranked lists:** `user`, `item`, `fold`, and `rank` or `score`."
)


def with_outside_rows(comparison: Comparison) -> Comparison:
    """Draw the uploader, and return the comparison with a row for each file. A refused file only gets a warning."""
    kept = kept_predictions(comparison.ratings.digest)
    with st.sidebar.expander("Add outside predictions"):
        st.caption(_HELP)
        _take_uploads(kept)
        files = list(kept.by_key().values())
        for file in files:
            label = f"Remove {plain(file.title)}"
            st.button(label, key=f"remove {file.key}", on_click=file.remove, type="tertiary", icon=":material/delete:")
    if not files:
        return comparison

    # The files are read again only when they or the comparison change.
    inputs = comparison, files
    if st.session_state.get("outside key") != inputs:
        st.session_state["outside results"] = _add_files(comparison, files)
        st.session_state["outside key"] = inputs
    extended, warnings = st.session_state["outside results"]
    for warning in warnings:
        notice(warning)
    return extended


def _take_uploads(kept: KeptUploads) -> None:
    """Move what is dropped on the uploader into the cache. A new key then empties the uploader."""
    round_number = st.session_state.get("outside round", 0)
    key = f"outside {round_number}"
    uploads = st.file_uploader("Predictions or ranked lists", accept_multiple_files=True, key=key)
    if uploads:
        for upload in uploads:
            kept.keep(upload.getvalue(), upload.name)
        st.session_state["outside round"] = round_number + 1
        st.rerun()


def _add_files(comparison: Comparison, files: list[KeptUpload]) -> tuple[Comparison, list[str]]:
    """Return the comparison with the files that can be read, and warnings in Markdown."""
    outside = {}
    warnings = []
    for file in files:
        left_out = f"**{plain(file.title)} is left out.**"
        if file.title in comparison.labels:
            warnings.append(f"{left_out} Another row has that name, so rename the file.")
            continue
        try:
            runs = outside_runs(comparison.experiment, Upload(file.title, file.path.read_bytes()))
        except MccfError as error:
            warnings.append(f"{left_out} {in_page_words(error)}")
            continue
        outside[file.title] = runs
        ignored_columns = runs[0].header.get("ignored")
        if ignored_columns:
            warnings.append(plain(f"Ignored in {file.title}: {listing(ignored_columns)}."))

    if outside:
        file_names = {name: name for name in outside}
        comparison = replace(comparison, runs=outside | comparison.runs, files=file_names)
    return comparison, warnings
