"""The Improve page: its answer, its controls, and data that supports only some of its questions."""

import json
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
import streamlit as st

import mccf
from mccf.data.datasets import catalogue
from mccf.insight.example import example_item
from mccf.report.figures.improvement import MOST_LABELS
from mccf.report.figures.labels import place_labels
from mccf.report.improve.outline import QUESTIONS
from mccf.report.improve.summary import opening_chart
from tests.dashboard.test_pages import RATINGS, labelled, opened, ran, text_of
from tests.helpers import ratings_frame


@pytest.fixture(autouse=True)
def no_public_data(monkeypatch):
    monkeypatch.delenv("MCCF_DATA", raising=False)
    st.cache_resource.clear()


def on_demo(**query):
    return opened("improve", data="demo", **query)


def words(app):
    return text_of(app).replace("\\", "").replace(":small[]", "")


def point_labels(app):
    return [label["text"] for label in json.loads(app.get("plotly_chart")[0].proto.spec)["layout"]["annotations"]]


def test_it_opens_on_a_hotel_with_something_to_fix():
    findings = mccf.improve("demo", example_item(mccf.read_ratings("demo")))
    app = on_demo()
    assert findings.first and findings.headline in words(app)
    assert f"<b>{findings.outcomes.loc['overall', 'score']:.2f}</b>" in words(app)
    assert f"<b>{findings.rank} of 240</b>" in words(app) and "Trend" in words(app)
    assert f"<b>{findings.label(findings.first[0])}</b>" in point_labels(app)


def test_the_address_holds_every_choice():
    query = {
        "item": "h007",
        "rivals": ["h001", "h002"],
        "loyalty is": "Not a member",
        "since": "2022",
        "until": "2025-06",
    }
    app = on_demo(**query, target="likelihood_to_recommend", without="value")
    findings = mccf.improve(
        "demo",
        "h007",
        {"loyalty": ["Not a member"]},
        rivals=["h001", "h002"],
        since="2022",
        until="2025-06",
        target="likelihood_to_recommend",
        without=["value"],
    )
    assert not app.warning and findings.headline in words(app)
    assert all(
        findings.description[name] in words(app) for name in ("Filters", "Period", "Peers", "Target", "Left out")
    )


def test_one_click_leaves_a_criterion_out():
    app = on_demo(scope="all")
    assert any("Value" in label for label in point_labels(app))
    app = ran(labelled(app.get("button_group"), "Leave out").set_value(["value"]))
    assert "Left out: Value" in words(app) and not any("Value" in label for label in point_labels(app))


def test_peers_and_rivals_take_each_others_place():
    app = ran(labelled(on_demo(item="h007", peers="place").multiselect, "Named rivals").set_value(["h001"]))
    assert not app.error and "peers" not in app.query_params
    app = ran(labelled(app.selectbox, "Peers have").set_value("place"))
    assert not app.error and "rivals" not in app.query_params


def test_only_the_open_tab_is_drawn():
    app = on_demo(scope="all", tab="For whom?")
    assert [bool(tab.children) for tab in app.tabs] == [False, False, True, False, False]
    assert all(sentence in words(app) for sentence in mccf.improve("demo", by="trip").differences)


def test_the_league_shows_its_top_and_the_subject():
    last = mccf.improve("demo").league.iloc[-1]
    app = on_demo(item=last["item"], tab="Against whom?")
    league = labelled(app.tabs, "Against").get("html")[-1].proto.body
    assert league.count("<tr>") < 20 and f"<b>{last['name']}</b>" in league


def test_an_unknown_id_and_a_bad_date_are_named_and_the_controls_stay():
    assert "nowhere" in on_demo(item="nowhere").warning[0].value
    app = on_demo(since="last week")
    assert "last week" in app.error[0].value
    assert not ran(labelled(app.button, "Clear").click()).error


def test_advice_is_about_the_time_since_a_change_until_the_earlier_reviews_are_asked_for():
    frame = ratings_frame().drop(columns="item")
    frame.loc[frame["date"] >= "2025", ["overall", "food"]] = (frame[["overall", "food"]] - 2).clip(lower=1)
    app = opened("improve", data=catalogue.keep(mccf.read_ratings(frame)), tab="Is it getting better?")
    assert "Falling" in words(app) and "Period: 2024-01" not in words(app)
    assert "What accounts for the change" in [heading.value for heading in app.subheader]
    app = ran(labelled(app.button, "Use the earlier").click())
    assert "Period: 2024-01" in words(app) and "Falling" in words(app)


SPARSE = {
    "no criteria": lambda frame: mccf.read_ratings(frame[["user", "item", "overall"]]),
    "no overall rating": lambda frame: mccf.read_ratings(frame.drop(columns="overall")),
    "one item": lambda frame: mccf.read_ratings(frame.drop(columns=["user", "item"])),
    "awkward names": lambda _: RATINGS,
}


@pytest.mark.parametrize("kind", SPARSE)
def test_data_gets_the_answers_that_it_supports(kind):
    name = catalogue.keep(SPARSE[kind](ratings_frame()))
    for tab in [question.title for question in QUESTIONS]:
        app = opened("improve", data=name, tab=tab)
        assert not app.error and not app.warning and labelled(app.tabs, tab).children


@pytest.mark.parametrize("count", [2, 60])
def test_the_importance_chart_labels_its_points_and_has_no_legend(count):
    random = np.random.default_rng(0)
    survey = pd.DataFrame(random.integers(1, 6, (600, count))).add_prefix("q")
    survey["overall"] = (survey["q1"] + random.integers(-1, 2, 600)).clip(1, 5)
    layout = opening_chart(mccf.improve(mccf.read_ratings(survey, item="none"))).draw().to_dict()["layout"]
    assert not layout["showlegend"] and len(layout["annotations"]) == min(count, MOST_LABELS)
    assert layout["annotations"][0]["text"] == "<b>Q1</b>"


@pytest.mark.parametrize("width", [280, 480, 1000])
def test_labels_of_points_in_a_heap_stay_apart(width):
    random = np.random.default_rng(0)
    points = list(zip(random.uniform(0.45, 0.55, 12), random.uniform(20, 30, 12), strict=True))
    boxes = [place.box(width) for place in place_labels(points, [14] * 12, 265)]
    for one, other in combinations(boxes, 2):
        assert min(one.right, other.right) <= max(one.left, other.left) or abs(one.top - other.top) >= 15
