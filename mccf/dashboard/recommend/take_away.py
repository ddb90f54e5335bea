"""The Recommend page's last tab: everyone's lists, the fitted models, and the commands that give the same."""

import shlex
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import streamlit as st

from mccf.dashboard.recommend.questions import ListOptions
from mccf.dashboard.shared.text import download, plain
from mccf.data.attributes import filter_texts, matching
from mccf.data.ids import as_text
from mccf.errors import counted
from mccf.experiments.methods import MethodSpec
from mccf.recommend.advisor import Advisor
from mccf.recommend.list_counter import ListCounter
from mccf.report.files import frames_as_bytes
from mccf.report.study.repeat import data_words

_FILE_FORMATS = {"csv": "CSV", "parquet": "Parquet"}
# Up to these, a file is ready in a second or two.
_MOST_PAIRS_UNWATCHED = 10_000_000
_MOST_ROWS_UNWATCHED = 500_000
_PREPARED = "everyone's lists"  # the session's key for the latest file only, since one may be large


def take_away(specs: dict[Advisor, MethodSpec], options: ListOptions) -> None:
    """Draw each method's downloads, and the command that makes the same lists from its saved model."""
    st.caption(
        "Everyone's lists follow the ranking, the filters and the minimums, but not one person's weights. "
        "The command takes the model, and writes lists of any size."
    )
    for advisor, spec in specs.items():
        st.subheader(plain(spec.label), anchor=False)
        order = "-by-rating" if options.rank_by_for(advisor) == "rating" else ""
        lists_name = f"top-{options.k}-{spec.name}{order}"
        model_file = f"{spec.name}.mccf"
        requested_format = None
        with st.container(horizontal=True):
            for file_format in _FILE_FORMATS:
                if _offer_lists(advisor, options, file_format, f"{lists_name}.{file_format}"):
                    requested_format = file_format
            download("The fitted model", partial(_model_as_bytes, advisor), model_file, "secondary")
        if requested_format:
            _prepare_lists(advisor, options, requested_format)
        command = [*_command(advisor, spec, options, model_file), "--output", f"{lists_name}.parquet"]
        st.code(shlex.join(command), "bash", wrap_lines=True)


def _offer_lists(advisor: Advisor, options: ListOptions, file_format: str, file_name: str) -> bool:
    """Draw a download, or first a button that makes the lists. Return whether it was pressed."""
    label = f"top {options.k} as {_FILE_FORMATS[file_format]}"
    if _is_quick(advisor, options) and _everyone_gets_a_list(advisor, options):
        make_lists = partial(_lists_as_bytes, advisor, options, file_format)
        download(f"Everyone's {label}", make_lists, file_name, "secondary")
        return False
    prepared_for, content, note = st.session_state.get(_PREPARED, (None, b"", ""))
    if prepared_for == (advisor, options, file_format):
        megabytes = len(content) / 1e6
        download(f"Save everyone's {label} ({megabytes:,.1f} MB)", lambda: content, file_name, "primary")
        if note:
            st.warning(plain(note))
        return False
    return st.button(f"Make everyone's {label}", key=f"make {file_name}", icon=":material/play_arrow:")


def _is_quick(advisor: Advisor, options: ListOptions) -> bool:
    n_users = len(advisor.user_ids)
    return n_users * len(advisor.items) <= _MOST_PAIRS_UNWATCHED and n_users * options.k <= _MOST_ROWS_UNWATCHED


def _everyone_gets_a_list(advisor: Advisor, options: ListOptions) -> bool:
    """Return whether that is certain without making the lists."""
    longest_history = 0 if options.include_rated else np.bincount(advisor.ratings.users).max()
    return not options.minimums and matching(advisor.items, options.where).sum() > longest_history


def _prepare_lists(advisor: Advisor, options: ListOptions, file_format: str) -> None:
    """Make the lists under a progress bar, and keep them in the session. Any press or change on the page stops it."""
    total = len(advisor.user_ids)
    everyone = counted(total, advisor.ratings.about.user_noun)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        bar = st.progress(0.0, f"Making lists for {everyone}")
        st.button("Cancel", icon=":material/stop_circle:", key="stop the lists")
    users_done = [0]
    lists = ListCounter(advisor, advisor.everyone(on_users=users_done.append, **options.keywords(advisor)))

    def frames() -> Iterator[pd.DataFrame]:
        for frame in lists:
            done = users_done[-1]
            bar.progress(done / total, f"Made lists for {done:,} of {everyone}")
            yield frame

    content = frames_as_bytes(frames(), file_format)
    st.session_state[_PREPARED] = (advisor, options, file_format), content, lists.note
    st.rerun()


def _command(advisor: Advisor, spec: MethodSpec, options: ListOptions, model_file: str) -> list[str]:
    """Return the words of the command that makes everyone's lists with the page's choices."""
    command = ["mccf", "recommend", *data_words(advisor.ratings.spec), "--model", model_file, "--all"]
    if spec.reference != spec.name:
        command += ["--method", spec.reference]
    if options.rank_by_for(advisor) == "rating":
        command += ["--rank-by", "rating"]
    for condition in filter_texts(options.where):
        command += ["--where", condition]
    for criterion, minimum in options.minimums.items():
        command += ["--min", f"{criterion}={as_text(minimum)}"]
    if options.include_rated:
        command.append("--include-rated")
    return [*command, "--k", str(options.k)]


def _lists_as_bytes(advisor: Advisor, options: ListOptions, file_format: str) -> bytes:
    return frames_as_bytes(advisor.everyone(**options.keywords(advisor)), file_format)


def _model_as_bytes(advisor: Advisor) -> bytes:
    with TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        path = Path(folder) / "model.mccf"
        advisor.model.save(path)
        return path.read_bytes()
