"""The trace through the paper's networks, against PyTorch."""

import pandas as pd
import pytest
import torch

import mccf
from mccf.models.registry import make_model
from mccf.nets.towers import Tower
from mccf.paper.trace import trace
from tests.helpers import ratings_frame

# The criteria are not in the order of their names, which is the networks' order.
FRAME = ratings_frame().rename(columns={"food": "taste"}).assign(access=lambda frame: 6 - frame["rooms"])
RATINGS = mccf.read_ratings(FRAME)


def torch_tower(weights, widths, table_sizes):
    tower = Tower(widths, table_sizes, seed=0)
    tower.load_state_dict({name: torch.tensor(values) for name, values in weights.items()})
    return tower


def test_a_trace_holds_what_torch_computes_and_ends_in_the_prediction():
    model = make_model("dmccf", max_epochs=30, batch_size=32).fit(RATINGS)
    user, item = RATINGS.user_ids[3], RATINGS.item_ids[5]
    traced = trace(model, user, item)
    predicted = model.predict(user, item).iloc[0]
    assert traced.criteria == pytest.approx(predicted[RATINGS.criteria].to_dict())
    assert traced.overall == pytest.approx(predicted["overall"])
    assert traced.criteria_network.values[-1] == pytest.approx(list(traced.criteria.values()), abs=1e-4)
    assert traced.overall_network.values[-1] == pytest.approx([traced.overall], abs=1e-4)

    tower = torch_tower(model.arrays["ids"], [128, 128, 64, 32, 16, 8, 3], [RATINGS.n_users + 1, RATINGS.n_items + 1])
    seen = []
    for layer in tower.layers:
        layer.register_forward_hook(lambda _, inputs, __: seen.append(inputs[0][0].detach().numpy()))
    tower(torch.tensor([[3, 5]]))
    for ours, theirs in zip(traced.criteria_network.values[:-1], seen, strict=True):
        assert ours == pytest.approx(theirs, abs=1e-4)
    z_scores = (pd.Series(traced.criteria) - FRAME[RATINGS.criteria].mean()) / FRAME[RATINGS.criteria].std(ddof=0)
    assert traced.overall_network.values[0] == pytest.approx(z_scores.to_numpy(), abs=1e-3)
