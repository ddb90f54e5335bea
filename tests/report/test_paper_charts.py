import pytest

import mccf
from mccf.paper import published, verdicts
from mccf.paper import tables as paper
from mccf.report.figures.results import beside_paper
from tests.helpers import QUICK, ratings_frame


@pytest.fixture
def results(inline_jobs):
    methods = ["dmccf", "constant", "item-median"]
    return mccf.compare(ratings_frame(), methods, folds=2, settings={"dmccf": QUICK["dmccf"]}, progress=False)


def errors_on_criteria(results, method):
    runs = results.runs[method]
    return [sum(run.criteria_errors[name].value for run in runs) / len(runs) for name in results.ratings.criteria]


def drawn(results, table, metric):
    rows, yardsticks = paper.chart_rows(results, paper.paper_frame(results, table), table, metric)
    return {trace["name"]: list(trace["y"]) for trace in beside_paper(rows, metric, yardsticks).to_dict()["data"]}


def test_each_point_is_drawn_against_the_yardsticks_figure_for_the_same_thing(results):
    for method in ("constant", "item-median"):
        label = results.labels[method]
        errors = errors_on_criteria(results, method)
        assert len(set(errors)) > 1
        assert drawn(results, 5, "MAE")[label] == pytest.approx([*errors, sum(errors) / len(errors)])
        for metric in ("MAE", "F1"):
            assert drawn(results, 6, metric)[label] == pytest.approx([results.table(protocol="paper")[metric][method]])


def test_the_verdict_counts_the_criteria_on_which_the_median_wins(results, monkeypatch):
    monkeypatch.setattr(published, "is_the_papers_data", lambda ratings: True)
    pairs = list(zip(errors_on_criteria(results, "item-median"), errors_on_criteria(results, "dmccf"), strict=True))
    wins = sum(median < dmccf for median, dmccf in pairs)
    assert f"than our DMCCF on {wins} of the {len(pairs)} criteria" in " ".join(verdicts.verdict(results, 5))
