"""No output overwrites an input, and no name steers the terminal."""

import io
import os
import re
import sys
from pathlib import Path

import pandas as pd
import pytest
from click.testing import CliRunner, _NamedTextIOWrapper

import mccf
from mccf.cli.main import cli
from mccf.data.splits import Split
from mccf.experiments.comparison import Comparison
from mccf.experiments.experiment import Experiment
from mccf.experiments.methods import method_specs
from mccf.online.demo import demo_log
from mccf.report.progress import progress_bars
from tests.helpers import ratings_frame

CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
HOSTILE = "Inn\x1b[2J\x1b]0;title\x07\x9b31m\rout"


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MCCF_DATA", "sets")
    Path("sets/mine").mkdir(parents=True)
    for name in ("r.csv", "other.csv", "fold-2-test.csv", "sets/mine/ratings.csv"):
        ratings_frame().to_csv(name, index=False)
    for name in ("names.csv", "sets/mine/items.csv"):
        Path(name).write_text("item,name\n100,Ox\n")
    demo_log(200, 10, 10).to_csv("log.csv", index=False)
    os.link("r.csv", "hard.csv")
    if sys.platform != "win32":
        Path("soft.csv").symlink_to("r.csv")


def invoke(text, *more):
    return CliRunner().invoke(cli, [*text.split(), *more], catch_exceptions=False)


def contents():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    "text",
    [
        "compare r.csv --save-predictions r.csv",
        "compare r.csv --report absent/../r.csv",
        "compare r.csv --report hard.csv",
        "compare r.csv --report soft.csv",
        "compare soft.csv --report r.csv",
        "compare r.csv --items names.csv --report names.csv",
        "compare sets/mine/ratings.csv --report sets/mine/items.csv",
        "compare mine --report sets/mine/ratings.csv",
        "compare mine --report sets/mine/items.csv",
        "compare r.csv --test other.csv --report other.csv",
        "compare r.csv --predictions a=other.csv --save-predictions other.csv",
        "compare r.csv --report new.csv --save-predictions ./new.csv",
        "recommend r.csv --all -o r.csv",
        "recommend r.csv --save-model r.csv",
        "recommend r.csv --ratings other.csv -o other.csv",
        "recommend r.csv --model other.csv --save-model other.csv",
        "recommend r.csv --save-model new.csv -o new.csv",
        "folds fold-2-test.csv -o .",
        "replay log.csv -o log.csv",
        "replay log.csv --save log.csv",
        "replay mine -o sets/mine/ratings.csv",
        "replay log.csv --resume other.csv -o other.csv",
        "replay log.csv --save new.csv -o new.csv",
        "predict-groups log.csv -o log.csv",
        "predict-groups log.csv --resume other.csv -o other.csv",
    ],
)
def test_a_clash_is_refused_before_any_work(text, cache):
    if "soft" in text and sys.platform == "win32":
        pytest.skip("needs symbolic links")
    before = contents()
    result = invoke(text)
    assert result.exit_code == 1 and re.search("overwrite the input|Two outputs", result.stderr)
    assert contents() == before and not list(cache.iterdir())


def test_what_may_be_replaced():
    for text in [
        "folds r.csv -o folds",
        "data show folds/fold-1-test.csv",
        "folds r.csv -o folds",
        "replay log.csv --learners bayes --save state.npz",
    ]:
        assert invoke(text).exit_code == 0
    before = Path("state.npz").read_bytes()
    demo_log(200, 10, 10).assign(timestamp=10**13).to_csv("next.csv", index=False)
    assert invoke("replay next.csv --learners bayes --resume state.npz --save state.npz").exit_code == 0
    assert Path("state.npz").read_bytes() != before


def test_python_has_the_same_protection(tmp_path, monkeypatch):
    before = contents()
    ratings = mccf.read_ratings("r.csv", items="names.csv")
    model = mccf.make_model("constant").fit(ratings)
    results = mccf.Results(Comparison(Experiment(ratings, method_specs("constant"), Split()), {}))
    monkeypatch.chdir("sets")
    for write in (model.save, ratings.save, results.report, lambda path: mccf.replay("demo", output=path)):
        for name in ("r.csv", "hard.csv", "names.csv"):
            with pytest.raises(mccf.MccfError, match="overwrite the input"):
                write(tmp_path / name)
    monkeypatch.chdir(tmp_path)
    assert contents() == before
    model.save("m.mccf")
    mccf.load_model("m.mccf").save("m.mccf")


@pytest.fixture
def hostile():
    frame = ratings_frame().replace({"item": {"100": HOSTILE}}).rename(columns={"food": "fo\x1b[1mod"})
    frame.to_parquet("h.parquet")
    mccf.make_model("item-median").fit("h.parquet").save("m.mccf")


def test_no_control_character_reaches_a_terminal(hostile, monkeypatch):
    monkeypatch.setattr(_NamedTextIOWrapper, "isatty", lambda self: True)
    commands = [f"improve h.parquet --format {form}" for form in ("table", "csv", "json", "markdown", "latex")]
    commands += [f"recommend h.parquet --model m.mccf --all --format {form}" for form in ("csv", "json")]
    for text in [*commands, "data show h.parquet --format csv"]:
        result = invoke(text)
        assert result.exit_code == 0 and not CONTROL.search(re.sub(r"\x1b\[[01]m(?!od)", "", result.output)), text
    for text in ("folds r.csv -o", "score", "data show r.csv", "recommend r.csv --model"):
        assert not CONTROL.search(invoke(text, HOSTILE).output), text


def test_piped_and_written_csv_keeps_ids_exact(hostile):
    text = "recommend h.parquet --model m.mccf -k 25"
    invoke(f"{text} --all -o all.csv")
    outputs = [invoke(f"{text} {option}").stdout_bytes for option in ("--all", "--format csv")]
    for content in [*outputs, Path("all.csv").read_bytes()]:
        assert HOSTILE in set(pd.read_csv(io.BytesIO(content), dtype=str)["item"])


def test_progress_bars_show_no_control_character(capsys):
    with progress_bars() as update:
        update(HOSTILE, 0.5, HOSTILE)
    shown = capsys.readouterr().err
    assert "Inn" in shown and not CONTROL.search(shown)
