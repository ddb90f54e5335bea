"""The private parts of libraries that we use are still there and capped, and their known traps are avoided."""

import dataclasses
import inspect
import io
import re
import tomllib
from pathlib import Path

import openpyxl
import optuna
import pandas as pd
import pytest
import streamlit
from joblib.externals.loky import process_executor
from packaging.requirements import Requirement
from plotly.offline import get_plotlyjs
from streamlit.runtime.scriptrunner import ScriptRunContext

from mccf.insight.text.languages import word_rules
from mccf.jobs.proposals import propose
from mccf.report import css
from mccf.report.figures.style import figure
from mccf.report.workbook import Sheet, workbook
from tests.helpers import ROOT

PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]


@pytest.mark.parametrize("name", ["joblib", "llvmlite", "numba", "plotly", "scikit-surprise", "streamlit"])
def test_a_library_whose_private_parts_we_use_has_a_cap(name):
    (requirement,) = (one for one in map(Requirement, PROJECT["dependencies"]) if one.name == name)
    assert "<" in {limit.operator for limit in requirement.specifier}


def test_lokys_workers_still_read_the_memory_limit_that_we_raise():
    assert "_MAX_MEMORY_LEAK_SIZE" in inspect.getsource(process_executor._process_worker)


def test_streamlit_still_tells_of_back_and_forward():
    assert "is_history_navigation" in {field.name for field in dataclasses.fields(ScriptRunContext)}


def test_streamlit_still_has_the_test_ids_that_we_style():
    scripts = b"".join(path.read_bytes() for path in Path(streamlit.__file__).parent.glob("static/**/*.js"))
    styled = set(re.findall(r'data-testid="(\w+)', css.DASHBOARD))
    assert styled and not {name for name in styled if name.encode() not in scripts}


def test_plotly_still_skips_validation_and_has_the_toolbar_that_we_hide():
    assert figure([], height=-1).to_dict()["layout"]["height"] == -1
    assert "modebar-container" in get_plotlyjs()


def test_a_search_does_not_follow_optunas_defaults(monkeypatch):
    def proposals():
        space = {"rate": {"low": 0.001, "high": 1.0}, "size": {"low": 2, "high": 200}}
        search = propose({"space": space, "lower_is_better": True, "trials": 14}, seed=0)
        rounds = [next(search)]
        while rounds[-1]:
            rounds.append(search.send([settings.get("rate", 1) * settings.get("size", 9) for settings in rounds[-1]]))
        return rounds

    expected = proposals()
    sampler = optuna.samplers.TPESampler
    other_defaults = {"multivariate": False, "constant_liar": False}
    monkeypatch.setattr(optuna.samplers, "TPESampler", lambda **given: sampler(**other_defaults | given))
    assert proposals() == expected


def test_no_sheet_has_the_name_that_excel_reserves():
    sheet = Sheet("History", pd.DataFrame({"year": [2024]}), ["Year"], lambda row, column: "0")
    book = openpyxl.load_workbook(io.BytesIO(workbook("Report", [], {}, [sheet])))
    assert book.sheetnames == ["Summary", "History table"]


@pytest.mark.parametrize(
    ("language", "subjects", "grammar"),
    [
        ("Portuguese", "valor tempo trabalho", "para muito"),
        ("Italian", "lavoro gente", "della molto"),
        ("Russian", "время люди", "очень это"),
        ("Vietnamese", "giá nước", "của và"),
    ],
)
def test_stop_words_leave_the_words_that_a_review_may_be_about(language, subjects, grammar):
    no_theme = word_rules([language]).no_theme
    assert no_theme.isdisjoint(subjects.split()) and no_theme.issuperset(grammar.split())
