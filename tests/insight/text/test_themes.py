"""Themes, against planted topics, regressions and plain searches of the text."""

import re

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.linear_model import LinearRegression

import mccf
from benchmarks import themes as measure
from mccf.insight.text.corpus import Corpus, read_corpus
from mccf.insight.text.masking import masked
from mccf.messages import options_in, worded
from tests.helpers import real_data

# topics, frames for two of a topic's words, praise, blame
ENGLISH = (
    [
        "breakfast coffee eggs toast",
        "pool sauna gym spa",
        "wifi internet signal router",
        "refund voucher deposit invoice",
    ],
    ["The {} and the {} were {}.", "We thought the {} by the {} was {}.", "About the {}: like the {}, it was {}."],
    ["great", "excellent"],
    ["terrible", "awful"],
)
GERMAN = (
    ["Frühstück Kaffee Brötchen Eier", "Schwimmbad Sauna Massage Dampfbad", "Parkplatz Garage Einfahrt Auto",
     "Baustelle Lärm Bohrer Gerüst"],
    ["Das {} und die {} waren {}.", "Wir fanden {} mit {} sehr {}.", "Der {} ist wie ein {} wirklich {}."],
    ["toll", "wunderbar"],
    ["schrecklich", "furchtbar"],
)  # fmt: skip
POLISH = (  # whose praise and blame are in no list
    [
        "śniadanie kawa jajka chleb",
        "basen sauna masaż siłownia",
        "parking garaż wjazd samochód",
        "budowa hałas remont kurz",
    ],
    ["{} i {} były {}.", "Dla nas {} oraz {} to {}.", "Tutaj {} jak {} jest {}."],
    ["świetne", "wspaniałe"],
    ["okropne", "straszne"],
)


def reviews(language=ENGLISH, size=600, seed=0):
    """The last topic is rare, commoner at Ox, and costs two stars."""
    topics, frames, praise, blame = language
    random = np.random.default_rng(seed)
    rows = []
    for number in range(size):
        item = ["Ox", "Elk", "Yak"][number % 3]
        raised = random.random(4) < [0.4, 0.3, 0.3, 0.25 if item == "Ox" else 0.05]
        overall = np.clip(round(4 - 2 * raised[-1] + random.normal(0, 0.8)), 1, 5)
        verdict = random.choice(praise if overall > 3 else blame)
        words = [random.choice(topic.split(), 2, replace=False) for topic in np.array(topics)[raised]]
        text = " ".join([f"{item}: {verdict}!", *(random.choice(frames).format(*pair, verdict) for pair in words)])
        rows.append((item, overall, text, np.datetime64("2023-01-01") + np.timedelta64(number, "D")))
    return pd.DataFrame(rows, columns=["item", "overall", "review", "date"])


FRAME = reviews()
RAISES = FRAME["review"].str.contains("refund|voucher|deposit|invoice")


def comments(*texts, **more):
    return mccf.read_ratings(pd.DataFrame({"overall": 3, "review": texts, **more}), text=["review"], scale=(1, 5))


@pytest.mark.parametrize("language", [ENGLISH, GERMAN], ids=["English", "German"])
def test_the_themes_are_the_topics_with_no_praise_blame_or_names(language):
    table = mccf.themes(reviews(language))
    topics = [set(topic.lower().split()) for topic in language[0]]
    assert sorted(map(sorted, table["words"])) == sorted(map(sorted, topics))
    assert set(table["words"][0]) == topics[-1] and table["flagged"][0]
    assert table["verdict"].eq("hurts").tolist() == [True, False, False, False]


def test_another_language_gets_its_topics_without_its_grammar():
    themes = [set(words) - {*POLISH[2], *POLISH[3]} for words in mccf.themes(reviews(POLISH))["words"]]
    assert sorted(map(sorted, themes)) == sorted(sorted(topic.split()) for topic in POLISH[0])


def test_shares_and_the_effect_against_a_regression():
    row = mccf.themes(FRAME, "Ox").iloc[0]
    is_ox = FRAME["item"] == "Ox"
    assert (row["reviews"], row["share"], row["peers"]) == (
        RAISES[is_ox].sum(),
        RAISES[is_ox].mean(),
        RAISES[~is_ox].mean(),
    )
    length = np.log(FRAME["review"].str.split().str.len() - 1)  # less the item's name
    design = np.column_stack([RAISES, length, length**2, length**3])[is_ox]
    assert row["effect"] == pytest.approx(LinearRegression().fit(design, FRAME["overall"][is_ox]).coef_[0])
    assert row["low"] < -2 < row["high"] + 0.1 and row["standing"] == "more"
    assert len(row["quotes"]) == 3 and all(
        FRAME["review"][is_ox].str.contains(q, regex=False).any() for q in row["quotes"]
    )


def test_a_theme_of_long_reviews_is_not_blamed_for_their_length():
    random = np.random.default_rng(0)
    lengths = random.integers(3, 60, 1_000)
    texts = [" ".join(random.choice(["la"] * 40 + ["lift"], length)) for length in lengths]
    frame = pd.DataFrame(
        {"overall": np.round(5 - lengths / 20 + random.normal(0, 0.5, 1_000)).clip(1, 5), "review": texts}
    )
    assert frame.groupby(frame["review"].str.contains("lift"))["overall"].mean().diff().iloc[-1] < -0.4
    row = mccf.themes(frame, words={"lift": "lift"}).iloc[0]
    assert row["low"] < 0 < row["high"] and not row["flagged"]


@pytest.mark.parametrize(
    ("word", "matches"),
    [("wait", [0, 1]), ("wait*", [0, 1, 2]), ("queue", [3]), ("check in", [4]), ("CAFÉ", [6]), ("zebra", [])],
)
def test_a_users_word_finds_its_endings_and_a_phrase_its_order(word, matches):
    texts = ["We WAITED.", "No waiting/noise", "A waiter", "Queuing!", "Slow check-in", "In the check", "cafés"]
    said = mccf.improve(comments(*texts), words={"mine": [word]}, min_people=1).said
    assert sorted(said.matching("mine")["text"]) == sorted(texts[number] for number in matches)


@given(st.lists(st.text("ab é.,-\n", max_size=12), min_size=1, max_size=8))
def test_the_index_against_a_search_of_each_text(texts):
    ratings = comments("a", *texts)
    index = read_corpus(ratings).index
    words = [re.findall(r"\w+", text) for text in ratings.texts["review"]]
    assert index.review_lengths.tolist() == list(map(len, words))
    for word in set().union(*words):
        rows = index.clauses.rows[index.containing([word])]
        assert set(rows) == {row for row, review in enumerate(words) if word in review}


def test_a_found_theme_can_be_corrected_or_removed_but_is_not_replaced_unasked():
    worst, other = mccf.themes(FRAME)["theme"][:2]
    table = mccf.themes(FRAME, words={worst: ["refund"], other: []}).set_index("theme")
    assert table.loc[worst, "reviews"] == FRAME["review"].str.contains("refund").sum() and len(table) == 3
    assert worst in mccf.themes(FRAME, words={"money": ["refund", "voucher", "deposit"]})["theme"].tolist()


def test_pros_and_cons_feed_one_row():
    frame = pd.DataFrame({"overall": [5, 4, 2, 1] * 10})
    frame["Pros"] = np.where(frame["overall"] > 3, "The pay is fair.", "My colleagues.")
    frame["Cons"] = np.where(frame["overall"] > 3, "Long hours.", "Low pay.")
    table = mccf.themes(mccf.read_ratings(frame, text=["Pros", "Cons"]), words={"pay": ["pay"]}).set_index("theme")
    row = table.loc["pay"]
    assert (row["quotes"], row["praise_quotes"]) == (["Low pay."], ["The pay is fair."])
    assert (len(table), row["reviews"], row["complaints"], row["praise"]) == (1, 40, 0.5, 0.5)


@pytest.mark.parametrize(
    "private", ["jo.b+x@mail.example.org", "+44 (0)20 7946 0018", "(555) 010-4477", "555.010.4477", "030/1234567"]
)
def test_addresses_and_numbers_are_masked_wherever_a_quote_is_cut(private):
    texts = [f"{'so ' * number}refund, {'so ' * 30}call {private} {'so ' * 40}" for number in range(30)]
    said = mccf.improve(comments(*texts), words={"money": ["refund"]}).said
    shown = " ".join([*said.table["quotes"][0], *said.matching("money")["text"]])
    assert not re.search(r"\d|@|example", shown) and re.search(r"\[(phone|e-mail)\]", shown)


def test_prices_dates_and_hours_are_not_masked():
    text = "Room 1204 cost 1,250.50 on 15.03.2024, in 2019-2021, from 7.30-10.00."
    assert masked(text) == text


def test_with_no_criteria_the_themes_are_the_advice_and_have_a_history():
    findings = mccf.improve(FRAME, "Ox")
    worst = findings.said.table["theme"][0]
    assert worst in findings.headline and findings.said.matching(worst)["overall"].is_monotonic_increasing
    history = findings.said.history.query("theme == @worst")
    assert (history["share"] * history["reviews"]).sum() == pytest.approx(RAISES[FRAME["item"] == "Ox"].sum())
    assert ((history["low"] <= history["share"]) & (history["share"] < history["high"])).all()


def test_low_scorers_are_quoted_on_the_criterion_that_comes_first():
    frame = FRAME.assign(breakfast=FRAME["overall"], pool=np.resize([3, 4, 5, 4], len(FRAME)))
    (quotes,) = mccf.improve(frame).complaints.values()
    low_scorers = " ".join(frame["review"][frame["breakfast"] < 3])
    assert len(quotes) == 3 and all(re.search("breakfast|coffee", quote) and quote in low_scorers for quote in quotes)


@pytest.mark.parametrize(
    ("frame", "question", "message"),
    [
        (FRAME.drop(columns="review"), {}, "no review text"),
        (FRAME[:20], {}, "too little text"),
        (FRAME.assign(review=[f"word{number} is it" for number in range(600)]), {}, "too little text"),
        (FRAME, {"since": "2024-08-21"}, "too little text"),
        (FRAME, {"words": ["wait"]}, "a name and its words"),
        (FRAME, {"words": {"pool": []}}, "no words"),
        (FRAME, {"words": {"odd": ["?!"]}}, "no letters"),
    ],
)
def test_what_can_not_be_answered_is_said(frame, question, message):
    with pytest.raises(mccf.MccfError, match=message):
        mccf.themes(mccf.read_ratings(frame, text=[name for name in frame if name == "review"]), **question)


@pytest.mark.parametrize(("text", "option"), [("", "text"), ("It was fine.", "words")])
def test_the_reason_for_no_themes_keeps_its_remedy_apart(text, option):
    themes = mccf.improve(comments(*["?" + text] * 6)).said
    (reason,) = themes.summary
    assert options_in(reason) == {option}
    assert f"`{option}=`" in reason and f"`{option}=`" not in worded(reason, offered=[])


def test_a_stored_corpus_is_the_same():
    corpus = read_corpus(mccf.read_ratings(FRAME))
    again = Corpus.restored(*corpus.stored())
    assert again.themes == corpus.themes and np.array_equal(again.tones, corpus.tones)
    assert np.array_equal(again.index.containing(["refund"]), corpus.index.containing(["refund"]))


@pytest.mark.parametrize("name", ["lounges", "tripadvisor-text"])
def test_on_real_reviews_a_planted_theme_is_found_and_luck_is_not(name):
    real_data(name)
    ratings = measure.real_reviews(name)
    assert measure.planted_rank(ratings, 0) <= 3 and measure.recurrence(ratings) > 0.5
    assert measure.flagged_when_shuffled(ratings, 10, size=500) <= 0.1
