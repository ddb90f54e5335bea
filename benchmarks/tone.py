"""How well complaints and tone match people's labels: python -m benchmarks.tone [--encoder] [--half]

It reads the folder `text` beside MCCF_DATA. Settings were chosen with --half, on the even rows. Without it, the figures
are those of the odd rows, and then of all.
"""

import os
import sys
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.metrics import f1_score, precision_score, roc_auc_score

import mccf

ASPECTS = ["food", "service", "ambiance", "noise"]


def labelled(name: str) -> pd.DataFrame:
    return pd.read_csv(Path(os.environ["MCCF_DATA"]).parent / "text" / f"{name}.csv.gz")


def mentions_of(frame: pd.DataFrame, encoder: object, **more: object) -> tuple[pd.DataFrame, mccf.Ratings]:
    """The mentions, with `row` as a position in the frame."""
    rated = {"overall": "overall", "criteria": ASPECTS[:3]} if "overall" in frame else {}
    columns = [name for name in ("overall", *ASPECTS[:3], "review") if name in frame]
    people = frame[columns].assign(user=[f"{number:06}" for number in range(len(frame))])
    ratings = mccf.read_ratings(people, user="user", text=["review"], **rated)
    found = mccf.mentions(ratings, encoder=encoder, **more)
    return found.assign(row=ratings.user_ids.take(ratings.users).astype(int)[found["row"]]), ratings


def complaint_scores(encoder: object, parts: list[slice]) -> list[tuple[float, float]]:
    """F1 and precision of "this review complains of this aspect", averaged over the aspects."""
    frame = labelled("restaurants")
    found, _ = mentions_of(frame, encoder, words={"noise": ["noise"]})
    complaints = found[found["stance"] == "complaint"]
    scores = []
    for part in parts:
        by_aspect = []
        for aspect in ASPECTS:
            said = frame[f"said_of_{aspect}"][part].dropna()
            guessed = said.index.isin(complaints.loc[complaints["theme"] == aspect, "row"])
            by_aspect.append([measure(said == "complaint", guessed) for measure in (f1_score, precision_score)])
        scores.append(tuple(np.mean(by_aspect, axis=0).round(3).tolist()))
    return scores


def tone_auc(frame: pd.DataFrame, encoder: object, parts: list[slice]) -> list[float]:
    found, _ = mentions_of(frame, encoder)
    tones = found.drop_duplicates(["row", "text"]).groupby("row")["tone"].mean()
    frame = frame.reset_index(drop=True)
    frame = frame.assign(guess=tones).fillna({"guess": 0})
    judged = [frame[part].dropna(subset="tone") for part in parts]
    return [round(roc_auc_score(rows["tone"] == "praise", rows["guess"]), 3) for rows in judged]


def quote_precision(encoder: object) -> tuple[int, int]:
    """How many of the sentences that are quoted as complaints are labelled so, in ten slices of the hotel sentences."""
    frame = labelled("hotel-sentences")
    frame = frame.assign(hotel=[f"h{number % 10}" for number in range(len(frame))])
    ratings = mccf.read_ratings(frame[["hotel", "review"]], item="hotel", text=["review"])
    one_line = frame["review"].map(lambda text: " ".join(text.split()))
    labels = []
    for hotel in frame["hotel"].unique():
        table = mccf.themes(ratings, hotel, encoder=encoder)
        for quote in table.loc[table["complaining"] > 0, "quotes"].explode().dropna():
            labels += frame["tone"][one_line.str.contains(quote.strip("…"), regex=False)].dropna().tolist()[:1]
    return labels.count("complaint"), len(labels)


def main() -> None:
    encoder = "--encoder" in sys.argv
    parts = [slice(0, None, 2)] if "--half" in sys.argv else [slice(1, None, 2), slice(None)]
    print("restaurants, F1 and precision:", *complaint_scores(encoder, parts))
    print("hotel-sentences, AUC:", *tone_auc(labelled("hotel-sentences"), encoder, parts))
    for language, frame in labelled("hotel-languages").groupby("language"):
        print(f"hotel-languages, {language}, AUC:", *tone_auc(frame, encoder, parts), flush=True)
    if "--half" not in sys.argv:
        print("quotes that are complaints: {} of {}".format(*quote_precision(encoder)))


if __name__ == "__main__":
    main()
