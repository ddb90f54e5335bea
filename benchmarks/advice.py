"""What advice costs, beside a key-driver study as a SciPy user would write it."""

import numpy as np
import pandas as pd
from scipy.stats import bootstrap

import mccf
from benchmarks.measure import clock, measured, report
from benchmarks.shapes import generate, in_a_new_process
from mccf.report.improve.summary import key_figures

RESAMPLES = 400  # as many as ours


def textbook_importances(values: np.ndarray) -> None:
    def shares(rows: np.ndarray) -> np.ndarray:
        correlations = np.corrcoef(values[rows], rowvar=False)
        eigenvalues, vectors = np.linalg.eigh(correlations[1:, 1:])
        root = vectors * np.sqrt(eigenvalues) @ vectors.T
        weights = root**2 @ np.linalg.solve(root, correlations[1:, 0]) ** 2
        return weights / weights.sum()

    bootstrap([np.arange(len(values))], shares, n_resamples=RESAMPLES, vectorized=False, method="percentile", batch=10)


def everything(ratings: mccf.Ratings, **question: object) -> list[object]:
    found = mccf.improve(ratings, **question)
    return [found.advice, found.notes, found.league, found.history, found.segments]


def wide(criteria: int, blank: float) -> None:
    random = np.random.default_rng(0)
    answers = pd.DataFrame(random.integers(1, 6, (5_000, criteria))).add_prefix("q")
    frame = answers.mask(random.random(answers.shape) < blank).join(
        answers.iloc[:, :3].median(axis=1).rename("overall")
    )
    ratings = mccf.read_ratings(frame, criteria=list(answers))
    with measured(f"5,000 reviews of {criteria} criteria, {blank:.0%} blank"):
        everything(ratings)


def first_screen(ratings: mccf.Ratings, item: str | None) -> list[object]:
    """What the page needs before any tab but the first is opened."""
    findings = mccf.improve(ratings, item)
    return [findings.advice, findings.notes, key_figures(findings), findings.answers, findings.file_stem]


def huge() -> None:
    ratings = mccf.read_ratings(generate(8_000_000, 33_000_000, 20_000, 7))
    report("8 million ratings: the first hotel", clock(lambda: first_screen(ratings, "0")))
    times = [clock(lambda item=item: first_screen(ratings, item)) for item in ("1", "20", "300", "4000", "15000")]
    report("8 million ratings: another hotel, the slowest of five", max(times))
    report("8 million ratings: all hotels", clock(lambda: first_screen(ratings, None)))


def run() -> None:
    ratings = mccf.read_ratings("tripadvisor")
    values = np.column_stack([ratings.overall, ratings.criteria_values])
    busiest = np.bincount(ratings.items).argmax()
    hotel = ratings.item_ids[busiest]
    everything(ratings)
    for name, item, rows in (("one hotel", hotel, ratings.items == busiest), ("all", None, slice(None))):
        ours = clock(lambda item=item: mccf.improve(ratings, item).drivers, 5)
        theirs = clock(lambda rows=rows: textbook_importances(values[rows]), 3)
        report(f"tripadvisor, {name}: importances with intervals", ours, SciPy=theirs)
        report(f"tripadvisor, {name}: every table", clock(lambda item=item: everything(ratings, item=item), 5))
    report("tripadvisor, all: split by its 65 places", clock(lambda: everything(ratings, by="place"), 3))
    with_blanks = mccf.read_ratings("tripadvisor-all")
    report("tripadvisor-all, with its blanks: every table", clock(lambda: everything(with_blanks), 3))
    for criteria, blank in ((200, 0), (400, 0), (400, 0.2)):
        in_a_new_process(wide, criteria, blank)
    in_a_new_process(huge)
