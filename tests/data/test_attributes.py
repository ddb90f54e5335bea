import pandas as pd

import mccf
from mccf.data.attributes import item_table


def test_no_items_of_data_without_attributes_make_an_empty_table():
    ratings = mccf.read_ratings(pd.DataFrame({"user": ["al"], "item": ["Ox"], "overall": [4]}))
    assert item_table(ratings, ratings.item_ids[:0]).shape == (0, 1)
