"""Every method on generated data of shapes that nothing was tuned to. Networks run two epochs."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
import pyarrow as pa
from joblib.externals.loky import ProcessPoolExecutor
from pyarrow.csv import write_csv

import mccf
from benchmarks.measure import measured
from mccf.models.cost import check_can_fit, warm_up
from mccf.models.paper.network import Network
from mccf.models.registry import METHODS, model_class
from mccf.report.files import write_frames
from mccf.storage.files import cache_dir

# name -> rows, users to draw from, items, criteria
SHAPES = {
    "1,000 rows": (1_000, 400, 60, 4),
    "like tripadvisor": (80_000, 330_000, 1_850, 7),
    "10 times tripadvisor": (800_000, 3_300_000, 5_000, 7),
    "200 users with long histories": (50_000, 200, 2_000, 4),
    "50,000 items": (400_000, 20_000, 50_000, 4),
    "30 criteria": (50_000, 10_000, 1_000, 30),
}


def generate(rows: int, users: int, items: int, criteria: int) -> Path:
    random, path = np.random.default_rng(1), cache_dir() / f"{rows}-rows.csv"
    user, item = random.integers(users, size=rows), (items * random.random(rows) ** 2).astype(int)
    mood = 3.9 + random.normal(0, 0.4, users)[user] + random.normal(0, 0.5, items)[item] + random.normal(0, 0.6, rows)
    names = ["overall", *(f"criterion_{number}" for number in range(criteria))]
    stars = {name: np.clip(np.rint(mood + random.normal(0, 0.5, rows)), 1, 5).astype(np.int8) for name in names}
    days = random.integers(15_000, 19_000, rows).astype("datetime64[D]")
    write_csv(pa.table({"user": user, "item": item, **stars, "date": days}), path)
    return path


def try_methods(path: Path) -> None:
    with measured("read"):
        ratings = mccf.read_ratings(path)
    users, pairs = ratings.user_ids[:20], ratings.to_frame().sample(20_000, replace=True, random_state=0)
    for name in METHODS:
        model = mccf.make_model(
            name, **({"max_epochs": 2, "max_restarts": 0} if issubclass(model_class(name), Network) else {})
        )
        warm_up(model)
        try:
            check_can_fit(model, ratings)
        except mccf.MccfError as refusal:
            print(f"  refused: {refusal}", flush=True)
            continue
        with measured(f"{name}: fit"):
            model.fit(ratings)
        with measured(f"{name}: 20 users' lists"):
            model.recommend(users)
        if model.predicts_ratings:
            with measured(f"{name}: 20,000 predictions"):
                model.predict(pairs["user"], pairs["item"])


def try_the_rest(path: Path) -> None:
    ratings = mccf.read_ratings(path)
    with measured("compare two quick methods, start-up included", own_process=False):
        results = mccf.compare(ratings, ["baseline", "item-median"], progress=False)
    steps = {
        "metrics": results.table,
        "significance of F1": lambda: results.significance("F1"),
        "the HTML report": lambda: results.report(cache_dir() / "report.html"),
        "export the predictions": lambda: write_frames(cache_dir() / "all.csv", [results.predictions()]),
        "what to improve": lambda: mccf.improve(ratings),
        "replay": lambda: mccf.replay(ratings, ["logistic", "bayes"], progress=False),
    }
    for name, step in steps.items():
        with measured(name):
            step()


def in_a_new_process(work: Callable[..., None], *arguments: object, **options: object) -> None:
    """So that one shape's memory is not counted for the next."""
    with ProcessPoolExecutor(1) as pool:
        pool.submit(work, *arguments, **options).result()


def run() -> None:
    for name, shape in SHAPES.items():
        print(f" {name}", flush=True)
        path = generate(*shape)
        in_a_new_process(try_methods, path)
        in_a_new_process(try_the_rest, path)
