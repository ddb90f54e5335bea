"""The Improve page: what a subject should fix first, and the questions that follow."""

import streamlit as st

from mccf.dashboard.improve.controls import draw_controls, find_improvements
from mccf.dashboard.improve.custom_themes import undo_on_failure
from mccf.dashboard.improve.opening import opening
from mccf.dashboard.improve.tabs import download_menu, question_tabs
from mccf.dashboard.improve.views import saved_menu
from mccf.dashboard.shared.navigation import page
from mccf.dashboard.shared.workspace import workspace

with page("What should we improve first?"):
    space = workspace()
    row = st.container(horizontal=True, vertical_alignment="center", key="improve-controls")
    query = draw_controls(space, row, st.container())
    with undo_on_failure(space.ratings, query.saved.themes | query.words):
        findings = space.remember(find_improvements, query)
        with row:
            saved_menu(space, query, findings)
            download_menu(space, query, findings)
        opening(space, findings)
    if not findings.is_hidden:
        question_tabs(space, query, findings)
