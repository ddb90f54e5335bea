"""Keeping a data set never overwrites one that differs, and saving never replaces a folder."""

import os
import shutil
from dataclasses import replace

import pytest

import mccf
from mccf.data.datasets import catalogue, fetch
from mccf.data.reading.files import Upload
from tests.helpers import FIXTURES, written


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
    written(folder, "item,name\nb,Ox\n", "items.csv")
    notes = []
    fetch.get("opentable", [source], on_note=notes.append)
    assert not notes and (folder / "items.csv").exists()
    written(folder, "user,item,overall\na,b,2\n")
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
