"""The queue's own cost: trivial jobs, ten times as many each time."""

import pandas as pd

import mccf
from benchmarks.measure import measured


def run() -> None:
    frame = pd.DataFrame({"user": range(300), "item": "one", "overall": [1, 2, 3, 4, 5] * 60})
    for repeats in (1, 10, 100):
        with measured(f"{30 * repeats:,} jobs of constant", own_process=False):
            mccf.compare(frame, "constant", folds=30, seed=1000 * repeats, repeats=repeats, progress=False)
