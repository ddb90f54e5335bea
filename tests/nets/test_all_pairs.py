from itertools import pairwise

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit

from mccf.models.paper.shortcut import multiplied_out, tower_on_all_pairs
from mccf.nets.all_pairs import on_all_pairs
from mccf.nets.layers import Layer, forward


def by_torch(layers, user_parts, item_parts, inputs):
    values = torch.tensor(inputs).permute(1, 2, 0)
    parts = torch.tensor(user_parts[:, None] + item_parts.T)
    for weights, biases, is_rectified, is_logistic in layers:
        sums = torch.nn.functional.linear(values, torch.tensor(weights), torch.tensor(biases)) + parts
        values = torch.where(torch.tensor(is_rectified), sums.relu(), sums)
        values = values.sigmoid() if is_logistic else values
        parts = 0
    return values.permute(2, 0, 1).numpy()


@given(
    users=st.integers(0, 3),
    items=st.sampled_from([1, 7, 16, 64, 65, 513, 600]),
    n_inputs=st.integers(0, 9),
    widths=st.lists(st.integers(1, 9), min_size=1, max_size=4),
)
def test_a_network_on_all_pairs_against_torch(users, items, n_inputs, widths):
    normal = np.random.default_rng(0).normal
    layers = [
        Layer(normal(size=(b, a)), normal(size=b), normal(size=b) > 0, b % 3 == 0)
        for a, b in pairwise([n_inputs, *widths])
    ]
    given = normal(size=(users, widths[0])), normal(size=(widths[0], items)), normal(size=(n_inputs, users, items))
    np.testing.assert_allclose(on_all_pairs(layers, *given), by_torch(layers, *given), atol=1e-3)

    user_parts, item_parts, inputs = given
    plain = forward(layers, inputs.reshape(n_inputs, users * items).T).T.reshape(widths[-1], users, items)
    np.testing.assert_allclose(plain, by_torch(layers, 0 * user_parts, 0 * item_parts, inputs), atol=1e-9)


def test_the_compiled_sigmoid_is_right_to_32_bits_also_in_its_tails():
    logits = np.concatenate([np.linspace(-60, 60, 4001), [-np.inf, -1e30, 1e30, np.inf]]).astype(np.float32)
    layer = Layer(np.empty((1, 0)), np.zeros(1), is_rectified=False, is_logistic=True)
    found = on_all_pairs([layer], np.zeros((1, 1)), logits[None])[0, 0]
    np.testing.assert_allclose(found, expit(logits.astype(float)), rtol=5e-6, atol=1e-29)
    np.testing.assert_allclose(found, expit(logits.astype(float)), rtol=0, atol=2e-7)


def test_layers_that_do_not_fit_are_refused_before_any_memory_is_read():
    layers = [Layer.of_parts(np.zeros(3)), Layer(np.ones((1, 4)), np.zeros(1))]
    with pytest.raises(ValueError, match="don't fit"):
        on_all_pairs(layers, np.ones((2, 3)), np.ones((3, 5)))


def test_the_shortcut_is_right_whether_or_not_units_bend():
    """Large biases leave most units always on or always off."""
    shares_mistaken = []
    for seed in range(60):
        normal = np.random.default_rng(seed).normal
        later = [Layer(normal(size=(b, a)) / a, 4 * normal(size=b)) for a, b in pairwise([12, 24, 16, 2])]
        layers = [Layer.of_parts(normal(size=12)), *later]
        user_parts, item_parts = normal(size=(20, 12)) / 3, normal(size=(12, 30)) / 3
        expected = by_torch(layers, user_parts, item_parts, np.empty((0, 20, 30)))
        np.testing.assert_allclose(tower_on_all_pairs(layers, user_parts, item_parts), expected, atol=1e-5)

        shortcut = multiplied_out(later, user_parts + layers[0].biases, item_parts)
        shares_mistaken.append(on_all_pairs([layers[0], *shortcut], user_parts, item_parts)[0].any(axis=1).mean())
    assert shares_mistaken.count(0) > 10
    assert sum(0 < share < 1 for share in shares_mistaken) > 10
