import numpy as np
import pandas as pd
import pyarrow as pa
from hypothesis import given
from hypothesis import strategies as st

from mccf.online import numbering
from mccf.online.numbering import Numbering


def first_appearances(ids):
    return pd.factorize(pd.Series([text or None for text in ids], dtype=object))[0].tolist()


def codes(known, ids):
    return known.codes(pa.array(["skipped", *ids], pa.string())[1:], np.arange(len(ids))).tolist()


@given(st.lists(st.lists(st.text("0é", max_size=9) | st.text("7", max_size=20))))
def test_codes_follow_first_appearance_across_blocks_and_a_restart(blocks):
    known, assigned = Numbering(), []
    for block in blocks:
        assigned += codes(known, block)
        known = Numbering.restore("user", known.stored("user"))
    assert assigned == first_appearances([text for block in blocks for text in block])


def test_the_table_grows():
    ids = [f"{'student-' * (n % 2)}{n}" for n in np.random.default_rng(0).integers(30_000, size=100_000)]
    known = Numbering()
    assert codes(known, ids[:700]) + codes(known, ids[700:]) == first_appearances(ids)


def test_long_ids_with_one_hash_stay_apart(monkeypatch):
    monkeypatch.setattr(numbering, "_make_keys", lambda utf8, offsets, keys: keys.fill(-5))
    ids = [f"student-{n % 70}" for n in range(200)]
    assert codes(Numbering(), ids) == first_appearances(ids)
