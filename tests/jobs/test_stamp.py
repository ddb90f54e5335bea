"""The stamp covers the code behind a result, and not the code that only looks at results."""

import ast
import shutil
import subprocess
import sys

import pytest

from mccf.jobs import stamp
from mccf.jobs.job import CORPUS, FOLD, REPLAY, TRIAL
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


# The last is loaded by the migrations alone.
DECIDES_NO_RESULT = ("mccf.models.registry", "mccf.messages", "mccf.migrations", "mccf.storage.records")


def test_it_covers_each_module_that_a_fit_loads(tmp_path):
    small_ratings().save(tmp_path / "ratings.npz")
    settings = {name: QUICK.get(name, {}) for name in METHODS}
    words = [sys.executable, "-c", FITS, tmp_path / "ratings.npz", repr(settings)]
    lines = subprocess.check_output(words, text=True, cwd=ROOT).splitlines()
    assert len(lines) == len(METHODS)
    for name, *loaded in map(str.split, lines):
        uncovered = set(loaded) - stamp.covered_modules(FOLD, name)
        assert not [module for module in uncovered if not module.startswith(DECIDES_NO_RESULT)], name


def test_it_leaves_out_metrics_reports_and_other_methods():
    assert "mccf.models.ordinal.head" in stamp.covered_modules(FOLD, "ordinal") - stamp.covered_modules(FOLD, "svd")
    for kind, method in [(REPLAY, "bayes"), *((FOLD, name) for name in METHODS)]:
        packages = {module.split(".")[1] for module in stamp.covered_modules(kind, method)}
        assert not packages & {"evaluation", "report", "experiments", "dashboard", "cli"}, method


def test_the_build_of_a_library_makes_no_difference(monkeypatch):
    releases = []
    for version in ("2.13.0+cpu", "2.13.0", "2.13.1"):
        monkeypatch.setattr(stamp, "version", lambda name, version=version: version)
        releases.append(stamp.library_versions.__wrapped__())
    assert releases[0] == releases[1] != releases[2]


EVERY_STAMP = [(REPLAY, ""), (CORPUS, ""), (TRIAL, "svd"), (FOLD, "a user's"), *((FOLD, name) for name in METHODS)]


def start_afresh():
    """Forget what this process has read, as a new one would have."""
    for member in vars(stamp).values():
        if hasattr(member, "cache_clear"):
            member.cache_clear()


def stamps(jobs=((FOLD, "constant"), (FOLD, "svd"))):
    start_afresh()
    return [stamp.current_stamp(*job) for job in jobs]


@pytest.fixture
def package(tmp_path, monkeypatch):
    """A copy of the source, from which stamps are made, with an empty folder for their summaries beside it."""
    shutil.copytree(ROOT / "mccf", tmp_path / "mccf", ignore=shutil.ignore_patterns("__pycache__"))
    monkeypatch.setattr(stamp, "_ROOT", tmp_path)
    monkeypatch.setattr(stamp, "user_cache_path", lambda name: tmp_path)
    yield tmp_path / "mccf"
    start_afresh()


def test_comments_docstrings_and_layout_change_no_stamp(package):
    before = stamps(EVERY_STAMP)
    for path in package.rglob("*.py"):
        reformatted = ast.unparse(ast.parse(path.read_bytes()))  # which drops every comment
        path.write_text(f'"""Another docstring."""\n{reformatted}\n# A comment.\n', encoding="utf-8", newline="\r\n")
    assert stamps(EVERY_STAMP) == before


def test_a_change_of_code_changes_the_stamps_that_cover_it(package):
    constant, svd = stamps()
    with (package.parent / f"{METHODS['constant'].module.replace('.', '/')}.py").open("a") as file:
        file.write("LIMIT = 1\n")
    new_constant, new_svd = stamps()
    assert new_constant != constant and new_svd == svd


def test_a_module_that_has_moved_is_an_error(package):
    (package / "jobs/compute.py").rename(package / "jobs/computing.py")
    with pytest.raises(FileNotFoundError, match=r"compute\.py"):
        stamps()


@pytest.mark.parametrize("module", [*stamp._OUTSIDE_A_FITS_STAMP, *stamp._NEVER_LEFT_OUT])
def test_what_is_left_out_still_exists(module):
    assert stamp._source(module)


def test_each_file_is_parsed_once_and_its_summary_may_be_damaged_or_unwritable(package, monkeypatch):
    expected = stamps()
    with monkeypatch.context() as patch:
        patch.setattr(stamp, "tree_digest", None)
        assert stamps() == expected
    summaries = package.parent / "stamps"
    for path in summaries.iterdir():
        path.write_bytes(path.read_bytes()[:50])
    assert stamps() == expected
    shutil.rmtree(summaries)
    summaries.touch()
    assert stamps() == expected
