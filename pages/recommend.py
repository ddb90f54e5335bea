import streamlit as st

from mccf.dashboard.recommend import answers as lists
from mccf.dashboard.recommend import questions as guest
from mccf.dashboard.recommend.take_away import take_away
from mccf.dashboard.shared import widgets
from mccf.dashboard.shared.controls import threshold_slider
from mccf.dashboard.shared.fitted import DEFAULT_METHOD, advisor_or_button
from mccf.dashboard.shared.navigation import page
from mccf.dashboard.shared.text import problem
from mccf.dashboard.shared.workspace import workspace
from mccf.data.overall import check_overall
from mccf.errors import MccfError

with page("What should they try next?"):
    space = workspace()
    check_overall(space.ratings, "Recommending")
    noun = space.ratings.about.user_noun
    labels = {name: space.method_spec(name).label for name in space.methods}
    with st.sidebar:
        k = widgets.slider("top", "Length of the list", 1, 50, 10)
        threshold = threshold_slider(space.ratings.scale, lists.THRESHOLD_HELP)
        include_rated = widgets.toggle("include_rated", f"Include rated {space.ratings.about.item_noun}s")

    first_row = st.container(horizontal=True, vertical_alignment="bottom", gap="xsmall", key="recommend-controls")
    below = st.container()
    with first_row:
        who = {"known": f"A known {noun}", "new": f"A new {noun}"}
        is_new = widgets.segments("for", "For", who, label_visibility="collapsed", resets=["view"]) == "new"
        user = None if is_new else guest.known_user(space)
        rated = guest.new_ratings(space, below) if is_new else None
        method = widgets.select("method", "Method", labels, DEFAULT_METHOD)
        rival = widgets.select("rival", "Side by side with", labels, placeholder="No other")
    methods = list(dict.fromkeys(filter(None, [method, rival])))
    with below:
        fitted = {name: advisor_or_button(space, space.method_spec(name)) for name in methods}
    advisors = {advisor: name for name, advisor in fitted.items() if advisor}
    if not advisors:
        lists.most_rated(space, 10)
        st.stop()
    with st.container():
        row = st.container(horizontal=True)
        where = guest.filters(next(iter(advisors)).items, space.ratings.about.item_noun, row)
        with row:
            rank_by = guest.rank_by() if any(advisor.model.ranks_by_chance for advisor in advisors) else None

    people = {}
    with st.container():
        for advisor in advisors:
            try:
                people[advisor] = advisor.person(user, rated)
            except MccfError as error:
                problem(error)
    if not people:
        st.stop()
    answer, controls = st.columns([7, 2], gap="medium") if space.ratings.criteria else (st.container(), st.container())
    with controls:
        weights, minimums = guest.preferences(space, next(iter(people.values())), is_new)
    wishes = guest.Wishes(k, where, minimums, rank_by, include_rated)
    advice = {
        advisor: advisor.advise(person, weights=weights, threshold=threshold, **wishes.keywords(advisor))
        for advisor, person in people.items()
    }
    first = next(iter(advice))

    views = {
        "The list": lambda: lists.side_by_side(advice, titled=len(methods) > 1),
        "Trade-offs": lambda: lists.trade_offs(first, advice[first]),
        "Similar": lambda: lists.similar(space, first, advice[first], k, where),
    }
    if user is not None:
        views["Past ratings"] = lambda: lists.history(space.ratings, str(user))
        views["Was it right?"] = lambda: lists.was_it_right(space, str(user), methods, threshold)
    specs = {advisor: space.method_spec(name) for advisor, name in advisors.items()}
    views["Take it away"] = lambda: take_away(specs, wishes)
    with answer:
        widgets.tabs("view", views)
