"""Choose a kept data set for an upload, see what appending or replacing would do, and then do it."""

from dataclasses import dataclass, fields

import streamlit as st

from mccf.api.appending import Change, KeptDataSet, apply, plan_append, plan_replacement
from mccf.dashboard.data.choices import Keywords
from mccf.dashboard.data.data_sets import open_with_news
from mccf.dashboard.shared import widgets
from mccf.dashboard.shared.text import in_page_words, plain, problem
from mccf.data.datasets import catalogue
from mccf.data.datasets.joining import Decisions
from mccf.data.datasets.responses import Responses
from mccf.data.reading.options import ReadOptions
from mccf.errors import MccfError
from mccf.storage.files import file_version

_DECISIONS = [decision.name for decision in fields(Decisions)]


@dataclass(frozen=True)
class Target:
    """The data set that an upload is for."""

    kept: KeptDataSet
    is_replaced: bool

    @property
    def key(self) -> str:
        """A text that changes whenever the data set, its version or the kind of change does."""
        return repr((self.kept.name, self.kept.folder, self.kept.version, self.is_replaced))


def choose_target() -> Target | None:
    """Ask which data set the upload is for. Return None if it is to become one of its own."""
    uploads = {name: entry for name, entry in catalogue.entries().items() if entry.origin == "upload"}
    if not uploads:
        return None
    with st.container(horizontal=True, vertical_alignment="bottom"):
        labels = {name: entry.label for name, entry in uploads.items()}
        name = widgets.select("append_to", "Or append to", labels, placeholder="No other data set", width=300)
        if name is None:
            return None
        ways = {"append": "Add its new rows", "replace": "Replace the old rows"}
        way = widgets.segments("append_how", "With this file", ways)
    path = uploads[name].path
    version = repr((path, path and file_version(path)))
    return Target(_open_data_set(name, version), is_replaced=way == "replace")


def reading_options(options: Keywords) -> Keywords:
    """Return the options without the answers to an append's own questions."""
    return {name: value for name, value in options.items() if name not in _DECISIONS}


@st.cache_resource(max_entries=1, show_spinner="Comparing the file with the data set")
def plan_change(_target: Target, _export: Responses, _options: Keywords, key: tuple[str, ...]) -> Change | MccfError:
    """Plan the append or replacement, or return the error that stops it. `key` stands for the other arguments."""
    options = ReadOptions.of(reading_options(_options))
    kept = _target.kept
    try:
        if _target.is_replaced:
            return plan_replacement(kept, _export, options, kept.responses.ratings.recipe.min_ratings)
        decisions = Decisions(**{name: _options[name] for name in _DECISIONS if name in _options})
        return plan_append(kept, _export, options, decisions)
    except MccfError as error:
        return error


def offer_change(change: Change, key: str) -> None:
    """Show a change and a button to apply it. The button's key holds the plan's, so it can apply no other."""
    st.info(in_page_words(change.summary(is_done=False)), icon=":material/preview:")
    show_examples(change.examples)
    label = "Replace and use" if change.is_replacement else "Append and use"
    if not st.button(label, type="primary", disabled=change.changes_nothing, key=f"apply {key}"):
        return
    try:
        apply(change)
    except MccfError as error:
        problem(error)
    else:
        open_with_news(change.before.name, change.summary(is_done=True))


def show_examples(examples: list[str] | tuple[str, ...]) -> None:
    """List example rows, if there are any."""
    if examples:
        st.markdown("\n".join(f"- {plain(example)}" for example in examples))


@st.cache_resource(max_entries=1, show_spinner="Opening the data set")
def _open_data_set(name: str, version: str) -> KeptDataSet:
    return KeptDataSet.open(name)
