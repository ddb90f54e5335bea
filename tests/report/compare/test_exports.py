"""A CSV says all that the screen says of a method: that it was tuned, changed, unfinished or out of date."""

import io
from dataclasses import replace

import pandas as pd
import pytest

import mccf
from mccf.evaluation.metrics import METRICS
from mccf.experiments import breakdowns
from mccf.experiments.paired_tests import pair_tests
from mccf.experiments.predictions import list_frames, prediction_frames
from mccf.report.compare import tables
from mccf.report.compare.criteria import CriteriaErrors
from mccf.report.files import to_csv
from tests.helpers import ratings_frame, run_command
from tests.inline_jobs import running_inline

MAE = METRICS["MAE"]
PARTIAL = "partial: 1 of 2 folds"
EARLIER = "from an earlier version"


@pytest.fixture(scope="module")
def comparison(tmp_path_factory):
    """baseline is tuned and has a changed setting, constant lacks a fold, and item-median is out of date."""
    with running_inline(tmp_path_factory.mktemp("exports")):
        methods = ["baseline", "constant", "item-median"]
        settings = {"baseline": {"reg_u": 3}}
        results = mccf.compare(ratings_frame(), methods, folds=2, tune=2, settings=settings, top_n=True, progress=False)
    finished = results._comparison
    return replace(
        finished,
        runs=finished.runs | {"constant": finished.runs["constant"][:1]},
        top_n_runs=finished.top_n_runs | {"constant": finished.top_n_runs["constant"][:1]},
        earlier=frozenset(["item-median"]),
    )


def through_csv(frame):
    return pd.read_csv(io.StringIO(to_csv(frame)), keep_default_na=False)


EXPORTS = {
    "results": lambda comparison, config: tables.results_table(comparison, config).frame,
    "lists": lambda comparison, config: tables.list_table(comparison, config).frame,
    "counts": lambda comparison, config: tables.counts_table(comparison, config, [MAE]).frame,
    "seeds": lambda comparison, config: tables.seed_table(comparison, MAE, config).frame,
    "users": lambda comparison, config: tables.user_table(comparison, [MAE], config).frame,
    "folds": lambda comparison, config: breakdowns.by_fold(comparison, [MAE], config),
    "predictions": lambda comparison, config: pd.concat(prediction_frames(comparison), ignore_index=True),
    "top lists": lambda comparison, config: pd.concat(list_frames(comparison, k=1), ignore_index=True),
}


@pytest.mark.parametrize("export", EXPORTS)
def test_each_row_says_how_its_method_stands(comparison, export):
    rows = through_csv(EXPORTS[export](comparison, comparison.config()))
    facts = rows[["method", "settings", "tuned", "note"]].drop_duplicates()
    assert facts.to_numpy().tolist() == [
        ["baseline", "reg_u=3.0", True, ""],
        ["constant", "", False, PARTIAL],
        ["item-median", "", False, EARLIER],
    ]


def test_a_pair_says_how_both_of_its_methods_stand(comparison):
    config = comparison.config()
    table = tables.significance_table(comparison, pair_tests(comparison, MAE, config), MAE, config)
    (pair,) = through_csv(table.frame).itertuples()
    assert (pair.a, pair.a_settings, pair.a_tuned, pair.a_note) == ("baseline", "reg_u=3.0", True, "")
    assert (pair.b, pair.b_settings, pair.b_tuned, pair.b_note) == ("item-median", "", False, EARLIER)


def test_slices_say_how_the_method_of_each_column_stands(comparison):
    config = comparison.config()
    table = tables.slice_table(comparison, {MAE: breakdowns.by_slice(comparison, "true rating", MAE, config)}, config)
    assert through_csv(table.frame).iloc[0, 5:].to_dict() == {
        "baseline_settings": "reg_u=3.0",
        "baseline_tuned": True,
        "constant_note": PARTIAL,
        "item-median_note": EARLIER,
    }
    assert table.grid().header[3] == f"Constant ({PARTIAL})"


def test_the_tables_of_tuning_keep_their_own_columns_and_name_the_fixed_settings(comparison):
    config = comparison.config()
    (row,) = through_csv(tables.tuning_table(comparison, config, [MAE]).frame).itertuples()
    assert (row.tuned, row.settings) == (pytest.approx(comparison.summary("baseline", MAE, config).mean), "reg_u=3.0")
    chosen = through_csv(tables.chosen_table(comparison).frame)
    assert chosen["settings"].str.contains("reg_i").all()
    assert set(chosen["fixed_settings"]) == {"reg_u=3.0"}


def test_the_criteria_name_unfinished_methods_as_such(comparison):
    names = through_csv(CriteriaErrors(comparison).table().frame)["Method"]
    assert set(names) == {f"Constant ({PARTIAL})", f"Item median ({EARLIER})"}


def test_the_commands_csv_says_which_row_was_tuned(tmp_path):
    ratings_frame().to_csv(tmp_path / "ratings.csv", index=False)
    options = ["--methods", "baseline,constant", "--folds", 2, "--tune", 2, "--format", "csv"]
    printed = run_command("compare", tmp_path / "ratings.csv", *options).stdout
    assert pd.read_csv(io.StringIO(printed))["tuned"].tolist() == [True, False]
