"""Themes, labels and views are kept with a data set, for Python and the command alike."""

import zipfile

import pytest
from click.testing import CliRunner

import mccf
from mccf.cli.main import cli
from tests.report.surveys import commented, survey

SURVEY = commented(survey())


@pytest.fixture
def path(tmp_path):
    SURVEY.to_csv(tmp_path / "guests.csv", index=False)
    return str(tmp_path / "guests.csv")


def test_a_view_saved_from_python_is_answered_by_the_command_with_its_labels_and_themes(path):
    question = {"where": {"cabin": "Economy"}, "labels": {"food": "Dinner"}, "words": {"Broth": ["soup"]}}
    saved = mccf.improve(path, "Ox", title="Spring", **question)
    saved.save("spring")
    again = mccf.improve(path, view="spring")
    assert (again.advice, again.title, again.words) == (saved.advice, "Spring", {"Broth": ["soup"]})
    assert mccf.improve(path).label("food") == "Dinner"
    assert saved.headline in " ".join(CliRunner().invoke(cli, ["improve", path, "--view", "spring"]).stdout.split())

    CliRunner().invoke(cli, ["improve", path, "--forget", "spring", "--forget", "Broth"])
    assert mccf.improve(path).words == {}
    with pytest.raises(mccf.MccfError, match="no view 'spring'"):
        mccf.improve(path, view="spring")


def test_a_frame_has_no_place_to_keep_work():
    with pytest.raises(mccf.MccfError, match="only in memory"):
        mccf.improve(SURVEY).save("spring")


def test_two_views_get_two_workbooks_with_excels_own_charts(path, tmp_path):
    books = [mccf.improve(path, "Ox", **more).to_excel(tmp_path) for more in ({}, {"without": "food"})]
    assert books[0] != books[1]
    assert "xl/charts/chart1.xml" in zipfile.ZipFile(books[0]).namelist()
