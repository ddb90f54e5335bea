"""Themes: how fast they are found, and how often they are right. python -m benchmarks.themes gives the latter."""

import os

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

import mccf
from benchmarks.measure import clock, measured, report
from benchmarks.shapes import in_a_new_process
from mccf.insight.text.corpus import corpus_of, read_corpus
from mccf.storage.files import cache_dir

PLANTED = ["refund", "voucher", "compensation", "reimbursement"]
_FRAMES = ["We asked for a {} and got no {}.", "Still no {}, let alone a {}.", "They promised a {} or {}."]


def real_reviews(name: str) -> mccf.Ratings:
    """`lounges`, or the folder of that name in MCCF_DATA."""
    return mccf.read_ratings(name if name == "lounges" else f"{os.environ['MCCF_DATA']}/{name}/ratings.csv")


def as_frame(ratings: mccf.Ratings) -> pd.DataFrame:
    return ratings.to_frame()[["item", "overall"]].assign(review=ratings.texts.iloc[:, 0])


def read(frame: pd.DataFrame) -> mccf.Ratings:
    return mccf.read_ratings(frame, item="item", text=["review"])


def planted_rank(ratings: mccf.Ratings, seed: int, stars: float = 2) -> int | None:
    """The place by gap among the flagged themes, of one planted in 5% of 2,000 reviews whose ratings then fall."""
    random = np.random.default_rng(seed)
    frame = as_frame(ratings).sample(2_000, random_state=seed, ignore_index=True)
    sentences = [random.choice(_FRAMES).format(*random.choice(PLANTED, 2, replace=False)) for _ in range(100)]
    frame.loc[:99, "review"] += " " + pd.Series(sentences)
    frame.loc[:99, "overall"] = (frame["overall"] - stars * ratings.scale.span / 4).clip(ratings.scale.low)
    harshest_first = mccf.themes(read(frame)).query("flagged").sort_values("complaint_effect")["words"]
    places = [place for place, words in enumerate(harshest_first, 1) if set(words) & set(PLANTED)]
    return min(places, default=None)


def flagged_when_shuffled(ratings: mccf.Ratings, runs: int, size: int = 2_000) -> float:
    frame = as_frame(ratings).sample(size, random_state=0)
    shuffled = (frame.assign(overall=np.random.default_rng(seed).permutation(frame["overall"])) for seed in range(runs))
    return float(np.mean([mccf.themes(read(own))["flagged"].any() for own in shuffled]))


def recurrence(ratings: mccf.Ratings, seed: int = 0) -> float:
    """The share of each half's themes that share three words, or all that they have, with one of the other half's."""
    in_first = np.random.default_rng(seed).random(len(ratings)) < 0.5
    first, second = (list(read_corpus(ratings.take(rows)).themes.values()) for rows in (in_first, ~in_first))

    def recurs(theme: list[str], others: list[list[str]]) -> bool:
        return any(len(set(theme) & set(other)) >= min(3, len(theme), len(other)) for other in others)

    return float(np.mean([*(recurs(own, second) for own in first), *(recurs(own, first) for own in second)]))


def many_reviews(size: int) -> mccf.Ratings:
    """Real hotel reviews, repeated, each with a word of its own so that the vocabulary keeps growing."""
    frame = as_frame(real_reviews("tripadvisor-text")).sample(size, replace=True, random_state=0, ignore_index=True)
    number = pd.Series(np.arange(size)).astype("str")
    return read(frame.assign(item=number.str[-3:], review=frame["review"] + " w" + number))


def store_reviews(size: int) -> None:
    many_reviews(size).save(cache_dir() / "reviews.npz")


def time_corpus(size: int) -> None:
    from sklearn.feature_extraction.text import CountVectorizer

    read_corpus(real_reviews("lounges"))  # loads the libraries
    ratings = mccf.Ratings.load(cache_dir() / "reviews.npz")
    with threadpool_limits(1), measured(f"{size:,} reviews: index and themes, with the text's loading"):
        ours = clock(lambda: corpus_of(ratings))
    if size <= 50_000:
        theirs = clock(lambda: CountVectorizer(binary=True).fit_transform(ratings.texts["review"]))
        report("the same, beside scikit-learn's word counts alone", ours, CountVectorizer=theirs)


def time_subjects(size: int) -> None:
    ratings = mccf.Ratings.load(cache_dir() / "reviews.npz")
    mccf.themes(ratings, "100")
    report(f"{size:,} reviews: another item", clock(lambda: mccf.themes(ratings, "200"), 3))
    report(f"{size:,} reviews: all items", clock(lambda: mccf.themes(ratings), 3))


def run() -> None:
    for size in (5_000, 50_000, 500_000):
        for step in (store_reviews, time_corpus, time_subjects):
            in_a_new_process(step, size)


def main() -> None:
    for name in ("lounges", "tripadvisor-text"):
        ratings = real_reviews(name)
        recurring = np.mean([recurrence(ratings, seed) for seed in range(5)])
        print(f"{name}: {recurring:.0%} of the themes recur in the other half, over five splits")
        for stars in (1, 1.5, 2):
            print(f"  planted, {stars} stars lower: places", [planted_rank(ratings, seed, stars) for seed in range(10)])
        print(f"  shuffled: some theme is flagged in {flagged_when_shuffled(ratings, 200):.1%} of 200 runs")
        print("  " + "; ".join(mccf.themes(ratings)["theme"]), flush=True)


if __name__ == "__main__":
    main()
