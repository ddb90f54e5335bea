"""The best k items and their ranks, against a full sort."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from mccf.ranking import ranks_of, top_k


@given(
    arrays(float, (4, 30), elements=st.sampled_from([-np.inf, 0, 1, 1, 1, 2.5])),
    st.integers(1, 35),
    st.permutations(range(30)),
)
def test_top_k_against_a_full_sort(scores, k, tie_rank):
    tie_rank = np.array(tie_rank)
    expected = [
        (row, rank, item)
        for row in range(4)
        for rank, item in enumerate(sorted(range(30), key=lambda i: (-scores[row, i], tie_rank[i]))[:k], 1)
        if scores[row, item] > -np.inf
    ]
    rows, ranks, items, _ = top_k(scores, k, tie_rank)
    assert list(zip(rows, ranks, items, strict=True)) == expected
    assert (ranks_of(scores, rows, items, tie_rank) == ranks).all()


@pytest.mark.parametrize("levels", [2, 30, 10**6])
def test_top_k_of_wide_rows_against_a_full_sort(levels):
    random = np.random.default_rng(0)
    scores = random.integers(0, levels, (20, 700)).astype(np.float32)
    scores[0, 2:] = -np.inf
    tie_rank = random.permutation(700)
    rows, _, items, _ = top_k(scores, 5, tie_rank)
    for row, row_scores in enumerate(scores):
        best = np.lexsort([tie_rank, -row_scores])[:5]
        assert items[rows == row].tolist() == [item for item in best if row_scores[item] > -np.inf]
