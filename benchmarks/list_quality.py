"""How good the lists are, on each data set and split: python -m benchmarks.list_quality"""

from dataclasses import replace

import pandas as pd

import mccf

METHODS = ["hybrid", "graph-filter", "ordinal", "popular"]


def main() -> None:
    tripadvisor = mccf.read_ratings("tripadvisor")
    cases = {
        "tripadvisor": (tripadvisor, {}, None),
        "tripadvisor, split by time": (tripadvisor, {"split": "time"}, None),
        "tripadvisor, without attributes or dates": (replace(tripadvisor.keeping([]), times=None), {}, None),
        "yahoo-movies": ("yahoo-movies", {}, None),
        "opentable": ("opentable", {}, None),
        "ca-gf-yahoo": ("ca-gf-yahoo", {}, 3),
        "ca-gf-tripadvisor": ("ca-gf-tripadvisor", {}, 3),
    }
    pd.options.display.width = 200
    for name, (data, options, threshold) in cases.items():
        quality = mccf.compare(data, METHODS, top_n=True, progress=False, **options).list_quality(threshold=threshold)
        shown = [column for column in quality if not column.endswith(("_std", "_n"))]
        print(f"\n{name}", quality[shown].round(4).to_string(), sep="\n", flush=True)


if __name__ == "__main__":
    main()
