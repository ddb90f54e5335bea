"""How often two equally good models are called different at 5%: python -m benchmarks.false_alarms"""

import numpy as np
import pandas as pd

import mccf
from mccf.data.ratings import Ratings
from mccf.data.splits import Split
from mccf.evaluation.choice import find_metric
from mccf.evaluation.config import EvalConfig
from mccf.evaluation.influence import Fold, Sampling, influence
from mccf.evaluation.list_scorer import ListScorer
from mccf.evaluation.significance import LEVEL, pairwise

RUNS = 200
REPEATS = 5


def folds_of(ratings: Ratings, split: Split, predicted: np.ndarray) -> list[Fold]:
    arrays = {"users": ratings.users, "items": ratings.items, "truth": ratings.overall}
    arrays |= {"overall": predicted, "expected": predicted}
    tested = [np.flatnonzero(split.masks(ratings, fold)[1]) for fold in range(split.folds)]
    return [Fold(split.seed, ListScorer(arrays, rows)) for rows in tested]


def differ(ratings: Ratings, models: list[list[Fold]], metric: str, split: str) -> bool:
    sampling = Sampling(ratings.n_users, ratings.n_items, split)
    influences = [influence(folds, find_metric(metric), EvalConfig(), sampling) for folds in models]
    return pairwise(dict(zip("ab", influences, strict=True)))["p"][0] < LEVEL


def one_run(ratings: Ratings, seed: int) -> dict[tuple[str, str], bool]:
    random = np.random.default_rng(seed)
    mean = ratings.overall.mean()
    alarms = {}

    noises = random.normal(0, 0.3, (2, ratings.n_items))
    models = [folds_of(ratings, Split("item", seed=seed), mean + noise[ratings.items]) for noise in noises]
    for metric in ("RMSE", "NDCG"):
        alarms[f"Noise for each item, {metric}", "by user alone"] = differ(ratings, models, metric, "random")
        alarms[f"Noise for each item, {metric}", "mccf"] = differ(ratings, models, metric, "item")

    splits = [Split(seed=seed * REPEATS + repeat) for repeat in range(REPEATS)]
    flat = np.full(len(ratings), mean)
    models = [
        [fold for split in splits for fold in folds_of(ratings, split, flat + random.normal(0, 0.2))] for _ in "ab"
    ]
    as_one_seed = [[fold._replace(seed=0) for fold in folds] for folds in models]
    alarms["Noise for each seed, RMSE", "by user alone"] = differ(ratings, as_one_seed, "RMSE", "random")
    alarms["Noise for each seed, RMSE", "mccf"] = differ(ratings, models, "RMSE", "random")
    return alarms


def main() -> None:
    ratings = mccf.read_ratings("opentable")
    runs = pd.DataFrame([one_run(ratings, seed) for seed in range(RUNS)])
    counts = pd.Series(runs.sum().tolist(), pd.MultiIndex.from_tuples(runs.columns))
    print(f"False alarms in {RUNS} runs", counts.unstack(), sep="\n")


if __name__ == "__main__":
    main()
