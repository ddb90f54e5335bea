"""The tables, cards and blocks of recommendation lists."""

import re

import pandas as pd
import pytest

import mccf
from mccf.cli.answer import print_blocks
from mccf.data.datasets.demo import make_demo
from mccf.experiments.predictions import held_out_ratings
from mccf.report.answer import Chart, Heading, Sentence, Table, expanded
from mccf.report.lists.answer import list_blocks
from mccf.report.lists.cards import list_cards
from mccf.report.lists.tables import held_out_table, history_table, list_table, pareto_table
from tests.helpers import ratings_frame

RATINGS = make_demo().ratings


class Rising(mccf.Model):
    """A model whose predictions rise by 0.01 with each item, up to `top` for the last."""

    top = 4.04

    def learn(self, ratings, context):
        return {}

    def estimate(self, pairs):
        return mccf.Estimates(self.top - (RATINGS.n_items - 1 - pairs.items) / 100)


@pytest.fixture(scope="module")
def advisor():
    return mccf.Advisor(Rising().fit(RATINGS), RATINGS)


def shown(table):
    """Return the texts that people see, as a frame."""
    grid = table.grid()
    return pd.DataFrame([[cell.text for cell in row] for row in grid.rows], columns=grid.header)


def test_the_cards_and_the_table_mark_the_same_predictions_below_the_threshold(advisor):
    advice = advisor.advise(threshold=3.995)
    table = list_table(advisor, advice)
    assert shown(table)["Below 3.995"].tolist() == ["no"] * 5 + ["yes"] * 5
    assert "5 of 10 are predicted below" in table.caption_text()
    assert list_cards(advisor, advice).count("Predicted below 3.995") == 5
    assert table.frame is advice.items


def test_predictions_beyond_the_scale_are_told_apart():
    class Keen(Rising):
        top = 7.89

    keen = mccf.Advisor(Keen().fit(RATINGS), RATINGS)
    advice = keen.advise(k=3)
    assert advice.items["expected"].tolist() == [5, 5, 5]
    assert re.findall(r"<b>([\d.]+)</b>", list_cards(keen, advice)) == ["7.89", "7.88", "7.87"]
    assert shown(list_table(keen, advice))["Predicted"].tolist() == ["7.89", "7.88", "7.87"]


def test_a_list_has_its_notes_chart_and_table_and_an_empty_one_only_its_notes(advisor, capsys):
    def kinds(advice, heading=""):
        return [type(block) for block in expanded(list_blocks(advisor, advice, heading))]

    advice = advisor.advise(k=2)
    assert kinds(advice) == [Sentence, Sentence, Chart, Table]  # the second says how personal the lists are
    assert kinds(advice, "Rising") == [Heading, Chart, Sentence, Sentence, Table]
    assert kinds(advisor.advise(where={"place": "Nowhere"})) == [Sentence]
    print_blocks(list_blocks(advisor, advice))
    printed = capsys.readouterr().out
    assert all(text in printed for text in [*advice.items["name"], *advice.notes, advice.order])


def test_a_trade_off_runs_from_one_end_to_the_other(advisor):
    table = shown(pareto_table(advisor.advise(), "Price usd", "rooms"))
    assert table.columns[[0, 2, 3, 4]].tolist() == ["Name", "Rooms", "Predicted", "Reviews"] and len(table) > 1
    assert table.iloc[:, 1].astype(float).is_monotonic_increasing
    assert table["Rooms"].astype(float).is_monotonic_increasing


def test_past_ratings_show_blanks_and_days_and_an_unknown_id_has_none():
    frame = pd.DataFrame(
        {
            "user": ["ann", "ann", "bo"],
            "item": ["Ox", "Elk", "Ox"],
            "overall": [4.5, 2, 1],
            "food": [5, None, 1],
            "date": pd.to_datetime(["2024-01-02 10:00", "2024-03-04 11:00", "2024-05-06 12:00"]),
        }
    )
    ratings = mccf.read_ratings(frame)
    rows = shown(history_table(ratings, "ann")).to_numpy().tolist()
    assert rows == [["Elk", "2", "", "2024-03-04"], ["Ox", "4.5", "5", "2024-01-02"]]
    assert history_table(ratings, "nobody").frame.empty


def test_held_out_predictions_stand_side_by_side_with_their_hits_marked():
    comparison = mccf.compare(ratings_frame(), ["constant", "item-median"], folds=2, progress=False)._comparison
    config = comparison.config(3, 3)
    predictions = held_out_ratings(comparison, "3", config)
    table = held_out_table(comparison, predictions, config)
    grid = table.grid()
    assert len(table.frame) == 2 * len(grid.rows) and "row" not in table.frame
    for column, method in enumerate(["constant", "item-median"], start=3):
        expected = predictions[predictions["method"] == method].set_index("name")
        for row in grid.rows:
            prediction = expected.loc[row[0].text]
            assert row[column].text.startswith(f"{prediction['expected']:.2f}")
            assert row[column].best == (prediction["outcome"] == "hit")
    assert any(row[3].best for row in grid.rows)
