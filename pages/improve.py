import streamlit as st

from mccf.advice.attributes import item_table
from mccf.advice.improve import improve
from mccf.dashboard import guest
from mccf.dashboard.navigation import page
from mccf.dashboard.text import chart, plain, table
from mccf.dashboard.workspace import IN_URL, workspace
from mccf.data.about import criterion_label
from mccf.report.advice_tables import improvement_grid
from mccf.report.figures.advice import importance_chart, trend_chart

with page("What should we improve first?"):
    space = workspace()
    noun, items = space.ratings.about.item_noun, space.remember(item_table)
    item, where, peers = None, None, None
    if len(items) > 1:
        scopes = [f"One {noun}", *["A group"] * (items.shape[1] > 1), "All of them"]
        scope = st.segmented_control(
            "For", scopes, default=scopes[0], required=True, label_visibility="collapsed", key="scope", **IN_URL
        )
        if scope == scopes[0]:
            labels = guest.searched_items(space)
            shared = [name for name, values in items.iloc[:, 1:].items() if values.dtype.kind != "f"]
            left, right = st.columns(2) if shared else (st.container(), None)
            item = left.selectbox(noun.capitalize(), labels, format_func=labels.__getitem__, key="item", **IN_URL)
            if right:
                peers = right.selectbox(
                    "Peers have the same",
                    shared,
                    None,
                    format_func=criterion_label,
                    placeholder=f"All other {noun}s are peers",
                    key="peers",
                    **IN_URL,
                )
        elif scope == "A group":
            where = guest.filters(items)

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
