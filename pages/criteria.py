"""The Criteria page: how well each criterion is predicted."""

import streamlit as st

from mccf.dashboard.criteria import errors_to_come, show_criteria
from mccf.dashboard.shared.activity import results_or_button
from mccf.dashboard.shared.navigation import link, page
from mccf.dashboard.shared.workspace import workspace

with page("How well is each criterion predicted?"):
    space = workspace()
    if not space.ratings.criteria:
        st.info("This data has no criteria, only overall ratings.")
        st.stop()
    comparison = results_or_button(space)
    if comparison is None or not comparison.methods_with("criteria"):
        errors_to_come(space.ratings.criteria)
        link("train", "Choose methods")
    else:
        show_criteria(comparison)
