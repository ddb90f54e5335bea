"""Start's cards, the drawing of the paper's networks, and the sentences and downloads around the charts."""

import io
import json

import numpy as np
import pandas as pd
import pytest
import streamlit as st

import mccf
from mccf.dashboard.recommend import take_away
from mccf.data.datasets import catalogue
from mccf.experiments.plan import Plan
from tests.dashboard.test_pages import idle, labelled, opened, ran, text_of
from tests.helpers import ratings_frame

# The criteria are not in the order of their names, which is the networks' order.
FRAME = ratings_frame().rename(columns={"food": "taste"}).assign(access=lambda frame: 6 - frame["rooms"])
RATINGS = mccf.read_ratings(FRAME)


@pytest.fixture
def name(monkeypatch):
    monkeypatch.delenv("MCCF_DATA", raising=False)
    st.cache_resource.clear()
    return catalogue.keep(RATINGS)


def traces(app):
    return [json.loads(chart.proto.spec)["data"] for chart in app.get("plotly_chart")]


def test_the_networks_are_drawn_blank_and_then_with_the_fitted_numbers(name):
    app = opened("paper", data=name)
    assert traces(app)[0][-1]["text"] == ["?"]
    ran(labelled(app.button, "Fit DMCCF").click())
    idle()
    user, item, overall = FRAME.drop_duplicates(["user", "item"], keep=False).iloc[0][["user", "item", "overall"]]
    app = opened("paper", data=name, user=str(user), item=str(item))
    predicted = mccf.fit(RATINGS, "dmccf", progress=False).predict(user, item)["overall"].item()
    assert traces(app)[0][-1]["text"] == [f"{predicted:.2f}"] and f"They gave it {overall:g}," in text_of(app)
    assert "unknown user" in text_of(opened("paper", data=name, user="nobody"))


def test_starts_button_fills_its_cards(name):
    Plan(["constant", "svd"], folds=2).save(RATINGS)
    app = opened("start", data=name)
    assert traces(app)[1][0]["x"] == FRAME["item"].value_counts().head(8).tolist()
    ran(labelled(app.button, "Train 2 methods on 2 folds").click())
    idle()
    text = text_of(ran(app))
    errors = mccf.compare(RATINGS, ["constant", "svd"], folds=2, progress=False).table()["MAE"]
    assert f"off by {errors.min():.3f}" in text and "heads SVD" in text and not app.button
    assert len(traces(app)) == 3


def test_long_lists_are_made_on_request_and_only_for_the_choices_on_the_page(name, monkeypatch):
    model = mccf.fit(RATINGS, "baseline", progress=False)
    monkeypatch.setattr(take_away, "_MOST_PAIRS_UNWATCHED", 0)
    files = {}
    monkeypatch.setattr(take_away, "download", lambda label, make, file_name, kind: files.update({file_name: make}))
    app = opened("recommend", data=name, method="baseline", view="Take it away", top="3")
    assert list(files) == ["baseline.mccf"]
    ran(labelled(app.button, "Make everyone's top 3 as CSV").click())
    saved = pd.read_csv(io.BytesIO(files["top-3-baseline.csv"]()), dtype=str)
    assert saved["item"].tolist() == model.recommend(RATINGS.user_ids, k=3)["item"].tolist()
    ran(labelled(app.toggle, "Include rated").set_value(True))
    assert labelled(app.button, "Make everyone's top 3 as CSV")


def test_online_says_when_no_learner_beats_the_base_rate(name):
    random = np.random.default_rng(0)
    noise = ratings_frame().assign(overall=lambda frame: random.choice([1, 5], len(frame), p=[0.1, 0.9]))
    app = opened("online", log=catalogue.keep(mccf.read_ratings(noise), "noise"), learners=["logistic"])
    ran(labelled(app.button, "Replay").click())
    idle()
    assert "No learner beats the base rate" in ran(app).warning[0].value and "predicts best" not in text_of(app)


def test_an_ignored_date_is_explained_without_a_field_that_the_page_lacks(name):
    dates = {"time": "2024-01-01", "booked": "2023-12-01"}
    text = text_of(opened("data", data=catalogue.keep(mccf.read_ratings(FRAME.assign(**dates)), "two dates")))
    assert "another date." in text and "choose it with" not in text


def test_on_choices_the_pages_speak_of_lists_and_invent_no_rating(name):
    choices = mccf.read_ratings(FRAME[["user", "item"]])
    Plan(["hybrid", "popular"], folds=2).save(choices)
    data = catalogue.keep(choices)
    app = ran(labelled(opened("start", data=data).button, "Train").click())
    idle()
    assert "makes the best lists" in text_of(ran(app))
    assert "makes the best lists" in text_of(opened("compare", data=data))
    listed = text_of(opened("recommend", data=data))
    assert "Ranked by the chance" in listed and "rated 1" not in listed and "chance of 0.75" not in listed
    assert "only who chose what" in opened("improve", data=data).error[0].value
