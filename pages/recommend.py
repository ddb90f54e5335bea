"""The Recommend page: a list for a known or a new person, from one method or two side by side."""

from functools import partial

import streamlit as st

from mccf.dashboard.recommend import answers, questions
from mccf.dashboard.recommend.take_away import take_away
from mccf.dashboard.shared import widgets
from mccf.dashboard.shared.controls import threshold_slider
from mccf.dashboard.shared.fitted import DEFAULT_METHOD, advisor_or_button
from mccf.dashboard.shared.navigation import page
from mccf.dashboard.shared.workspace import workspace
from mccf.data.overall import check_overall

with page("What should they try next?"):
    space = workspace()
    ratings = space.ratings
    check_overall(ratings, "Recommending")
    user_noun = ratings.about.user_noun
    item_noun = ratings.about.item_noun
    method_labels = {name: space.method_spec(name).label for name in space.methods}
    with st.sidebar:
        k = widgets.slider("top", "Length of the list", 1, 50, 10)
        threshold = threshold_slider(ratings.scale, questions.THRESHOLD_HELP)
        include_rated = widgets.toggle("include_rated", f"Include rated {item_noun}s")

    # Whom the list is for, and from which methods.
    first_row = st.container(horizontal=True, vertical_alignment="bottom", gap="xsmall", key="recommend-controls")
    below = st.container()
    with first_row:
        kinds = {"known": f"A known {user_noun}", "new": f"A new {user_noun}"}
        is_new = widgets.segments("for", "For", kinds, label_visibility="collapsed", resets=["view"]) == "new"
        user = None if is_new else questions.known_user(space)
        new_ratings = questions.ask_new_ratings(space, below) if is_new else None
        method = widgets.select("method", "Method", method_labels, DEFAULT_METHOD)
        rival = widgets.select("rival", "Side by side with", method_labels, placeholder="No other")
    methods = list(dict.fromkeys(filter(None, [method, rival])))

    # A method that is not fitted yet gets a button, and no advisor.
    specs_by_advisor = {}
    with below:
        for spec in map(space.method_spec, methods):
            advisor = advisor_or_button(space, spec, for_new_user=is_new)
            if advisor:
                specs_by_advisor[advisor] = spec
    advisors = list(specs_by_advisor)
    if not advisors:
        answers.most_rated(space, 10)
        st.stop()

    with st.container(key="list-filters"):
        filter_row = st.container(horizontal=True)
        where = questions.filters(advisors[0].items, item_noun, filter_row)
        has_two_orders = any(advisor.model.ranks_by_chance for advisor in advisors)
        with filter_row:
            rank_by = questions.ask_rank_by() if has_two_orders else None

    people = {advisor: advisor.person(user, new_ratings) for advisor in advisors}
    main_advisor = next(iter(people))

    if ratings.criteria:
        main_area, side_area = st.columns([7, 2], gap="medium")
    else:
        main_area, side_area = st.container(), st.container()
    with side_area:
        weights, minimums = questions.ask_preferences(ratings, people[main_advisor], is_new)
    options = questions.ListOptions(k, where, minimums, rank_by, include_rated)
    advice = {
        advisor: advisor.advise(person, weights=weights, threshold=threshold, **options.keywords(advisor))
        for advisor, person in people.items()
    }

    tabs = {
        "The list": partial(answers.show_lists, advice, with_headings=len(methods) > 1),
        "Trade-offs": partial(answers.show_trade_offs, main_advisor, advice[main_advisor]),
        "Similar": partial(answers.show_similar, space, main_advisor, advice[main_advisor], k, where),
    }
    if user is not None:
        tabs["Past ratings"] = partial(answers.show_history, ratings, user)
        tabs["Was it right?"] = partial(answers.show_held_out, space, user, methods, threshold)
    tabs["Take it away"] = partial(take_away, specs_by_advisor, options)
    with main_area:
        widgets.tabs("view", tabs)
