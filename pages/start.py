import streamlit as st

from mccf.dashboard.shared.activity import progress_with_cancel, show_cautions, watch
from mccf.dashboard.shared.navigation import go_to, link, page
from mccf.dashboard.shared.text import plain
from mccf.dashboard.shared.workspace import workspace
from mccf.jobs.store import ACTIVE, State
from mccf.report.tables import headline

with page("What can multi-criteria ratings tell you?"):
    space = workspace()
    about = space.ratings.about
    st.markdown(
        "People rate a hotel on value, rooms and location, as well as overall. **mccf** trains recommenders on such "
        "ratings, compares them with each other and with a published paper, and turns them into advice."
    )
    box = st.container(border=True)  # filled last, since large results take a while to load
    st.subheader("Or start from your question", anchor=False)
    link("data", "What do my own ratings say? Upload a sheet", upload="open")
    link("paper", "Does the paper reproduce? Get its tables for a manuscript")
    link("recommend", f"Which {about.item_noun} suits this {about.user_noun}, or me?")
    link("improve", f"What should this {about.item_noun} improve first?")
    link("online", "How fast do models learn from a stream of events?")
    with box:
        criteria = len(space.ratings.criteria)
        st.markdown(f"**{plain(about.title)}**: {len(space.ratings):,} ratings with {criteria} criteria.")
        if not space.ratings.has_overall:
            st.markdown("It has no overall rating, which training needs. If a column holds it, upload the file again.")
            link("improve", "See the criteria's scores")
            st.stop()
        experiment = space.experiment
        statuses = watch(experiment.all_jobs, progress_with_cancel)
        results = space.results()
        if results.runs:
            st.markdown(plain(headline(results, results.config())))
            link("compare", "See the comparison")
        if any(status.state not in (State.DONE, *ACTIVE) for status in statuses):
            show_cautions(experiment, statuses)
            label = f"Train {len(experiment.able)} methods on {experiment.split.folds} folds"
            if st.button("Train the rest" if results.runs else label, type="primary", icon=":material/play_arrow:"):
                space.adopt(space.plan)
                go_to("train")
