"""The cache is private, and leaves the user's things alone."""

import os
import shutil
import subprocess
import sys

import pytest

import mccf
from mccf.data.datasets import catalogue, fetch
from mccf.experiments.plan import Plan
from mccf.jobs.job import KINDS
from mccf.jobs.store import default_store
from mccf.storage import privacy
from mccf.storage.files import write_arrays
from tests.helpers import ROOT, small_ratings, tool, written

RATINGS = small_ratings()
KEY = "0123456789abcdef0123-0123456789"
posix = pytest.mark.skipif(sys.platform == "win32", reason="uses POSIX permissions")


@pytest.fixture
def project(tmp_path, monkeypatch):
    """A git repository that anyone may read, as the current folder."""
    folder = tmp_path / "project"
    subprocess.run([tool("git"), "init", "-q", folder], check=True)
    monkeypatch.chdir(folder)
    monkeypatch.delenv("MCCF_CACHE")
    before = os.umask(0o022)
    yield folder
    os.umask(before)


def put(path, text="mine"):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


def untracked(project):
    names = subprocess.check_output(["git", "ls-files", "--others", "--exclude-standard"], text=True)
    return {project / name for name in names.splitlines()}


def readable_by_others(folder):
    readable = set()
    for path in folder.iterdir():
        if path.stat().st_mode & 0o077 and path.name not in (".git", ".gitignore"):
            readable |= readable_by_others(path) if path.is_dir() else {path}
    return readable


WRITERS = {
    "upload": lambda _: catalogue.keep(RATINGS),
    "plan": lambda _: Plan().save(RATINGS),
    "input": lambda _: RATINGS.save(default_store().root / "inputs" / f"{RATINGS.digest}.npz"),
    "model": lambda _: write_arrays(default_store().root / "models" / f"{KEY}.mccf", "model", {}, {}),
    "import": lambda folder: fetch.get("opentable", [written(folder, "user,item,overall\na,b,4\n")]),
}


@posix
@pytest.mark.parametrize("first", WRITERS)
def test_a_new_cache_is_private_and_ignored(project, tmp_path, first):
    WRITERS[first](tmp_path)
    assert (project / "cache").stat().st_mode & 0o777 == 0o700 and not untracked(project)
    RATINGS.save("own.npz")
    assert readable_by_others(project) == {project / "own.npz"}


@posix
def test_an_open_cache_is_closed_when_it_is_next_used(project):
    shutil.copy(ROOT / ".gitignore", project)
    put(project / "cache/.gitkeep", "")
    subprocess.run(["git", "add", "."], check=True)
    for name in (f"runs/{KEY}.npz", "queue/runner.log", "datasets/a-12345678/ratings.npz", "datasets/b/ratings.csv"):
        put(project / "cache" / name)
    catalogue.entries()
    assert not readable_by_others(project) and not untracked(project)
    assert subprocess.run(["git", "diff", "--quiet"]).returncode == 0


@posix
def test_a_folder_with_the_users_things_in_it(project, tmp_path):
    theirs = {put(project / "cache" / name) for name in ("notes.txt", "models/own.pt", "datasets/photos/a.png")}
    rules = put(project / "cache/.gitignore", "*.log\n")
    put(project / f"cache/models/{KEY[::-1].replace('-', 'f')}.mccf")
    for write in WRITERS.values():
        write(tmp_path)
    assert readable_by_others(project) == theirs and untracked(project) == theirs | {rules}
    assert rules.read_text() == "*.log\n"


def test_every_kind_of_result_is_in_a_folder_that_is_kept_private():
    assert {kind.folder for kind in KINDS.values()} <= set(privacy._FOLDERS)


def test_a_cache_that_cannot_be_changed_still_serves(cache, monkeypatch):
    name = catalogue.keep(RATINGS)
    (cache / ".gitignore").unlink()
    cache.chmod(0o755)

    def refuse(*_, **__):
        raise OSError(30, "Read-only file system")

    for call in ("chmod", "replace", "mkdir"):
        monkeypatch.setattr(os, call, refuse)
    assert mccf.read_ratings(name).digest == RATINGS.digest and default_store().all_jobs() == []
