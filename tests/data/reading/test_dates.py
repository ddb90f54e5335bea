"""Dates in every form that files have."""

import pandas as pd
import pytest

import mccf
from tests.data.reading.conftest import CASES


def times(*texts, **options):
    frame = pd.DataFrame({"user": range(len(texts)), "item": "Ox", "overall": 4, "date": texts})
    return pd.DatetimeIndex(mccf.read_ratings(frame, **{"time": "date"} | options).times).tolist()


def stamps(*texts):
    return [pd.Timestamp(text) for text in texts]


SPELLINGS = {
    "2024-03-01": ["Mar-24", "MARCH-24", "Mar '24", "March 2024", "03/2024", "2024-03", "2024年3月", "202403"],
    "1999-09-01": ["Sept-99"],
    "2024-03-25": [
        *["25-Mar-24", "25 March 2024", "Mar 25, 24", "Monday, March 25th, 2024", "25th of Mar. 2024", "25MAR2024"],
        *["2024年3月25日", "2024. 3. 25.", "2024/3/25", "25.3.2024", "3/25/24", "20240325", "45376", "1711324800000"],
    ],
    "2024-02-01": ["01.02.2024"],
    "2024-03-25 01:30": [
        *["2024/03/25 10:30:00 AM GMT+9", "25/03/2024 10:30 UTC+09:00", "2024-03-25T10:30+09:00", "202403250130"],
        *["Mon Mar 25 2024 10:30:00 GMT+0900 (Japan Standard Time)", "Mon Mar 25 01:30:00 +0000 2024"],
        *["Sun, 24 Mar 2024 20:30:00 EST", "March 24, 2024 at 8:30 p.m. GMT-5", "25/Mar/2024:07:00:00 +0530"],
        *["2024-03-25 01:30:00 UTC", "20240325013000", "3/25/2024 1:30\u202fAM"],
    ],
    "2024-03-25 00:00": ["3/25/2024 12 AM"],
    "2024-03-25 12:05": ["3/25/2024 12:05 PM"],
}


@pytest.mark.parametrize(("text", "meant"), [(text, meant) for meant, texts in SPELLINGS.items() for text in texts])
def test_a_date_is_read_as_meant(text, meant):
    assert times(text) == stamps(meant)


@pytest.mark.parametrize(
    "text",
    [
        *["10:30", "10:30:15 PM", "March 24", "24-Mar", "03/24", "March", "Monday 10:30", "Mar-24 10:30", "Q1 2024"],
        *["now", "today", "0001-01-01", "9999-12-31", "31/02/2024", "2024-25-03", "3/25/024"],
        *["3/25/2024 10:30 IST", "3/25/2024 10:30 GMT+99", "240115", "15012024", "1030", "2024.03", "1e99"],
    ],
)
def test_no_part_of_a_date_is_invented(text):
    with pytest.raises(mccf.MccfError, match=r"row 1.*not a date.*`time=`") as caught:
        times(text, bad_dates="stop")
    assert repr(text) in str(caught.value)


@pytest.mark.parametrize(
    ("text", "meanings"),
    [
        ("24-01-15", {"day-first": "2015-01-24", "year-first": "2024-01-15"}),
        ("24.01.15", {"day-first": "2015-01-24", "year-first": "2024-01-15"}),
        ("01/02/2024", {"day-first": "2024-02-01", "month-first": "2024-01-02"}),
        ("01/02/03", {"day-first": "2003-02-01", "month-first": "2003-01-02", "year-first": "2001-02-03"}),
    ],
)
def test_a_doubtful_date_asks_for_its_order(text, meanings):
    with pytest.raises(mccf.MccfError, match=f"row 2.*'{text}'.*`dates=` to {' or '.join(meanings)}"):
        times("2024-05-06", text)
    for order, meant in meanings.items():
        assert times("2024-05-06", text, dates=order) == stamps("2024-05-06", meant)


def test_one_date_settles_the_order_for_its_column():
    assert times("01/02/03", "25/02/99") == stamps("2003-02-01", "1999-02-25")
    assert times("01/02/03", "99/02/25") == stamps("2001-02-03", "1999-02-25")


def test_a_mistyped_day_settles_nothing():
    with pytest.raises(mccf.MccfError, match="`dates=`"):
        times("25/01/24", "31/02/24")


def test_a_zone_holds_only_for_its_own_cell():
    assert times("2024-03-25T10:30+09:00", "2024-03-25T10:30") == stamps("2024-03-25 01:30", "2024-03-25 10:30")


@pytest.mark.parametrize("usual", ["20240325", "45376", "1711324800"])
@pytest.mark.parametrize("stray", ["0", "999999999999999"])
def test_a_stray_number_is_named_and_changes_no_other_date(usual, stray):
    with pytest.raises(mccf.MccfError, match=f"row 3.*'{stray}'"):
        times(usual, str(int(usual) + 1), stray, bad_dates="stop")
    assert times(usual, str(int(usual) + 1), stray) == [*times(usual, str(int(usual) + 1)), pd.NaT]


def test_small_numbers_are_seconds_only_if_the_user_says_so():
    with pytest.raises(mccf.MccfError, match="`dates=` to unix"):
        times("0", "600")
    assert times("0", "600", dates="unix") == stamps("1970-01-01", "1970-01-01 00:10")


def test_blanks_are_unknown_dates():
    assert times("Mar-24", "", "n/a") == [pd.Timestamp("2024-03-01"), pd.NaT, pd.NaT]
    assert times("", "n/a") == [pd.NaT, pd.NaT]


def test_the_case_file():
    assert mccf.read_ratings(CASES / "files" / "month-year.csv").times.min() == pd.Timestamp("2022-01-01")
