from dataclasses import asdict
from functools import partial

import streamlit as st

from mccf.dashboard.compare import TABS, with_outside_rows
from mccf.dashboard.shared import widgets
from mccf.dashboard.shared.activity import results_or_button
from mccf.dashboard.shared.controls import config_controls
from mccf.dashboard.shared.navigation import page
from mccf.dashboard.shared.text import plain, table
from mccf.dashboard.shared.workspace import MANY_RATINGS, workspace
from mccf.report.tables import headline, main_grid

with page("Which method is best?"):
    if stored := results_or_button(workspace()):
        results = with_outside_rows(stored)
        answer = st.container()
        config = config_controls(results)
        place = st.empty()
        if len(results.ratings) > MANY_RATINGS:  # the figures are ready seconds before their tests
            place.html(main_grid(results, config, tested=False).html())
        answer.markdown(plain(headline(results, config)))
        grid = main_grid(results, config)
        with place.container():
            table(grid, "results", lambda: results.table(**asdict(config)).reset_index())
        widgets.tabs("tab", {title: partial(draw, results, config) for title, draw in TABS.items()})
