"""The Data page: look at the open data set, upload one, fetch a public one, or manage those that are kept."""

import streamlit as st

from mccf.dashboard.data.data_sets import HAS_UPLOADED, show_data_sets, show_news
from mccf.dashboard.data.overview import show_overview
from mccf.dashboard.data.upload import show_upload_form
from mccf.dashboard.shared import widgets
from mccf.dashboard.shared.navigation import link, page
from mccf.dashboard.shared.public_data import is_fetching, offer, offer_local_copy
from mccf.dashboard.shared.workspace import switch_to, workspace
from mccf.data.datasets import catalogue

_SECTIONS = {
    "overview": "At a glance",
    "upload": "Bring your own ratings",
    "public": "Get a public data set",
    "manage": "Rename, undo or remove",
}

with page("What is in the data?"):
    space = workspace()
    show_news()
    first_section = "public" if is_fetching() else "overview"
    overview, upload, public, managing = widgets.lasting_tabs("section", _SECTIONS, first_section)
    with overview:
        if st.session_state.get(HAS_UPLOADED):
            with st.container(horizontal=True):
                link("improve", "See what to improve")
                if space.ratings.has_overall:
                    link("compare", "Find the best method")
        show_overview(space)
    with upload:
        show_upload_form()
    with public:
        for name, entry in catalogue.entries().items():
            if entry.origin == "public" and offer(name):
                switch_to(name)
        offer_local_copy()
    with managing:
        show_data_sets()
