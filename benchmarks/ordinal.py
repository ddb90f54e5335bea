"""What each part of ordinal buys, and where more data would take it: python -m benchmarks.ordinal"""

import numpy as np
import pandas as pd
from joblib import Parallel, delayed

import mccf
from mccf.data.ratings import Ratings
from mccf.data.splits import Split
from mccf.models.ordinal.features import PARTS

DATA = ("tripadvisor", "yahoo-movies", "opentable")
SHARES = np.array([0.25, 0.5, 1])


def error(ratings: Ratings, split: Split, fold: int, share: float = 1, without: str = "nothing") -> float:
    train, test = split.masks(ratings, fold)
    train &= np.random.default_rng(fold).random(len(ratings)) < share
    model, test = mccf.make_model("ordinal", without=without).fit(ratings.take(train)), ratings.take(test)
    frame = test.to_frame()
    return float((model.predict(frame["user"], frame["item"], test.times)["overall"] - frame["overall"]).abs().mean())


def main() -> None:
    parts, curves = {}, {}
    with Parallel(-1) as pool:
        for name in DATA:
            ratings = mccf.read_ratings(name)
            training, inner = ratings.take(Split().masks(ratings, 0)[0]), Split(folds=4, seed=1)
            parts[name] = {
                p: np.mean(pool(delayed(error)(training, inner, f, without=p) for f in range(4)))
                for p in ("nothing", *PARTS)
            }
            errors = [np.mean(pool(delayed(error)(ratings, Split(), f, share) for f in range(5))) for share in SHARES]
            curves[name] = dict(zip(SHARES, errors, strict=True)) | {"endless": np.polyfit(SHARES**-0.5, errors, 1)[1]}
    print("MAE on validation rows, without each part", pd.DataFrame(parts).round(4), sep="\n")
    print(
        "Five-fold MAE by share of the training rows, and extrapolated in 1 / sqrt(rows)",
        pd.DataFrame(curves).round(4),
        sep="\n",
    )


if __name__ == "__main__":
    main()
