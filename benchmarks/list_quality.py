"""How good the lists are, on each data set and split: python -m benchmarks.list_quality"""

import os
from dataclasses import replace
from pathlib import Path

import pandas as pd

import mccf

METHODS = ["hybrid", "graph-filter", "ordinal", "popular"]


def main() -> None:
    tripadvisor = mccf.read_ratings("tripadvisor")
    published = Path(os.environ["MCCF_DATA"]) / "yahoo-movies-topn"
    cases = {
        "tripadvisor": (tripadvisor, {}, None),
        "tripadvisor, split by time": (tripadvisor, {"split": "time"}, None),
        "tripadvisor, without attributes or dates": (replace(tripadvisor.keeping([]), times=None), {}, None),
        "yahoo-movies": ("yahoo-movies", {}, None),
        "opentable": ("opentable", {}, None),
        "CA-GF's split": (published / "train.csv", {"test": published / "test.csv"}, 3),
    }
    pd.options.display.width = 200
    for name, (data, options, threshold) in cases.items():
        quality = mccf.compare(data, METHODS, top_n=True, progress=False, **options).list_quality(threshold=threshold)
        shown = [column for column in quality if not column.endswith(("_std", "_n"))]
        print(f"\n{name}", quality[shown].round(4).to_string(), sep="\n", flush=True)


if __name__ == "__main__":
    main()
