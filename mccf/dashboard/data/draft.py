"""An upload that is not kept yet. Unlike Streamlit's uploader, it outlasts a visit to another page and a reload."""

from collections import OrderedDict
from dataclasses import dataclass, field
from uuid import uuid4

import streamlit as st

from mccf.dashboard.data.choices import Choices
from mccf.dashboard.shared import url
from mccf.dashboard.shared.text import plain
from mccf.data.reading.files import Upload

_MOST_DRAFTS = 4  # that the server holds for reloads, each with its files in memory
_DRAFT = "upload"  # in the session, and in the URL


@dataclass
class Draft:
    """The files in the upload form, by their field, and the user's choices about them."""

    token: str = field(default_factory=lambda: uuid4().hex)
    files: dict[str, Upload] = field(default_factory=dict)
    file_ids: dict[str, str] = field(default_factory=dict)
    choices: Choices | None = None
    choices_for_target: Choices | None = None  # if the file is for a kept data set


def current_draft() -> Draft:
    """Return the session's draft, or after a reload the one that the URL names."""
    if _DRAFT not in st.session_state:
        st.session_state[_DRAFT] = _drafts().get(url.value(_DRAFT) or "") or Draft()
    return st.session_state[_DRAFT]


def file_field(draft: Draft, name: str, label: str, help: str) -> None:
    """Show an uploader, and hold its file in the draft. Where the uploader has forgotten it, say that it is there."""
    key = f"{name} file {draft.token}"

    def on_change() -> None:
        file = st.session_state[key]
        if file is None:
            _forget(draft, name)
            return
        draft.files[name] = Upload(file.name, file.getvalue())
        draft.file_ids[name] = file.file_id
        _remember(draft)

    is_empty = st.file_uploader(label, help=help, key=key, on_change=on_change) is None
    if is_empty and name in draft.files:
        with st.container(horizontal=True, vertical_alignment="center"):
            st.caption(plain(draft.files[name].name))
            st.button("Remove", key=f"forget {name}", type="tertiary", on_click=_forget, args=[draft, name])


def discard_files() -> None:
    """Empty the form, once its file is kept. The choices stay, for a corrected file to inherit."""
    draft = current_draft()
    _drafts().pop(draft.token, None)
    st.session_state[_DRAFT] = Draft(choices=draft.choices)


def _forget(draft: Draft, name: str) -> None:
    draft.files.pop(name, None)
    draft.file_ids.pop(name, None)


def _remember(draft: Draft) -> None:
    drafts = _drafts()
    drafts[draft.token] = draft
    drafts.move_to_end(draft.token)
    while len(drafts) > _MOST_DRAFTS:
        drafts.popitem(last=False)
    url.update({_DRAFT: [draft.token]})


@st.cache_resource
def _drafts() -> OrderedDict[str, Draft]:
    return OrderedDict()
