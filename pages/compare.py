from dataclasses import asdict
from functools import partial

import streamlit as st

from mccf.dashboard.compare import TABS, with_outside_rows
from mccf.dashboard.compare_lists import list_quality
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
        lists = st.container()
        st.subheader("How good are the predicted ratings?", anchor=False)
        place = st.empty()
        if len(results.ratings) > MANY_RATINGS:  # the figures are ready seconds before their tests
            place.html(main_grid(results, config, results.rating_metrics, tested=False).html())
        answer.markdown(plain(headline(results, config)))
        with lists:
            list_quality(results, config)
        grid = main_grid(results, config, results.rating_metrics)
        with place.container():
            table(grid, "results", lambda: results.table(**asdict(config)).reset_index())
        widgets.tabs("tab", {title: partial(draw, results, config) for title, draw in TABS.items()})
