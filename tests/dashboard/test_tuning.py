"""Tuning and the newer splits on the pages, and the study file that Compare exports."""

import pandas as pd
import pytest
import streamlit as st

import mccf
from mccf.api.studies import run_study
from mccf.dashboard.compare import export
from mccf.data.datasets import catalogue
from mccf.experiments.collect import collect
from mccf.experiments.plan import NOT_ON_THE_FORM, Plan
from mccf.experiments.spec import ExperimentSpec
from mccf.jobs.store import default_store
from tests.dashboard.test_pages import opened, ran, text_of
from tests.helpers import small_ratings, until, written

RATINGS = small_ratings()


@pytest.fixture
def name(monkeypatch):
    monkeypatch.delenv("MCCF_DATA", raising=False)
    st.cache_resource.clear()
    return catalogue.keep(RATINGS)


def field(app, kind, label):
    return next(widget for widget in getattr(app, kind) if widget.label == label)


def test_a_tuned_plan_is_trained_shown_and_exported(name, tmp_path, monkeypatch):
    Plan(["baseline", "popular"], {"baseline": {"reg_u": 3.0}}, min_ratings=8).save(RATINGS)
    app = opened("train", "form", data=name)
    field(app, "number_input", "Tuning trials").set_value(3)
    field(app, "number_input", "Holdout").set_value(0.25)
    field(app, "selectbox", "Split").set_value("per-user")
    app.session_state["form"] = True
    field(ran(app), "selectbox", "Tune for").set_value("MAE")
    assert "Tuning 1 method takes up to 3 trials" in text_of(ran(app))
    ran(field(app, "button", "Train").click())
    plan = Plan.load(RATINGS)
    assert (plan.tune, plan.tune_for, plan.split, plan.holdout) == (3, "MAE", "per-user", 0.25)
    until(lambda: not default_store().queued())
    comparison = collect(default_store(), plan.experiment(RATINGS))
    results = mccf.Results(comparison)

    shown = text_of(opened("compare", data=name, tab="Tuning"))
    assert all(f"{own.table().loc['baseline', 'MAE']:.4f}" in shown for own in (results, results.defaults))
    assert "reg_i=" in shown and "25% holdout" in shown
    assert "NDCG over all folds" in text_of(opened("compare", data=name, tab="For whom?", metric="NDCG"))

    files = {}
    monkeypatch.setattr(export, "download", lambda label, make, file_name, kind: files.update({file_name: make}))
    opened("compare", data=name, tab="Export", k="3", threshold="3", protocol="paper")
    trained = len(default_store().all_jobs())
    table = run_study(written(tmp_path, files["study.toml"](), "study.toml"), progress=False).table().loc[name]
    metrics = [metric.name for metric in comparison.rating_metrics]
    pd.testing.assert_frame_equal(table[metrics], results.table(3, 3, "paper")[metrics])
    assert len(default_store().all_jobs()) == trained


def test_the_paper_page_stays_untuned(name, monkeypatch):
    Plan(["svd"], tune=5, holdout=0.2).save(RATINGS)
    started = []
    monkeypatch.setattr("mccf.dashboard.shared.workspace.Workspace.start", lambda _, jobs: started.extend(jobs))
    ran(field(opened("paper", data=name, table="6"), "button", "Train Table 6").click())
    assert "svd" in {job.method for job in started}
    assert all(job.tuning is None and job.split["folds"] == 5 for job in started)


def test_the_form_has_a_field_for_every_option(name):
    app = opened("train", "form", data=name)
    kinds = ("button_group", "multiselect", "selectbox", "number_input", "text_input", "checkbox")
    labels = {widget.label for kind in kinds for widget in app.get(kind)}
    options = {**ExperimentSpec.declared(), **Plan.declared()}
    assert {name for name, option in options.items() if option.label not in labels} == {"settings", *NOT_ON_THE_FORM}


def test_leaving_one_out_drops_the_holdout(name):
    Plan(["constant"], holdout=0.2).save(RATINGS)
    app = opened("train", "form", data=name)
    assert field(app, "number_input", "Holdout").value == 0.2
    field(app, "selectbox", "Split").set_value("leave-one-out")
    ran(field(app, "button", "Train").click())
    assert (Plan.load(RATINGS).split, Plan.load(RATINGS).holdout) == ("leave-one-out", None)
