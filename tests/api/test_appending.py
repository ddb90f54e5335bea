"""A data set that was appended to equals one reading of all its distinct responses."""

import itertools
import shlex
import shutil
import uuid

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from hypothesis import given, settings
from hypothesis import strategies as st

import mccf
from mccf.api.appending import apply, undo
from mccf.cli.main import cli
from mccf.data.datasets import catalogue
from mccf.data.ratings import SIDE_DATA
from mccf.data.reading.questions import Questions
from tests.data.appending import append, keep, planned
from tests.helpers import FIXTURES, ROOT, ratings_frame, written

CASES = ROOT / "tests" / "cases" / "append"
FRAME = ratings_frame().sort_values("date", ignore_index=True)
WORDS = {1: "Very dissatisfied", 2: "Dissatisfied", 3: "Neutral", 4: "Satisfied", 5: "Very satisfied"}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.delenv("MCCF_DATA", raising=False)
    monkeypatch.chdir(tmp_path)


def run(text, succeeds=True):
    result = CliRunner().invoke(cli, ["data", *shlex.split(text)], catch_exceptions=False)
    assert (result.exit_code == 0) == succeeds, result.output
    return result.output


def case(name, number):
    return pd.read_csv(CASES / f"{name}-{number}.csv", dtype=str, keep_default_na=False)


def stored_bytes(cache):
    return {path: path.read_bytes() for path in cache.rglob("*") if path.is_file() and path.suffix != ".lock"}


def assert_equal(name, whole, **options):
    kept = mccf.read_ratings(name)
    read = mccf.read_ratings(whole, **options)
    pd.testing.assert_frame_equal(kept.to_frame(times=True), read.to_frame(times=True))
    assert (kept.digest, kept.side_columns()) == (read.digest, read.side_columns())
    assert kept.side_digest(SIDE_DATA) == read.side_digest(SIDE_DATA)


DISTINCT_RESPONSES = {  # the answer to the append's question, and the rows of one file with the same responses
    "response-ids": ("", lambda first, second: [first, second]),
    "month-dates": ("--keep-both", lambda first, second: [first, second]),
    "lost-seconds": ("--overlap", lambda first, second: [first]),
    "lost-zeros": ("", lambda first, second: [first, second[100:].assign(guest=second["guest"].str.zfill(5))]),
    "changed-status": ("--overlap", lambda first, second: [first[:100], second]),
    "edited": ("--overlap", lambda first, second: [first[:100], second]),
    "missing-level": ("", lambda first, second: [first, second]),
    "wave": ("", lambda first, second: [first, second]),
}


@pytest.mark.parametrize("name", DISTINCT_RESPONSES)
def test_a_case_equals_one_reading(name, cache):
    answer, distinct = DISTINCT_RESPONSES[name]
    run(f"add {CASES}/{name}-1.csv --name a")
    appending = f"add {CASES}/{name}-2.csv --name a --append"
    before = stored_bytes(cache)
    if answer:
        asked = run(appending, succeeds=False)
        assert answer in asked and "\n  Line " in asked
    assert "This would add" in run(f"{appending} {answer} --dry-run")
    assert stored_bytes(cache) == before
    run(f"{appending} {answer}")
    assert_equal("a", pd.concat(distinct(case(name, 1), case(name, 2))))
    assert "0 new rows" in run(f"{appending} {answer}")


def test_rows_that_min_ratings_hides_are_kept():
    run(f"add {CASES}/min-ratings-1.csv --name a --min-ratings 3")
    for number in (2, 3, 4):
        run(f"add {CASES}/min-ratings-{number}.csv --name a --append")
    assert len(mccf.read_ratings("a")) == 533
    assert_equal("a", pd.concat([case("min-ratings", number) for number in (1, 2, 3, 4)]), min_ratings=3)


@pytest.mark.parametrize(("first", "second"), [(1, 2), (2, 1)])
def test_another_scale_is_asked_about_and_stretched(first, second):
    keep("a", CASES / f"other-scale-{first}.csv")
    with pytest.raises(Questions, match=r"another scale(.|\n)*is on 1 to"):
        append("a", CASES / f"other-scale-{second}.csv")
    append("a", CASES / f"other-scale-{second}.csv", other_scale="rescale")
    stars = case("other-scale", 2)
    stretched = stars.assign(overall=1 + (stars["overall"].astype(float) - 1) * 2.25)
    assert_equal("a", pd.concat([case("other-scale", 1), stretched]))


def test_a_few_stars_among_tens_are_asked_about_but_a_few_low_tens_are_not():
    keep("a", FRAME.assign(overall=FRAME["overall"] * 2))
    later = FRAME[:12].assign(user=[f"new {row}" for row in range(12)])
    with pytest.raises(Questions, match="another scale"):
        append("a", later.assign(overall=[5, 4, 3] * 4))
    assert append("a", later.assign(overall=4, rooms=[1, 2] * 6)).shown.scale == (1, 10)


def test_a_reversed_criterion_is_mirrored_anew_when_its_scale_proves_wider():
    first = FRAME[:20]
    second = FRAME[20:].assign(food=FRAME["food"] * 2)
    keep("a", first, reverse=["food"])
    append("a", second, other_scale="keep")
    assert_equal("a", pd.concat([first, second]), reverse=["food"], scale_change="keep")


@pytest.mark.parametrize("later", [["yes", "no"] * 50, list(range(1, 6)) * 20])
def test_an_outcome_on_another_scale_can_stand_apart(later):
    keep("a", FRAME[:500].assign(recommend=np.arange(500) % 11))
    second = FRAME[500:].assign(recommend=later)
    with pytest.raises(Questions, match="'recommend' is on"):
        append("a", second)
    outcomes = append("a", second, other_scale="separate").shown.outcomes
    assert outcomes.count().tolist() == [500, 100] and outcomes["recommend"].max() == 10


@pytest.mark.parametrize("reverse", [[], ["food"]])
def test_a_level_that_nobody_chose_before_renumbers_the_earlier_answers(reverse):
    first = FRAME[:300].replace({"overall": {3: 4}, "rooms": {3: 4}, "food": {3: 2}})
    second = FRAME[300:].replace({"rooms": {3: 4}, "food": {3: 2}})
    first, second = (
        part.assign(**{name: part[name].map(WORDS) for name in ("overall", "rooms", "food")})
        for part in (first, second)
    )
    keep("a", first, reverse=reverse)
    assert mccf.read_ratings("a").scale == (1, 4)
    assert "numbered anew" in append("a", second).summary(is_done=True)
    assert_equal("a", pd.concat([first, second]), reverse=reverse)


def test_a_worded_outcome_keeps_its_levels():
    likely = ["Very unlikely", "Unlikely", "Neutral", "Likely", "Very likely"]
    first = FRAME[:400].assign(recommend=likely * 80)
    second = FRAME[400:].assign(recommend=(likely[:2] + likely[3:]) * 50)
    keep("a", first)
    append("a", second)
    assert_equal("a", pd.concat([first, second]))


def test_an_export_follows_every_decision_of_the_recipe():
    german = FRAME.rename(columns={"user": "Gast", "item": "Lokal", "overall": "Note"})
    german = german.assign(rooms=german["rooms"].replace(1, 0), date=german["date"].dt.strftime("%d/%m/%Y"), note="x y")
    german = german[(FRAME.index < 400) | (FRAME["date"].dt.day <= 12)]  # the later dates fit either order
    german[:400].to_csv("may.csv", index=False)
    german[400:].to_csv("june.csv", index=False)
    run("add may.csv --name a --user Gast --item Lokal --overall Note --reverse food --missing 0 --ignore note")
    run("add june.csv --name a --append")
    options = {"user": "Gast", "item": "Lokal", "overall": "Note", "reverse": ["food"], "missing": [0]}
    assert_equal("a", german, ignore=["note"], **options)


def test_an_export_may_have_other_key_headings_another_encoding_and_other_columns():
    first = FRAME[:300].assign(item="Łódź " + FRAME["item"])
    second = FRAME[300:].assign(item="Łódź " + FRAME["item"], staff=FRAME["food"]).drop(columns="rooms")
    first.to_csv("may.csv", index=False, encoding="cp1250")
    second[:150].to_csv("june.csv", index=False, encoding="cp1250")
    second[150:].rename(columns={"user": "guest", "food": "FOOD"}).to_csv("july.csv", index=False)
    run("add may.csv --name a --encoding cp1250")
    said = run("add june.csv --name a --append")
    assert "blank in 'rooms'" in said and "gains 'staff'" in said
    run("add july.csv --name a --append")
    kept = mccf.read_ratings("a").to_frame().rename(columns=str.lower)
    pd.testing.assert_frame_equal(kept, mccf.read_ratings(pd.concat([first, second])).to_frame())


def test_columns_that_were_empty_or_constant_get_their_roles_later():
    towns = np.where(FRAME["item"] < "112", "Bath", "York")
    frame = FRAME.assign(town=towns, pool=FRAME["food"].where(towns == "York"))
    keep("a", frame[towns == "Bath"])
    append("a", frame[towns == "York"])
    assert_equal("a", frame)


ROWS = st.tuples(
    st.sampled_from(["al", "é", "Bo", ""]),
    st.sampled_from(["Ox", "Elk"]),
    st.sampled_from([1, 5]),
    st.sampled_from([2, 4]),
    st.sampled_from(["2024-01-01", "2024-02-01", ""]),
    st.sampled_from(["work", ""]),
    st.sampled_from(["Good.", ""]),
)
NAMES = (f"set {number}" for number in itertools.count())


@settings(max_examples=25)
@given(st.lists(ROWS, min_size=1, max_size=15), st.integers(1, 15), st.integers(0, 15), st.booleans())
def test_overlapping_exports_give_one_reading(rows, cut, start, has_ids):
    frame = pd.DataFrame(rows, columns=["user", "item", "overall", "food", "date", "trip", "note"])
    options = {"criteria": ["food"], "segments": ["trip"], "text": ["note"], "time": "date", "user": "user"}
    options["scale"] = {"overall": (1, 5), "food": (1, 5)}
    if has_ids:
        frame["response_id"] = [f"R_{row}" for row in range(len(frame))]
    # Without ids, only an export that holds every old row shows which equal rows are new.
    second = frame[min(start, cut, len(frame) - 1) :] if has_ids else frame[::-1]
    name = keep(next(NAMES), frame[:cut], **options)
    append(name, second, overlap=not has_ids)
    assert_equal(name, frame, **options)


def test_a_response_id_brings_corrections_unasked():
    frame = FRAME.drop(columns="user").assign(ResponseId=[f"R_{row}" for row in range(600)])
    keep("a", frame[:400])
    frame.loc[300:319, "food"] = 6 - frame["food"].replace(3, 2)
    change = append("a", frame[300:])
    assert "new values for 20" in change.summary(is_done=True) and "food was" in change.examples[0]
    assert_equal("a", frame)


def test_ids_that_only_count_each_files_rows_overwrite_nothing():
    keep("a", FRAME[:300].assign(id=range(300)))
    second = FRAME[300:].assign(id=range(300))
    with pytest.raises(Questions, match="only count"):
        append("a", second)
    append("a", second, response_id="none")
    assert_equal("a", FRAME)
    assert append("a", FRAME[100:].assign(id=range(500))).new_rows == 0


def test_times_that_another_zone_has_moved_are_asked_about():
    frame = FRAME.assign(date=FRAME["date"] + pd.to_timedelta(np.arange(600) * 137, "s"))
    keep("a", frame)
    moved = frame.assign(date=frame["date"] + pd.Timedelta(hours=9))
    with pytest.raises(Questions, match="600 rows that the data set has with small differences"):
        append("a", moved)
    assert append("a", moved, overlap=True).new_rows == 0


def test_equal_answers_of_nameless_people():
    def survey(answers):
        return pd.DataFrame({"overall": answers, "food": answers})

    keep("a", survey([5, 5, 2]))
    with pytest.raises(Questions, match="other people's equal answers"):
        append("a", survey([5, 5, 2, 5]))
    assert append("a", survey([5, 5, 5]), overlap=True).new_rows == 1
    assert len(append("a", survey([5, 2]), keep_both=True).shown) == mccf.read_ratings("a").n_users == 6


def test_a_whole_survey_exported_again_needs_no_question():
    nameless = FRAME[["overall", "rooms", "food"]]
    keep("a", nameless[400:])
    for start in (200, 0):  # the newest rows first
        assert append("a", nameless[start:]).new_rows == 200
    assert_equal("a", nameless)


@pytest.mark.parametrize("step", [1, -1])
def test_nameless_exports_that_overlap_in_order_keep_their_equal_answers(step):
    nameless = FRAME[["overall", "rooms", "food"]]
    keep("a", nameless[:400][::step])
    assert append("a", nameless[300:][::step]).new_rows == 200
    assert_equal("a", nameless)


def test_sorted_files_of_other_people_are_no_overlap():
    nameless = FRAME[["overall"]]
    keep("a", nameless[:300].sort_values("overall"))
    with pytest.raises(Questions, match="equal answers"):
        append("a", nameless[300:].sort_values("overall", ascending=False))


def test_all_new_adds_even_sure_repeats():
    keep("a", FRAME)
    assert (planned("a", FRAME, keep_both=True).new_rows, planned("a", FRAME, all_new=True).new_rows) == (0, 600)


def test_side_data_and_attributes_are_joined():
    columns = {"user": ["al", "bo"], "item": ["Ox", "Elk"], "overall": [5, 2], "date": "2024-01-01"}
    items = pd.DataFrame({"item": ["Ox", "Elk"], "price": [10, 20]})
    keep("a", pd.DataFrame(columns | {"note": ["Good.", ""]}), items, text=["note"])
    later = pd.DataFrame(columns | {"user": ["al", "cy"], "Note": ["Edited.", "New."], "again": ["yes", "no"]})
    assert append("a", later, pd.DataFrame({"item": ["Ox"], "price": ["ask"]})).new_rows == 1
    both = mccf.read_ratings("a")
    assert both.texts.squeeze().tolist() == ["Edited.", "", "New."]
    assert both.outcomes["again"].fillna(-1).tolist() == [1, -1, 0]
    assert both.item_info["price"].to_dict() == {"Elk": "20", "Ox": "ask"}


def test_personal_and_ignored_columns_are_not_stored(cache):
    frame = FRAME.assign(email="secret@example.org", remark="a secret", response_id=range(600))
    keep("a", frame[:300], ignore=["remark"])
    append("a", frame[300:])
    for path in catalogue.kept_folder("a").glob("*.npz"):
        with np.load(path) as arrays:
            assert "appending_ids" in arrays and "appending_undecided" not in arrays
    assert mccf.read_ratings("a").side_digest(SIDE_DATA) == ""


UNRELATED = {
    "other criteria": FRAME.rename(columns={"rooms": "story", "food": "acting"}),
    "other items and columns": FRAME[["user", "item", "overall"]].assign(item="film " + FRAME["item"]),
}


@pytest.mark.parametrize("way", ["--append", "--replace"])
@pytest.mark.parametrize("kind", UNRELATED)
def test_an_unrelated_file_is_refused(kind, way, cache):
    keep("a", FRAME)
    UNRELATED[kind].to_csv("other.csv", index=False)
    before = stored_bytes(cache)
    assert "doesn't look like an export of a" in run(f"add other.csv --name a {way}", succeeds=False)
    assert stored_bytes(cache) == before


def test_a_corrected_file_replaces_its_data_set_by_the_same_recipe():
    items = pd.DataFrame({"item": ["100"], "town": ["Bath"]})
    keep("a", FRAME, items, reverse=["food"])
    corrected = FRAME[10:].assign(rooms=FRAME["rooms"].mask(FRAME.index < 15, 1))
    corrected.to_csv("corrected.csv", index=False)
    assert "lacks 10 of the earlier rows" in run("add corrected.csv --name a --replace --dry-run")
    assert_equal("a", FRAME, items=items, reverse=["food"])
    run("add corrected.csv --name a --replace")
    assert_equal("a", corrected, items=items, reverse=["food"])
    run("add corrected.csv --name a --replace --reverse ''")
    assert_equal("a", corrected, items=items)

    FRAME.assign(user="u" + FRAME["user"], item="h" + FRAME["item"]).to_csv("other.csv", index=False)
    assert "none of its rows or items" in run("add other.csv --name a --replace", succeeds=False)


def test_only_the_last_change_is_undone_and_an_idle_append_is_none():
    keep("a", FRAME[:200])
    append("a", FRAME[:400])
    FRAME.to_csv("june.csv", index=False)
    for _ in range(2):
        run("add june.csv --name a --append")
    assert "Undid the append of june.csv" in run("undo a")
    assert_equal("a", FRAME[:400])
    assert "no change to undo" in run("undo a", succeeds=False)
    assert [path.name for path in catalogue.kept_folder("a").glob("*.npz")] == ["ratings.npz"]


def test_a_change_that_was_planned_on_an_earlier_version_is_refused():
    keep("a", FRAME[:200])
    change = planned("a", FRAME[200:400])
    append("a", FRAME[400:])
    with pytest.raises(mccf.MccfError, match="has changed"):
        apply(change)
    assert len(mccf.read_ratings("a")) == 400


def test_an_append_that_fails_loses_neither_rows_nor_the_way_back(monkeypatch):
    keep("a", FRAME[:200])
    append("a", FRAME[:400])

    def full_disk(*_, **__):
        raise OSError(28, "No space left on device")

    with monkeypatch.context() as patch, pytest.raises(mccf.MccfError, match="No space"):
        patch.setattr(np, "savez", full_disk)
        append("a", FRAME)
    assert_equal("a", FRAME[:400])
    undo("a")
    assert_equal("a", FRAME[:200])


def test_remove_deletes_the_earlier_version_and_the_drafts_of_killed_changes(cache):
    keep("killed", FRAME[:9])
    killed = catalogue.kept_folder("killed")
    keep("a", FRAME[:200])
    append("a", FRAME)
    (killed / "ratings.npz").rename(killed / f".{uuid.uuid4().hex}.part")
    written(catalogue.kept_folder("a"), "half a file", f".{uuid.uuid4().hex}.part")
    run("remove a --yes")
    assert {path.name for path in stored_bytes(cache)} <= {".gitignore"}


@pytest.mark.parametrize("version", ["format-2", "format-3"])
def test_a_stored_data_set_takes_an_export_by_its_recipe(version, cache):
    shutil.copytree(FIXTURES / version / "kept", cache / "datasets" / "may-12345678")
    may, june = (FIXTURES / "format-2" / f"{month}.csv" for month in ("may", "june"))
    options = {"user": "Gast", "reverse": ["wait"], "missing": ["0"]}
    assert_equal("guests", may, **options)
    before = mccf.read_ratings("guests").digest
    append("guests", june)
    assert_equal("guests", pd.concat([pd.read_csv(may), pd.read_csv(june)]), **options)
    undo("guests")
    assert mccf.read_ratings("guests").digest == before
