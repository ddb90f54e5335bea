"""The stamp covers the code behind a result, and not the code that only looks at results."""

import subprocess
import sys

from mccf.jobs import stamp
from mccf.jobs.job import FOLD, REPLAY
from mccf.models.registry import METHODS
from tests.helpers import QUICK, ROOT, small_ratings

# Each method in a fresh copy of the package, on ratings that were read elsewhere, as in a worker.
FITS = """
import sys
for name, settings in eval(sys.argv[2]).items():
    for module in [module for module in sys.modules if module.startswith("mccf")]:
        del sys.modules[module]
    from mccf.context import Context
    from mccf.data.ratings import Ratings
    from mccf.jobs.compute import compute
    from mccf.jobs.job import Job
    from mccf.models.registry import make_model
    for kind in ("top-n", "fit"):
        job = Job(kind, "", name, {}, 0, {"folds": 2}, 0, "")
        list(compute(job, make_model(name, **settings), Ratings.load(sys.argv[1]), Context()))
    print(name, *(module for module in sys.modules if module.startswith("mccf.")))
"""


def test_it_covers_each_module_that_a_fit_loads(tmp_path):
    small_ratings().save(tmp_path / "ratings.npz")
    settings = {name: QUICK.get(name, {}) for name in METHODS}
    words = [sys.executable, "-c", FITS, tmp_path / "ratings.npz", repr(settings)]
    lines = subprocess.check_output(words, text=True, cwd=ROOT).splitlines()
    assert len(lines) == len(METHODS)
    for name, *loaded in map(str.split, lines):
        assert set(loaded) - stamp.covered_modules(FOLD, name) == {"mccf.models.registry"}, name


def test_it_leaves_out_metrics_reports_and_other_methods():
    assert "mccf.models.ordinal.tastes" in stamp.covered_modules(FOLD, "ordinal") - stamp.covered_modules(FOLD, "svd")
    for kind, method in [(REPLAY, "bayes"), *((FOLD, name) for name in METHODS)]:
        packages = {module.split(".")[1] for module in stamp.covered_modules(kind, method)}
        assert not packages & {"evaluation", "report", "experiments", "dashboard", "cli"}, method


def test_the_build_of_a_library_makes_no_difference(monkeypatch):
    found = []
    for version in ("2.13.0+cpu", "2.13.0", "2.13.1"):
        monkeypatch.setattr(stamp, "version", lambda name, version=version: version)
        found.append(stamp.library_versions.__wrapped__())
    assert found[0] == found[1] != found[2]
