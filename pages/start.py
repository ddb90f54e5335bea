"""The Start page: what the data holds, and a first answer to each of the three main questions."""

import streamlit as st

from mccf.dashboard.shared.navigation import link, page
from mccf.dashboard.shared.text import plain, problem
from mccf.dashboard.shared.workspace import workspace
from mccf.dashboard.start import best_method, first_to_fix, sample_list, train_button
from mccf.errors import MccfError, counted

with page("What can multi-criteria ratings tell you?"):
    space = workspace()
    ratings = space.ratings
    about = ratings.about
    criteria = "1 criterion" if len(ratings.criteria) == 1 else f"{len(ratings.criteria) or 'no'} criteria"
    st.markdown(
        f"**{plain(about.title)}** has {counted(len(ratings), 'rating')} with {criteria}. "
        "mccf compares recommenders on them, makes personal lists, and finds what to improve."
    )
    cards = {
        "Which method is best?": best_method,
        "What should they try next?": sample_list,
        "What should be fixed first?": first_to_fix,
    }
    with st.container():
        if ratings.has_overall:
            train_button(space)
            if ratings.is_implicit:
                del cards["What should be fixed first?"]
        else:
            st.info("It has no overall rating, which training needs. If a column holds it, upload the file again.")
            cards = {"Which criteria score lowest?": first_to_fix}
    columns = st.container(key="glance").columns(len(cards), border=True, gap="xsmall")
    with st.container(horizontal=True):
        link("data", "Upload your own ratings", section="upload")
        link("paper", "See how the paper's model works")
        link("online", "Watch models learn from a stream")
    # The frame comes first, since large results and models take a while to load.
    for column, title in zip(columns, cards, strict=True):
        column.subheader(title, anchor=False)
    for column, draw_card in zip(columns, cards.values(), strict=True):
        with column:
            try:
                draw_card(space)
            except MccfError as error:
                problem(error)
