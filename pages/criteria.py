import streamlit as st

from mccf.dashboard.criteria import errors_by_criterion, errors_to_come, learned_weights, predicted_against_true
from mccf.dashboard.shared.activity import results_or_button
from mccf.dashboard.shared.navigation import link, page
from mccf.dashboard.shared.workspace import workspace

with page("How well is each criterion predicted?"):
    space = workspace()
    if not space.ratings.criteria:
        st.info("This data has no criteria, only overall ratings.")
        st.stop()
    results = results_or_button(space)
    if results is None or not results.methods_with("criteria"):
        errors_to_come(space.ratings.criteria)
        link("train", "Choose methods")
        st.stop()

    best = errors_by_criterion(results)
    left, right = st.columns(2, gap="medium")
    with left:
        predicted_against_true(results, best)
    with right:
        learned_weights(results)
