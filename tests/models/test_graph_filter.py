"""The graph filter's ways for large and small catalogues, against each other and against the closed form."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import mccf
from mccf.models.graph_filter import graph, large, tuning
from mccf.models.graph_filter.graph import Graph, Weighting
from tests.helpers import small_ratings


def scattered_ratings(users=400):
    """Ratings in fractions, so that hardly any two links tie."""
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.uniform(1, 5, (1_500, 3)), columns=["overall", "food", "rooms"])
    frame["user"] = (users * random.random(1_500) ** 2).astype(int)
    frame["item"] = (120 * random.random(1_500) ** 2).astype(int)
    return mccf.read_ratings(frame, scale=(1, 5), criteria=["food", "rooms"])


@pytest.mark.parametrize(("users", "max_links"), [(400, 8_000_000), (400, 2_400), (2, 8_000_000), (10**12, 2_400)])
def test_a_large_catalogue_gets_the_graph_that_scipy_and_qr_give(monkeypatch, users, max_links):
    ratings = scattered_ratings(users)
    monkeypatch.setattr(graph, "_MAX_LINKS", max_links)
    arguments = ratings, ~ratings.is_repeat, Weighting(0.5, 0.2), 12, 0
    expected = Graph.build(*arguments)
    monkeypatch.setattr(graph, "_MAX_DENSE_ITEMS", 0)
    monkeypatch.setattr(large, "_BLOCK_ROWS", 50)
    monkeypatch.setattr(large, "_BLOCK_ITEMS", 50)
    compiled = Graph.build(*arguments)
    np.testing.assert_allclose(compiled.links.toarray(), expected.links.toarray(), atol=1e-5)
    ours, theirs = (one.vectors * one.values @ one.vectors.T for one in (compiled, expected))
    np.testing.assert_allclose(ours, theirs, atol=1e-3)


def test_scores_from_tables_are_those_of_the_filter(monkeypatch):
    fitted = mccf.make_model("graph-filter").fit(scattered_ratings())
    users = np.arange(-1, len(fitted.trainset.user_ids))[::-1]
    assert {0, 1, 2, 3} <= set(fitted.trainset.history_sizes(users))
    from_tables = fitted._score_items(users)
    monkeypatch.setattr(graph, "_MAX_LOOKUP_ITEMS", 0)
    np.testing.assert_allclose(from_tables, fitted._score_items(users), atol=1e-5)


def test_tuning_in_blocks_of_users_chooses_the_same(monkeypatch):
    ratings = scattered_ratings()
    whole = mccf.make_model("graph-filter").fit(ratings).diagnostics["chosen"]
    monkeypatch.setattr(tuning, "_MAX_SCORES", 1)
    assert mccf.make_model("graph-filter").fit(ratings).diagnostics["chosen"] == pytest.approx(whole)


def test_an_update_follows_items_whose_codes_have_changed_order():
    ratings = scattered_ratings()
    last = ratings.n_items - 1
    reversed_codes = replace(ratings, items=last - ratings.items, item_ids=ratings.item_ids[::-1])
    fitted = mccf.make_model("graph-filter", rank=8).fit(ratings)
    before, after = (model.recommend("0", k=5) for model in (fitted, fitted.update(reversed_codes)))
    assert after["item"].tolist() == before["item"].tolist()
    assert after["score"].tolist() == pytest.approx(before["score"].tolist(), abs=1e-5)


def test_the_graph_filter_at_full_rank_is_the_closed_form_ridge():
    ratings = small_ratings()
    graph = Graph.build(ratings, np.ones(len(ratings), bool), Weighting(0.5, 0.2), 25, 0)
    links = graph.links.toarray()
    exact = links @ np.linalg.inv(links + 3 * np.eye(25))
    peaks = np.maximum(exact - np.diag(np.diag(exact)), 0)
    signal = graph.signal(25, np.arange(25), np.arange(25), np.ones(25), 0)
    np.testing.assert_allclose(signal.filtered(3, graph.squared_peaks([3])[0]), exact + peaks, atol=1e-5)
