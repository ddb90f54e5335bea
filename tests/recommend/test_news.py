"""What an `Advisor` says it took in from ratings that are newer than its model."""

import pandas as pd
import pytest

import mccf
from tests.helpers import quick_model, ratings_frame

OLD = ratings_frame()
LATER = pd.DataFrame({"user": ["7", "fresh"], "item": ["999", "100"], "overall": 5, "rooms": 5, "food": 4})


@pytest.fixture(scope="module")
def model():
    return quick_model("ordinal").fit(OLD)


def test_the_same_ratings_are_no_news(model):
    advisor = mccf.Advisor(model, OLD)
    assert advisor.model is model and advisor.news == ""


def test_what_was_taken_in_is_counted(model):
    advisor = mccf.Advisor(model, pd.concat([OLD[1:], LATER]))
    assert advisor.news == "ordinal took in 2 new ratings, 1 new user, 1 new item, 1 removal, without a refit."
    assert "999" in set(advisor.advise("fresh", 99).items["item"])
    assert "999" not in model.trainset.item_ids


@pytest.mark.parametrize("name", ["ordinal", "popular", "item-median"])
def test_an_update_refuses_the_new_rows_alone_and_forgets_nothing_for_a_part(name):
    newer = quick_model(name).fit(OLD).update(pd.concat([OLD, LATER]))
    with pytest.raises(mccf.MccfError, match=r"lacks 60\d of the 60\d ratings .* add the new ones"):
        newer.update(LATER.assign(user="later still"))
    assert newer.update(OLD[:100]) is newer


def test_a_part_of_the_ratings_makes_the_model_forget_nothing(model):
    assert mccf.Advisor(model, OLD[:100]).model is model
    with pytest.raises(mccf.MccfError, match="add the new ones"):
        mccf.Advisor(model, pd.concat([OLD[:100], LATER]))
