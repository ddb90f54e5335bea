import io
import json
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import mccf
from mccf.data.ids import as_ids
from mccf.data.reading.blocks import read_blocks
from mccf.data.reading.options import ReadOptions
from tests.helpers import written

LONG = [2**63 - 2, 2**63 - 1]
LONGER = [2**64 - 2, 2**64 - 1]


def frame_of(users):
    return pd.DataFrame({"user": users, "item": "Ox", "overall": 4})


def named_users(source):
    return [user for user in mccf.read_ratings(source).user_ids if "anonymous" not in user]


@pytest.mark.parametrize(
    ("ids", "kind"),
    [(LONG, pa.int64()), (LONGER, pa.uint64()), ([2**32 - 2, 2**32 - 1], pa.uint32()), (LONGER, pa.decimal128(30, 2))],
)
def test_long_ids_beside_a_blank_stay_apart_in_parquet(tmp_path, ids, kind):
    table = pa.table({"user": pa.array([*ids, None], kind), "item": ["Ox"] * 3, "overall": [4] * 3})
    pq.write_table(table, file := io.BytesIO())
    path = written(tmp_path, file.getvalue())
    assert named_users(path) == list(map(str, ids))
    ((block, _),) = read_blocks(path, ReadOptions())
    assert block.columns[0].texts().tolist() == [*map(str, ids), ""]


@pytest.mark.parametrize(
    "users",
    [
        pd.Series([*LONG, None], dtype="UInt64"),
        pd.Series([*LONG, None], dtype="uint64[pyarrow]"),
        pd.Series([*LONG, None], dtype=object),
        pd.Series([*map(Decimal, LONG), None]),
        pd.Series(pd.Categorical.from_codes([1, 2, -1], [5, *LONG])),
    ],
    ids=lambda users: str(users.dtype),
)
def test_long_ids_beside_a_blank_stay_apart_in_a_frame(users):
    assert named_users(frame_of(users)) == list(map(str, LONG))
    assert as_ids(users).tolist() == [*map(str, LONG), ""]


def test_long_ids_in_a_parquet_index_stay_apart(tmp_path):
    frame = frame_of(pd.Series([*LONGER, None], dtype="UInt64")).set_index("user")
    assert named_users(written(tmp_path, frame.to_parquet())) == list(map(str, LONGER))


@pytest.mark.parametrize("ids", [LONG, LONGER, [10**30, 10**30 + 1]])
def test_long_ids_stay_apart_in_json(tmp_path, ids):
    records = [{"user": ids[0]}, {"user": ids[1]}, {"user": None}, {}]
    text = "\n".join(json.dumps(record | {"item": "Ox", "overall": 4}) for record in records)
    assert named_users(written(tmp_path, text)) == list(map(str, ids))


def test_a_decimal_is_spelled_as_typed():
    assert as_ids([Decimal("7.00"), Decimal("1E+3"), Decimal("4.50")]).tolist() == ["7", "1000", "4.5"]


@pytest.mark.parametrize("users", [[*LONG, None], np.float32([2**24, 2**24 + 1]), ["1.23457E+17", "1,23457E+17"]])
def test_ids_that_were_rounded_before_we_saw_them_are_refused(users):
    with pytest.raises(mccf.MccfError, match=r"row 1, column 'user'.*rounded"):
        mccf.read_ratings(frame_of(users))


def test_a_long_code_among_the_attributes_keeps_its_digits():
    ratings = mccf.read_ratings(
        frame_of(["a", "b"]).assign(item=["Elk", "Ox"]), items=pd.DataFrame({"item": ["Elk", "Ox"], "chain": LONG})
    )
    assert ratings.item_info["chain"].tolist() == list(map(str, LONG))
