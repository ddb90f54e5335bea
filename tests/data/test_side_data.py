import json
import pickle
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

import mccf
from mccf.cli.data import show
from mccf.data import side_storage
from mccf.data.datasets import catalogue
from mccf.data.ratings import SIDE_DATA, Ratings
from mccf.data.reshape import dense_core, with_test_rows
from mccf.data.summary import describe
from mccf.storage import files
from tests.helpers import ratings_frame, real_data, written

ROLES = {"segments": ["trip"], "outcomes": ["back"], "text": ["review"]}


def reviews(**shape):
    """Each row's side data follows from its ids, so that any row can be checked wherever it ends up."""
    frame = ratings_frame(**shape)
    return frame.assign(
        trip="trip " + frame["user"].str[-1],
        back=np.where(frame["item"].astype(int) % 2, "Yes", "no"),
        review=frame["user"] + " on " + frame["item"],
        town="town " + frame["item"],
    )


def read(frame=None, **options):
    return mccf.read_ratings(reviews() if frame is None else frame, **ROLES | options)


def stored(ratings, folder):
    ratings.save(folder / "ratings.npz")
    return Ratings.load(folder / "ratings.npz")


def digests(ratings):
    return [ratings.side_digest([part]) for part in SIDE_DATA]


WAYS = {
    "as read": lambda ratings: ratings,
    "mask": lambda ratings: ratings.take(ratings.overall > 3),
    "positions": lambda ratings: ratings.take(np.arange(5, 500, 7)).take(np.arange(3, 9)),
    "dense core": lambda ratings: dense_core(ratings, 9),
    "test rows": lambda ratings: with_test_rows(ratings, read(reviews(seed=1, users=70))),
    "read again": lambda ratings: mccf.read_ratings(ratings, criteria=["food"], missing=[3]),
    "keeping": lambda ratings: ratings.keeping(list(ROLES)),
}


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("through", ["memory", "file", "pickle"])
def test_side_data_stays_with_its_rating(way, through, tmp_path):
    ratings = WAYS[way](read() if through == "memory" else stored(read(), tmp_path))
    before = digests(ratings)
    if through == "pickle":
        pickled = pickle.dumps(ratings)
        (tmp_path / "ratings.npz").unlink()
        ratings = pickle.loads(pickled)
    frame = ratings.to_frame()
    trips = "trip " + frame["user"].str[-1]
    pd.testing.assert_frame_equal(ratings.segments, trips.astype("category").to_frame("trip"))
    pd.testing.assert_frame_equal(ratings.outcomes, (frame["item"].astype(int) % 2.0).to_frame("back"))
    pd.testing.assert_frame_equal(ratings.texts, (frame["user"] + " on " + frame["item"]).to_frame("review"))
    assert before == digests(ratings) == digests(WAYS[way](read())) == digests(stored(ratings, tmp_path))


@pytest.mark.parametrize("way", WAYS)
def test_stored_text_is_read_only_when_it_is_used(way, monkeypatch):
    name = catalogue.keep(read())
    arrays = []
    get = files._read_array
    monkeypatch.setattr(files, "_read_array", lambda archive, key: arrays.append(key) or get(archive, key))
    ratings = WAYS[way](mccf.read_ratings(name))
    assert ratings.digest and ratings.side_digest(SIDE_DATA) and describe(ratings)["text"] == ["review"]
    assert catalogue.keep(read()) == name and len(ratings.segments) and "text_table" not in arrays
    assert len(ratings.texts) == len(ratings) and arrays.count("text_table") == 1


def test_text_is_never_taken_from_a_file_that_was_replaced(tmp_path):
    ratings = stored(read(), tmp_path)
    read(reviews().assign(review="other")).save(tmp_path / "ratings.npz")
    with pytest.raises(mccf.MccfError, match="has changed since it was opened"):
        ratings.texts  # noqa: B018


def test_a_damaged_side_table_is_not_decoded_on_opening(tmp_path, monkeypatch):
    monkeypatch.setattr(side_storage, "pack_frame", lambda frame: np.zeros(9, np.uint8))
    ratings = stored(read(), tmp_path)
    with pytest.raises(mccf.MccfError, match="damaged"):
        ratings.texts  # noqa: B018


def test_a_column_with_a_role_has_no_other():
    plain = mccf.read_ratings(reviews(), segments=[], outcomes=[], text=[])
    assert (plain.segments.shape, plain.outcomes.shape, plain.texts.shape) == ((600, 0),) * 3
    assert plain.side_digest(list(ROLES)) == "" and read().digest == plain.digest
    ratings = read(segments=["trip", "TOWN"], outcomes=["back", "food"])
    assert (ratings.criteria, ratings.about.ignored, ratings.item_info.empty) == (["rooms"], {}, True)
    assert list(ratings.to_frame()) == ["user", "item", "overall", "rooms"]
    with pytest.raises(mccf.MccfError, match="'trip' is given two roles"):
        read(text=["trip"])
    with pytest.raises(mccf.MccfError, match="`segments=` names 'cabin'"):
        read(segments="cabin")


def test_what_the_cells_mean(tmp_path):
    text = "user,item,overall,trip,back,review,void\na,x,1,NA,TRUE,007,\nb,x,2,,n,,\nc,x,3,1,0,N/A,\nd,x,4,1,99,é,\n"
    path = written(tmp_path, text + "e,x,,gone,maybe,,\n")
    ratings = stored(read(path, segments=["trip", "void"], missing=[0, 99]), tmp_path)
    assert ratings.segments["trip"].cat.codes.tolist() == [1, -1, 0, 0] and ratings.segments["void"].dtype == "category"
    np.testing.assert_equal(ratings.outcomes["back"].to_numpy(), [1, 0, 0, np.nan])
    assert ratings.texts["review"].tolist() == ["007", "", "N/A", "é"]
    with pytest.raises(mccf.MccfError, match="On line 6, column 'back' has 'maybe'"):
        read(written(tmp_path, text + "e,x,5,,maybe,,\n"))


def test_the_files_order_changes_nothing_where_all_numbers_tie():
    frame = reviews().assign(user="", item="x", overall=4, rooms=3, food=3).drop(columns=["date", "town"])
    ratings = read(frame)
    shuffled = read(frame.sample(frac=1, random_state=0).iloc[:, ::-1], criteria=["rooms", "food"])
    assert shuffled.texts.equals(ratings.texts) and digests(shuffled) == digests(ratings)


def test_reading_again_can_move_and_drop_columns():
    again = mccf.read_ratings(read(), segments=["back"], outcomes=["food"], text=[])
    assert again.side_columns() == {"attributes": ["town"], "segments": ["back"], "outcomes": ["food"], "text": []}
    assert again.criteria == ["rooms"] and again.outcomes["food"].equals(read().to_frame()["food"])
    with pytest.raises(mccf.MccfError, match=r"^demo: `text=` names 'review'"):
        mccf.read_ratings("demo", text=["review"])


def test_a_test_file_may_lack_side_columns():
    test = mccf.read_ratings(reviews(seed=1).rename(columns={"trip": "Trip"}), segments=["Trip"], text=[])
    joined = with_test_rows(read(), test)
    assert joined.segments["trip"].notna().all() and joined.segments["trip"].dtype == "category"
    assert np.array_equal(joined.outcomes["back"].isna(), joined.held_out)
    assert np.array_equal(joined.texts["review"] == "", joined.held_out)


@pytest.mark.parametrize("part", SIDE_DATA)
def test_a_change_in_place_changes_that_parts_digest_alone(part, tmp_path):
    ratings = stored(read(), tmp_path)
    earlier = ratings.take(np.arange(600))
    seen = [digests(ratings)]
    frame = getattr(ratings, {"attributes": "item_info", "text": "texts"}.get(part, part))
    frame.iloc[0, 0] = next(value for value in frame.iloc[:, 0] if value != frame.iloc[0, 0])
    seen.append(digests(ratings))
    frame.columns = [f"new {name}" for name in frame.columns]
    seen.append(digests(ratings))
    frame["price"] = 3.0
    seen.append(digests(ratings))
    assert [len(set(history)) for history in zip(*seen, strict=True)] == [4 if p == part else 1 for p in SIDE_DATA]
    assert digests(stored(ratings, tmp_path)) == seen[-1] and digests(earlier)[1:] == seen[0][1:]


def test_attributes_of_any_type_keep_their_digest_when_stored(tmp_path):
    ratings = read()
    before = ratings.side_digest(["attributes"])
    info = ratings.item_info.assign(opened=np.datetime64("2020-01-01", "s"), tags=[["spa", "bar"]] * 25, pool=True)
    changed = replace(ratings, item_info=info.astype({"town": object}))
    assert before != changed.side_digest(["attributes"]) == stored(changed, tmp_path).side_digest(["attributes"])
    before = changed.side_digest(["attributes"])
    changed.item_info["tags"].iloc[0].append("gym")
    assert changed.side_digest(["attributes"]) != before


def test_keeping_shares_the_numbers_and_their_digest():
    ratings = read()
    digest = ratings.digest
    kept = ratings.keeping(["segments"])
    assert kept.digest is digest and kept.overall is ratings.overall and ratings.keeping(SIDE_DATA) is ratings
    assert digests(kept) == ["", ratings.side_digest(["segments"]), "", ""] and kept.texts.shape == (600, 0)


def test_other_rows_never_get_this_side_data():
    ratings = read()
    rows = np.tile(np.arange(600), 2)
    arrays = {name: getattr(ratings, name)[rows] for name in ("users", "items", "overall", "criteria_values", "times")}
    assert replace(ratings, **arrays).take(rows > 10).segments.shape == (1178, 0)
    ratings.outcomes.loc[600] = 1.0
    with pytest.raises(mccf.MccfError, match="601 rows for 600 ratings"):
        ratings.take(rows[:5])


def test_an_upload_that_differs_only_in_side_data_is_another():
    uploads = [read(), read(reviews().assign(review=lambda frame: frame["review"] + "!"))]
    names = [catalogue.keep(ratings) for ratings in uploads * 2]
    assert names == [names[0], f"{names[0]}-2"] * 2


def test_the_command_lists_the_lounges_side_data():
    flags = "--scale-change rescale --missing 0 --segments type_traveller,lounge_type --outcomes recommended"
    words = [str(real_data("lounges") / "lounge.csv"), *flags.split(), "--text", "content", "--format", "json"]
    facts = json.loads(CliRunner().invoke(show, words).stdout)
    assert [facts[role] for role in ROLES] == [["type_traveller", "lounge_type"], ["recommended"], ["content"]]
    assert not {"type_traveller", "recommended", "content"} & {
        *facts["ignored"],
        *facts["criteria"],
        *facts["attributes"],
    }
