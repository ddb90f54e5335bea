"""Addresses and phone numbers are masked, and dates, times and prices are not."""

import sys
import unicodedata

import numpy as np
import pytest

from mccf.insight.text.masking import masked

PHONES = [
    "555-010-4477",
    "555-4477",
    "+44 (0)20 7946 0018",
    "(555) 010-4477",
    "06.12.34.56.78",
    "06 12 03 24 11",
    "612.345.678",
    "+34 900 123 000",
    "0800 100 000",
    "+852 2019-2021",
    "+49 30 12-03-45",
    "030/1234567",
    "081234567890",
    "０３－１２３４－５６７８",
]
HARMLESS = [
    "2024-03-15 10:30",
    "2024-03-15T10:30:59",
    "2024‑03‑15 10:30–11:45",
    "15.03.2024 10.30",
    "15/03/24 10:30",
    "3/15/2024 - 3/18/2024",
    "15.03.2024 18.03.2024",
    "12-15.03.2024",
    "15.03-18.03",
    "2024-03 - 2024-05",
    "10:30-11:45",
    "7.30 – 10.00",
    "0830-0930",
    "17 - 24/5/08",
    "2019–2021",
    "2019 2020 2021",
    "1.250.000 IDR",
    "1.250.000",
    "125.250.750 VND",
    "1 250 000",
    "1\u202f250\u202f500 €",
    "Rp1250000",
    "Rp. 150.000 - 200.000",
    "150.000-200.000",
    "1,250,000.50",
    "12500.50",
    "$1249-1799",
    "1000-1500",
    "25000-49999",
]


@pytest.mark.parametrize("phone", PHONES)
@pytest.mark.parametrize("around", ["Call {} now.", "On 2024-03-15 {}", "{} 10:30", "{} $50", "Paid $50, {}"])
def test_a_phone_number_is_masked_whatever_stands_beside_it(phone, around):
    assert masked(around.format(phone)) == around.format("[phone]")


def test_every_space_and_common_dash_may_part_a_phone_number():
    spaces = [chr(code) for code in range(sys.maxunicode) if unicodedata.category(chr(code)) == "Zs"]
    dashes = [chr(code) for code in range(sys.maxunicode) if unicodedata.category(chr(code)) == "Pd"]
    for separator in [*spaces, *dashes, "\u2212", "\u00ad", "\u200b", "\u2060"]:
        assert masked(separator.join(["555", "010", "4477"])) == "[phone]", ascii(separator)


def test_random_phone_numbers_are_masked():
    random = np.random.default_rng(0)
    for layout in ["###-###-####", "0# ## ## ## ##", "0#.##.##.##.##", "+## ### ### ###", "0### #######"]:
        for _ in range(200):
            phone = "".join(str(random.integers(10)) if mark == "#" else mark for mark in layout)
            assert masked(phone) == "[phone]", phone


@pytest.mark.parametrize("text", HARMLESS)
def test_dates_times_prices_and_ranges_stay(text):
    assert masked(f"It was {text}, we think.") == f"It was {text}, we think."


@pytest.mark.parametrize("address", ["jo‑b@my‑mail.example", "jo＠example.org", "jo [AT] example [dot] org"])
def test_an_address_is_masked_however_it_is_spelled(address):
    assert masked(f"Ask {address} – today.") == "Ask [e-mail] – today."
