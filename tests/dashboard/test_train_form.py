"""The Train page's form: its draft, its checks, and what Retry takes from it."""

import pytest
import streamlit as st

import mccf
from mccf.api.removal import remove
from mccf.data.datasets import catalogue
from mccf.experiments.plan import Plan
from mccf.jobs import client
from mccf.jobs.store import default_store
from tests.dashboard.test_pages import labelled, opened, ran, text_of
from tests.helpers import ratings_frame

RATINGS = mccf.read_ratings(ratings_frame())
UNSAVED = "Your changes apply"


@pytest.fixture(autouse=True)
def nothing_runs(monkeypatch):
    monkeypatch.delenv("MCCF_DATA", raising=False)
    monkeypatch.setattr(client, "ensure_runner", lambda *_: None)
    st.cache_resource.clear()
    Plan(["baseline", "dmccf"], folds=2, top_n=False).save(RATINGS)


def form():
    return opened("train", "form", data=catalogue.keep(RATINGS))


def typed(widget, value):
    widget.set_value(value).root.session_state["form"] = True
    return ran(widget)


def test_edits_outlast_a_reload_until_they_are_discarded():
    typed(labelled(form().number_input, "Folds"), 3)
    app = form()
    assert labelled(app.number_input, "Folds").value == 3 and UNSAVED in text_of(app)
    assert Plan.load(RATINGS).folds == 2
    assert UNSAVED not in text_of(ran(labelled(app.button, "Discard").click()))
    assert labelled(form().number_input, "Folds").value == 2


def test_removing_the_data_set_removes_its_draft(cache):
    typed(labelled(form().number_input, "Folds"), 3)
    remove(catalogue.keep(RATINGS))
    assert not list(cache.glob("plans/*.json"))


def test_training_new_layers_leaves_no_change_to_apply():
    app = typed(labelled(form().text_input, "Criteria layers"), "16,8")
    assert UNSAVED in text_of(app)
    assert UNSAVED not in text_of(ran(labelled(app.button, "Train").click()))
    assert UNSAVED not in text_of(form()) and Plan.load_draft(RATINGS) is None


@pytest.mark.parametrize(("label", "value"), [("Folds", 1), ("Seed", -1), ("Min ratings", 0), ("Learning rate", -1.0)])
def test_a_value_out_of_bounds_is_named_and_nothing_can_be_trained(label, value):
    app = typed(labelled(form().number_input, label), value)
    assert "must be" in app.error[0].value
    assert "Train" not in [button.label for button in app.button]


def test_retry_takes_the_methods_settings_and_leaves_the_folds():
    app = ran(labelled(form().button, "Train").click())
    client.default_queue().cancel(default_store().queued())
    app = typed(labelled(form().number_input, "Folds"), 3)
    app = typed(labelled(app.text_input, "Criteria layers"), "4")
    ran(labelled(app.button, "Retry DMCCF").click())
    plan = Plan.load(RATINGS)
    assert (plan.folds, plan.settings) == (2, {"dmccf": {"criteria_layers": [4]}})


def test_a_new_user_is_not_invited_to_fit_a_method_that_cannot_serve_them():
    app = opened("recommend", data=catalogue.keep(RATINGS), method="dmccf", **{"for": "new"})
    assert "can't take in new people" in app.error[0].value
    assert not [button for button in app.button if button.label.startswith("Fit")]
