import pandas as pd
import streamlit as st

from mccf.dashboard.shared import widgets
from mccf.dashboard.shared.activity import results_or_button
from mccf.dashboard.shared.navigation import link, page
from mccf.dashboard.shared.text import chart, frame_table, plain
from mccf.dashboard.shared.workspace import workspace
from mccf.data.about import criterion_label
from mccf.evaluation import slices
from mccf.paper import published
from mccf.paper.tables import is_comparable
from mccf.report.figures import results as figures
from mccf.report.tables import caption, criteria_table, so_far

with page("How well is each criterion predicted?"):
    space = workspace()
    criteria = space.ratings.criteria
    if not criteria:
        st.info("This data has no criteria, only overall ratings.")
        st.stop()
    results = results_or_button(space)
    if results is None:
        st.stop()
    methods = results.methods_with("criteria")
    if not methods:
        st.info("No method that predicts criteria has finished. DMCCF, Ordinal and Item median do.")
        link("train", "Choose methods")
        st.stop()

    comparable = is_comparable(results)
    errors = criteria_table(results, published.TABLE_5 | {"mean": published.TABLE_5_MEAN} if comparable else None)
    best = int(errors.iloc[: len(methods), -1].fillna(float("inf")).argmin())
    st.markdown(
        f"{plain(so_far(results))} {plain(errors.iloc[best, 0])} predicts the criteria best, "
        f"with a mean MAE of **{errors.iloc[best, -1]:.3f}**."
    )
    chart(
        figures.criteria_errors(
            slices.criteria_by_fold(results.runs), results.labels, published.TABLE_5 if comparable else None
        )
    )
    frame_table(errors, "criteria", caption(results, "MAE over the rated cells, as a mean over folds."))

    left, right = st.columns(2, gap="medium")
    with left:
        st.subheader("Predicted against true", anchor=False)
        with st.container(horizontal=True):
            method = widgets.select("of", "Method", results.labels_of(methods), methods[best])
            column = criteria.index(widgets.select("criterion", "Criterion", {c: criterion_label(c) for c in criteria}))
        truth, predicted = (
            slices.pooled(results.runs[method], name, column) for name in ("criteria_truth", "criteria")
        )
        chart(
            figures.truth_heat_map(
                slices.predicted_against_true(truth, predicted, space.ratings.criteria_scales[column])
            )
        )
        if pd.notna(sameness := slices.criteria_sameness(results.runs[method])):
            st.caption(f"Its predicted criteria correlate at {sameness:.3f}. Near 1, they are one number in disguise.")
    with right:
        st.subheader("What DMCCF's overall network learned", anchor=False)
        if "dmccf" in results.runs:
            weights = pd.DataFrame(run.diagnostics["criteria_weights"] for run in results.runs["dmccf"])
            chart(figures.weight_bars(weights, "Overall stars gained for one star more"))
            st.caption("Averaged over training ratings, with the deviation over folds. Scales are mapped onto 1 to 5.")
        else:
            st.info("This shows once DMCCF has finished a fold.")
