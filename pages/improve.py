from dataclasses import replace
from functools import partial

import streamlit as st

from mccf.dashboard.improve.opening import opening
from mccf.dashboard.improve.own_themes import undo_on_failure
from mccf.dashboard.improve.questions import answer, ask, split_asked
from mccf.dashboard.improve.tabs import TABS, titles
from mccf.dashboard.improve.take_away import documents
from mccf.dashboard.shared import widgets
from mccf.dashboard.shared.navigation import page
from mccf.dashboard.shared.workspace import workspace

with page("What should we improve first?"):
    space = workspace()
    row = st.container(horizontal=True, vertical_alignment="center", key="improve-controls")
    question = ask(space, row, st.container())
    with undo_on_failure(question.words):
        found = space.remember(answer, question)
        with row:
            with_split = replace(question, by=split_asked(space, question))
            documents(found.file_stem, partial(answer, space.ratings, with_split))
        opening(space, found)
    if not found.is_hidden:
        widgets.tabs("tab", {title: partial(TABS[title], space, question, found) for title in titles(found)})
