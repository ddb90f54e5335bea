"""Each command gives the right output, loads no more than it needs, and refuses bad input briefly."""

import json
import subprocess
import sys

import pandas as pd
import pytest
from click.testing import CliRunner

from mccf.cli.main import cli
from mccf.online.demo import demo_log
from tests.helpers import ratings_frame

HEAVY = {"torch", "numba", "surprise", "sklearn", "scipy", "streamlit"}


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    ratings_frame().to_csv("r.csv", index=False)
    demo_log(500, 20, 20).to_csv("log.csv", index=False)
    pd.DataFrame({"user": "a", "truth": [5, 1], "prediction": [3, 3]}).to_csv("p.csv", index=False)


def run(text):
    result = CliRunner().invoke(cli, text.split(), catch_exceptions=False)
    assert result.exit_code == 0, result.stderr
    return json.loads(result.stdout) if "json" in text else result.stdout


def modules_after(code):
    script = f"import atexit, sys; atexit.register(lambda: print(*sys.modules)); {code}"
    return set(subprocess.check_output([sys.executable, "-c", script], text=True).splitlines()[-1].split())


def test_compare_and_jobs():
    options = "compare r.csv --methods item-median,small=svd,popular --set small.n_factors=2 --folds 2"
    median, small, popular = run(f"{options} --format json --report r.html --save-predictions all.parquet")
    metrics = ["MAE", "RMSE", "precision", "recall", "F1", "F2", "FCP", "MAP", "MRR", "NDCG"]
    assert list(median)[:13] == ["method", *metrics, "criteria_MAE", "fit_seconds"] and list(
        median["criteria_MAE"]
    ) == ["rooms", "food"]
    assert (small["method"], small["criteria_MAE"], popular["MAE"]) == ("small", None, None) and len(
        pd.read_parquet("all.parquet")
    ) == 1800
    for form in ("table", "markdown", "latex"):
        assert f"{small['MAE']:.4f}" in run(f"{options} --format {form}")
    assert len(run(f"{options} --significance MAE --format json")) == 1 and "5 or more" in run(
        f"{options} --slices user-history"
    )
    loaded = modules_after(f"from mccf.cli.main import cli; cli({options.split()})")
    beyond_the_t_distribution = loaded - modules_after("import scipy.special")
    assert not HEAVY & {name.partition(".")[0] for name in beyond_the_t_distribution}
    assert [job["state"] for job in run("jobs --format json")] == ["done"] * 6
    assert len(run("jobs --format json list --method svd")) == 2
    assert "No job has the id ''" in CliRunner().invoke(cli, ["jobs", "clear", ""]).stderr
    assert "Cleared 2" in run("jobs clear --method svd") and "Cleared 4" in run("jobs clear --data r.csv")


def test_help_loads_almost_nothing():
    assert not (HEAVY | {"numpy", "pandas"}) & modules_after(
        "import mccf; from mccf.cli.main import cli; cli(['--help'])"
    )


def test_a_list_loads_only_what_its_method_needs():
    words = ["recommend", "r.csv", "--user", "7", "--method", "item-median"]
    run(" ".join(words))
    loaded = modules_after(f"from mccf.cli.main import cli; cli({words})")
    assert not (HEAVY | {"optuna", "plotly", "joblib", "mccf.insight"}) & loaded


@pytest.mark.parametrize("text", ["compare r.csv --report", "recommend r.csv --save-model", "folds r.csv -o"])
def test_an_empty_file_name_is_refused(text):
    result = CliRunner().invoke(cli, [*text.split(), ""], catch_exceptions=False)
    assert result.exit_code == 2 and "the name is empty" in result.stderr


@pytest.mark.parametrize("text", ["recommend r.csv --save-model .", "replay log.csv --save ."])
def test_a_folder_is_no_file_to_save(text):
    result = CliRunner().invoke(cli, text, catch_exceptions=False)
    assert result.exit_code == 2 and "is a directory" in result.stderr


def test_a_sweep_says_that_folds_go_unused():
    words = ["sweep", "r.csv", "--method", "svd", "--over", "n_factors=2", "--holdout", "0.2", "--folds", "3"]
    result = CliRunner().invoke(cli, words)
    assert "--folds has no effect" in result.stderr and "over folds" not in result.stdout


def test_paper():
    rows = run("paper r.csv --table 3 --folds 2 --set dmccf.max_epochs=2 --format json")
    assert [row["paper"] for row in rows] == [0.9112, 0.7565, 0.7552, 0.7919, 0.7612, 3.2805, None, None]
    assert "aren't comparable" in run("paper r.csv --table 5 --folds 2 --set dmccf.max_epochs=2")


def test_recommend_ranks_by_chance_unless_told_otherwise():
    by_chance = pd.DataFrame(run("recommend r.csv --user 7 --k 99 --threshold 3.5 --format json --save-model m.mccf"))
    assert 0 < by_chance["score"].sum() < 1
    assert by_chance["below_threshold"].equals(by_chance["expected"] < 3.5)
    saved = "recommend r.csv --model m.mccf"
    assert "Below 3.5" in run(f"{saved} --user 7 --threshold 3.5")
    by_rating = pd.DataFrame(run(f"{saved} --user 7 --k 99 --rank-by rating --format json"))
    assert by_rating["item"].tolist() == by_chance.sort_values("expected", ascending=False)["item"].tolist()
    rated = ratings_frame().query("user == '7'")["item"].iloc[0]
    assert run(f"{saved} --user 7 --among {rated},gone --format json") == []
    assert [row["item"] for row in run(f"{saved} --user 7 --among {rated} --include-rated --format json")] == [rated]
    everyone = pd.DataFrame(run(f"{saved} --all --k 99 --min food=3.5 --format json"))
    assert everyone.query("user == '7'")["item"].tolist() == by_chance.query("food >= 3.5")["item"].tolist()
    assert {row["item"] for row in run(f"{saved} --similar 100 --among 100,101,102 --format json")} == {"101", "102"}


@pytest.mark.parametrize(("method", "line"), [("hybrid", "took in 3 new ratings, 1 new user"), ("svd", "only leaves")])
def test_a_saved_model_meets_newer_ratings(method, line):
    best = [row["item"] for row in run(f"recommend r.csv --user 7 --method {method} --save-model m.mccf --format json")]
    later = pd.DataFrame({"user": ["7", "7", "fresh"], "item": [*best[:2], best[0]], "overall": 1})
    pd.concat([ratings_frame(), later]).to_csv("new.csv", index=False)

    def recommend(options):
        result = CliRunner().invoke(cli, f"recommend new.csv --k 99 --format json {options}".split())
        return pd.DataFrame(json.loads(result.stdout)), result.stderr

    items, messages = recommend("--model m.mccf --user 7 --save-model n.mccf")
    assert line in messages and set(best[:2]).isdisjoint(items["item"])
    items, messages = recommend("--model n.mccf --user fresh")
    assert line not in messages and "unknown" not in messages
    assert len(items) == 24 and best[0] not in set(items["item"])
    lists, _ = recommend("--model m.mccf --all")
    assert lists.merge(later).empty and "fresh" in set(lists["user"])


def test_recommend():
    rows = run("recommend r.csv --user 7 --method svd --k 3 --format json --save-model m.mccf")
    assert [(row["user"], row["rank"]) for row in rows] == [("7", 1), ("7", 2), ("7", 3)]
    run("recommend r.csv --model m.mccf --all --k 3 --output all.csv")
    assert pd.read_csv("all.csv", dtype=str).query("user == '7'")["item"].tolist() == [row["item"] for row in rows]
    assert len(run("recommend r.csv --model m.mccf --all --k 3 --format json")) == 180
    assert "100" not in [
        row["item"] for row in run("recommend r.csv --model m.mccf --rate 100=5 --k 99 --weight food=2 --format json")
    ]
    candidates = pd.DataFrame(run("recommend r.csv --model m.mccf --k 99 --format json"))
    beaten = candidates.merge(candidates, "cross").query("rooms_y > rooms_x and food_y > food_x")["item_x"]
    front = run("recommend r.csv --model m.mccf --pareto rooms,food --format json")
    assert {row["item"] for row in front} == set(candidates["item"]) - set(beaten)
    header = run("recommend r.csv --model m.mccf --pareto Food,rooms").splitlines()[0]
    assert header.split() == ["Name", "Food", "Rooms", "Predicted", "Reviews"]
    messages = CliRunner().invoke(cli, "recommend r.csv --model m.mccf --method knn --rate 100=5 --rate typo=4").stderr
    assert "have no effect" in messages and "with the id 'typo'" in messages
    held_out = run("recommend r.csv --user 3 --method constant --held-out --threshold 3 --format json")
    rated = ratings_frame().query("user == '3'")
    expected = {row.item: "hit" if row.overall >= 3 else "false alarm" for row in rated.itertuples()}
    assert {row["item"]: row["outcome"] for row in held_out} == expected and len(set(expected.values())) == 2
    assert run("recommend r.csv --user 3 --method constant --held-out --threshold 3 -o held.csv") == ""
    assert pd.read_csv("held.csv", dtype=str).set_index("item")["outcome"].to_dict() == expected


def test_the_other_commands():
    facts = run("data show r.csv --criteria food --scale 0,5 --format json")
    assert (facts["ratings"], facts["criteria"], facts["scale"], facts["set_aside"]) == (600, ["food"], [0, 5], {})
    assert {"demo", "tripadvisor", "ednet"} <= {row["name"] for row in run("data list --format json")}
    assert run("score p.csv --format json")["MRR"] == 0.75
    assert len(run("folds r.csv --folds 2 --output folds").split()) == 4
    assert "not a cause" in run("improve r.csv --item 101")
    (row,) = run("replay log.csv --learners bayes --output o.csv --format json")
    assert (
        list(row) == ["learner", "events", "accuracy", "AUC", "log_loss"]
        and row["events"] == len(pd.read_csv("o.csv")) == 500
    )


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("compare absent.csv", "no file or data set"),
        ("compare p.csv", "--overall-column"),
        ("compare r.csv --methods svdd", "Did you mean"),
        ("compare r.csv --set n_factors=3", "METHOD.KEY=VALUE"),
        ("compare r.csv --methods svd --set knn.k=3", "method to set"),
        ("compare r.csv --folds 1", "folds must"),
        ("compare r.csv --threshold 9", "outside the rating scale"),
        ("compare r.csv --k 0", "k must"),
        ("compare r.csv --min-ratings 99", "Nothing is left"),
        ("compare r.csv --scale 5,1", "--scale needs"),
        ("compare r.csv --encoding klingon", "--encoding"),
        ("compare r.csv --save-predictions x.txt", ".csv or .parquet"),
        ("compare r.csv --significance coverage", "metric"),
        ("recommend r.csv --model r.csv", "not an mccf model"),
        ("recommend r.csv --all --user 7", "Choose one"),
        ("recommend r.csv --similar 100 --min food=3", "no one person"),
        ("recommend r.csv --method svd --all --rank-by chance", "hybrid can"),
        ("improve r.csv --item nowhere", "No item has"),
        ("improve r.csv --where city=Rome", "attribute"),
        ("score r.csv", "'truth', 'prediction'"),
        ("replay p.csv", "--item-column"),
        ("replay log.csv --batch 0", "batch must"),
        ("predict-groups log.csv", "group_num"),
        ("data get nothing", "Unknown public data set"),
        ("jobs clear", "--all"),
        ("recommend r.csv --pareto food", "two names"),
        ("recommend r.csv --user 3 --held-out --save-model m.mccf", "keeps no model"),
        ("recommend r.csv --user 3 --held-out --min food=3", "makes no list"),
        ("recommend r.csv --rate 100=9", "from 1 to 5, not 100=9"),
        ("recommend r.csv -k 0", "k must"),
        ("compare r.csv --report r.pdf", "must end in .html"),
        ("compare r.csv --methods svd --significance MAE", "at least two"),
        ("compare r.csv --predictions a=p.csv --predictions a=q.csv", "'a' twice"),
        ("compare r.csv --predictions a=", "NAME=FILE"),
        ("compare r.csv --test-options=--no-header", "goes with --test"),
    ],
)
def test_bad_input_ends_in_a_line_or_two_before_anything_trains(text, words, cache):
    result = CliRunner().invoke(cli, text.split(), catch_exceptions=False)
    _, _, error = result.stderr.partition("Error: ")
    assert result.exit_code == 1 and words in error and len(error.splitlines()) <= 2 and not result.stdout
    assert not (cache / "runs").exists()


def test_protocols():
    options = "compare r.csv --methods baseline --top-n --split leave-one-out"
    (row,) = run(f"{options} --k 1,5 --metrics hit_rate,fit_seconds --format json --save-lists lists.csv")
    assert row["folds"] == 1 and row["hit_rate@1"] < row["hit_rate@5"] == row["returning"]["hit_rate@5"]
    assert "MAE" not in row and "Fit (s)" in run(f"{options} --metrics fit_seconds")
    users = pd.DataFrame(run(f"{options} --by-user --metrics hit_rate@5 --format json"))
    assert users["hit_rate@5"].mean() == pytest.approx(row["hit_rate@5"])
    sliced = run(f"{options} --slices user-history --metrics RMSE,hit_rate --format json")
    assert {line["metric"] for line in sliced} == {"RMSE", "hit_rate"}
    (pair,) = run(f"{options} --predictions theirs=lists.csv --significance hit_rate@5 --format json")
    assert pair["b"] == "theirs" and pair["difference"] == 0
    assert len(run("folds r.csv -o cut --split per-user --holdout 0.25").split()) == 2
    assert len(pd.read_csv("cut/fold-1-test.csv")) == pytest.approx(150, abs=10)


def test_tuning_options():
    options = "compare r.csv --methods baseline --holdout 0.2 --tune 2 --tune-for MAE"
    (chosen,) = run(f"{options} --chosen --format json")
    assert chosen["metric"] == "MAE" and isinstance(chosen["settings"], dict)
    assert "Default settings beside tuned" in run(options)
