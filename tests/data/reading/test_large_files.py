"""The paths that only a large file takes, against Python's own sorting and dicts."""

import csv
import io
from unittest.mock import patch

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given, reject
from hypothesis import strategies as st

import mccf
from mccf.data import blockwise
from mccf.data.order import row_order, text_order
from mccf.data.reading import distinct, files

RANDOM = np.random.default_rng(0)
NUMBERS = RANDOM.integers(30_000, size=3_000)
TEXTS = {
    "digits": [str(number) for number in NUMBERS],
    "one width": [f"ü{number:06}" for number in NUMBERS],
    "a long prefix": [f"https://example.org/é/{number}" for number in NUMBERS],
    "a prefix that ends late": [*(f"guest-{number}" for number in NUMBERS), "guest", "gu", "h", ""],
    "alike at both ends": [f"the-same-start-{number}-the-same-ending" for number in NUMBERS],
    "any characters": ["".join(RANDOM.choice(list("aZ0é語~\x01"), number % 12)) for number in NUMBERS],
    "ratings": RANDOM.choice(["", "1", "2", "5", "?"], 3_000).tolist(),
}


@pytest.fixture
def all_is_large(monkeypatch):
    monkeypatch.setattr(blockwise, "_BLOCK_ROWS", 200)
    monkeypatch.setattr(distinct, "_MANY_ROWS", 100)
    monkeypatch.setattr(distinct, "_SAMPLE_ROWS", 20)
    monkeypatch.setattr(files, "_BLOCK_BYTES", 2_000)


@pytest.mark.parametrize("kind", [pa.string(), pa.large_string()])
@pytest.mark.parametrize("name", TEXTS)
def test_texts_are_told_apart_and_sorted(all_is_large, name, kind):
    texts = TEXTS[name][5:]
    values, codes = distinct.distinct(pa.array(TEXTS[name], kind)[5:])
    assert values.to_pylist() == list(dict.fromkeys(texts))
    assert values.take(codes).to_pylist() == texts
    assert blockwise.take_texts(values, text_order(values)).to_pylist() == sorted(set(texts), key=str.encode)


@pytest.mark.parametrize("step", [1, 2**27])
def test_rows_are_sorted_whether_or_not_a_key_has_room_for_its_row(step):
    users, items, ties = np.random.default_rng(1).integers(15, size=(3, 2_000), dtype=np.int32)
    order = row_order(users * step, items * step, lambda rows: [ties[rows], rows])
    np.testing.assert_array_equal(order, np.lexsort([ties, items, users]))


def test_a_file_reads_the_same_in_batches_on_threads(tmp_path, request):
    random = np.random.default_rng(2)
    stars = random.choice(["", "1", "2", "3", "4", "5"], (3, 3_000))
    frame = pd.DataFrame({"user": TEXTS["digits"], "hotel": NUMBERS % 150, "overall": stars[0], "rooms": stars[1]})
    frame["service"] = np.where(frame.index > 2_500, " 4.5", stars[2])  # a spelling that no early batch has
    frame["date"] = random.integers(15_000, 15_050, 3_000).astype("datetime64[D]")
    frame.loc[::50, "hotel"] = None
    frame.to_csv(path := tmp_path / "ratings.csv", index=False)
    whole = mccf.read_ratings(path)
    request.getfixturevalue("all_is_large")
    in_batches = mccf.read_ratings(path)
    assert (in_batches.digest, in_batches.about) == (whole.digest, whole.about)
    assert len(whole) == ((frame["overall"] != "") & frame["hotel"].notna()).sum()


@given(
    reviews=st.lists(st.text('a ,"\n', max_size=8), min_size=30, max_size=60),
    line_end=st.sampled_from(["\n", "\r\n"]),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    block_bytes=st.integers(150, 400),
)
def test_blocks_may_end_anywhere_among_quotes_and_line_breaks(reviews, line_end, quoting, block_bytes):
    rows = [[f"u{number}", review, str(1 + number % 5)] for number, review in enumerate(reviews)]
    text = io.StringIO()
    csv.writer(text, lineterminator=line_end, quoting=quoting).writerows([["user", "review", "overall"], *rows])
    upload = files.Upload("ratings.csv", text.getvalue().encode())
    try:
        files.open_tables(upload)
    except mccf.MccfError:
        reject()  # a review that looks like rows
    with patch.object(files, "_BLOCK_BYTES", block_bytes):
        (table,) = files.open_tables(upload).values()
    assert table.preview(len(table)).to_numpy().tolist() == [[cell.strip() for cell in row] for row in rows]
