"""The search by which the graph filter chooses its damping, ridge and tilt, on training rows that it holds out."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import product

import numpy as np

from mccf.context import Context, Progress
from mccf.data.ratings import Ratings
from mccf.models.graph_filter.graph import Graph, strengths_of
from mccf.ranking import top_k

_DAMPINGS = (0.05, 0.2, 0.35)
_RIDGES = (1.5, 3.0, 6.0, 12.0, 24.0)
_TILTS = (-0.15, -0.05, 0.05, 0.2)
_DEFAULTS = (0.2, 6.0, -0.05)  # for data with too few users to tell
_MIN_USERS = 30
_HELD_OUT_SHARE = 1 / 6
_MAX_SCORES = 4_000_000
_LIST_LENGTH = 20
_TEMPERATURE = 0.015  # a setting whose gain is less than the best by this share counts 1/e as much


@dataclass(frozen=True)
class _Block:
    """Some validation users' ratings: those that the filter is given, and those that it should rank highly."""

    n_users: int
    given_cells: tuple[np.ndarray, np.ndarray]  # users, from 0, and items
    strengths: np.ndarray
    held_cells: tuple[np.ndarray, np.ndarray]
    gains: np.ndarray


def tune(
    ratings: Ratings, build_graph: Callable[[np.ndarray, float], Graph], seed: int, context: Context
) -> tuple[float, float, float]:
    """Return the best damping, ridge and tilt, by the discounted gain of held-out ratings in each user's list.

    `build_graph` takes a mask of rows and a damping.
    """
    random = np.random.default_rng(seed)
    is_held = ~ratings.is_repeat & (random.random(len(ratings)) < _HELD_OUT_SHARE)
    is_kept = ~ratings.is_repeat & ~is_held
    testable_users = np.intersect1d(ratings.users[is_held], ratings.users[is_kept])
    if len(testable_users) < _MIN_USERS:
        return _DEFAULTS
    users_at_once = _MAX_SCORES // ratings.n_items
    users = np.sort(random.permutation(testable_users)[: max(200, users_at_once)])
    block_size = max(16, users_at_once)
    blocks = [
        _make_block(ratings, users[start : start + block_size], is_kept, is_held)
        for start in range(0, len(users), block_size)
    ]

    gains = np.zeros((len(_DAMPINGS), len(_RIDGES), len(_TILTS)))
    for index, damping in enumerate(_DAMPINGS):
        context.report(Progress(0.85 * index / len(_DAMPINGS), "tuning"))
        graph = build_graph(is_kept, damping)
        gains[index] = sum(_discounted_gains(graph, damping, block) for block in blocks)

    # Take the centre of the nearly best settings, so that one lucky cell does not decide.
    relative_gains = gains.ravel() / (gains.max() or 1)
    weights = np.exp((relative_gains - 1) / _TEMPERATURE)
    grid = list(product(_DAMPINGS, np.log(_RIDGES), _TILTS))
    damping, log_ridge, tilt = np.average(grid, axis=0, weights=weights).tolist()
    return damping, math.exp(log_ridge), tilt


def _make_block(ratings: Ratings, users: np.ndarray, is_kept: np.ndarray, is_held: np.ndarray) -> _Block:
    in_block = np.isin(ratings.users, users)

    def cells_and_strengths(rows: np.ndarray) -> tuple[tuple[np.ndarray, np.ndarray], np.ndarray]:
        cells = np.searchsorted(users, ratings.users[rows]), ratings.items[rows]
        return cells, strengths_of(ratings.overall[rows], ratings.scale)

    given_cells, given_strengths = cells_and_strengths(is_kept & in_block)
    held_cells, held_strengths = cells_and_strengths(is_held & in_block)
    held_users, _ = held_cells
    gains = held_strengths**2 / np.bincount(held_users)[held_users]  # so that each user counts about alike
    return _Block(len(users), given_cells, given_strengths, held_cells, gains)


def _discounted_gains(graph: Graph, damping: float, block: _Block) -> np.ndarray:
    """Return the block's discounted cumulative gain, as ridges x tilts."""
    n_items = len(graph.degrees)
    relevance = np.zeros((block.n_users, n_items), np.float32)
    relevance[block.held_cells] = block.gains
    signal = graph.signal(block.n_users, *block.given_cells, block.strengths, damping)
    # Only the peaks of the items that these users have rated are ever read.
    rated_items = np.unique(block.given_cells[1])
    signal = replace(signal, squares=signal.squares[:, rated_items])
    peaks = graph.squared_peaks(_RIDGES, rated_items)

    gains = np.zeros((len(_RIDGES), len(_TILTS)))
    for ridge_index, ridge in enumerate(_RIDGES):
        filtered = signal.filtered(ridge, peaks[ridge_index])
        filtered[block.given_cells] = -np.inf
        for tilt_index, tilt in enumerate(_TILTS):
            scores = graph.with_popularity(filtered, damping + tilt)
            users, ranks, items, _ = top_k(scores, _LIST_LENGTH, np.arange(n_items))
            discounts = 1 / np.log2(ranks + 1)
            gains[ridge_index, tilt_index] = relevance[users, items] @ discounts
    return gains
