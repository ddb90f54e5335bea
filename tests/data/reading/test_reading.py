"""Reading a file from end to end: ids, scales, options and bad input."""

import gzip
import io
import json
from unittest.mock import patch

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import mccf
from mccf.data.reading import counting, limits
from mccf.data.reading.files import Upload
from mccf.data.splits import Split
from mccf.data.summary import describe, reading_notes
from tests.data.reading.conftest import CASES
from tests.helpers import ratings_frame, written

CLEAN = """user,hotel,overall,rooms,food,date
Åsa,Château Vert,4.5,5,4,2024-03-25
Åsa,"Mill, The",3,2.5,,2024-01-02
007,Château Vert,1,1,2,2023-12-31
7,"Mill, The",5,5,5,2024-02-14
NA,Ox,2,3,1,2024-07-04
"""


def read(text, **options):
    return mccf.read_ratings(Upload("ratings.csv", text if isinstance(text, bytes) else text.encode()), **options)


def refusal(text, **options):
    with pytest.raises(mccf.MccfError) as caught:
        read(text, **options)
    return str(caught.value)


def cells():
    return pd.read_csv(
        io.StringIO(CLEAN), dtype={"user": str}, keep_default_na=False, na_values=[""], parse_dates=["date"]
    )


def workbook(sheets, **options):
    with pd.ExcelWriter(file := io.BytesIO()) as writer:
        for name, frame in sheets.items():
            frame.to_excel(writer, sheet_name=name, **{"index": False} | options)
    return file.getvalue()


def test_a_clean_file_is_read_as_written():
    ratings = read(CLEAN)
    assert (len(ratings), ratings.criteria, ratings.scale) == (5, ["rooms", "food"], (1, 5))
    frame = ratings.to_frame(times=True)
    assert frame["user"].tolist() == ["007", "7", "NA", "Åsa", "Åsa"]
    assert frame.iloc[3].tolist() == ["Åsa", "Château Vert", 4.5, 5, 4, pd.Timestamp("2024-03-25")]
    assert np.isnan(frame["food"].iloc[4])


VARIANTS = {
    "semicolons and decimal commas": lambda: cells().to_csv(index=False, sep=";", decimal=","),
    "tabs": lambda: cells().to_csv(index=False, sep="\t"),
    "byte-order mark": lambda: "\ufeff" + CLEAN,
    "CRLF": lambda: CLEAN.replace("\n", "\r\n"),
    "CR": lambda: CLEAN.replace("\n", "\r"),
    "no last line end": lambda: CLEAN.rstrip(),
    "title": lambda: "Guest survey, spring\n\n" + CLEAN,
    "sep line": lambda: "sep=,\n" + CLEAN,
    "empty rows": lambda: CLEAN.replace("\n", "\n,,,,,\n\n"),
    "stray spaces": lambda: CLEAN.replace(",", " , ").replace("Mill ,", "Mill,").replace("Mill,  The", "Mill, The"),
    "trailing separators": lambda: CLEAN.replace("\n", ",\n").replace("date,", "date"),
    "index column": lambda: cells().to_csv(),
    "pasted twice": lambda: CLEAN.replace("007,", CLEAN.splitlines()[0] + "\n007,"),
    "upper case": lambda: CLEAN.replace("user,hotel,overall", "USER,Hotel,Overall Rating"),
    "decomposed accents": lambda: CLEAN.replace("â", "a\u0302", 1),
    "Windows-1252": lambda: CLEAN.encode("cp1252"),
    "UTF-16": lambda: CLEAN.encode("utf-16"),
    "gzip": lambda: gzip.compress(CLEAN.encode()),
    "day first": lambda: cells().to_csv(index=False, date_format="%d/%m/%Y"),
    "month first": lambda: cells().to_csv(index=False, date_format="%m/%d/%y"),
    "dotted dates": lambda: cells().to_csv(index=False, date_format="%d.%m.%Y"),
    "worded dates": lambda: cells().to_csv(index=False, date_format="%b %d, %Y"),
    "compact dates": lambda: cells().to_csv(index=False, date_format="%Y%m%d"),
    "Unix time": lambda: cells().assign(date=lambda f: f["date"].dt.as_unit("ms").astype("int64")).to_csv(index=False),
    "Excel": lambda: workbook({"Reviews": cells()}),
    "Excel with a margin and notes": lambda: workbook(
        {"Notes": pd.DataFrame({"about": ["x"]}), "R": cells()}, startrow=2, startcol=1
    ),
    "Parquet": lambda: cells().to_parquet(),
    "JSON Lines": lambda: cells().to_json(orient="records", lines=True, date_format="iso"),
    "RecBole": lambda: (
        cells()
        .set_axis(
            ["user_id:token", "item_id:token", "rating:float", "rooms:float", "food:float", "timestamp:float"], axis=1
        )
        .to_csv(index=False, sep="\t")
    ),
}


@pytest.mark.parametrize("variant", VARIANTS)
def test_a_file_as_people_save_it_gives_the_clean_result(variant):
    assert read(VARIANTS[variant]()).digest == read(CLEAN).digest


def test_a_frame_gives_the_clean_result():
    assert (
        mccf.read_ratings(cells()).digest == mccf.read_ratings(cells().set_index("user")).digest == read(CLEAN).digest
    )


@given(st.randoms(use_true_random=False))
def test_the_order_of_rows_and_columns_changes_nothing(random):
    frame = ratings_frame(40, 8, 6)
    frame = pd.concat([frame, frame[:9].assign(rooms=1.0)], ignore_index=True)
    frame.loc[::4, "user"] = None
    shuffled = frame.sample(frac=1, random_state=random.randrange(999))[random.sample(list(frame), frame.shape[1])]
    pd.testing.assert_frame_equal(
        mccf.read_ratings(shuffled).to_frame(), mccf.read_ratings(frame).to_frame(), check_like=True
    )


@given(
    st.lists(
        st.text(st.characters(categories=["L", "N", "P", "S"], max_codepoint=0x17F), min_size=1, max_size=6),
        min_size=1,
        max_size=6,
        unique=True,
    )
)
def test_any_id_survives_a_csv(ids):
    frame = pd.DataFrame({"user": ids, "item": "a", "overall": 4})
    assert list(read(frame.to_csv(index=False)).user_ids) == sorted(ids)
    assert list(mccf.read_ratings(frame.assign(user="shared-" + frame["user"])).user_ids.str[7:]) == sorted(ids)


def test_an_id_stored_as_a_number_has_no_decimals():
    frame = pd.DataFrame({"user": [7, None, 123456789012], "item": [1.0, 2.0, 2.0], "rating": [1, 4, 5]})
    for ratings in (mccf.read_ratings(frame), read(workbook({"s": frame}))):
        assert list(ratings.user_ids[:2]) == ["123456789012", "7"] and list(ratings.item_ids) == ["1", "2"]


def test_prices_years_counts_and_row_numbers_are_not_criteria():
    frame = ratings_frame().assign(
        price=lambda f: f["item"].astype(int) % 4 + 1, year=2024, helpful_votes=1, nights=2, comment="ok"
    )
    frame["class"] = frame["item"].astype(int) % 5 + 1
    ratings = read(frame.to_csv())
    assert ratings.criteria == ["rooms", "food"]
    assert set(ratings.about.ignored) == {"(unnamed)", "year", "helpful_votes", "nights", "comment"}
    assert list(ratings.item_info) == ["price", "class"]


def test_a_price_that_people_rate_is_a_criterion_and_is_pointed_out():
    ratings = mccf.read_ratings(ratings_frame().rename(columns={"food": "Price"}))
    assert ratings.criteria == ["rooms", "Price"] and "Price" in ratings.about.notes[0]


@pytest.mark.parametrize(
    ("convert", "scale", "threshold"),
    [
        (lambda stars: stars - 3, (-2, 2), 1),
        (lambda stars: (stars - 1) * 25, (0, 100), 75),
        (lambda stars: stars * 3 - 2, (1, 13), 10),
        (lambda stars: (stars - 1) // 2, (0, 2), 1.5),
        (lambda stars: stars - 0.5 * (stars < 3), (0.5, 5), 4),
    ],
)
def test_any_scale(convert, scale, threshold):
    frame = ratings_frame()
    frame[["overall", "rooms", "food"]] = convert(frame[["overall", "rooms", "food"]])
    ratings = mccf.read_ratings(frame)
    assert (ratings.scale, ratings.criteria_scales, ratings.scale.default_threshold) == (scale, [scale] * 2, threshold)
    assert (threshold - scale[0]) / ratings.scale.threshold_step % 1 == 0


def test_a_criterion_may_have_its_own_scale():
    ratings = mccf.read_ratings(
        ratings_frame().assign(food=lambda f: (f["food"] - 1) * 25, rooms=lambda f: 2 * f["rooms"])
    )
    assert ratings.criteria_scales == [(1, 10), (0, 100)]


def test_unusual_worded_answers_need_their_order():
    text = "user,item,rating,food\na,x,Gut,mau\nb,x,Mau,\nc,y,Spitze,Gut\n"
    assert "`levels=`" in read(text).about.suggestions["overall"]
    assert "`levels=`" in refusal("user,item,rating\na,x,Naja\nb,x,Spitze\n")
    ratings = read(text, levels=["Mau", "Gut", "Spitze"])
    assert (ratings.overall.tolist(), ratings.scale, ratings.criteria) == ([2, 1, 3], (1, 3), ["food"])


def test_unrated_cells_keep_their_row_and_rows_without_a_rating_are_counted():
    facts = describe(read("user,item,overall,food\na,x,5,\nb,x,4,n/a\nc,x,3,-1\nd,y,,4\n,y,2,2\n,y,1,1\ne,,3,3\n"))
    assert (facts["ratings"], facts["users"], facts["anonymous"], facts["unrated_cells"]) == (5, 5, 2, 3)
    assert facts["set_aside"] == {"no item": 1, "no overall rating": 1}
    assert facts["first_lines"] == {"no item": [8], "no overall rating": [5]}


@pytest.mark.parametrize("marker", [0, 9, 99, -9, 44])
@pytest.mark.parametrize("column", ["overall", "food"])
def test_a_marker_is_never_learned(marker, column):
    frame = ratings_frame()
    frame.loc[3::40, column] = marker
    if marker in (99, -9) or (column == "food" and marker):  # these can't be ratings
        unasked = mccf.read_ratings(frame)
        assert unasked.digest == mccf.read_ratings(frame, missing=[marker]).digest
        assert "Left 15 cells unrated" in " ".join(unasked.about.notes)
    elif (marker, column) != (0, "overall"):  # that one is a scale of 0 to 5
        assert "line 5" in (message := refusal(frame.to_csv(index=False))) and "`missing=`" in message
    ratings = mccf.read_ratings(frame, missing=[marker])
    assert ratings.scale == (1, 5) and marker not in ratings.criteria_values and marker not in ratings.overall


def test_minus_one_beside_zero_is_doubtful():
    text = "user,item,overall\na,x,0\nb,x,-1\nc,x,4\nd,x,3\n"
    assert "`missing=`" in refusal(text)
    assert (len(read(text, missing=[-1])), len(read(text, scale=(-1, 4)))) == (3, 4)


def test_a_survey_needs_no_user_or_item():
    ratings = read("overall,food\n5,4\n3,3\n5,4\n")
    assert (ratings.n_users, ratings.n_items, len(ratings.about.notes)) == (3, 1, 2)


def test_names_beside_ids_label_the_items():
    ratings = read("user_id,user_name,hotel_id,hotel_name,rating\n1,Al,7,Ox,5\n2,Al,8,Elk,3\n")
    assert ratings.n_users == 2 and ratings.item_info["name"].to_dict() == {"7": "Ox", "8": "Elk"}


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("", ["empty"]),
        ("user,item,overall\n", ["header but no rows"]),
        (b"\x89PNG\r\n\x1a\n" + bytes(99), ["PNG"]),
        (bytes(range(256)), ["not text"]),
        (gzip.compress(CLEAN.encode())[:-9], ["gzip"]),
        (b"PK\x03\x04 cut", ["workbook"]),
        (b"PAR1 cut", ["Parquet"]),
        ('{"user": 1}\n[2]\n', ["line 2"]),
        ("user,item,overall\na,x,5\n\nb,x,3o\n", ["line 4", "'overall'", "'3o'"]),
        ('user,item,overall,text\na,x,5,"two\nlines"\nb,x,3o,\n', ["line 4"]),
        ("user,item,overall\na,x,5\nb,x,4,5\nc,x,2\n", ["line 3", "4 cells"]),
        ('user,item,overall\na,"x,5\nb,x,4\n', ["line 2", "quote"]),
    ],
)
def test_bad_input_is_named(content, words):
    message = refusal(content)
    assert all(word in message for word in words), message


def test_a_folder_and_a_missing_file_are_named(tmp_path):
    with pytest.raises(mccf.MccfError, match="folder"):
        mccf.read_ratings(tmp_path)
    with pytest.raises(mccf.MccfError, match="no file or data set"):
        mccf.read_ratings(tmp_path / "absent.csv")


def test_a_workbook_with_several_sheets_of_ratings_asks_which():
    content = workbook({"2023": cells(), "2024": cells()[:2]})
    assert "'2023', '2024'" in refusal(content)
    assert len(read(content, sheet="2024")) == 2


def test_limits(monkeypatch):
    assert "limit" in refusal(",".join(f"c{n}" for n in range(1001)) + "\n")
    monkeypatch.setattr(limits, "MAX_ROWS", 4)
    assert "more rows than the limit of 4" in refusal(CLEAN)
    monkeypatch.setattr(limits, "MAX_BYTES", 10_000)
    assert "limit" in refusal(gzip.compress(bytes(20_000)))


def test_an_items_file_gives_names_and_attributes(tmp_path):
    items = written(tmp_path, "Hotel;Name;Price;Zip\nOx;The Ox;99,5;01234\nElsewhere;No;1;2\n", "items.csv")
    assert mccf.read_ratings(written(tmp_path, CLEAN)).item_info.to_dict("index") == {
        "Elsewhere": {"name": "No", "Price": 1, "Zip": "2"},
        "Ox": {"name": "The Ox", "Price": 99.5, "Zip": "01234"},
    }
    with pytest.raises(mccf.MccfError, match="two rows"):
        read(CLEAN, items=written(tmp_path, items.read_text() + "Ox;Other;1;2\n", "more.csv"))


def test_the_digest_sees_any_one_cell():
    frame = ratings_frame(60)
    digests = {mccf.read_ratings(frame).digest}
    for row in range(20):
        edited = frame.copy()
        edited.loc[row, "food"] = edited.loc[row, "food"] % 5 + 1
        digests.add(mccf.read_ratings(edited).digest)
    assert len(digests) == 21


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("user,item,overall,food\na,x,5,4\nb,x,3,3\nc,x,3,l\n", ["line 4", "'food'"]),
        ("user,item,rating,overall\na,x,5,4\n", ["'rating'", "`overall=`"]),
        ("user,author,item,rating\na,b,x,5\na,c,x,4\nd,c,y,4\nd,b,y,3\n", ["`user=`"]),
        ("user,item,rating,date\na,x,5,01/02/2024\n", ["day-first or month-first", "`dates=`"]),
        ("user,item,rating,date\na,x,5,25/02/2024\nb,x,5,02/26/2024\n", ["mix day-first", "`dates=`"]),
    ],
)
def test_a_doubt_that_shows_no_wrong_number_is_only_noted(content, words):
    notes = " ".join(reading_notes(read(content)))
    assert all(word in notes for word in words), notes


def test_the_case_files():
    cases = CASES

    def facts(name, **options):
        return json.loads(json.dumps(describe(mccf.read_ratings(cases / name, **options))))

    assert set(mccf.read_ratings(cases / "ids.csv").user_ids) == {"007", "7", "NA", "null", "1e3", "1000"}
    europe = facts("excel-europe.csv")
    assert (europe["ratings"], europe["users"], europe["items"], europe["criteria"]) == (4, 3, 2, ["Essen", "Service"])
    assert (facts("extras.csv")["criteria"], len(facts("extras.csv")["ignored"])) == (["food", "service"], 4)
    assert (facts("repeats.csv")["ratings"], facts("repeats.csv")["repeats"]) == (4, 1)
    assert all(
        len(set(Split(folds=3, seed=s).masks(mccf.read_ratings(cases / "repeats.csv"), 0)[1][:2])) == 1
        for s in range(9)
    )
    unrated = facts("unrated.csv")
    assert (unrated["users"], unrated["anonymous"], unrated["unrated_cells"], unrated["set_aside"]) == (
        6,
        1,
        3,
        {"no overall rating": 1},
    )
    with pytest.raises(mccf.MccfError, match=r"line 5.*'overall'.*'4x'"):
        facts("typo.csv")


def test_columns_that_describe_the_item_become_its_attributes():
    frame = ratings_frame()
    number = frame["item"].astype(int)
    frame = frame.assign(town=np.where(number % 2, "York", "Hull"), price=number * 2, comment=frame["user"] + " said")
    ratings = mccf.read_ratings(frame.assign(item_name="Inn " + frame["item"]).rename(columns={"item": "item_id"}))
    assert ratings.item_info.loc["101"].to_dict() == {"name": "Inn 101", "town": "York", "price": 202}
    assert ratings.criteria == ["rooms", "food"] and ratings.digest == mccf.read_ratings(ratings_frame()).digest
    assert mccf.improve(frame, where={"town": "York"}).reviews == (number % 2).sum()


def test_a_cell_merged_down_its_column_holds_for_each_row(tmp_path):
    frame = ratings_frame().sort_values("item")
    frame.set_index(["item", "user"]).to_excel(tmp_path / "merged.xlsx", merge_cells=True)
    assert mccf.read_ratings(tmp_path / "merged.xlsx").digest == mccf.read_ratings(frame).digest


@given(st.binary(max_size=40).map(lambda raw: bytes(b', "x'[byte % 4] for byte in raw)), st.integers(1, 9))
def test_counting_marks_in_pieces(content, size):
    with patch.object(counting, "_BYTES_IN_CACHE", size):
        assert [counting.count(content, marks) for marks in (b'"', b', "')] == [
            content.count(b'"'),
            content.count(b', "'),
        ]


@pytest.mark.parametrize(
    "scale",
    [(1, 1e308), (-1e308, 1e308), (1, 10**400), (1, np.inf), (np.nan, 5), (0, 1e-300), (1e8, 1e8 + 1), (5, 1), 5, (1,)],
)
def test_an_absurd_scale_is_refused(scale):
    assert "`scale=`" in refusal(CLEAN, scale=scale)
    assert "`scale=`" in refusal(CLEAN, scale={"food": scale})


def test_absurd_ratings_give_no_scale():
    text = "user,item,overall\na,x,1e90\nb,x,2e90\n"
    assert "No column seems to hold ratings" in refusal(text)
    assert "line 2" in refusal(text, overall="overall")
