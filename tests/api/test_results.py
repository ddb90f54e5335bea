"""The views of `mccf.Results`, against figures worked out from its predictions."""

import csv
import html
import io
import re
import shlex
import subprocess

import numpy as np
import pandas as pd
import pytest
from markdown_it import MarkdownIt

import mccf
from mccf.data.splits import Split
from mccf.paper.tables import paper_table
from mccf.report.answer import Table
from mccf.report.compare.captions import claim
from mccf.report.compare.tables import results_table
from mccf.report.files import frames_as_bytes, to_csv
from mccf.report.study.folds import write_folds
from mccf.report.study.repeat import repeat_command
from tests.browser import chromium_page
from tests.helpers import AWKWARD_NAMES, ROOT, ratings_frame, run_command, tool
from tests.inline_jobs import running_inline


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    folder = tmp_path_factory.mktemp("results")
    frame = ratings_frame().rename(columns={"food": AWKWARD_NAMES[2]})
    pd.concat([frame, frame[:30]]).replace({"user": {"1": "=1+2"}}).to_csv(folder / "odd name.csv", index=False)
    methods = {
        "svd": "svd",
        AWKWARD_NAMES[3]: mccf.make_model("svd", n_factors=99),
        "constant": "constant",
        "item-median": "item-median",
    }
    with running_inline(folder):
        return mccf.compare(folder / "odd name.csv", methods, folds=3, progress=False)


def test_the_table_is_the_mean_and_sample_deviation_of_each_folds_scores(results):
    config = {"k": 2, "threshold": 3, "protocol": "paper", "min_items": 2}
    folds = pd.DataFrame(mccf.score(fold, **config) for _, fold in results.predictions("svd").groupby("fold"))
    row = results.table(**config).loc["svd"]
    for metric in results.metrics:
        assert (row[metric], row[f"{metric}_std"]) == pytest.approx((folds[metric].mean(), folds[metric].std()))


def test_the_best_and_those_that_cannot_be_told_from_it_are_marked(results):
    pairs = results.significance("RMSE")
    assert len(pairs) == 6 and pairs["difference"][0] == pytest.approx(-results.table()["RMSE"].diff().iloc[1])
    comparison = results._comparison
    marks = [(row[2].best, row[2].tied) for row in results_table(comparison, comparison.config()).grid().rows]
    assert sorted(marks[:2]) == [(False, True), (True, False)] and marks[2] == (False, False)


def test_hybrids_tie_with_ordinal_is_no_news():
    results = mccf.compare(ratings_frame(), ["hybrid", "ordinal", "constant"], folds=2, progress=False)
    comparison = results._comparison
    metrics = comparison.choose_metrics(["MAE", "NDCG"])
    summary = " ".join(claim(comparison, metric, comparison.config()) for metric in metrics)
    assert re.match(r"Ordinal has the lowest error \(MAE [\d.]+\)\. Ordinal ranks", summary) and "other" not in summary
    assert "Hybrid predicts Ordinal's ratings" in results.to_markdown()
    for metric in ("MAE", "RMSE", "F1", "NDCG"):
        pairs = results.significance(metric)
        assert pairs.notna().all(axis=None) and pairs.loc[0, ["difference", "p"]].tolist() == [0, 1]


def test_slices_add_up_to_the_whole(results):
    whole = results.predictions("svd").eval("abs(truth - prediction)").mean()
    for by in ("user history", "item popularity", "true rating"):
        table = results.slices(by)
        assert table["ratings"].sum() == 630 and np.average(table["svd"], weights=table["ratings"]) == pytest.approx(
            whole
        )


def test_a_users_hits_and_misses(results):
    rows = results.held_out("7", k=1, threshold=3).query("method == 'svd'")
    chosen = (rows["expected"] >= 3) & (rows.groupby("fold")["expected"].rank(method="first", ascending=False) == 1)
    assert len(rows) == (results.ratings.to_frame()["user"] == "7").sum()
    assert (rows["outcome"] == "hit").equals(chosen & (rows["truth"] >= 3)) and (rows["outcome"] == "missed").equals(
        ~chosen & (rows["truth"] >= 3)
    )


def test_predictions_made_elsewhere_on_our_folds_join_the_table(results, tmp_path):
    paths, made = write_folds(results.ratings, Split(folds=3), tmp_path), []
    for train, test in zip(paths[::2], paths[1::2], strict=True):
        made.append(
            pd.read_csv(test, dtype=str)[["user", "item"]].assign(prediction=pd.read_csv(train)["overall"].median())
        )
    (tmp_path / "ours.csv").write_bytes(frames_as_bytes([results.predictions("svd")], "csv"))
    joined = mccf.compare(
        results.ratings, [], folds=3, predictions={"theirs": pd.concat(made)[::-1], "ours": tmp_path / "ours.csv"}
    )
    np.testing.assert_allclose(
        joined.table()[results.metrics], results.table().loc[["constant", "svd"], results.metrics]
    )
    assert len(joined.significance()) == 1
    with pytest.raises(mccf.MccfError, match="no prediction for"):
        mccf.compare(results.ratings, [], folds=3, predictions={"short": made[0]})


def test_the_printed_command_repeats_the_table(results):
    words = shlex.split(repeat_command(results._comparison, results._comparison.config(k=3)))
    again = pd.read_csv(io.StringIO(run_command(*words[1:], "--format", "csv").stdout))
    np.testing.assert_allclose(again[results.metrics], results.table(k=3)[results.metrics])


def test_a_changed_setting_shows_in_every_output(tmp_path):
    ratings = mccf.read_ratings(ratings_frame(), min_ratings=8)
    settings = {"svd": {"n_factors": 7}, "tiny": {"max_epochs": 1}}
    results = mccf.compare(ratings, "svd,tiny=dmccf", folds=2, settings=settings, progress=False)
    report = results.report(tmp_path / "report.html").read_text(encoding="utf-8")
    for text in (results.to_markdown(), results.to_latex(), report):
        text = text.replace("\\_", "_")
        assert "SVD (n_factors=7)" in text and "tiny is DMCCF with max_epochs=1" in text
        assert "with at least 8 ratings" in text
    assert "learning_rate=0.001," in report and "--min-ratings=8" in report
    assert results.table()["settings"].tolist() == ["n_factors=7", "max_epochs=1"]
    assert set(results.predictions("svd")["settings"]) == {"n_factors=7"}


NAMES = pd.DataFrame({"=name": [*AWKWARD_NAMES, "[x] -down", "@home", "-3"], "value": -1.5})


def test_no_cell_runs_as_a_formula():
    for text in (to_csv(NAMES), frames_as_bytes([NAMES], "csv").decode()):
        rows = list(csv.reader(io.StringIO(text)))
        assert [row[0] for row in rows] == [
            "'=name",
            "'=2*21",
            *AWKWARD_NAMES[1:],
            "[x] -down",
            "'@home",
            "-3",
        ] and rows[1][1] == "-1.5"


def test_names_show_as_typed_in_markdown_and_html():
    for page in (
        MarkdownIt("commonmark").enable("table").render(Table.of(NAMES).markdown()),
        Table.of(NAMES).grid().html(),
    ):
        assert [html.unescape(cell) for cell in re.findall(r"<td>([^<]*)</td>", page)] == NAMES["=name"].tolist()


def test_the_latex_compiles(results, tmp_path):
    tables = results.to_latex() + Table.of(NAMES, "50% of $").latex() + paper_table(results._comparison, 6).latex()
    (tmp_path / "t.tex").write_text(
        rf"\documentclass{{article}}\usepackage{{booktabs,graphicx}}\begin{{document}}{chr(10)}{tables}\end{{document}}",
        encoding="utf-8",
    )
    run = subprocess.run(
        [tool("pdflatex"), "-halt-on-error", "t.tex"], cwd=tmp_path, capture_output=True, stdin=subprocess.DEVNULL
    )
    assert run.returncode == 0 and b"Overfull" not in run.stdout, run.stdout[-900:]
    assert r"\textbf{" in tables and r"\dagger" in tables and r"\textbackslash{}emph\{Rooms\}" in tables


def test_the_report_opens_offline(results, tmp_path):
    path, requests, problems = results.report(tmp_path / "report.html"), [], []
    with chromium_page(offline=True) as page:
        page.on("request", lambda request: requests.append(request.url))
        page.on("pageerror", lambda error: problems.append(error))
        page.goto(path.as_uri())
        assert page.locator(".js-plotly-plot").count() == 10 and page.locator(".point").count() > 50
        text, ticks = page.inner_text("body"), page.locator(".ytick").all_text_contents()
    assert requests == [path.as_uri()] and not problems
    assert (
        all(part in text for part in (results.ratings.digest, "mccf compare", "n_factors=99", *AWKWARD_NAMES[2:4]))
        and AWKWARD_NAMES[3] in ticks
    )


@pytest.mark.parametrize("metric", ["FCP", "MAP", "F1"])
def test_a_tested_difference_is_the_tables_under_each_view(results, metric):
    for config in ({}, {"k": 2}, {"protocol": "paper"}, {"min_items": 5}, {"threshold": 3}):
        means = results.table(**config)[metric]
        for pair in results.significance(metric, **config).itertuples():
            assert pair.difference == pytest.approx(means[pair.a] - means[pair.b], abs=1e-12)


def test_results_has_the_documented_names_only(results):
    documented = set(re.findall(r"\.(\w+)", " ".join(page.read_text("utf-8") for page in ROOT.glob("docs/*.md"))))
    documented |= set(re.findall(r"^    (\w+)$", mccf.Results.__doc__, re.MULTILINE))  # its Attributes
    public = {name for name in dir(results) if not name.startswith("_")}
    assert public <= documented and len(public) == 18


def test_columns_come_in_the_order_asked_for(results):
    columns = ["F1", "fit_seconds", "MAE"]
    assert r"Method & F1 & Fit (s) & MAE \\" in results.to_latex(metrics=columns)
    first_row = results.to_markdown(metrics=columns).splitlines()[2]
    assert first_row.split(" | ")[2] == f"{results.table()['fit_seconds'].iloc[0]:.2f}"
