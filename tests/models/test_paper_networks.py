"""The paper's networks have its sizes, and predict as torch modules with their weights do."""

import numpy as np
import pytest
import torch

import mccf
from mccf.nets.towers import Tower
from tests.helpers import quick_model, ratings_frame, small_ratings


def test_the_papers_networks_have_its_sizes_and_the_mean_vector_for_strangers():
    def widths(model, tower):
        return [
            len(weight)
            for name, weight in model.arrays[tower].items()
            if name.startswith("layers") and "weight" in name
        ]

    dmccf, single = (mccf.make_model(name, max_epochs=1).fit(small_ratings()) for name in ("dmccf", "single-dnn"))
    assert (widths(dmccf, "ids"), widths(dmccf, "overall")) == ([128, 64, 32, 16, 8, 2], [64, 32, 16, 8, 1])
    assert widths(single, "ids") == [512, 256, 128, 64, 32, 16, 8, 1]
    for model, size in ((dmccf, 64), (single, 256)):
        users = model.arrays["ids"]["tables.0.weight"]
        assert users.shape == (61, size) and users[:-1].std() == pytest.approx(0.05, abs=0.003)
        for table in (users, model.arrays["ids"]["tables.1.weight"]):
            np.testing.assert_allclose(table[-1], table[:-1].mean(axis=0), atol=1e-7)


def test_a_user_seen_only_in_a_networks_validation_rows_is_a_stranger():
    ratings = mccf.read_ratings(ratings_frame().assign(user=range(600)))
    model = quick_model("single-dnn").fit(ratings)
    users = model.arrays["ids"]["tables.0.weight"]
    untrained = model.validation_rows(600)
    assert untrained.any() and (users[:-1][untrained] == users[-1]).all()
    np.testing.assert_allclose(users[-1], users[:-1][~untrained].mean(axis=0), atol=1e-7)


def test_dmccf_predicts_as_its_two_modules_chained():
    frame = ratings_frame()
    model = quick_model("dmccf", max_epochs=40, batch_size=64).fit(frame)
    criteria, overall = Tower([128, 128, 64, 32, 16, 8, 2], [61, 26], 0), Tower([2, 64, 32, 16, 8, 1], [], 0)
    for tower, name in ((criteria, "ids"), (overall, "overall")):
        tower.load_state_dict({key: torch.from_numpy(array) for key, array in model.arrays[name].items()})
    ids = np.column_stack([model.trainset.user_codes(frame["user"]), model.trainset.item_codes(frame["item"])])
    true = frame[["food", "rooms"]].to_numpy(np.float32)
    with torch.no_grad():
        predicted = criteria(torch.from_numpy(ids))
        chained = overall((predicted - torch.from_numpy(true.mean(0))) / torch.from_numpy(true.std(0)))
    actual = model.predict(frame["user"], frame["item"])
    np.testing.assert_allclose(actual[["food", "rooms"]], predicted.clip(1, 5), atol=1e-4)
    np.testing.assert_allclose(actual["overall"], chained[:, 0].clip(1, 5), atol=1e-4)
    assert actual["overall"].corr(frame["overall"]) > 0.6
