"""The cache is private, leaves the user's things alone, and loses no data set."""

import os
import shutil
import subprocess
import sys
from dataclasses import replace

import pytest

import mccf
from mccf.data.datasets import catalogue, fetch
from mccf.data.reading.files import Upload
from mccf.experiments.plan import Plan
from mccf.jobs.job import KINDS
from mccf.jobs.store import default_store
from mccf.storage import privacy
from mccf.storage.files import write_arrays
from tests.helpers import FIXTURES, ROOT, small_ratings, tool, written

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
    found = set()
    for path in folder.iterdir():
        if path.stat().st_mode & 0o077 and path.name not in (".git", ".gitignore"):
            found |= readable_by_others(path) if path.is_dir() else {path}
    return found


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


def upload(items=None):
    ratings = Upload("survey.csv", b"user,item,overall\na,b,4\n")
    return mccf.read_ratings(ratings, items=items and Upload("items.csv", f"item,name,town\nb,Ox,{items}\n".encode()))


def test_an_upload_never_overwrites_one_that_differs():
    plain = upload()
    uploads = [upload("Bath"), plain, upload("York"), replace(plain, about=replace(plain.about, name="Survey.xlsx"))]
    names = [catalogue.keep(ratings) for ratings in uploads]
    assert names == [f"survey-{plain.digest[:8]}{number}" for number in ("", "-2", "-3", "-4")]
    assert [catalogue.keep(ratings) for ratings in uploads] == names
    assert [list(mccf.read_ratings(name).item_info.get("town", [])) for name in names] == [["Bath"], [], ["York"], []]
    assert catalogue.entries()[names[1]].title == f"survey.csv ({plain.digest[:8]}-2)"
    for name in names:
        os.utime(catalogue.entries()[name].path, (1, 1))
    assert catalogue.keep(plain) == catalogue.default_name()


def test_an_upload_of_an_earlier_release_keeps_its_name(cache):
    ratings = mccf.Ratings.load(FIXTURES / "format-1/ratings.npz")
    folder = cache / "datasets" / f"{ratings.about.name.lower().split('.')[0]}-{ratings.digest[:8]}"
    folder.mkdir(parents=True)
    shutil.copy(FIXTURES / "format-1/ratings.npz", folder)
    assert catalogue.keep(ratings) == folder.name


def test_importing_again_keeps_a_copy_that_differs(tmp_path):
    source = written(tmp_path, "user,item,overall\na,b,4\n")
    folder = fetch.get("opentable", [source])
    put(folder / "items.csv", "item,name\nb,Ox\n")
    notes = []
    fetch.get("opentable", [source], on_note=notes.append)
    assert not notes and (folder / "items.csv").exists()
    put(folder / "ratings.csv", "user,item,overall\na,b,2\n")
    fetch.get("opentable", [source], on_note=notes.append)
    earlier = mccf.read_ratings("opentable-earlier")
    assert (earlier.overall.item(), earlier.item_info["name"].item()) == (2, "Ox") and "opentable-earlier" in notes[0]
    assert mccf.read_ratings("opentable").overall.item() == 4 and not (folder / "items.csv").exists()
    with pytest.raises(mccf.MccfError, match="its own input"):
        fetch.get("opentable", [folder / "ratings.csv"])


@pytest.mark.parametrize("path", ["", ".", ".."])
def test_saving_to_a_folder_is_refused_in_words(path):
    with pytest.raises(mccf.MccfError, match="it is a folder"):
        mccf.make_model("constant").fit("demo").save(path)
