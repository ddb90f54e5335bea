"""Each rating method's MAE on users and items that it has never seen: python -m benchmarks.strangers"""

import numpy as np
import pandas as pd

import mccf
from mccf.data.ratings import Ratings
from mccf.models.registry import METHODS, model_class

DATA = ("opentable", "tripadvisor")


def held_out(ratings: Ratings) -> dict[str, tuple[np.ndarray, np.ndarray]]:
    """Training and test rows, with a fifth of the items, of the users, or of both held out."""
    random = np.random.default_rng(0)
    new_item = (random.permutation(ratings.n_items) % 5 == 0)[ratings.items]
    new_user = (random.permutation(ratings.n_users) % 5 == 0)[ratings.users]
    return {
        "items": (~new_item, new_item),
        "users": (~new_user, new_user),
        "both": (~new_item & ~new_user, new_item & new_user),
    }


def error(method: str, train: Ratings, test: Ratings) -> float:
    frame = test.to_frame()
    predicted = mccf.make_model(method).fit(train).predict(frame["user"], frame["item"], test.times)
    return float((predicted["overall"] - frame["overall"]).abs().mean())


def main() -> None:
    methods = [name for name in METHODS if model_class(name).predicts_ratings]
    errors = {}
    for name in DATA:
        ratings = mccf.read_ratings(name)
        for unseen, (train, test) in held_out(ratings).items():
            errors[name, unseen] = {
                method: error(method, ratings.take(train), ratings.take(test)) for method in methods
            }
    print("MAE with a fifth held out", pd.DataFrame(errors).round(4), sep="\n")


if __name__ == "__main__":
    main()
