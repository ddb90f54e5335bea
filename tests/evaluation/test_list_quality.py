import io
import json
import shlex
from dataclasses import replace
from itertools import permutations

import numpy as np
import pandas as pd
import pytest

import mccf
from mccf.evaluation.catalogue_metrics import CATALOGUE_METRICS
from mccf.evaluation.config import EvalConfig
from mccf.evaluation.metrics import METRICS
from mccf.evaluation.run import Run
from mccf.evaluation.variants import GROUP_METRICS, PEOPLE
from mccf.report.compare.captions import claim
from mccf.report.compare.tables import list_table
from mccf.report.study.repeat import repeat_command
from tests.helpers import FIXTURES, ratings_frame, run_command
from tests.inline_jobs import running_inline

NAMES = [metric.name for metric in CATALOGUE_METRICS]
WITH_LISTS = ["baseline", "graph-filter", "popular"]
FIRST_FOLDS_SEED = int(np.random.SeedSequence([42, 0]).generate_state(1)[0])
FRAME = ratings_frame(700, 90, 30)
IS_HELD_OUT = (FRAME.index >= 500) | FRAME["user"].str.endswith("7")
# Repeat ratings add no user to an item's share, and a user who has rated nearly everything has a short list.
REPEATS = FRAME[~IS_HELD_OUT][:40].assign(overall=2.0)
BUSY = FRAME.drop_duplicates("item").assign(user="busy")
TRAIN = pd.concat([FRAME[~IS_HELD_OUT], REPEATS, BUSY[2:]])
TEST = pd.concat([FRAME[IS_HELD_OUT], BUSY[:1], FRAME[:1].assign(item="new", overall=5.0)])


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    with running_inline(tmp_path_factory.mktemp("lists")):
        return mccf.compare(TRAIN, ["constant", *WITH_LISTS], test=TEST, top_n=WITH_LISTS, progress=False)


def oracle(model, people, k, threshold, min_items):
    shares = TRAIN.groupby("item")["user"].nunique() / TRAIN["user"].nunique()
    values = {name: [] for name in NAMES}
    lists = []
    for user, own in TEST.groupby("user"):
        if people not in ("everyone", "returning" if user in set(TRAIN["user"]) else "strangers"):
            continue
        listed = model.recommend(user, k=k)["item"].tolist()
        lists.append(set(listed))
        if len(own) < min_items:
            continue
        liked = set(own["item"][own["overall"] >= threshold])
        disliked = set(own["item"][own["overall"] < 3])
        hits = len(liked.intersection(listed))
        if liked:
            gain = sum(1 / np.log2(place + 2) for place, item in enumerate(listed) if item in liked)
            best_gain = sum(1 / np.log2(place + 2) for place in range(min(k, len(liked))))
            values["catalogue_NDCG"].append(gain / best_gain)
            values["catalogue_recall"].append(hits / len(liked))
            values["hit_rate"].append(hits > 0)
            values["catalogue_precision"].append(hits / k)
        if disliked:
            values["regret"].append(len(disliked.intersection(listed)) / len(disliked))
        values["found_rating"] += own["overall"][own["item"].isin(listed)].tolist()
        values["novelty"].append(-np.log2(shares[listed]).mean())
    total = sum(map(len, lists)) * (len(lists) - 1)
    values["personalisation"] = [sum(len(one - other) for one, other in permutations(lists, 2)) / total] * len(lists)
    values["coverage"] = [item in set().union(*lists) for item in {*TRAIN["item"], *TEST["item"]}]
    return values


@pytest.mark.parametrize("method", WITH_LISTS)
@pytest.mark.parametrize("view", [{"k": 4, "threshold": 4, "min_items": 1}, {"k": 9, "threshold": 3, "min_items": 3}])
def test_each_metric_against_each_users_own_list(results, method, view):
    model = mccf.make_model(method, seed=FIRST_FOLDS_SEED).fit(TRAIN)
    found = results.list_quality(**view)
    for people in PEOPLE:
        for name, values in oracle(model, people, **view).items():
            row = found.loc[people, method]
            assert (row[name], row[f"{name}_n"]) == pytest.approx((np.mean(values), len(values))), (people, name)
    assert results.table(**view).loc[method, NAMES].tolist() == found.loc["everyone", method][NAMES].tolist()


@pytest.mark.parametrize("name", [name for name in NAMES if METRICS[name].testable])
def test_a_tested_difference_is_the_tables_for_each_group(results, name):
    for people, suffix in zip(PEOPLE, ("", "_returning", "_strangers"), strict=True):
        figures = results.list_quality().loc[people][name]
        pairs = results.significance(name + suffix)
        assert len(pairs) == 3 and pairs["p"].between(0, 1).all()
        np.testing.assert_allclose(pairs["difference"], figures[pairs["a"]].values - figures[pairs["b"]].values)


def test_a_metric_of_ones_own_is_split_too(results):
    class Tested(mccf.Metric):
        needs_catalogue = True

        def terms(self, fold, config):
            return fold.users, fold.truth, np.ones(len(fold.users))

    found = results.list_quality(metrics=[Tested()]).loc["strangers", "popular"]
    assert found["Tested"] == pytest.approx(TEST["overall"][~TEST["user"].isin(TRAIN["user"])].mean())
    with pytest.raises(mccf.MccfError, match="MAE is no metric of whole-catalogue lists"):
        results.list_quality(metrics=["MAE"])


def test_only_the_named_methods_have_lists(results, tmp_path):
    comparison = results._comparison
    assert list(comparison.top_n_runs) == WITH_LISTS and results.table().loc["constant", NAMES].isna().all()
    assert "makes the best lists of the 3 evaluated" in claim(
        comparison, METRICS["catalogue_recall"], comparison.config()
    )
    report = results.report(tmp_path / "report.html").read_text(encoding="utf-8")
    recall = results.list_quality().loc["strangers", "baseline"]["catalogue_recall"]
    assert all(text in report for text in ("How good are the lists?", "Returning users", f"{recall:.4f}"))


def test_lists_that_are_still_coming_are_marked():
    whole = mccf.compare(FRAME, ["baseline", "popular"], folds=2, top_n=True, progress=False)._comparison
    (best,) = whole.best("catalogue_recall", whole.config())
    part = replace(whole, top_n_runs=whole.top_n_runs | {best: whole.top_n_runs[best][:1]})
    assert part.missing_lists == [best] and best not in part.best("catalogue_recall", part.config())
    assert "best lists so far" in claim(part, METRICS["catalogue_recall"], part.config())
    assert "(partial: 1 of 2 folds)" in list_table(part, part.config()).grid().html()


def test_users_held_out_whole_are_all_strangers():
    found = mccf.compare(FRAME, ["popular"], folds=2, split="user", top_n=True, progress=False)
    table = found.list_quality()
    assert table.loc["returning"][NAMES].isna().all(axis=None)
    pd.testing.assert_frame_equal(table.loc["strangers"], table.loc["everyone"])
    assert "all are strangers" in list_table(found._comparison, found._comparison.config()).grid().caption


def test_a_run_from_0_2_0_gives_what_it_can(results):
    scorer = mccf.load_run(FIXTURES / "format-1" / "top-n.npz").scorer
    metrics = [*CATALOGUE_METRICS, *GROUP_METRICS.values()]
    undefined = {metric.name for metric in metrics if np.isnan(scorer.measure(metric, EvalConfig(k=2)).value)}
    assert undefined == {"novelty", *GROUP_METRICS}

    (run,) = results._comparison.top_n_runs["popular"]
    old = replace(
        results._comparison, top_n_runs={"popular": [Run(run.header, {n: run.arrays[n] for n in scorer.arrays})]}
    )
    grid = list_table(old, old.config()).grid()
    assert len(grid.rows) == 1 and "too old" in grid.caption and mccf.Results(old).significance("novelty").empty


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"top_n": ["popluar"]}, "Did you mean 'popular'"),
        ({"top_n": [3]}, "names of methods"),
        ({"top_n": True, "split": "item"}, "can find nothing when items are held out whole"),
    ],
)
def test_lists_that_cannot_be_made_are_refused(options, message):
    with pytest.raises(mccf.MccfError, match=message):
        mccf.compare(FRAME, ["popular"], **options)


def test_the_printed_command_makes_the_same_lists(tmp_path):
    FRAME.to_csv(tmp_path / "ratings.csv", index=False)
    methods = {"constant": "constant", "a,b": "popular"}
    found = mccf.compare(tmp_path / "ratings.csv", methods, folds=2, top_n=["a,b"], progress=False)
    expected = found.list_quality(k=3)
    words = shlex.split(repeat_command(found._comparison, found._comparison.config(k=3)))[1:]

    without, row = json.loads(run_command(*words, "--format", "json").stdout)
    assert without["hit_rate"] is None and without["returning"]["hit_rate"] is None
    for people, figures in (("everyone", row), ("returning", row["returning"])):
        assert [figures[name] for name in NAMES] == pytest.approx(expected.loc[people, "a,b"][NAMES].tolist())
    sheet = pd.read_csv(io.StringIO(run_command(*words, "--list-quality", "--format", "csv").stdout))
    np.testing.assert_allclose(sheet[NAMES], expected[NAMES])
    assert "Returning users" in run_command(*words).stdout
    assert "but not both" in run_command(*words, "--top-n").stderr
