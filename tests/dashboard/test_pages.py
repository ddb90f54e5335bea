import html
import shutil
from dataclasses import replace

import pandas as pd
import pytest
import streamlit as st
from streamlit.testing.v1 import AppTest

import mccf
from mccf.dashboard.compare_tabs import TABS
from mccf.dashboard.plan import Plan
from mccf.data import catalogue
from mccf.jobs import client
from mccf.jobs.store import Store
from tests.helpers import AWKWARD_NAMES, QUICK, ROOT, ratings_frame, until

PAGES = sorted(path.stem for path in (ROOT / "pages").glob("*.py"))
PLAN = Plan(
    ["svd", "dmccf", "ordinal", "item-median", "popular"],
    {n: QUICK[n] for n in ("dmccf", "ordinal")},
    folds=2,
    top_n=True,
)
ITEMS = pd.DataFrame(
    {
        "item": range(100, 125),
        "name": AWKWARD_NAMES * 5,
        "town": ["<i>A</i>", "B"] * 12 + [None],
        "price": range(50, 75),
    }
)
RATINGS = mccf.read_ratings(ratings_frame().rename(columns={"food": "*food*"}), items=ITEMS)
pytestmark = pytest.mark.xdist_group("pages")


@pytest.fixture(autouse=True)
def no_public_data(monkeypatch):
    monkeypatch.delenv("MCCF_DATA", raising=False)
    st.cache_resource.clear()


@pytest.fixture(scope="module")
def trained_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("MCCF_CACHE", str(folder := tmp_path_factory.mktemp("trained")))
        name, experiment = catalogue.keep(RATINGS), PLAN.experiment(RATINGS)
        PLAN.save(RATINGS)
        client.wait(Store(), experiment.all_jobs + list(experiment.fit_jobs.values()), RATINGS, None, lambda _: None)
        mccf.replay("demo", progress=False)
    return folder, name


@pytest.fixture
def full(trained_cache, cache):
    shutil.copytree(trained_cache[0], cache, dirs_exist_ok=True, ignore=shutil.ignore_patterns("queue"))
    return lambda page, **state: opened(page, data=trained_cache[1], **state)


def opened(page, **state):
    app = AppTest.from_file(ROOT / "app.py", default_timeout=90)
    for key, value in state.items():
        app.session_state[key] = value
    return ran(app.switch_page(f"pages/{page}.py") if page != "start" and app.run() else app)


def ran(app):
    app = app.run()
    assert not app.exception, app.exception[0].message
    return app


def text_of(app):
    bodies = [element.proto.body for element in app.get("html")]
    return html.unescape(
        " ".join(
            bodies
            + [e.value for kind in ("markdown", "caption", "info", "warning", "error") for e in getattr(app, kind)]
        )
    )


def labelled(widgets, label):
    return next(widget for widget in widgets if widget.label.startswith(label))


def idle():
    until(lambda: not Store().queued())


@pytest.mark.parametrize("page", PAGES)
def test_an_empty_page_says_that_the_demo_is_synthetic_and_offers_the_next_step(page):
    app = opened(page)
    assert app.title[0].value.endswith("?") and "Synthetic" in text_of(app) and not app.error
    assert (
        app.get("plotly_chart")
        if page in ("data", "improve")
        else any(button.proto.type == "primary" for button in app.button)
    )


@pytest.mark.parametrize("page", PAGES)
def test_a_full_page(full, page):
    app = full(page)
    expected = {
        "start": "lowest error",
        "train": "✓",
        "paper": "aren't comparable",
        "recommend": "chance of 4",
        "online": "predicts best",
    }
    assert not app.error and expected.get(page, "") in text_of(app)
    assert page in ("start", "recommend") or app.get("plotly_chart")


@pytest.mark.parametrize("page", PAGES)
def test_data_with_no_criteria_dates_or_users(page):
    app = opened(
        page,
        data=catalogue.keep(
            mccf.read_ratings(ratings_frame()[["item", "overall"]].assign(overall=lambda f: f["overall"] * 2))
        ),
    )
    assert bool(app.error) == (page == "improve") and "hotels" not in text_of(app)


@pytest.mark.parametrize("tab", TABS)
def test_each_tab_of_compare(full, tab):
    app = full("compare", tab=tab)
    assert not app.error and not app.info and len(labelled(app.tabs, tab).children)


def test_the_sliders_change_the_table_and_train_nothing(full):
    app = full("compare")
    app = ran(labelled(ran(labelled(app.slider, "K").set_value(2)).slider, "Threshold").set_value(3.0))
    assert not Store().queued()
    table = mccf.compare(RATINGS, ["svd"], folds=2).table(k=2, threshold=3)
    assert f"{table['F1'].item():.4f}" in text_of(app) and "K = 2, threshold 3" in text_of(app)


def test_results_of_an_earlier_version_show_as_such(full, cache):
    for job in PLAN.experiment(RATINGS).jobs["svd"]:
        Store().result_path(job).rename(Store().result_path(replace(job, stamp="0" * 10)))
    app = full("compare")
    assert "SVD (from an earlier version)" in text_of(app) and labelled(app.button, "Train the rest")


def test_the_cache_is_cleared_by_method(full):
    app = full("train", cache=True)
    labelled(app.selectbox, "Method to clear").select("svd")
    app.session_state["cache"] = True
    labelled(ran(app).button, "Delete the results").click()
    app.session_state["cache"] = True
    ran(app)
    assert {"svd", "dmccf"} & {job.method for job in Store().all_jobs()} == {"dmccf"}


def test_the_cache_is_deleted_under_an_open_page(full, cache):
    app = full("compare")
    shutil.rmtree(cache / "runs")
    assert labelled(ran(app).button, "Train the methods")


def test_a_changed_setting_retrains_one_method_and_a_failure_offers_a_retry(full, monkeypatch):
    app = full("train", form=True)
    labelled(app.number_input, "Learning rate").set_value(9.0)
    app.session_state["form"] = False
    assert not ran(app).number_input, "a change must hold while the form is folded"
    app = ran(labelled(app.button, "Train").click())
    assert {job.method for job in Store().queued()} <= {"svd"}
    idle()
    assert "diverged" in ran(app).error[0].value
    until(lambda: not Store().runner_is_alive())
    monkeypatch.setattr(client, "ensure_runner", lambda *_: None)  # so that the retry is still there to cancel
    ran(labelled(app.button, "Retry SVD").click())
    assert Store().queued()
    ran(labelled(app.button, "Cancel").click())
    assert not Store().queued()


@pytest.mark.parametrize("view", ["The list", "Trade-offs", "Past ratings", "Was it right?", "Take it away"])
def test_two_methods_side_by_side(full, view):
    app = full("recommend", rival="dmccf", view=view)
    assert not app.error and [heading.value for heading in app.subheader] == ["Ordinal", "DMCCF"]
    assert len(labelled(app.tabs, view).children) and len(labelled(app.selectbox, "Users with").options) == 20


def test_a_new_person_an_unknown_id_and_a_method_that_takes_in_nobody(full):
    assert "unknown user" in text_of(full("recommend", user="nobody"))
    app = full("recommend", rival="dmccf", **{"for": "A new user"})
    app = ran(labelled(app.multiselect, "Items that you know").select("101"))
    assert "can't take in new people" in app.error[0].value and 'class="mccf-card"' in text_of(app)


def test_a_replay_runs_as_a_background_job():
    app = opened("online", learners=["logistic"])
    ran(labelled(app.button, "Replay").click())
    idle()
    assert "Logistic predicts best" in text_of(ran(app))


def test_filters_that_nothing_passes_give_a_sentence_and_no_list(full):
    text = text_of(full("recommend", **{"price up to": 1.0}))
    assert "No unrated item qualifies" in text and 'class="mccf-card"' not in text


def test_weights_start_afresh_for_another_person(full):
    app = full("recommend")
    app = ran(labelled(app.slider, "Rooms").set_value(100))
    assert not labelled(app.button, "Reset").disabled
    app = ran(labelled(app.text_input, "Search users").set_value("7"))
    assert labelled(app.slider, "Rooms").value < 100 and labelled(app.button, "Reset").disabled


def test_carried_choices_that_no_longer_fit_start_afresh(full):
    assert "threshold 4, standard" in text_of(full("compare", k=999, threshold=77.0, min_items=-4, protocol="x"))
