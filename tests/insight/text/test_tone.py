"""Clauses and their tone, names, languages and the encoder: against planted text, regressions and people's labels."""

import os
from pathlib import Path

import huggingface_hub
import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from hypothesis import given
from hypothesis import strategies as st
from sklearn.linear_model import LinearRegression

import mccf
from benchmarks import tone as measure
from mccf.cli.main import cli
from mccf.insight.text import corpus
from tests.insight.text.test_themes import ENGLISH, FRAME, GERMAN, comments, reviews

pytestmark = pytest.mark.slow
has_labels = pytest.mark.skipif(
    not (Path(os.environ.get("MCCF_DATA", "none")).parent / "text").is_dir(), reason="needs the labelled text"
)
MIXED = pd.concat([reviews(ENGLISH, 200), reviews(GERMAN, 90, seed=1)], ignore_index=True).drop(columns="date")


@pytest.mark.parametrize(
    ("text", "stances"),
    [
        ("Sparkling clean, but the walls are noisy.", ["praise", "complaint"]),
        ("The room was not clean. The bed was not bad!", ["complaint", "neutral"]),
        ("We arrived on Monday.", ["neutral"]),
        ("We couldn't be happier", ["praise"]),
        ("It could be better", ["complaint"]),
    ],
)
def test_each_clause_has_its_own_stance(text, stances):
    assert mccf.mentions(comments(text), min_people=1)["stance"].tolist() == stances


@given(st.lists(st.text("ab Bé.,!\n;", max_size=15), min_size=1, max_size=6))
def test_the_clauses_of_a_review_hold_all_its_letters_in_order(texts):
    ratings = comments("a", *texts)
    joined = mccf.mentions(ratings, min_people=1).groupby("row")["text"].sum()
    letters = ratings.texts["review"].fillna("").str.replace("[^abBé]", "", regex=True)
    assert joined.str.replace("[^abBé]", "", regex=True).to_dict() == letters[letters != ""].to_dict()


def test_the_shares_and_the_cost_against_the_mentions_and_a_regression():
    row = mccf.themes(FRAME, "Ox").iloc[0]
    ratings = mccf.read_ratings(FRAME)
    found = mccf.mentions(ratings, "Ox")
    words = found.drop_duplicates(["row", "text"]).set_index("row")["text"].str.count(r"\w+")
    own = found[(found["theme"] == row["theme"]) & (found["stance"] == "complaint")].set_index("row")["text"]
    lengths = words.groupby("row").sum() - 1  # less the item's name
    complains = lengths.index.isin(own.index)
    rest = np.log(lengths.sub(own.str.count(r"\w+").groupby("row").sum(), fill_value=0) + 1)
    design = np.column_stack([complains, rest, rest**2, rest**3])
    gap = LinearRegression().fit(design, ratings.overall[lengths.index]).coef_[0]
    assert (row["complaints"], row["cost"]) == pytest.approx((complains.mean(), -gap * complains.mean()))


def test_a_tone_is_learned_from_other_peoples_ratings_and_never_from_ones_own():
    random = np.random.default_rng(0)
    is_bad = random.random(400) < 0.3

    def stances(texts):
        found = mccf.mentions(comments(*texts, overall=np.where(is_bad, 1, 5)))
        return set(zip(found["text"], found["stance"], strict=True))

    assert stances(np.where(is_bad, "So zorp.", "So blick.")) == {("So zorp.", "complaint"), ("So blick.", "praise")}
    unique_texts = (f"The lift was code{number} code{number}." for number in range(400))
    assert {stance for _, stance in stances(unique_texts)} == {"neutral"}


def test_fillers_automatic_titles_and_the_items_own_name_count_for_nothing():
    frame = pd.DataFrame(
        {
            "item": "Park Lane Inn",
            "overall": [5, 1] * 5,
            "title": ["Five Stars", "Park Lane Inn customer review"] * 5,
            "cons": ["Nothing at all!", "N/A"] * 5,
            "review": ["PLI is dirty, the Park Lane Inn."] * 9 + ["Nothing was open in the park."],
        }
    )
    ratings = mccf.read_ratings(frame, item="item", text=["title", "cons", "review"])
    found = mccf.mentions(ratings, words={"park": ["park", "pli"]})
    assert set(found["column"]) == {"review"}
    assert found.dropna()["text"].tolist() == ["Nothing was open in the park."]


def test_each_criterion_is_a_theme_and_praise_is_never_quoted_as_a_complaint():
    texts = ["Sparkling clean, and spotless too.", "The bath was filthy and stained."] * 10
    frame = pd.DataFrame({"overall": [4, 2, 5, 1] * 5, "cleanliness": [1, 1, 5, 2] * 5, "review": texts})
    said = mccf.improve(mccf.read_ratings(frame, text=["review"])).said
    assert said.table["theme"].tolist() == ["cleanliness"] and said.complaints("cleanliness") == [texts[1]]
    assert said.matching("cleanliness", stance="praise")["clauses"].tolist() == [[texts[0]]] * 10


def test_an_unrelated_column_changes_nothing():
    with_more = FRAME.assign(floor=np.resize(["low", "high"], len(FRAME)))
    pd.testing.assert_frame_equal(mccf.themes(with_more, "Ox"), mccf.themes(FRAME, "Ox"))


def test_a_theme_is_named_by_one_of_its_nouns_and_can_be_renamed():
    table = mccf.themes(FRAME)
    worst, other = table["theme"][:2]
    assert worst.split(" & ")[0].lower() in table["words"][0] and worst[0].isupper()
    assert mccf.themes(FRAME, names={worst: "Money back"})["theme"][0] == "Money back"
    with pytest.raises(mccf.MccfError, match="already a theme"):
        mccf.themes(FRAME, names={worst: other})


def test_reading_in_a_sample_and_then_the_rest_finds_the_same_mentions(monkeypatch):
    ratings = mccf.read_ratings(FRAME)
    whole = corpus.read_corpus(ratings).index
    monkeypatch.setattr(corpus, "_SAMPLE_WORDS", 2_000)
    parted = corpus.read_corpus(ratings).index
    rows = [sorted(index.clauses.rows[index.containing(["refund"])]) for index in (whole, parted)]
    assert rows[0] == rows[1] and np.array_equal(whole.review_lengths, parted.review_lengths)


def test_without_an_encoder_other_languages_are_left_out_and_counted():
    said = mccf.improve(MIXED).said
    assert said.reviews + said.left_out == len(mccf.read_ratings(MIXED)) and 80 <= said.left_out <= 90
    assert f"leave out {said.left_out} reviews" in said.notes[0]
    assert set(said.table["words"].sum()) <= set(" ".join(ENGLISH[0]).split())


def test_with_an_encoder_languages_share_their_themes_and_the_file_remembers_it(tmp_path):
    path = tmp_path / "mixed.csv"
    MIXED.to_csv(path, index=False)
    words = {"wellness": ["pool", "gym", "spa"]}
    found = mccf.mentions(path, words=words, encoder=True)
    german = found[found["text"].str.contains("Schwimmbad|Dampfbad")]
    assert german.loc[german["theme"] == "wellness", "text"].nunique() > 0.7 * german["text"].nunique()
    assert set(found.loc[found["text"].str.contains("schrecklich"), "stance"]) == {"complaint"}
    assert not found.loc[found["theme"] == "wellness", "text"].str.contains("Parkplatz|Baustelle").any()

    pd.testing.assert_frame_equal(mccf.mentions(path, words=words), found)
    assert mccf.improve(path, encoder=False).said.left_out
    CliRunner().invoke(cli, ["themes", str(path), "--forget", "encoder"])
    assert mccf.improve(path).said.left_out


def test_without_a_network_it_says_so_and_carries_on(monkeypatch):
    def unreachable(*arguments, **keywords):
        raise ConnectionError

    monkeypatch.setattr(huggingface_hub, "model_info", unreachable)
    said = mccf.improve(FRAME, encoder="somebody/some-model").said
    assert "read without it" in said.notes[0]
    pd.testing.assert_frame_equal(said.table, mccf.themes(FRAME))


def test_a_folder_that_is_not_there_is_refused(tmp_path):
    with pytest.raises(mccf.MccfError, match="no folder"):
        mccf.themes(FRAME, encoder=tmp_path / "missing")


@has_labels
def test_complaints_and_tone_agree_with_peoples_labels():
    everything = [slice(None)]
    ((f1, precision),) = measure.complaint_scores(False, everything)
    assert f1 >= 0.5 and precision >= 0.8
    assert measure.tone_auc(measure.labelled("hotel-sentences"), False, everything)[0] >= 0.88
