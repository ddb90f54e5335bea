"""The Train page: choose what to train, and watch its jobs."""

from functools import partial

import streamlit as st

from mccf.dashboard.shared.activity import show_cautions, show_failures, watch
from mccf.dashboard.shared.navigation import page
from mccf.dashboard.shared.text import in_page_words, problem
from mccf.dashboard.shared.workspace import workspace
from mccf.dashboard.train.cache import cache_view
from mccf.dashboard.train.job_grid import draw_jobs
from mccf.dashboard.train.plan_form import draw_tuning_cost, keep_edits, plan_form
from mccf.data.overall import check_overall
from mccf.errors import MccfError

with page("How is training going?"):
    space = workspace()
    check_overall(space.ratings, "Training")
    plan = None
    try:
        methods = st.container()
        actions = st.container(horizontal=True, vertical_alignment="bottom", key="train-controls")
        plan = plan_form(space, methods, actions)
        experiment = space.experiment_for(plan)
        with st.container():
            draw_tuning_cost(experiment, space.all_jobs(experiment), space.store)
        with actions:
            clicked = st.button(
                "Train",
                type="primary",
                icon=":material/play_arrow:",
                disabled=not plan.methods,
                help="Only what is missing is trained.",
            )
        with st.container(horizontal=True):
            if experiment.slow_fit_warnings:
                show_cautions(experiment, space.store.statuses(experiment.all_jobs))
            show_failures(experiment, experiment.refusals)
        keep_edits(space, plan)
        if clicked:
            space.adopt(plan)
            st.rerun()
    except MccfError as error:
        problem(error)

    if space.plan.min_ratings > 1:
        dense_core_note = space.experiment.ratings.about.notes[-1]
        st.caption(in_page_words(dense_core_note))
    jobs = {job.key: job for job in [*space.store.queued(), *space.all_jobs()]}
    watch(list(jobs.values()), partial(draw_jobs, space, plan), each_result=False)

    section = st.expander("What the cache holds", key="cache", on_change="rerun")
    if section.open:
        with section:
            cache_view(space.store)
