"""Files shaped like those that people bring: every column gets its role, and doubt is a question."""

import pickle

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from hypothesis import given
from hypothesis import strategies as st

import mccf
from mccf.cli.data import show
from mccf.data.reading.corrections import with_role
from mccf.data.reading.evidence import PERSONAL
from mccf.data.reading.options import ReadOptions, merge_options
from mccf.data.reading.questions import Questions
from mccf.data.reading.roles import ROLE_NAMES, find_roles
from mccf.data.reading.sheets import open_table
from mccf.report.study.repeat import data_words
from tests.helpers import real_data, written

ROWS = 400
RANDOM = np.random.default_rng(0)
MOOD = RANDOM.normal(3.4, 1, ROWS)
ITEM = RANDOM.integers(12, size=ROWS)
USER = RANDOM.integers(150, size=ROWS)
DAYS = pd.Timestamp("2022-01-01") + pd.to_timedelta(np.arange(ROWS), "D")
SATISFACTION = [
    "Very dissatisfied",
    "Dissatisfied",
    "Neither satisfied nor dissatisfied",
    "Satisfied",
    "Very satisfied",
]


def stars(top=5):
    return np.clip(np.round((MOOD + RANDOM.normal(0, 0.6, ROWS)) * top / 5), 1, top).astype(int)


def one_of(*values):
    return np.array(values)[RANDOM.integers(len(values), size=ROWS)]


def numbered(pattern, numbers=range(ROWS)):
    return [pattern.format(number) for number in numbers]


def worded(levels):
    return np.array(levels)[stars(len(levels)) - 1]


def prose():
    return numbered("We waited {} minutes, but the staff were kind about it.")


def people():
    return [f"{'ABCDEFGH'[n % 8]}nna {'KLMNOPQRSTUVW'[n % 13]}eill" for n in range(ROWS)]


FILES = {
    "airline reviews": {
        "item": {"Airline Name": numbered("Air {}", ITEM)},
        "overall": {"Overall_Rating": stars(10)},
        "time": {"Review Date": DAYS.strftime("%d %B %Y")},
        "criteria": {"Seat Comfort": stars(), "Food & Beverages": stars(), "Value For Money": stars()},
        "segments": {"Verified": one_of("True", "False"), "Seat Type": one_of("Economy", "First")}
        | {"Aircraft": one_of("A320", "B777", "", "E190"), "Type Of Traveller": one_of("Solo", "Family")},
        "outcomes": {"Recommended": one_of("yes", "no")},
        "text": {"Review_Title": numbered('"never again {}"'), "Review": prose()},
        "ignore": {"Date Flown": DAYS.strftime("%B %Y"), "Route": numbered("Oslo to Town{}")},
    },
    "one airline's reviews": {
        "user": {"author": numbered("Flyer {}", USER)},
        "overall": {"rating": stars(10)},
        "time": {"Year_Month": DAYS.strftime("%Y-%m")},
        "criteria": {"ground_service": stars(), "entertainment": stars()},
        "segments": {"place": numbered("Land {}", USER % 9), "trip_verified": one_of("Verified", "Not Verified")},
        "text": {"header": numbered("good flight {}"), "content": prose()},
    },
    "employer reviews": {
        "item": {"firm": numbered("Firm {}", ITEM)},
        "overall": {"overall-ratings": stars()},
        "time": {"date_review": DAYS},
        "criteria": {"work_life_balance": stars(), "career_opp": stars(), "senior_mgmt": stars()},
        "segments": {"job_title": one_of("Analyst", "Clerk"), "location": one_of("Leeds", "York")}
        | {"recommend": one_of("v", "x", "o"), "current": one_of("Current Employee", "Former Employee")},
        "text": {"headline": numbered("Fine {}"), "pros": prose(), "advice-to-mgmt": prose()},
        "ignore": {"helpful-count": one_of(0, 1, 2), "link": numbered("https://example.org/{}")},
    },
    "beer reviews": {
        "user": {"review_profilename": numbered("hop{}", USER)},
        "item": {"beer_beerid": 1000 + ITEM},
        "overall": {"review_overall": stars(10) / 2},
        "time": {"review_time": 1_300_000_000 + 9999 * np.arange(ROWS)},
        "criteria": {"review_aroma": stars(10) / 2, "review_palate": stars(10) / 2, "review_taste": stars(10) / 2},
        "attributes": {"beer_name": numbered("Ale {}", ITEM), "brewery_id": 70 + ITEM // 3, "beer_abv": 4 + ITEM / 10}
        | {"brewery_name": numbered("Brewers {}", ITEM // 3), "beer_style": numbered("Style {}", ITEM % 2)},
    },
    "lodgings": {
        "overall": {"review_scores_rating": 20 * stars()},
        "criteria": {f"review_scores_{name}": stars(10) for name in ("accuracy", "checkin", "location")},
        "segments": {"neighbourhood": one_of("Mitte", "Wedding"), "room_type": one_of("Entire home", "Room")}
        | {"host_is_superhost": one_of("t", "f")},
        "ignore": {name: one_of(1, 2, 3) for name in ("bedrooms", "accommodates", "minimum_nights", "guests_included")}
        | {"id": RANDOM.permutation(10**5)[:ROWS], "host_name": one_of("Ann", "Bo"), "price": one_of(40, 90)}
        | {"latitude": 52 + RANDOM.random(ROWS), "reviews_per_month": RANDOM.random(ROWS).round(2)},
    },
    "a form": {
        "overall": {"Overall, how satisfied were you with your visit?": worded(SATISFACTION)},
        "time": {"Timestamp": DAYS},
        "criteria": {
            "Rate the following [Food]": worded(["Poor", "Fair", "Good", "Very good", "Excellent"]),
            "The staff were friendly": worded(["Strongly disagree", "Disagree", "Neutral", "Agree", "Strongly agree"]),
            "Service for children": stars(),
            "How would you rate the overall quality of the coffee?": numbered("{} stars", stars()),
            "How was the music this year?": RANDOM.integers(1, 6, ROWS),
        },
        "segments": {"How often do you visit?": one_of("Never", "Rarely", "Often"), "Age group": one_of("18-24", "25+")}
        | {
            "Region": one_of(1, 2, 3),
            "Which table did you have?": one_of(1, 2, 3),
            "Was this your first visit?": one_of("Yes", "No"),
        },
        "outcomes": {"How likely are you to recommend us to a friend?": stars(10) - one_of(0, 1)},
        "text": {"Anything else?": prose()},
        "ignore": {"Email Address": numbered("a{}@example.org"), "What is your name?": people(), "Server": people()}
        | {"Reach": one_of("a@example.org", "b@example.org"), "Origin": one_of("10.0.0.1", "10.0.0.2")}
        | {
            "Number of children": one_of(0, 1, 2),
            "LocationLongitude": one_of(1.5, 2.5),
            "density": RANDOM.random(ROWS) * 5,
        },
    },
    "film ratings": {
        "user": {"userId": USER},
        "item": {"title": numbered("Film {}", ITEM)},
        "overall": {"rating": stars()},
        "attributes": {"genres": numbered("Drama|Kind{}", ITEM % 3)},
    },
}


def frame_of(name):
    return pd.DataFrame({column: values for columns in FILES[name].values() for column, values in columns.items()})


def roles_in(frame, **options):
    return find_roles(open_table(frame), ReadOptions.of(options))


def questions_about(data, **options):
    with pytest.raises(Questions) as caught:
        mccf.read_ratings(data, **options)
    return caught.value.questions


def plain(**changes):
    columns = {"user": USER, "item": ITEM, "overall": stars(), "food": stars(), "staff": stars(), "date": DAYS}
    return pd.DataFrame(columns | changes)


@pytest.mark.parametrize("name", FILES)
@pytest.mark.parametrize("step", [1, -1])
def test_every_column_gets_its_role_untouched(name, step):
    frame = frame_of(name).iloc[::step, ::step]
    found = {column.name: role for column, role in roles_in(frame).assigned.items()}
    assert found == {column: role for role, columns in FILES[name].items() for column in columns}
    ratings = mccf.read_ratings(frame)
    assert len(ratings) == ROWS and set(ratings.about.ignored) == set(FILES[name].get("ignore", ()))


def test_personal_data_is_kept_nowhere(tmp_path):
    ratings = mccf.read_ratings(frame_of("a form"))
    personal = {"Email Address", "What is your name?", "Server", "Reach", "Origin", "LocationLongitude"}
    assert {name for name, why in ratings.about.ignored.items() if why == PERSONAL} == personal
    assert not any(secret in pickle.dumps(ratings) for secret in (b"example.org", b"eill", b"10.0.0."))
    with pytest.raises(mccf.MccfError, match="never kept"):
        mccf.read_ratings(frame_of("a form"), segments=["Reach"])


@given(st.sampled_from(sorted(FILES)), st.integers(0, 99), st.sampled_from(sorted(ROLE_NAMES)))
def test_one_click_gives_a_column_any_role(name, position, role):
    table = open_table(frame_of(name)[:60])
    before = find_roles(table, ReadOptions())
    column = table.columns[position % len(table.columns)]
    if not before.profiles[column].holds_addresses:
        assert find_roles(table, ReadOptions.of(with_role({}, before, column, role))).role_of(column) == role


@pytest.mark.parametrize(
    ("levels", "top"),
    [
        (SATISFACTION, 5),
        (["Strongly Disagree", "Disagree", "Agree", "Strongly Agree"], 4),
        (["Very unlikely", "Unlikely", "Somewhat unlikely", "Neutral", "Somewhat likely", "Likely", "Very likely"], 7),
        (["Terrible", "Poor", "Average", "Very good", "Excellent"], 5),
        (["Not at all helpful", "Not so helpful", "Somewhat helpful", "Very helpful", "Extremely helpful"], 5),
        (["1 - Very poor", "2", "3", "4", "5 (Excellent)"], 5),
        ([f"{n}/20" for n in range(1, 21)], 20),
        ([f"{n}.0 out of 5 stars" for n in range(1, 6)], 5),
    ],
)
def test_worded_ratings_give_their_numbers(levels, top):
    numbers = stars(top)
    frame = plain(overall=numbers, food=np.where(np.arange(ROWS) % 9, numbers, np.nan))
    words = np.array(levels)[numbers - 1]
    found = mccf.read_ratings(frame.assign(overall=words, food=np.where(frame["food"].isna(), "Don't know", words)))
    assert found.digest == mccf.read_ratings(frame, scale={"overall": (1, top), "food": (1, top)}).digest


@pytest.mark.parametrize(
    ("answers", "options"), [((0, 1), {"missing": [0]}), (("No", "Yes"), {"levels": ["No", "Maybe", "Yes"]})]
)
def test_a_yes_or_no_is_never_a_criterion(answers, options):
    ratings = mccf.read_ratings(
        plain(recommended=one_of(*answers), member=one_of(*answers)).rename(columns={"member": "parked"}), **options
    )
    assert ratings.criteria == ["food", "staff"] and list(ratings.segments) == ["parked"]
    assert set(ratings.outcomes["recommended"]) == {0, 1}


def test_a_blank_and_a_misspelt_town_dont_cost_the_attribute():
    towns = np.array(["Leeds", "York"], object)[ITEM % 2]
    towns[:2] = ["", "Leds"]
    info = mccf.read_ratings(plain(town=towns, postcode=10115 + ITEM // 4, open=np.arange(ROWS) != 7)).item_info
    assert info["town"].to_dict() == {str(item): ["Leeds", "York"][item % 2] for item in range(12)}
    assert list(info) == ["town", "postcode"]


def test_ratings_without_an_overall_one():
    ratings = mccf.read_ratings(plain().drop(columns="overall"))
    assert (len(ratings), ratings.criteria, ratings.scale) == (ROWS, ["food", "staff"], (1, 5))
    assert np.isnan(ratings.overall).all() and mccf.read_ratings(ratings, criteria=["food"]).criteria == ["food"]


def test_a_criterion_of_kept_ratings_can_become_the_overall_one():
    ratings = mccf.read_ratings(plain(food=2 * stars()).drop(columns="overall"))
    again = mccf.read_ratings(ratings, overall="food")
    assert (again.criteria, again.scale, again.about.roles["overall"]) == (["staff"], (1, 10), "food")


def test_all_the_questions_come_together_and_their_answers_settle_the_file():
    clean = plain(item=numbered("Inn {}", ITEM)).rename(columns={"user": "Gast", "item": "Lokal"})
    frame = clean.astype({"date": str, "staff": object, "overall": float})
    frame.loc[200:, "overall"] = 1 + (frame["overall"] - 1) * 9 / 4
    frame.loc[5::20, "food"] = 0
    frame.loc[7, "staff"] = "4x"
    frame.loc[9, "date"] = "soon"
    questions = questions_about(frame)
    expected = ["row 6, column 'food'", "2022-07"]
    assert [words in question.text for words, question in zip(expected, questions, strict=True)] == [True] * 2

    options = {}
    for question in questions:
        options = merge_options(options, question.answers[0].options)
    ratings = mccf.read_ratings(frame, **options)
    assert (ratings.scale, ratings.n_items, np.isnat(ratings.times).sum()) == ((1, 10), 12, 1)
    assert np.isnan(ratings.criteria_values).sum(axis=0).tolist() == [20, 1]
    assert ratings.overall.mean() == pytest.approx(1 + (clean["overall"].mean() - 1) * 9 / 4, abs=0.02)


STRAYS = pytest.mark.parametrize(("stray", "top"), [(8, 5), (6, 5), (11, 10), (55, 5)])


@STRAYS
def test_one_overall_rating_past_the_top_is_asked_about_and_either_answer_opens_the_file(stray, top):
    frame = plain(overall=stars(top), food=stars(top), staff=stars(top))
    frame.loc[40, "overall"] = stray
    (question,) = questions_about(frame)
    assert f"row 41, column 'overall' has '{stray}'" in question.text
    unrated, real = (mccf.read_ratings(frame, **answer.options).overall.max() for answer in question.answers)
    assert (unrated, real) == (top, stray)


@STRAYS
def test_one_criterion_rating_past_the_top_is_left_unrated(stray, top):
    frame = plain(overall=stars(top), food=stars(top), staff=stars(top))
    frame.loc[40, "food"] = stray
    ratings = mccf.read_ratings(frame)
    assert ratings.to_frame()["food"].count() == ROWS - 1 and ratings.criteria_scales == [(1, top)] * 2
    assert f"row 41, column 'food' has '{stray}'" in " ".join(ratings.about.notes)


@given(st.integers(0, 10**6), st.sampled_from([(1, 5), (1, 7), (1, 10), (0, 10), (0, 100)]), st.integers(60, 400))
def test_a_clean_file_raises_no_question(seed, scale, rows):
    random = np.random.default_rng(seed)
    values = random.integers(scale[0], scale[1] + 1, (rows, 3))
    values[:2] = np.array(scale)[:, None]
    ratings = mccf.read_ratings(pd.DataFrame(values, columns=["overall", "food", "staff"]).assign(date=DAYS[:rows]))
    assert len(ratings) == rows and ratings.criteria == ["food", "staff"]


def test_codes_under_an_unknown_name_are_suggested_as_the_item():
    about = mccf.read_ratings(plain(item=numbered("Z{}", ITEM)).rename(columns={"item": "Zweigstelle"})).about
    assert "item" not in about.roles and "'Zweigstelle'" in about.suggestions["item"]


def test_a_bad_date_doesnt_settle_the_order_of_the_others():
    frame = pd.DataFrame({"overall": [4, 5, 3], "date": ["01/02/2024", "03/04/2024", "soon"]})
    ratings = mccf.read_ratings(frame)
    assert ratings.times is None and "`dates=`" in ratings.about.suggestions["time"]
    assert "two ways" in questions_about(frame, time="date")[0].text


def test_a_scale_that_narrows_is_asked_about_too():
    frame = plain(overall=np.where(np.arange(ROWS) < 300, stars(10), stars()))
    (question,) = questions_about(frame)
    assert "on 1 to 10 until about 2022-10" in question.text
    assert sorted(mccf.read_ratings(frame, scale_change="keep").overall) == sorted(frame["overall"])


def test_the_new_options_in_the_command_and_back(tmp_path):
    frame = plain(note=one_of("a", "b")).rename(columns={"staff": "How long was the queue, in your view?"})
    path = written(tmp_path, frame.to_csv(index=False))
    ratings = mccf.read_ratings(
        path, scale="1-7", reverse=["How long"], ignore=["note"], bad_dates="blank", header=True
    )
    assert ratings.scale == (1, 7) and ratings.segments.empty
    assert ratings.criteria_values[:, 1].mean() == pytest.approx(8 - frame.iloc[:, 4].mean())
    result = CliRunner().invoke(show, data_words(ratings.spec))
    assert result.exit_code == 0 and "was reversed" in result.stdout and "1 to 7" in result.stdout


def test_the_lounges_open_after_one_round():
    path = real_data("lounges") / "lounge.csv"
    options = {}
    for question in questions_about(path):
        options = merge_options(options, question.answers[0].options)
    assert options.keys() == {"missing", "scale_change"} and set(map(tuple, options["missing"].values())) == {("0",)}
    ratings = mccf.read_ratings(path, **options)
    assert ratings.about.roles == {
        "user": "author",
        "item": "airline_name",
        "overall": "overall_rating",
        "time": "date",
    }
    assert (len(ratings), ratings.scale, ratings.criteria_scales) == (2_259, (1, 10), [(1, 5)] * 7)
    assert list(ratings.outcomes) == ["recommended"] and list(ratings.texts) == ["title", "content"]
    assert {"lounge_type", "type_traveller", "airport", "author_country"} <= set(ratings.segments)
