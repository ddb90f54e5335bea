"""The command's words for a data spec read the very same ratings."""

import click
import pytest

import mccf
from mccf.cli import options
from mccf.cli.experiment_options import experiment_options, load_experiment, pop_spec
from mccf.data.datasets import catalogue
from mccf.data.ratings import SIDE_DATA
from mccf.data.reshape import dense_core, with_test_rows
from mccf.report.study.repeat import data_words
from tests.helpers import ratings_frame, written

OPTIONS = [
    {},
    {"user": "none", "time": "none"},
    {"user": "item", "item": "user", "overall": "food"},
    {"criteria": ["food, drink"], "levels": ["Bad, really", 'So "so"', "Good"]},
    {"criteria": []},
    {"scale": (0, 7.5)},
    {"scale": {"": (0, 6), "food": (-1, 10)}},
    {"missing": [3, "-1"]},
    {"missing": []},
    {"time": "day", "dates": "month-first"},
    {"encoding": "cp1251"},
    {"items": "-towns.csv"},
    {"min_ratings": 9},
    {"segments": ["food, drink", "day"], "outcomes": "rooms", "text": ["note"]},
]


@pytest.fixture(autouse=True)
def _files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for seed, name in enumerate(["my ratings.csv", "test.csv"]):
        frame = ratings_frame(seed=seed).assign(day="01/02/2024", note="café")
        frame["food, drink"] = frame["food"].map({1: "Bad, really", 2: 'So "so"'}).fillna("Good")
        frame.to_csv(name, index=False)
    written(tmp_path, "item,town\n100,York\n", "-towns.csv")


@click.command()
@click.argument("data")
@experiment_options("test")
@options.reading()
def reading_command(data, **parameters):
    return load_experiment(data, pop_spec(parameters), [], parameters).ratings


def assert_repeats(ratings):
    again = reading_command.main(data_words(ratings.spec), standalone_mode=False)
    assert (again.digest, again.side_digest(SIDE_DATA)) == (ratings.digest, ratings.side_digest(SIDE_DATA))


@pytest.mark.parametrize("given", OPTIONS, ids=str)
def test_each_option(given):
    ratings = mccf.read_ratings("my ratings.csv", **given)
    assert_repeats(ratings)
    assert_repeats(dense_core(mccf.read_ratings(ratings), 1 if "user" in given else 4))
    assert_repeats(with_test_rows(ratings, mccf.read_ratings("test.csv", **given)))
    plain = {"ignore": ["food, drink"]}
    assert_repeats(with_test_rows(ratings, mccf.read_ratings("test.csv", **plain)))
    assert_repeats(with_test_rows(mccf.read_ratings("my ratings.csv", **plain), mccf.read_ratings("test.csv", **given)))


def test_a_sheet():
    ratings_frame().to_excel("survey.xlsx", sheet_name="May 2024")
    assert data_words(mccf.read_ratings("survey.xlsx", sheet="May 2024").spec) == ["survey.xlsx", "--sheet=May 2024"]


def test_data_sets_go_by_their_names():
    name = catalogue.keep(mccf.read_ratings("my ratings.csv", min_ratings=9, text=["note"]))
    assert data_words(catalogue.load_entry(catalogue.entries()[name]).spec) == [name]
    assert_repeats(mccf.read_ratings(name, criteria=["food"]))
    assert_repeats(mccf.read_ratings(mccf.read_ratings("demo"), criteria=["rooms"], min_ratings=5))


def test_no_file_is_named_for_ratings_that_it_does_not_give():
    ratings = mccf.read_ratings("my ratings.csv", missing=[3])
    joined = with_test_rows(ratings, mccf.read_ratings(ratings_frame(seed=1)))
    assert data_words(joined.spec)[2:4] == ["--test", "TEST"]
    for changed in (ratings.take(ratings.overall > 3), mccf.read_ratings(ratings, time="none"), dense_core(joined, 3)):
        assert data_words(changed.spec)[0] == "DATA"
    assert data_words(mccf.read_ratings("test.csv", items=ratings_frame()[["item"]]).spec)[1] == "--items=ITEMS"
