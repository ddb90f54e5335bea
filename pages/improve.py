import streamlit as st

from mccf.dashboard.recommend import questions as guest
from mccf.dashboard.shared import url, widgets
from mccf.dashboard.shared.navigation import page
from mccf.dashboard.shared.text import chart, plain, table
from mccf.dashboard.shared.workspace import workspace
from mccf.data.about import criterion_label
from mccf.data.attributes import item_table
from mccf.insight.improve import improve, peer_attributes
from mccf.report.advice_tables import improvement_grid
from mccf.report.figures.advice import importance_chart, trend_chart

with page("What should we improve first?"):
    space = workspace()
    noun = space.ratings.about.item_noun
    items = space.remember(item_table)
    item = None
    where = None
    peers = None
    if len(items) > 1:
        scopes = {"one": f"One {noun}", "group": "A group", "all": "All of them"}
        if items.shape[1] == 1:
            del scopes["group"]
        scope = widgets.segments("scope", "For", scopes, label_visibility="collapsed")
        if scope == "one":
            labels = guest.item_options(space, url.values("item"))
            shared = {name: criterion_label(name) for name in peer_attributes(items)}
            with st.container(horizontal=True):
                item = widgets.select("item", noun.capitalize(), labels)
                if shared:
                    everyone = f"All other {noun}s are peers"
                    peers = widgets.select("peers", "Peers have the same", shared, placeholder=everyone)
            if item is None:
                st.info(f"No {noun} matches this search.")
                st.stop()
        elif scope == "group":
            where = guest.filters(items, noun)

    found = space.remember(improve, item, where, peers)
    st.markdown(f"**{plain(found.advice)}**")
    st.caption(plain(" ".join([f"From {found.reviews:,} reviews.", *found.notes])))
    if found.table["importance"].notna().any():
        chart(importance_chart(found.table, space.ratings.criteria))
        st.caption(
            "What lies to the upper left matters much and scores low. Lines are 95% intervals, "
            "a hollow marker is the peers' score, and the dotted line is an even share of importance."
        )
    table(improvement_grid(found), "improve", lambda: found.table)
    if len(found.over_time) > 1:
        st.subheader("Over time", anchor=False)
        chart(trend_chart(found.over_time))
