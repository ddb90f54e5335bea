import copy
import json
import pickle

from hypothesis import given
from hypothesis import strategies as st

from mccf.errors import MccfError
from mccf.messages import Message, Text, from_json, joined, method_name, option_name, options_in, to_json, worded


def flag(keyword):
    return f"--{keyword}"


def error_about(column):
    cause = Text("{method} can't read {column}.", method=method_name("svd"), column=column)
    return MccfError(cause, Text("Give {scale}."), Text("Or set {role} to none.", role=option_name("user")))


@given(st.one_of(st.text(), st.sampled_from(["`scale=`", "{scale}", "Yes. Give --scale."])))
def test_users_text_stays_as_it_is_in_every_wording(column):
    error = error_about(column)
    assert str(error) == f"svd can't read {column}. Give `scale=`. Or set `user=` to none."
    assert worded(error, flag, str.upper) == f"SVD can't read {column}. Give --scale. Or set --user to none."
    assert worded(error, flag, offered=["user"]) == f"svd can't read {column}. Or set --user to none."


def test_a_message_keeps_its_parts_when_it_is_combined_copied_or_stored():
    error = error_about("food")
    message = error.message
    for same in (
        pickle.loads(pickle.dumps(error)),
        copy.deepcopy(message),
        from_json(json.loads(json.dumps(to_json(message)))),
    ):
        assert worded(same, flag, offered=["scale"]) == "svd can't read food. Give --scale."
    for longer in ("a: " + message + "!", joined(["a:", message + "!"]), Text("a: {inner}!", inner=message)):
        assert worded(longer, offered=[]) == "a: svd can't read food.!"
    assert options_in(Message("Plain.", "Correct it.")) == set() and options_in(error) == {"scale", "user"}
