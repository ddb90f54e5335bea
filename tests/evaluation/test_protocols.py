"""Several Ks, slices, each user's figures, and other tools' criteria and lists."""

import numpy as np
import pandas as pd
import pytest

import mccf
from mccf.evaluation.catalogue_metrics import CATALOGUE_METRICS
from mccf.report.study.repeat import repeat_command
from tests.helpers import ratings_frame
from tests.inline_jobs import running_inline

FRAME = ratings_frame(500, 70, 30)
RATINGS = mccf.read_ratings(pd.concat([FRAME, FRAME[:20].assign(overall=2.0), FRAME[:8].assign(user=list("abcdefgh"))]))
OF_LISTS = [metric.name for metric in CATALOGUE_METRICS]


class MedianError(mccf.Metric):
    testable = False
    needs_ratings = True

    def measure(self, fold, config):
        return np.median(abs(fold.prediction - fold.truth)), len(fold.truth)


class TopRating(mccf.UserMetric):
    def per_user(self, truth, score, config):
        return truth[: config.k].mean()


def compare(methods=("baseline", "popular"), **options):
    return mccf.compare(RATINGS, list(methods), **{"folds": 2, "top_n": True, "progress": False} | options)


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    with running_inline(tmp_path_factory.mktemp("folds")):
        return compare()


@pytest.fixture(scope="module")
def one_fold(tmp_path_factory):
    with running_inline(tmp_path_factory.mktemp("holdout")):
        return compare(split="per-user", holdout=0.4)


def test_several_ks_are_the_tables_of_each(results):
    metrics = ["MAE", "F1", TopRating(), "hit_rate_returning", "coverage"]
    table = results.table(k=[1, 3], metrics=metrics)
    assert list(table)[:4] == ["MAE", "F1@1", "F1@3", "TopRating@1"]
    for k in (1, 3):
        alone = results.table(k=k, metrics=metrics)
        for name in ("F1", "TopRating", "hit_rate_returning", "coverage"):
            np.testing.assert_array_equal(table[[f"{name}@{k}", f"{name}@{k}_n"]], alone[[name, f"{name}_n"]])
    pd.testing.assert_frame_equal(results.significance("NDCG@1"), results.significance("NDCG", k=1))
    text = results.to_markdown(k=[1, 3], metrics=["fit_seconds", "NDCG"]).replace("\\@", "@")
    assert text.startswith("| Method | Fit (s) | NDCG@1 | NDCG@3 |") and "K = 1 and 3," in text
    assert "NDCG@1 & NDCG@3" in results.to_latex(k=[1, 3]) and "novelty@3" in results.list_quality(k=[1, 3])
    for bad in ({"k": []}, {"k": [5, 0]}, {"k": "5,10"}, {"metrics": ["MAE@5"]}):
        with pytest.raises(mccf.MccfError):
            results.table(**bad)
    with pytest.raises(mccf.MccfError, match="for one K"):
        results.significance("NDCG", k=[1, 3])


def test_slices_against_pandas(results, one_fold):
    rows = results.predictions("baseline")
    expected = ((rows["expected"] - rows["truth"]) ** 2).groupby(rows["truth"]).mean() ** 0.5
    np.testing.assert_allclose(results.slices("true rating", "RMSE")["baseline"], expected)
    assert list(results.slices(metric="NDCG")) == ["ratings", "baseline", "popular"]

    train, test = (RATINGS.to_frame()[rows] for rows in one_fold._comparison.experiment.split.masks(RATINGS, 0))
    liked = test.drop_duplicates(["user", "item"], keep="last").query("overall >= 4")
    liked = liked[liked["item"].map(train["item"].value_counts()) >= 10].merge(one_fold.lists("popular", 5), how="left")
    sliced = one_fold.slices("item popularity", "catalogue_recall", k=5)["popular"]
    assert sliced["10-49"] == pytest.approx(liked["rank"].notna().groupby(liked["user"]).mean().mean())
    assert sliced["1-9"] < sliced["10-49"]


def test_each_users_figures_are_their_own_scores(one_fold):
    metrics = [*one_fold._comparison.rating_metrics, MedianError()]
    found = one_fold.by_user(k=2, metrics=metrics).query("method == 'baseline'").set_index("user")
    for user, rows in one_fold.predictions("baseline").groupby("user"):
        own = mccf.score(rows, k=2, threshold=4, metrics=metrics)
        np.testing.assert_allclose(found.loc[user].iloc[2:].astype(float), [own[name] for name in found.columns[2:]])


def test_users_average_to_the_table(results, one_fold):
    names = ["NDCG@2", "precision", "catalogue_recall", "novelty", "regret_returning", "TopRating"]
    metrics = [*names[:-1], TopRating()]
    means = one_fold.by_user(metrics=metrics).groupby("method")[names].mean()
    np.testing.assert_allclose(means, one_fold.table(metrics=metrics)[names])
    rows = results.predictions("baseline")
    found = results.by_user().query("method == 'baseline'").set_index("user")
    errors = (rows["prediction"] - rows["truth"]).abs().groupby(rows["user"]).mean()
    np.testing.assert_allclose(found["MAE"], errors[found.index])
    assert found["ratings"].sum() == len(RATINGS) and "coverage" not in found


def test_our_lists_come_back_with_the_same_figures(results, tmp_path):
    lists = results.lists("baseline")
    scored = lists.assign(score=-lists["rank"] / 7)
    recbole = {"user": "user_id:token", "item": "item_id:token", "score": "score:float", "fold": "fold:float"}
    scored[list(recbole)].rename(columns=recbole).to_csv(tmp_path / "recbole.tsv", sep="\t", index=False)
    for fold, rows in scored.groupby("fold"):
        rows[["user", "item", "score"]].to_csv(tmp_path / f"recs-{fold}.tsv", sep="\t", index=False, header=False)
    outside = {"ranks": lists[::-1], "recbole": tmp_path / "recbole.tsv", "elliot": str(tmp_path / "recs-{fold}.tsv")}
    joined = compare(predictions=outside)
    quality = joined.list_quality(k=[1, 10, 100]).drop(columns="note").swaplevel()
    tests = joined.significance("catalogue_NDCG").set_index(["a", "b"])
    for name in outside:
        pd.testing.assert_frame_equal(quality.loc[name], quality.loc["baseline"])
        assert tests.loc[("popular", name), "p_unadjusted"] == pytest.approx(
            tests.loc[("baseline", "popular"), "p_unadjusted"]
        )
    table = joined.table()
    assert table.loc["ranks", ["MAE", "NDCG"]].isna().all() and table.loc["ranks", OF_LISTS].notna().all()
    sliced = joined.slices("item popularity", "hit_rate")
    np.testing.assert_array_equal(sliced["ranks"], sliced["baseline"])
    assert "elliot" in joined.report(tmp_path / "report.html", k=[5, 10]).read_text()
    assert len(joined.predictions("ranks")) == len(RATINGS) and "ranks" in set(joined.by_user()["method"])


def test_bad_lists_are_refused(results):
    lists = results.lists("baseline", k=5)
    trained = results.predictions("baseline").query("fold == 2 and user == '1'").assign(fold=1, rank=6)[list(lists)]
    for bad, message in [
        (pd.concat([lists, trained]), "rated in training"),
        (pd.concat([lists, lists[:1]]), "an item twice"),
        (lists[lists["user"] != "1"], "no list for 1 of .* '1'. Were the folds"),
        (lists[lists["user"] != "a"], "None of them has training ratings"),
        (lists.replace({"item": {lists["item"][0]: "[PAD]"}}), "1 item that the ratings lack"),
        (lists.assign(item="x" + lists["item"]).rename(columns={"rank": "score"}), "items that the ratings lack"),
        (lists.drop(columns="fold"), "Add a fold column"),
    ]:
        with pytest.raises(mccf.MccfError, match=message):
            compare([], predictions={"theirs": bad})
    short = compare([], predictions={"theirs": lists})
    assert short.table(k=5)["hit_rate"]["theirs"] == results.table(k=5)["hit_rate"]["baseline"]
    assert "theirs" in repr(short)
    for options in ({}, {"k": [5, 6]}, {"k": 5, "metrics": ["hit_rate@6"]}):
        with pytest.raises(mccf.MccfError, match="shortest list of theirs has 5 items"):
            short.table(**options)


def test_outside_criteria():
    ours = compare(["item-median"], top_n=False)
    rows = ours.predictions()
    bare = rows.rename(columns=lambda name: name.removeprefix("predicted ").upper())
    with pytest.warns(UserWarning, match="bare: These columns were ignored: 'mood'"):
        joined = compare([], predictions={"named": rows, "bare": bare.assign(mood=1)})
    assert (
        joined._comparison.criteria_mae("named")
        == joined._comparison.criteria_mae("bare")
        == ours._comparison.criteria_mae("item-median")
        is not None
    )
    with pytest.raises(mccf.MccfError, match="but not 'food'"):
        compare([], predictions={"some": rows.drop(columns="predicted food")})
    with pytest.warns(UserWarning, match="ignored: 'overall', 'rooms', 'food'"):
        copied = compare([], predictions={"copied": RATINGS.to_frame().assign(prediction=3)})
    assert copied._comparison.criteria_mae("copied") is None


def test_captions_and_commands_name_the_split(one_fold):
    assert "40% holdout, each user's ratings split apart" in one_fold.to_markdown()
    command = repeat_command(one_fold._comparison, one_fold._comparison.config(k=[5, 10]))
    assert "--split per-user --holdout 0.4 --seed 42 --repeats 1 --k 5,10 " in command
