"""What real files hold: other languages, SPSS and Stata, weights, ticks, duplicates, wrapped ratings and only text."""

import json
from unittest.mock import patch

import numpy as np
import pandas as pd
import pyreadstat
import pytest
from hypothesis import given
from hypothesis import strategies as st

import mccf
from mccf.data.reading import files
from mccf.data.reading.options import merge_options
from mccf.data.reading.questions import Questions
from tests.data.reading.conftest import CASES
from tests.helpers import real_data, run_command, written

ROWS = 300
RANDOM = np.random.default_rng(0)
MOOD = RANDOM.normal(3.2, 1, ROWS)
OVERALL, FOOD, STAFF, ROOMS = np.clip(np.round(MOOD + RANDOM.normal(0, 0.6, (4, ROWS))), 1, 5).astype(int)
SURVEY = pd.DataFrame({"overall": OVERALL, "food": FOOD, "staff": STAFF, "rooms": ROOMS})
LANGUAGES = {
    "Spanish": ("Fecha, Calificación general, Limpieza", "Muy malo, Malo, Regular, Bueno, Muy bueno", "marzo"),
    "Portuguese": ("Data, Avaliação geral, Limpeza", "Péssimo, Ruim, Regular, Bom, Ótimo", "março"),
    "French": ("Date, Note globale, Propreté", "Très mauvais, Mauvais, Moyen, Bon, Très bon", "mars"),
    "German": ("Datum, Gesamtbewertung, Sauberkeit", "Sehr schlecht, Schlecht, Mittel, Gut, Sehr gut", "März"),
    "Italian": ("Data, Voto complessivo, Pulizia", "Pessimo, Scarso, Sufficiente, Buono, Ottimo", "marzo"),
    "Dutch": ("Datum, Algemene beoordeling, Bediening", "Zeer slecht, Slecht, Neutraal, Goed, Zeer goed", "maart"),
    "Turkish": ("Tarih, Genel puan, Temizlik", "Çok kötü, Kötü, Orta, İyi, Çok iyi", "Mart"),
    "Indonesian": ("Tanggal, Nilai keseluruhan, Kebersihan", "Sangat buruk, Buruk, Cukup, Baik, Sangat baik", "Maret"),
    "Russian": ("Дата, Общая оценка, Чистота", "Очень плохо, Плохо, Средне, Хорошо, Отлично", "марта"),
    "Chinese": ("日期, 总体评分, 卫生", "非常不满意, 不满意, 一般, 满意, 非常满意", "2024年3月25日"),
    "Japanese": ("日付, 総合評価, 接客", "非常に不満, 不満, 普通, 満足, 非常に満足", "2024年3月25日"),
    "Korean": ("날짜, 종합 평점, 청결", "매우 불만족, 불만족, 보통, 만족, 매우 만족", "2024년 3월 25일"),
}


def in_words(levels, ratings):
    return np.array(levels)[ratings - 1]


def first_answers(source, **options):
    """Return the options under which a file opens, taking each question's first answer."""
    with pytest.raises(Questions) as asked:
        mccf.read_ratings(source, **options)
    for question in asked.value.questions:
        options = merge_options(options, question.answers[0].options)
    return options


@pytest.mark.parametrize("language", LANGUAGES)
def test_headings_answers_and_dates_in_another_language(language):
    headings, levels, month = LANGUAGES[language]
    date, overall, aspect = headings.split(", ")
    frame = pd.DataFrame({overall: in_words(levels.split(", "), OVERALL), aspect: in_words(levels.split(", "), FOOD)})
    frame[date] = month if "2024" in month else f"25 {month} 2024"
    ratings = mccf.read_ratings(frame)
    assert ratings.about.roles == {"overall": overall, "time": date} and ratings.criteria == [aspect]
    assert (ratings.overall.sum(), ratings.criteria_values.sum()) == (OVERALL.sum(), FOOD.sum())
    assert set(ratings.times) == {np.datetime64("2024-03-25T00:00:00")}


@pytest.mark.parametrize(
    "cells",
    [
        [f"{stars},0 su 5 stelle" for stars in range(1, 6)],
        [f"Rated {stars} out of 5" for stars in range(1, 6)],
        ["★" * stars + "☆" * (5 - stars) for stars in range(1, 6)],
        ["e) Very poor", "d) Poor", "c) Fair", "b) Good", "a) Excellent"],
        ["5 - Very poor", "4 - Poor", "3 - Fair", "2 - Good", "1 - Excellent"],
    ],
)
def test_wrapped_lettered_and_best_first_ratings(cells):
    ratings = mccf.read_ratings(SURVEY.assign(food=in_words(cells, FOOD)))
    assert ratings.digest == mccf.read_ratings(SURVEY).digest


@pytest.mark.parametrize(
    "extra",
    [
        {"average": SURVEY[["food", "staff", "rooms"]].mean(axis=1)},
        {"comfort": SURVEY[["food", "staff", "rooms"]].sum(axis=1)},
        {"nights": 1 + RANDOM.poisson(1, ROWS).clip(0, 4)},
        {"How important is food?": RANDOM.integers(1, 6, ROWS)},
        {"education": RANDOM.integers(1, 6, ROWS)},
    ],
    ids=lambda extra: next(iter(extra)),
)
def test_numbers_that_are_no_criteria(extra):
    assert mccf.read_ratings(SURVEY.assign(**extra)).criteria == ["food", "staff", "rooms"]


@pytest.mark.parametrize("write", [pyreadstat.write_sav, pyreadstat.write_dta])
def test_labels_missing_codes_and_weights_of_spss_and_stata(write, tmp_path):
    weights = RANDOM.uniform(0.3, 1.7, ROWS)
    frame = pd.DataFrame({"q1": OVERALL, "q2": np.where(np.arange(ROWS) < 30, 9, FOOD), "q3": 1 + STAFF % 2})
    levels = dict(enumerate(["Very poor", "Poor", "Fair", "Good", "Excellent"], 1)) | {9: "Don't know"}
    write(
        frame.assign(wt=weights),
        tmp_path / "survey",
        column_labels=["Overall satisfaction", "Food", "Sex", "Weight"],
        variable_value_labels={"q1": levels, "q2": levels, "q3": {1: "Male", 2: "Female"}},
    )
    ratings = mccf.read_ratings(tmp_path / "survey")
    assert ratings.criteria == ["Food"] and np.nansum(ratings.criteria_values) == FOOD[30:].sum()
    assert set(ratings.segments["Sex"]) == {"Male", "Female"}
    assert ratings.weights @ ratings.overall == pytest.approx(weights @ OVERALL)


def test_weights_survive_saving_and_a_negative_one_is_refused(tmp_path):
    weights = RANDOM.uniform(0.3, 1.7, ROWS)
    mccf.read_ratings(SURVEY.assign(w=weights), weight="w").save(tmp_path / "r.npz")
    assert sorted(mccf.Ratings.load(tmp_path / "r.npz").weights) == pytest.approx(sorted(weights))
    with pytest.raises(mccf.MccfError, match="a weight is a number from 0 up"):
        mccf.read_ratings(SURVEY.assign(w=weights - 1), weight="w")


def test_each_tick_becomes_a_segment():
    options = np.array(["Pool", "Spa", "Gym"])
    ticked = RANDOM.random((ROWS, 3)) < 0.5
    segments = mccf.read_ratings(SURVEY.assign(Used=[";".join(options[row]) for row in ticked])).segments
    assert [(segments[f"Used: {option}"] == "yes").sum() for option in options] == ticked.sum(axis=0).tolist()


def test_a_long_question_gets_a_label_and_answers_to_its_heading():
    question = "7a. How would you rate the quality of our breakfast?"
    frame = SURVEY.rename(columns={"food": question})
    assert mccf.read_ratings(frame, criteria=[question]).criteria == ["Quality of our breakfast"]
    assert mccf.read_ratings(frame, labels={question: "Breakfast"}).criteria[0] == "Breakfast"
    assert mccf.read_ratings(frame, labels={}).criteria[0] == question


@pytest.mark.parametrize(
    ("proof", "kept"),
    [
        ({"response_id": range(1000, 1000 + ROWS)}, ROWS),
        ({"submitted": pd.Timestamp("2024-01-01") + pd.to_timedelta(np.arange(ROWS) * 977, "s")}, ROWS),
        ({"comment": [f"We waited {n} minutes, but the staff were kind about it." for n in range(ROWS)]}, ROWS),
        ({"date": "2024-01-01"}, ROWS + 40),
    ],
)
def test_rows_count_once_only_with_proof_that_they_were_pasted_twice(proof, kept):
    frame = SURVEY.assign(**proof)
    pasted = pd.concat([frame, frame[:40]])
    ratings = mccf.read_ratings(pasted)
    assert (len(ratings), ratings.about.set_aside.get("duplicate", 0)) == (kept, ROWS + 40 - kept)
    assert len(mccf.read_ratings(pasted, duplicates="keep")) == ROWS + 40


def test_anonymous_is_no_user():
    reviewers = np.where(np.arange(ROWS) < 50, "Anonymous", [f"guest{row // 2}" for row in range(ROWS)])
    assert mccf.read_ratings(SURVEY.assign(reviewer=reviewers)).about.anonymous == 50


def test_answering_about_0_doesnt_silence_the_question_about_6():
    coded = SURVEY.mask(RANDOM.random(SURVEY.shape) < 0.08, 0).mask(RANDOM.random(SURVEY.shape) < 0.08, 6)
    with pytest.raises(Questions, match="has '6'"):
        mccf.read_ratings(coded, missing=[0])
    ratings = mccf.read_ratings(coded, **first_answers(coded))
    assert ratings.digest == mccf.read_ratings(coded.replace([0, 6], np.nan)).digest


def test_a_saved_recipe_reads_the_next_file_and_can_be_edited(tmp_path):
    recipe = tmp_path / "guests.toml"
    may = written(tmp_path, SURVEY.to_csv(index=False))
    assert run_command("data", "show", may, "--missing", "food=3", "--save-recipe", recipe).exit_code == 0
    recipe.write_text(recipe.read_text().replace('heading = "staff"', 'heading = "staff"\nlabel = "Crew"'))
    june = mccf.read_ratings(SURVEY[100:], recipe=recipe).to_frame()
    assert 3 not in june["food"].values and june["Crew"].sum() == STAFF[100:].sum()
    recipe.write_text(recipe.read_text().replace('"criteria"', '"critera"'))
    with pytest.raises(mccf.MccfError, match="critera"):
        mccf.read_ratings(SURVEY, recipe=recipe)


def test_a_file_with_only_text_has_themes_and_a_report(tmp_path):
    comments = mccf.read_ratings("demo").texts.iloc[:1500]
    ratings = mccf.read_ratings(comments, duplicates="keep")
    assert not ratings.has_overall and len(ratings) == (comments != "").any(axis=1).sum()
    assert len(mccf.read_ratings(ratings, missing=["0"])) == len(ratings)
    findings = mccf.improve(ratings)
    findings.report(tmp_path / "report.html")
    findings.to_excel(tmp_path / "book.xlsx")
    assert mccf.themes(ratings)["theme"][0] in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_the_survey_tools_exports():
    def read(name, **options):
        return mccf.read_ratings(CASES / "exports" / f"{name}.csv", **options)

    assert len(read("qualtrics-previews")) == 182
    unanswered = read("qualtrics-unanswered")
    assert len(unanswered.criteria) == 4 and "-99" not in unanswered.to_frame().to_csv() + unanswered.texts.to_csv()
    turned = read("qualtrics-best-first", **first_answers(CASES / "exports" / "qualtrics-best-first.csv"))
    assert "Food" in turned.to_frame()[turned.criteria].mean().idxmax()
    assert [outcome.max() for _, outcome in read("qualtrics-nps-group").outcomes.items()] == [10]
    assert mccf.improve(read("surveymonkey-nps")).outcomes["nps"].dropna().tolist() == pytest.approx([12.5])
    expanded = read("surveymonkey-expanded")
    assert expanded.has_overall and len(expanded.criteria) == 4
    assert not np.isnat(read("forms-spanish-times").times).any()


@given(
    rows=st.lists(st.lists(st.text("07é a", max_size=20), min_size=3, max_size=3), min_size=20, max_size=40),
    line_end=st.sampled_from(["\n", "\r\n"]),
    has_last_line_end=st.booleans(),
    block_bytes=st.integers(150, 400),
)
def test_short_cells_read_as_they_do_in_one_block(rows, line_end, has_last_line_end, block_bytes):
    lines = ["overall,user,item,note", *(",".join(["4", *row]) for row in rows)]
    upload = files.Upload("ratings.csv", (line_end.join(lines) + line_end * has_last_line_end).encode())
    (whole,) = files.open_tables(upload, "utf-8", header=True).values()
    with patch.object(files, "_BLOCK_BYTES", block_bytes):
        (joined,) = files.open_tables(upload, "utf-8", header=True).values()
    assert joined.preview(40).equals(whole.preview(40)) and joined.lines.tolist() == whole.lines.tolist()


def test_the_real_files_have_their_key_roles():
    folder = real_data("../real-files")
    right = 0
    expected = json.loads((folder / "expected.json").read_text())
    for name, reading in expected.items():
        options = reading["answer"] if reading["fair_questions"] else {}
        about = mccf.read_ratings(folder / name, **options).about
        right += all(about.roles.get(role) in reading[role] for role in ("user", "item", "time", "weight"))
    assert right >= 58
