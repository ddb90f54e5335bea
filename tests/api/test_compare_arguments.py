"""`compare` refuses arguments of the wrong shape in words."""

import pandas as pd
import pytest

import mccf
from tests.helpers import small_ratings


@pytest.mark.parametrize(
    "options",
    [
        {"predictions": "theirs.csv"},
        {"predictions": pd.DataFrame({"user": ["ann"]})},
        {"predictions": {1: "theirs.csv"}},
        {"settings": "reg_i=3"},
        {"settings": {"baseline": 3}},
    ],
)
def test_what_goes_by_name_must_be_a_dict(options):
    with pytest.raises(mccf.MccfError, match="must be a dict by name"):
        mccf.compare(small_ratings(), ["baseline"], **options)
