import streamlit as st

from mccf.dashboard.recommend import answers as lists
from mccf.dashboard.recommend import questions as guest
from mccf.dashboard.shared import widgets
from mccf.dashboard.shared.controls import threshold_slider
from mccf.dashboard.shared.navigation import page
from mccf.dashboard.shared.text import problem
from mccf.dashboard.shared.workspace import workspace
from mccf.errors import MccfError

with page("What should they try next?"):
    space = workspace()
    noun = space.ratings.about.user_noun
    labels = {name: space.method_spec(name).label for name in space.methods}
    with st.sidebar:
        method = widgets.select("method", "Method", labels, lists.DEFAULT_METHOD)
        rival = widgets.select("rival", "Side by side with", labels, placeholder="No other")
        k = widgets.slider("top", "Length of the list", 1, 50, 10)
        threshold = threshold_slider(space.ratings.scale)

    who = {"known": f"A known {noun}", "new": f"A new {noun}"}
    is_new = widgets.segments("for", "For", who, label_visibility="collapsed", resets=["view"]) == "new"
    methods = list(dict.fromkeys(filter(None, [method, rival])))
    with st.container():
        user, rated = (None, guest.new_ratings(space)) if is_new else (guest.known_user(space), None)
        advisors = {advisor: name for name in methods if (advisor := lists.advisor_or_button(space, name))}
    if not advisors:
        st.stop()
    where = guest.filters(next(iter(advisors)).items)

    people = {}
    with st.container():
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
        weights, minimums = guest.preferences(space, next(iter(people.values())), is_new)
    advice = {
        advisor: advisor.advise(person, k, weights=weights, minimums=minimums, where=where, threshold=threshold)
        for advisor, person in people.items()
    }
    first = next(iter(advice))

    views = {
        "The list": lambda: lists.side_by_side(advice, threshold, titled=len(methods) > 1),
        "Trade-offs": lambda: lists.trade_offs(first, advice[first]),
    }
    if user is not None:
        views["Past ratings"] = lambda: lists.history(space.ratings, str(user))
        views["Was it right?"] = lambda: lists.was_it_right(space, str(user), methods, threshold)
    views["Take it away"] = lambda: lists.take_away(first, space.method_spec(advisors[first]), k, where)
    with answer:
        widgets.tabs("view", views)
