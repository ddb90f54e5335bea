"""Files that are too large are refused, and large ones are read in bounded memory."""

import gzip
import pickle

import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import mccf
from mccf.data import side_tables
from mccf.data.reading import files, limits, table
from mccf.data.reading.sheets import open_table
from mccf.data.side_tables import Snapshot
from tests.data.reading.test_layouts import zipped
from tests.helpers import written


@pytest.mark.parametrize("pack", [gzip.compress, lambda content: zipped({"ratings.csv": content})])
def test_too_many_packed_rows_are_refused_while_unpacking(monkeypatch, pack):
    monkeypatch.setattr(limits, "MAX_ROWS", 100)
    with pytest.raises(mccf.MccfError, match="more rows than the limit"):
        open_table(files.Upload("ratings", pack(b"user,item,overall\n" + b"a,b,5\n" * 200)))


@pytest.mark.parametrize(
    ("cell", "layout"),
    [
        ("x" * 1000, {}),
        (["x" * 1000], {}),
        ({"stars": 1, "text": "x" * 1000}, {}),
        ("x" * 1000, {"use_dictionary": False, "column_encoding": {"review": "DELTA_BYTE_ARRAY"}}),
    ],
    ids=["text", "list", "object", "delta"],
)
def test_parquet_is_measured_with_its_repeats(tmp_path, monkeypatch, cell, layout):
    path = tmp_path / "ratings.parquet"
    pq.write_table(pa.table({"overall": [4] * 1000, "review": [cell] * 1000}), path, **layout)
    monkeypatch.setattr(limits, "MAX_BYTES", 1_100_000)
    assert len(open_table(path)) == 1000
    monkeypatch.setattr(limits, "MAX_BYTES", 900_000)
    with pytest.raises(mccf.MccfError, match="larger than the limit"):
        open_table(path)


def test_a_far_cell_is_named_but_a_far_format_is_not(tmp_path):
    path = tmp_path / "ratings.xlsx"
    book = openpyxl.Workbook()
    book.active.title = "Visits"
    book.active.append(["item", "overall"])
    book.active.append(["Ox", 4])
    book.active["ZZ9000"].number_format = "0.0"
    book.save(path)
    assert len(open_table(path)) == 1
    book.active["ZZ9000"] = "note"
    book.save(path)
    with pytest.raises(mccf.MccfError, match=r"'Visits'.*ZZ9000"):
        open_table(path)


@pytest.fixture
def reviews(tmp_path):
    texts = [f"Visit {number % 70}: a café, and\nthen " + "more words " * 20 for number in range(100)]
    texts[5:8] = ["", "N/A", "12"]
    frame = pd.DataFrame({"item": ["Ox", "Elk"] * 50, "overall": [1, 2, 3, 5, None] * 20, "review": texts})
    return written(tmp_path, frame.to_csv(index=False))


def scale_down(monkeypatch):
    monkeypatch.setattr(files, "_BLOCK_BYTES", 2000)
    monkeypatch.setattr(table, "_BULKY_BYTES", 2000)
    monkeypatch.setattr(side_tables, "_BATCH_ROWS", 7)


def test_a_file_of_reviews_reads_the_same_in_blocks(reviews, monkeypatch):
    whole = open_table(reviews)
    scale_down(monkeypatch)
    joined = open_table(reviews)
    assert joined.columns[2].is_bulky
    assert joined.lines.tolist() == whole.lines.tolist()
    for found, expected in zip(joined.columns, whole.columns, strict=True):
        assert found.values.to_pylist() == expected.values.to_pylist()
        assert found.codes.tolist() == expected.codes.tolist()
    assert joined.columns[2].is_unanswered.sum() == 2
    assert 12 in joined.columns[2].numbers


def test_bulky_text_stays_with_its_rows(reviews, monkeypatch):
    expected = mccf.read_ratings(reviews, text=["review"]).texts
    digest = Snapshot.of(expected).digest
    scale_down(monkeypatch)
    ratings = mccf.read_ratings(reviews, text=["review"])
    assert ratings.side_snapshots()["text"].digest == digest
    pd.testing.assert_frame_equal(pickle.loads(pickle.dumps(ratings)).texts, expected)
