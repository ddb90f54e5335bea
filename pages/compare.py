from dataclasses import asdict
from functools import partial

import streamlit as st

from mccf.dashboard import widgets
from mccf.dashboard.activity import results_or_button
from mccf.dashboard.compare_tabs import TABS, with_outside_rows
from mccf.dashboard.controls import view_controls
from mccf.dashboard.navigation import page
from mccf.dashboard.text import plain, table
from mccf.dashboard.workspace import MANY_RATINGS, workspace
from mccf.report.tables import headline, main_grid

with page("Which method is best?"):
    if stored := results_or_button(workspace()):
        results = with_outside_rows(stored)
        answer = st.container()
        view = view_controls(results)
        place = st.empty()
        if len(results.ratings) > MANY_RATINGS:  # the figures are ready seconds before their tests
            place.html(main_grid(results, view, tested=False).html())
        answer.markdown(plain(headline(results, view)))
        grid = main_grid(results, view)
        with place.container():
            table(grid, "results", lambda: results.table(**asdict(view)).reset_index())
        widgets.tabs("tab", {title: partial(draw, results, view) for title, draw in TABS.items()})
