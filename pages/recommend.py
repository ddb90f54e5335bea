import streamlit as st

from mccf.dashboard import guest, lists
from mccf.dashboard.controls import threshold_slider
from mccf.dashboard.navigation import page
from mccf.dashboard.text import one_slot, problem
from mccf.dashboard.workspace import IN_URL, workspace
from mccf.errors import MccfError
from mccf.models.registry import METHODS, model_class

with page("What should they try next?"):
    space = workspace()
    noun = space.ratings.about.user_noun
    labels = {name: model_class(name).label for name in METHODS}
    with st.sidebar:
        method = st.selectbox(
            "Method",
            labels,
            list(labels).index(lists.DEFAULT_METHOD),
            format_func=labels.__getitem__,
            key="method",
            **IN_URL,
        )
        rival = st.selectbox(
            "Side by side with",
            labels,
            None,
            format_func=labels.__getitem__,
            placeholder="No other",
            key="rival",
            **IN_URL,
        )
        k = st.slider("Length of the list", 1, 50, 10, key="top", **IN_URL)
        threshold = threshold_slider(space.ratings.scale)

    who = [f"A known {noun}", f"A new {noun}"]
    is_new = (
        st.segmented_control(
            "For", who, default=who[0], required=True, label_visibility="collapsed", key="for", **IN_URL
        )
        == who[1]
    )
    methods = list(dict.fromkeys(filter(None, [method, rival])))
    with one_slot():
        user, rated = (None, guest.new_ratings(space)) if is_new else (guest.known_user(space), None)
        advisors = [advisor for name in methods if (advisor := lists.advisor_or_button(space, name))]
    if not advisors:
        st.stop()
    where = guest.filters(advisors[0].items)

    people = {}
    with one_slot():
        for advisor in advisors:
            try:
                people[advisor] = advisor.person(user, rated)
            except MccfError as error:
                problem(error)
    if not people:
        st.stop()
    # The list comes first, since a narrow window stacks the columns.
    answer, controls = st.columns([4, 1], gap="large") if space.ratings.criteria else (st.container(), st.container())
    with controls:
        weights, minimums = guest.preferences(space, next(iter(people.values())))
    advice = {
        advisor: advisor.advise(person, k, weights=weights, minimums=minimums, where=where, threshold=threshold)
        for advisor, person in people.items()
    }
    first = next(iter(advice))

    views = {"Trade-offs": lambda: lists.trade_offs(first, advice[first])}
    if user is not None:
        views["Past ratings"] = lambda: lists.history(space.ratings, str(user))
        views["Was it right?"] = lambda: lists.was_it_right(space, str(user), methods, threshold)
    views["Take it away"] = lambda: lists.take_away(first, k, where)
    list_tab, *tabs = answer.tabs(["The list", *views], key="view", bind="query-params", on_change="rerun")
    for column, (advisor, own) in zip(list_tab.columns(len(advice), gap="medium"), advice.items(), strict=True):
        with column:
            lists.show_list(advisor, own, threshold, titled=len(methods) > 1)
    for tab, draw in zip(tabs, views.values(), strict=True):
        if tab.open:
            with tab:
                draw()
