"""Files as people bring them, each with its right answer."""

import pickle

import pytest

import mccf
from mccf.data.summary import reading_notes
from mccf.messages import worded
from tests.data.reading.conftest import CASES

BOTH = ["food", "service"]
READ = {  # ratings, items, criteria, side data
    "month-year.csv": (120, 4, BOTH, {"attributes": ["town"]}),
    "no-break-space.csv": (120, 1, BOTH, {"segments": ["town"]}),
    "no-header.dat": (5, 3, [], {}),
    "no-header.data": (5, 3, [], {}),
    "qualtrics.csv": (4, 1, ["Rate - Food", "Rate - Staff"], {}),
    "surveymonkey.csv": (4, 1, ["Food", "Staff", "Decor"], {}),
    "long-format.csv": (120, 4, BOTH, {}),
    "nested.jsonl": (5, 2, ["rooms", "service"], {}),
    "key-sheet.xlsx": (5, 1, ["Food", "Staff"], {}),
    "footer.csv": (120, 4, BOTH, {"attributes": ["town"]}),
    "worded.csv": (120, 4, BOTH, {"attributes": ["town"]}),
    "long-question.csv": (5, 1, ["Coffee", "Staff"], {"segments": ["Gender"]}),
    "no-overall.csv": (120, 4, BOTH, {}),
    "review-title.csv": (5, 1, [], {"text": ["Title", "Pros"]}),
    "not-ratings.csv": (6, 6, ["review_scores_value"], {}),
    "blank-town.csv": (120, 4, BOTH, {"attributes": ["town"]}),
}
ASKED = {
    "zero-in-criteria.csv": "'tv' has '0'",
    "one-eight.csv": "line 42",
    "scale-change.csv": "2023-09",
    "stray-quotes.tsv": "line 2",
    "stray-cell.xlsx": "stray cell",
}


@pytest.mark.parametrize("name", READ)
def test_it_opens_untouched(name):
    ratings = mccf.read_ratings(CASES / "files" / name)
    side = {part: columns for part, columns in ratings.side_columns().items() if columns}
    assert (len(ratings), ratings.n_items, ratings.criteria, side) == READ[name]


@pytest.mark.parametrize("name", ASKED)
def test_it_asks(name):
    with pytest.raises(mccf.MccfError, match=ASKED[name]):
        mccf.read_ratings(CASES / "files" / name)


RATINGS_FILES = [*sorted(CASES.glob("files/*")), *sorted(CASES.glob("exports/*")), CASES / "typo.csv"]


@pytest.mark.parametrize("path", RATINGS_FILES, ids=lambda path: path.name)
def test_messages_keep_their_options_as_parts(path):
    try:
        messages = reading_notes(mccf.read_ratings(path))
    except mccf.MccfError as error:
        messages = [error]
    for message in messages:
        assert "=`" not in worded(message, option=str.upper)


def test_a_question_keeps_its_remedies_through_the_file_name_and_a_pickle():
    with pytest.raises(mccf.MccfError) as raised:
        mccf.read_ratings(CASES / "files" / "one-eight.csv")
    error = pickle.loads(pickle.dumps(raised.value))
    assert worded(error, offered=()).endswith("outside the scale 1 to 5. Correct it if it is a typo.")
    assert worded(error, option=str.upper).endswith(
        "List it in MISSING if it means unrated, or give SCALE if it is a real rating."
    )
