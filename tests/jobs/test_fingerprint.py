"""Editing a user's model, or anything of theirs that it uses, gives it new jobs. Nothing else does."""

import importlib
import os
import re
import subprocess
import sys

import numpy as np
import pytest

import mccf
from mccf.experiments.methods import method_specs
from mccf.jobs.fingerprint import Fingerprint
from tests.helpers import ROOT, ratings_frame, run_command, small_ratings, written

RATINGS = small_ratings()
HELPERS = """
import threading
LIFT = 0.1
UNUSED = 7
def lift():
    return LIFT
"""
NOTEBOOK = """
import functools, threading
from dataclasses import dataclass
import numpy as np, torch, mccf, lifts
SHRINK = 0.11
WORDS = {"a", "b", "c", "d"}
TABLE = np.array([0.12])
WEIGHTS = torch.tensor([0.13])
LOCK = threading.Lock()

@functools.cache
def cached():
    return 0.14

def scaled(by):
    return lambda: by

def deep(x=0.15):
    return [SHRINK for _ in WORDS], TABLE, WEIGHTS, LOCK, cached(), deep

class Net(torch.nn.Module):
    @torch.no_grad()
    def forward(self):
        return 0.16

@dataclass(frozen=True)
class Options(mccf.Settings):
    size: int = 17

class Base(mccf.Model):
    prior = 0.18
    @property
    def floor(self):
        return 0.19

class Mine(Base):
    version = 1
    Options = Options
    def __init__(self):
        super().__init__()
        self.step = functools.partial(scaled(0.21))
    def learn(self, ratings, context):
        import late_lifts
        return {"mean": 0.22, "rest": (deep, Net, lifts.lift)}
"""


@pytest.fixture
def folder(tmp_path, monkeypatch):
    written(tmp_path, HELPERS, "lifts.py")
    written(tmp_path, "LIFT = 1", "late_lifts.py")
    monkeypatch.syspath_prepend(tmp_path)
    yield tmp_path
    sys.modules.pop("lifts", None)


def run_cell(source):
    namespace = {"__name__": "__main__"}
    exec(source, namespace)
    return namespace


def key(model):
    (spec,) = method_specs([model])
    return spec.job(RATINGS, "fit", 0).key


def key_of(source):
    return key(run_cell(source)["Mine"]())


@pytest.mark.parametrize("old", ["0.11", "0.12", "0.13", "0.14", "0.15", "0.16", "17", "0.18", "0.19", "0.21", "0.22"])
def test_each_edit_changes_the_key(folder, old):
    assert key_of(NOTEBOOK.replace(old, "9")) != key_of(NOTEBOOK)


def test_helper_modules_count_for_what_is_used_of_them(folder):
    before = key_of(NOTEBOOK)
    helpers = importlib.import_module("lifts")
    helpers.UNUSED = 8
    assert key_of("# A comment.\n\n" + NOTEBOOK) == before
    helpers.LIFT = 0.2
    patched = key_of(NOTEBOOK)
    written(folder, "LIFT = 2", "late_lifts.py")
    assert len({before, patched, key_of(NOTEBOOK)}) == 3


def test_comments_and_docstrings_change_no_key(folder):
    source = NOTEBOOK + "def nested():\n    class Inner:\n        size = 3\n    return Inner\nMine.nested = nested"
    before = key_of(source)
    documented = re.sub(r"(?m)^( *)(def|class) .*:$", r'\g<0>\n\1    """Documented."""\n\1    # Why.', source)
    written(folder, '"""Lifts."""\nLIFT = (1)  # a comment', "late_lifts.py")
    assert documented.count("Documented") == 13 and key_of(documented) == before
    assert key_of(documented.replace("size = 3", "size = 4")) != before


@pytest.mark.parametrize(
    ("old", "new"),
    [("x + 1", "x - 1"), ("x + 1", "x + 1.0"), ("x.real", "x.imag"), ("key=", "default="), ("min(", "max(")],
)
def test_an_edit_of_one_instruction_changes_the_fingerprint(old, new):
    source = "def f(x):\n    return min([x + 1, x.real], key=abs)"
    first, second = (Fingerprint(run_cell(text)["f"]).digest for text in (source, source.replace(old, new)))
    assert first != second


def test_a_script_has_the_same_key_on_every_run(folder):
    ending = "from mccf.jobs.fingerprint import Fingerprint\nprint(Fingerprint(Mine()).digest)"
    script = written(folder, NOTEBOOK + ending, "script.py")
    environments = [os.environ | {"PYTHONHASHSEED": seed, "PYTHONPATH": str(ROOT)} for seed in "12"]
    first, second = (subprocess.check_output([sys.executable, script], env=env) for env in environments)
    assert first == second


@pytest.mark.processes
def test_workers_run_the_code_as_it_is_now(folder):
    source = """
import numpy as np, mccf, lifts
class Mine(mccf.Model):
    version = 1
    def learn(self, ratings, context):
        return {"answer": 2 + lifts.lift()}
    def estimate(self, pairs):
        return mccf.Estimates(np.full(len(pairs), self.arrays["answer"]))
"""
    kind = run_cell(source)["Mine"]
    for lift in (0.1, 1.5):
        sys.modules["lifts"].LIFT = lift
        before = key(kind())
        predictions = mccf.compare(RATINGS, [kind()], holdout=0.2, progress=False).predictions()
        np.testing.assert_allclose(predictions["prediction"], 2 + lift)
        assert mccf.fit(RATINGS, kind(), progress=False).arrays["answer"] == 2 + lift
        assert key(kind()) == before


def test_a_comment_in_a_file_that_the_command_loads_trains_nothing_again(tmp_path, cache):
    source = """
import numpy as np, mccf
class Mine(mccf.Model):
    version = 1
    def learn(self, ratings, context):
        return {}
    def estimate(self, pairs):
        return mccf.Estimates(np.full(len(pairs), 3.0))
"""
    ratings = written(tmp_path, ratings_frame().to_csv(index=False))
    run_counts = []
    for text in (source, f'"""Docs."""\n{source}# A comment.', source.replace("3.0", "4.0")):
        file = written(tmp_path, text, "commented.py")
        assert run_command("compare", ratings, "--methods", f"{file}:Mine", "--folds", 2).exit_code == 0
        run_counts.append(len(list(cache.glob("runs/*.npz"))))
    assert run_counts == [2, 2, 4]
