import streamlit as st

from mccf.dashboard.data import show_left_out, upload_form
from mccf.dashboard.data_sets import manage, show_news
from mccf.dashboard.shared import url
from mccf.dashboard.shared.navigation import link, page
from mccf.dashboard.shared.public_data import has_news, offer, offer_local_copy
from mccf.dashboard.shared.text import chart, plain
from mccf.dashboard.shared.workspace import switch_to, workspace
from mccf.data import summary
from mccf.data.datasets import catalogue
from mccf.report.figures import data as figures

with page("What is in the data?"):
    space = workspace()
    show_news()
    ratings = space.ratings
    about = space.ratings.about
    facts = space.remember(summary.describe)
    tiles = {
        "Ratings": f"{len(ratings):,}",
        f"{about.user_noun.capitalize()}s": f"{ratings.n_users:,}",
        f"{about.item_noun.capitalize()}s": f"{ratings.n_items:,}",
        "Criteria": str(len(ratings.criteria)),
        "Sparsity": f"{facts['sparsity']:.2%}",
    }
    with st.container(horizontal=True):
        for label, value in tiles.items():
            st.metric(
                label, value, border=True, help="The share of pairs with no rating." if label == "Sparsity" else None
            )
    kept = {"unrated_cells": "unrated criteria cells", "repeats": "repeat ratings", "anonymous": "anonymous ratings"}
    if counts := [f"{facts[key]:,} {words}" for key, words in kept.items() if facts[key]]:
        st.caption(f"Kept, with {', '.join(counts)}.")
    if about.credit and not about.synthetic:
        st.caption(plain(about.credit))
    show_left_out(ratings)

    if st.session_state.get("uploads kept"):
        with st.container(horizontal=True):
            link("improve", "See what to improve")
            if ratings.has_overall:
                link("compare", "Find the best method")

    # A new key folds the form away once its data set has been kept.
    key = f"upload {st.session_state.get('uploads kept')}"
    with st.expander("Bring your own ratings", url.value("upload") == "open", icon=":material/upload:", key=key):
        upload_form()
    is_open = has_news() or bool(url.value("copy_of"))
    with st.expander("Get a public data set", is_open, icon=":material/cloud_download:"):
        for name, entry in catalogue.entries().items():
            if entry.origin == "public" and offer(name):
                switch_to(name)
        offer_local_copy()
    with st.expander("Rename or remove a data set", bool(url.value("manage")), icon=":material/folder_managed:"):
        manage()

    left, right = st.columns(2, gap="medium")
    with left:
        st.subheader("How people rate", anchor=False)
        chart(figures.shares_heat_map(space.remember(summary.distributions)))
    with right:
        st.subheader("How the criteria move together", anchor=False)
        if len(ratings.criteria) + ratings.has_overall > 1:
            chart(figures.correlation_heat_map(space.remember(summary.correlations)))
        elif ratings.criteria:
            st.info("This data has one criterion and no overall rating, so there is nothing to set it against.")
        else:
            st.info("This data has no criteria. The single-rating methods still run on it.")
    st.subheader(f"How much each {about.user_noun} rates", anchor=False)
    chart(figures.count_bars(space.remember(summary.users_by_history), "Ratings", f"{about.user_noun.capitalize()}s"))
