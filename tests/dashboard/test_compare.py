"""The Compare and Criteria pages, against figures worked out from the exported predictions."""

import io
import json
import re
import shlex
import tomllib

import pandas as pd
import pytest
import streamlit as st

import mccf
from mccf.dashboard.compare import export
from mccf.data.datasets import catalogue
from mccf.evaluation.metrics import METRICS
from mccf.experiments.plan import Plan
from tests.dashboard.test_pages import labelled, opened, ran, text_of
from tests.helpers import ratings_frame, run_command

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


def test_outside_files_stay_until_removed_and_a_refused_one_leaves_the_rest_of_the_page(results, monkeypatch):
    def upload(name, text):
        file = io.BytesIO(text.encode())
        file.name = file.file_id = name
        return file

    good = results.predictions("baseline")[["fold", "user", "item", "prediction"]].to_csv(index=False)
    dropped = [[upload("bad.csv", "user,item\n1,2\n"), upload("good.csv", good)]]
    monkeypatch.setattr(st, "file_uploader", lambda *_, **__: dropped.pop() if dropped else [])
    page()
    app = page()  # as after a reload
    assert "bad.csv is left out" in app.warning[0].value and not app.error
    assert len(rows(app)) == 4 and "good.csv" in rows(app) and "From outside" in text_of(app)
    app = ran(labelled(app.button, "Remove bad").click())
    assert not app.warning and "good.csv" in rows(app)
    assert "good.csv" not in rows(ran(labelled(app.button, "Remove good").click()))


def test_criteria_marks_each_columns_best(results):
    errors = [results._comparison.criteria_mae(method) for method in ("constant", "item-median")]
    app = page("criteria")
    for criterion, bars in zip(RATINGS.criteria, charts(app)[0]["data"][1:], strict=True):
        least = min(by_criterion[criterion] for by_criterion in errors)
        assert f"<b>{least:.4f}</b>" in text_of(app)
        assert {label for label in bars["text"] if "<b>" in label} == {f"<b>{least:.3f}</b>"}


def exported(monkeypatch, **query):
    """Open the Export tab, and return the page with a function that makes each download."""
    downloads = {}
    monkeypatch.setattr(export, "download", lambda label, make, file_name, kind: downloads.update({file_name: make}))
    return page(tab="Export", **query), downloads


def printed_table(app, data):
    """Run the page's command, on a file with the same ratings."""
    _, subcommand, _, *options = shlex.split(app.code[0].value)
    return pd.read_csv(io.StringIO(run_command(subcommand, data, *options, "--format", "csv").stdout))


def test_with_the_winner_hidden_every_export_names_the_winner_on_the_screen(results, monkeypatch, tmp_path):
    hidden, *shown = results.table()["RMSE"].sort_values().index
    labels = results._comparison.labels
    app, downloads = exported(monkeypatch, hide=hidden, metric="RMSE")
    assert f"{labels[shown[0]]} has the lowest RMSE of those shown" in text_of(app)

    FRAME.to_csv(tmp_path / "ratings.csv", index=False)
    assert printed_table(app, tmp_path / "ratings.csv").sort_values("RMSE")["method"].tolist() == shown

    study = tomllib.loads(downloads["study.toml"]())
    assert sorted(study["methods"]) == sorted(shown)
    assert set(pd.read_csv(io.BytesIO(downloads["predictions.csv"]()))["method"]) == set(shown)

    report = downloads["report.html"]().partition("<body>")[2]
    assert labels[hidden] not in report and labels[shown[0]] in report
    assert f"<b>{results.table().loc[shown[0], 'RMSE']:.4f}</b>" in report
    assert "RMSE of A minus B" in report


def test_exports_have_the_metrics_and_the_people_on_the_screen(results, monkeypatch, tmp_path):
    Plan(["popular", "baseline"], folds=2).save(RATINGS)
    with_lists = mccf.compare(RATINGS, ["popular", "baseline"], folds=2, top_n=["popular"], progress=False)
    recall = with_lists.list_quality(k=3).loc[("returning", "popular"), "catalogue_recall"]
    app, downloads = exported(monkeypatch, question="lists", people="returning", k="3")

    FRAME.to_csv(tmp_path / "ratings.csv", index=False)
    printed = printed_table(app, tmp_path / "ratings.csv").set_index("method")
    assert printed.loc["popular", "catalogue_recall_returning"] == pytest.approx(recall) and "MAE" not in printed
    assert tomllib.loads(downloads["study.toml"]())["metrics"][0] == "catalogue_recall_returning"
    report = downloads["report.html"]()
    assert "Returning users only." in report and f"<b>{recall:.4f}</b>" in report


def test_a_new_metric_needs_no_edit_to_reach_the_page_and_its_exports(results, monkeypatch):
    class BigMisses(mccf.RatingMetric):
        label = "Big misses"

        def loss(self, truth, prediction):
            return abs(prediction - truth) >= 2

    monkeypatch.setitem(METRICS, "BigMisses", BigMisses())
    lowest = results.table()["BigMisses"].min()
    app, downloads = exported(monkeypatch, metric="BigMisses")
    assert f"has the lowest Big misses ({lowest:.4f})" in text_of(app)
    assert "BigMisses" in app.code[0].value and "Big misses of A minus B" in downloads["report.html"]()
    assert f"<b>{lowest:.4f}</b>" in text_of(page(sort="BigMisses"))
