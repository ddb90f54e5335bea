"""What lists cost: a fit, one list, everyone's lists, and an update in place of a refit."""

from pathlib import Path

import numpy as np

import mccf
from benchmarks.measure import clock, measured, report
from benchmarks.shapes import generate, in_a_new_process
from mccf.models.cost import warm_up

METHODS = ("hybrid", "ordinal", "graph-filter")


def time_method(method: str, data: str | Path, users: int) -> None:
    """The update brings a fiftieth of the items, and 3% of the other ratings."""
    ratings = mccf.read_ratings(data)
    is_earlier = (np.random.default_rng(0).random(len(ratings)) < 0.97) & (ratings.items % 50 > 0)
    model = mccf.make_model(method)
    warm_up(model)
    with measured(f"{method}: fit"):
        refit = clock(lambda: model.fit(ratings))
    busiest = ratings.user_ids[np.diff(ratings.user_starts).argmax()]
    report(f"{method}: the busiest user's list", clock(lambda: model.recommend(busiest), 9))
    advisor = mccf.Advisor(model, ratings)
    report(f"{method}: the same with reasons", clock(lambda: advisor.advise(busiest), 9))
    report(f"{method}: {users:,} users' lists", clock(lambda: model.recommend(ratings.user_ids[:users])))
    model.fit(ratings.take(is_earlier))
    report(f"{method}: update", clock(lambda: model.update(ratings), 3), refit=refit)


def run() -> None:
    large = generate(800_000, 100_000, 50_000, 4)
    for title, data, users in (("tripadvisor", "tripadvisor", 10_000), ("800,000 ratings of 50,000 items", large, 200)):
        print(f" {title}", flush=True)
        for method in METHODS:
            in_a_new_process(time_method, method, data, users)
