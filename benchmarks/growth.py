"""How an epoch's time and a fit's memory grow with ten and a hundred times tripadvisor's rows and users."""

import time
from pathlib import Path

import mccf
from benchmarks.measure import measured, report
from benchmarks.shapes import generate, in_a_new_process
from mccf.models.cost import warm_up


def fit(path: Path, name: str, **settings: object) -> None:
    ratings, model = mccf.read_ratings(path), mccf.make_model(name, **settings)
    warm_up(model)
    start = time.perf_counter()
    with measured(f"{name}: a fit on {len(ratings):,} ratings"):
        model.fit(ratings)
    if curves := model.diagnostics.get("curves"):
        report("  for each epoch", (time.perf_counter() - start) / max(map(len, curves.values())))


def run() -> None:
    for times in (1, 10, 100):
        path = generate(80_000 * times, 330_000 * times, round(1_850 * times**0.5), 7)
        in_a_new_process(fit, path, "dmccf", max_epochs=3, patience=3)
        in_a_new_process(fit, path, "ordinal")
