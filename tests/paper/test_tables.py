"""Our figures beside the paper's: the tables, their charts and the verdict."""

from dataclasses import replace

import pytest

import mccf
from mccf.data.splits import Split
from mccf.experiments.experiment import Experiment
from mccf.paper import published
from mccf.paper.chart import paper_chart
from mccf.paper.tables import NOT_COMPARABLE, paper_methods, paper_table
from mccf.paper.verdicts import verdict
from tests.helpers import QUICK, ratings_frame
from tests.inline_jobs import running_inline


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    methods = ["dmccf", "svd", "constant", "item-median"]
    with running_inline(tmp_path_factory.mktemp("paper")):
        return mccf.compare(ratings_frame(), methods, folds=2, settings={"dmccf": QUICK["dmccf"]}, progress=False)


@pytest.fixture
def comparison(results):
    return results._comparison


@pytest.fixture
def on_the_papers_data(monkeypatch):
    monkeypatch.setattr(published, "is_the_papers_data", lambda ratings: True)


def criteria_errors(comparison, method):
    runs = comparison.runs[method]
    return [sum(run.criteria_errors[name].value for run in runs) / len(runs) for name in comparison.ratings.criteria]


def drawn(comparison, number, metric):
    figure = paper_chart(comparison, paper_table(comparison, number).frame, number, metric)
    return {trace["name"]: list(trace["y"]) for trace in figure.to_dict()["data"]}


@pytest.mark.parametrize("yardstick", ["constant", "item-median"])
def test_each_point_is_drawn_against_the_yardsticks_figure_for_the_same_thing(results, comparison, yardstick):
    comparison = comparison.without(["svd"])
    label = comparison.labels[yardstick]
    errors = criteria_errors(comparison, yardstick)
    assert len(set(errors)) > 1
    assert drawn(comparison, 5, "MAE")[label] == pytest.approx([*errors, sum(errors) / len(errors)])
    for metric in ("MAE", "F1"):
        expected = results.table(protocol="paper").loc[yardstick, metric]
        assert drawn(comparison, 6, metric)[label] == pytest.approx([expected])


def test_other_data_gets_no_verdict_and_no_differences(comparison):
    assert verdict(comparison, 6) == [NOT_COMPARABLE]
    assert paper_table(comparison, 6).frame["difference"].isna().all()


def test_table_6_has_rows_for_ours_the_papers_and_the_difference(results, comparison, on_the_papers_data):
    ours = results.table(protocol="paper").loc["svd"]
    rows = paper_table(comparison.without(["dmccf", "item-median"]), 6).grid().rows
    assert [[cell.text for cell in row[:3]] for row in rows[:3]] == [
        ["SVD", "ours", f"{ours['MAE']:.4f}"],
        ["", "paper", "0.8071"],
        ["", "difference", f"{ours['MAE'] - 0.8071:+.4f}"],
    ]
    assert [row[2].spread for row in rows[:3]] == [f"{ours['MAE_std']:.4f}", "", ""]
    assert [row[0].text for row in rows[3:]] == ["Constant"]


@pytest.mark.parametrize(("gap", "opening"), [(0.01, "Reproduces"), (0.05, "Does not reproduce")])
def test_the_verdict_follows_the_results(results, comparison, on_the_papers_data, monkeypatch, gap, opening):
    monkeypatch.setattr(published, "TABLE_6", published.TABLE_6.assign(MAE=results.table().loc["svd", "MAE"] - gap))
    first_sentence = verdict(comparison.without(["dmccf", "constant", "item-median"]), 6)[0]
    assert first_sentence.startswith(opening)
    assert f"SVD (+{gap:.3f})" in first_sentence


def test_the_verdict_counts_the_criteria_on_which_the_median_wins(comparison, on_the_papers_data):
    medians = criteria_errors(comparison, "item-median")
    wins = sum(median < dmccf for median, dmccf in zip(medians, criteria_errors(comparison, "dmccf"), strict=True))
    sentences = " ".join(verdict(comparison.without(["svd"]), 5))
    assert f"than our DMCCF on {wins} of the {len(medians)} criteria" in sentences


@pytest.mark.parametrize(("number", "trained"), [(6, "svd"), (3, "Adam")])
def test_no_claim_is_made_while_methods_are_missing(comparison, on_the_papers_data, number, trained):
    experiment = Experiment(comparison.ratings, paper_methods(number), Split(folds=2))
    unfinished = replace(comparison, experiment=experiment, runs={trained: comparison.runs["svd"]})
    (sentence,) = verdict(unfinished, number)
    assert sentence.startswith("The verdict waits for") and "Item median" in sentence
    assert f"Only 1 of {len(experiment.methods)} methods" in paper_table(unfinished, number).caption_text()
