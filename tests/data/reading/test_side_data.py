"""Items' names and attributes."""

import pandas as pd
import pytest

import mccf
from mccf.data.attributes import item_table, matching, parse_filters
from tests.helpers import real_data

PLACES = ["Bali", "Ubud Bali", "Balikpapan", "Rome Lazio", "Jerome", "Zürich", "東京都新宿区", None]
CABINS = ["Economy", "Premium Economy", "First Class", "Business Class", "=1+1", None, None, None]
ITEMS = pd.DataFrame({"place": PLACES, "cabin": CABINS})


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("place=bali", ["Bali", "Ubud Bali"]),
        ("place==bali", ["Bali"]),
        ("place=Balik", ["Balikpapan"]),
        ("place=Rome", ["Rome Lazio"]),
        ("place=erome", []),
        ("place=zurich", ["Zürich"]),
        ("place=新宿", ["東京都新宿区"]),
        ("place=Ubud Bali Bali", ["Ubud Bali"]),
        ("place=.*", []),
        ("place==", []),
        ("cabin=economy", ["Economy"]),
        ("cabin=class", ["First Class", "Business Class"]),
        ("cabin==1+1", ["=1+1"]),
    ],
)
def test_what_a_text_finds(text, expected):
    where = parse_filters([text])
    assert ITEMS.loc[matching(ITEMS, where), next(iter(where))].tolist() == expected


def test_a_place_finds_all_its_hotels():
    real_data("tripadvisor")
    items = item_table(mccf.read_ratings("tripadvisor"))
    assert [matching(items, {"place": text}).sum() for text in ("bali", "Tokyo")] == [90, 46]
    assert "group of 90 hotels" in mccf.improve("tripadvisor", where={"place": "bali"}).subject


def test_no_item_is_shown_as_a_bare_number_and_only_places_lose_repeats():
    frame = pd.DataFrame({"user": "a", "item": ["1", "2", "sea"], "overall": [3, 4, 5]})
    assert item_table(mccf.read_ratings(frame))["name"].tolist() == ["Item 1", "Item 2", "sea"]
    info = pd.DataFrame({"item": ["1"], "name": "Ox", "city": "Chuo Tokyo Tokyo", "motto": "so very very good"})
    table = item_table(mccf.read_ratings(frame, items=info))
    assert table["name"].tolist() == ["Ox", "Unnamed item 2", "sea"]
    assert table.loc["1", ["city", "motto"]].tolist() == ["Chuo Tokyo", "so very very good"]
    assert table["city"].isna().sum() == 2


@pytest.mark.parametrize(
    ("text", "expected"),
    [("price=90.50", [0]), ("price==80.0", [1]), ("price=free", []), ("price<.5", [2]), ("stars>=4", [0, 2])],
)
def test_numbers_are_found_by_value(text, expected):
    items = pd.DataFrame({"price": [90.5, 80, 0, None], "stars": [4, 3, 5, 1]})
    assert items.index[matching(items, parse_filters([text]))].tolist() == expected


@pytest.mark.parametrize(
    ("where", "message"),
    [("price<9", "takes a dict"), ({"price": (1, [2])}, "a number or None"), ({"place": (1, 2)}, "has no range")],
)
def test_a_filter_of_the_wrong_shape_is_refused(where, message):
    with pytest.raises(mccf.MccfError, match=message):
        matching(ITEMS.assign(price=1.0), where)
