"""The Compare and Criteria pages, against figures worked out from the exported predictions."""

import io
import json
import re

import pytest
import streamlit as st

import mccf
from mccf.data.datasets import catalogue
from mccf.experiments.plan import Plan
from tests.dashboard.test_pages import labelled, opened, ran, text_of
from tests.helpers import ratings_frame

FRAME = ratings_frame()
RATINGS = mccf.read_ratings(FRAME)
METHODS = ["constant", "baseline", "item-median"]


@pytest.fixture
def results(monkeypatch):
    monkeypatch.delenv("MCCF_DATA", raising=False)
    st.cache_resource.clear()
    Plan(METHODS, folds=2, top_n=False).save(RATINGS)
    return mccf.compare(RATINGS, METHODS, folds=2, progress=False)


def page(name="compare", **query):
    return opened(name, data=catalogue.keep(RATINGS), **query)


def charts(app):
    return [json.loads(chart.proto.spec) for chart in app.get("plotly_chart")]


def rows(app):
    return re.findall(r"<tr><td>(.*?)</td>", text_of(app))


def test_the_page_says_what_the_models_did_not_get_and_what_the_tests_cluster_by():
    st.cache_resource.clear()
    means = FRAME.groupby("item")["overall"].mean().rename("x").reset_index()
    scraped = mccf.read_ratings(FRAME, items=means)
    Plan(["ordinal", "baseline"], folds=2, split="item", top_n=False).save(scraped)
    mccf.compare(scraped, ["ordinal", "baseline"], folds=2, split="item", progress=False)
    app = opened("compare", data=catalogue.keep(scraped))
    assert any("no model gets x" in caption.value for caption in app.caption)
    assert "paired by item" in text_of(app)


def test_the_chart_and_the_table_follow_the_address(results):
    ranked = [results._comparison.labels[method] for method in results.table()["RMSE"].sort_values().index]
    app = page(metric="RMSE", flat="yes", k="3", threshold="3.5")
    ranking, over_k, over_threshold = charts(app)
    assert [trace["name"] for trace in ranking["data"]] == rows(app) == ranked
    assert [chart["layout"]["shapes"][0]["x0"] for chart in (over_k, over_threshold)] == [3, 3.5]
    assert rows(page(sort="RMSE", sort_from="worst", flat="yes")) == ranked[::-1]

    app = page(hide="baseline")
    assert sorted(rows(app)) == ["Constant", "Item median"] and "of those shown" in text_of(app)
    assert re.findall(r'colspan="\d+">(.*?)<', text_of(app)) == ["Yardsticks"]
    assert len(rows(ran(labelled(app.button, "Show all").click()))) == 3
    assert "Every method is hidden" in text_of(page(hide=METHODS))


def test_a_refused_file_leaves_the_rest_of_the_page(results, monkeypatch):
    def upload(name, text):
        file = io.BytesIO(text.encode())
        file.name = file.file_id = name
        return file

    good = results.predictions("baseline")[["fold", "user", "item", "prediction"]].to_csv(index=False)
    files = [upload("bad.csv", "user,item\n1,2\n"), upload("good.csv", good)]
    monkeypatch.setattr(st, "file_uploader", lambda *_, **__: files)
    app = page()
    assert "bad.csv is left out" in app.warning[0].value and not app.error
    assert len(rows(app)) == 4 and "good.csv" in rows(app) and "From outside" in text_of(app)


def test_criteria_marks_each_columns_best(results):
    errors = [results._comparison.criteria_mae(method) for method in ("constant", "item-median")]
    app = page("criteria")
    for criterion, bars in zip(RATINGS.criteria, charts(app)[0]["data"][1:], strict=True):
        least = min(by_criterion[criterion] for by_criterion in errors)
        assert f"<b>{least:.4f}</b>" in text_of(app)
        assert {label for label in bars["text"] if "<b>" in label} == {f"<b>{least:.3f}</b>"}
