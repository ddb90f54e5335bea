"""How often the advice is right on surveys whose truth is known: python -m benchmarks.honesty [SURVEYS]"""

import sys
from collections.abc import Callable
from functools import cache

import numpy as np
import pandas as pd
from scipy.linalg import sqrtm

import mccf

SLOPES = np.array([0.45, 0.25, 0.15, 0.0])
CRITERIA = ["food", "service", "decor", "wifi"]
DIFFERENT = ["behind", "ahead"]
Blanks = Callable[[pd.DataFrame, np.random.Generator], pd.DataFrame]


def stars(scores: np.ndarray) -> np.ndarray:
    return np.clip(np.round(3.5 + scores), 1, 5)


def survey(
    random: np.random.Generator, size: int, slopes: np.ndarray = SLOPES, halo: float = 0.6, each: int = 1
) -> pd.DataFrame:
    """Five-star answers, `each` a person. `halo` is the part of the criteria that a person's mood decides."""
    people = np.arange(size) // each
    mood, leniency = random.normal(size=(2, size))[:, people]
    criteria = stars(halo * mood[:, None] + np.sqrt(1 - halo**2) * random.normal(size=(size, len(slopes))))
    overall = stars((criteria - 3.5) @ slopes + 0.4 * leniency + 0.5 * random.normal(size=size))
    return pd.DataFrame({"user": people, "overall": overall, **dict(zip(CRITERIA, criteria.T, strict=True))})


def advise(frame: pd.DataFrame, **question: object) -> "mccf.api.improvement.Improvement":
    return mccf.improve(mccf.read_ratings(frame, scale=(1, 5)), **question)


def no_blanks(frame: pd.DataFrame, random: np.random.Generator) -> pd.DataFrame:
    return frame


def blank_at_random(frame: pd.DataFrame, random: np.random.Generator) -> pd.DataFrame:
    return frame.assign(**frame[CRITERIA].mask(random.random((len(frame), len(CRITERIA))) < 0.3))


def blank_if_unhappy(frame: pd.DataFrame, random: np.random.Generator) -> pd.DataFrame:
    chance = np.where(frame["overall"] <= 3, 0.5, 0.15)[:, None]
    return frame.assign(**frame[CRITERIA].mask(random.random((len(frame), len(CRITERIA))) < chance))


@cache
def truth() -> dict[str, np.ndarray]:
    """From a million complete answers, by the textbook's formulas."""
    frame = survey(np.random.default_rng(0), 1_000_000)
    correlations = frame[[*CRITERIA, "overall"]].corr().to_numpy()
    root = sqrtm(correlations[:-1, :-1])
    weights = root**2 @ np.linalg.solve(root, correlations[:-1, -1]) ** 2
    gains = np.linalg.lstsq(frame[CRITERIA].assign(one=1), frame["overall"])[0][:-1]
    scores = frame[CRITERIA].mean().to_numpy()
    return {"score": scores, "importance": weights / weights.sum(), "gain": gains, "explained": weights.sum()}


def coverage(surveys: int, size: int, blanks: Blanks, each: int = 1) -> dict[str, float]:
    """The share of the intervals that hold the truth."""
    hits: dict[str, list[np.ndarray]] = {name: [] for name in truth()}
    for seed in range(1, surveys + 1):
        random = np.random.default_rng(seed)
        note_hits(hits, advise(blanks(survey(random, size, each=each), random)))
    return {name: float(np.mean(values)) for name, values in hits.items()}


def note_hits(hits: dict[str, list[np.ndarray]], findings: "mccf.api.improvement.Improvement") -> None:
    table = findings.table.set_index("criterion").loc[CRITERIA]
    table = table.assign(explained_low=findings.explained_low, explained_high=findings.explained_high)
    for name, true in truth().items():
        hits[name].append((table[f"{name}_low"] <= true) & (true <= table[f"{name}_high"]))


def advice_on_noise(surveys: int, size: int = 200) -> float:
    """The share of surveys in which a criterion is named, as first or as inverse."""
    frames = (survey(np.random.default_rng(seed), size, 0 * SLOPES, halo=0) for seed in range(surveys))
    return float(np.mean([bool(found.first) or found.drivers.is_inverse.any() for found in map(advise, frames)]))


def driver_found(surveys: int, size: int = 200) -> float:
    """The share of surveys in which a driver that explains a fifth of the variance is named, and alone."""
    slopes = np.array([0.37, 0, 0, 0])
    frames = (survey(np.random.default_rng(seed), size, slopes, halo=0) for seed in range(surveys))
    return float(np.mean([advise(frame).first == ["food"] for frame in frames]))


def false_alarms(surveys: int, size: int = 400) -> dict[str, float]:
    """With dates, groups and items dealt out at random: the share of surveys that report a difference."""
    alarms = []
    for seed in range(surveys):
        random = np.random.default_rng(seed)
        frame = survey(random, size).assign(
            item=random.choice(["Ox", "Elk"], size),
            cabin=random.choice(list("abcde"), size, p=[0.4, 0.3, 0.2, 0.07, 0.03]),
            date=np.datetime64("2023-01-01") + random.integers(0, 730, size) * np.timedelta64(1, "D"),
        )
        whole = advise(frame, by="cabin", since="2023")
        standings = [
            whole.segments["standing"],
            *(whole.segment_criteria[name] for name in ("standing", "gain_standing")),
        ]
        alarms.append(
            {
                "trend": (whole.trend["verdict"] != "steady").any(),
                "segments": pd.concat(standings).isin(["lower", "higher"]).any(),
                "peers": advise(frame, item="Ox", since="2023").table["standing"].isin(DIFFERENT).any(),
            }
        )
    return pd.DataFrame(alarms).mean().to_dict()


def advice_on_skewed_noise(surveys: int, size: int) -> float:
    """The share of surveys in which a criterion is named, when 95% of answers are five stars and all are noise."""
    named = []
    for seed in range(surveys):
        answers = np.random.default_rng(seed).choice([1, 2, 3, 4, 5], (size, 5), p=[0.01, 0.01, 0.01, 0.02, 0.95])
        frame = pd.DataFrame(answers, columns=["overall", *CRITERIA])
        named.append(bool(mccf.improve(mccf.read_ratings(frame, criteria=CRITERIA, scale=(1, 5))).first))
    return float(np.mean(named))


def shifted(frame: pd.DataFrame, shift: np.ndarray, columns: list[str]) -> pd.DataFrame:
    """Lower some answers by whole stars, as a worse hotel, season or year does."""
    return frame.assign(**{name: (frame[name] - shift).clip(1, 5) for name in columns})


def misled_by_a_mix(surveys: int, size: int = 600) -> dict[str, float]:
    """The share of surveys that take a mix, a period or a season for a real difference."""
    everything = ["overall", *CRITERIA]
    alarms = []
    for seed in range(surveys):
        random = np.random.default_rng(seed)
        days = random.integers(0, 1095, size)
        frame = survey(random, size).assign(date=np.datetime64("2022-01-01") + days * np.timedelta64(1, "D"))
        is_elk = random.random(size) < np.where(days < 548, 0.2, 0.8)
        by_hotel = frame.assign(item=np.where(is_elk, "Elk", "Ox"))
        noise = by_hotel.assign(overall=random.permutation(frame["overall"]))
        is_summer = frame["date"].dt.month.isin([6, 7, 8]).to_numpy()
        is_old = (days < 365) & (random.random(size) < 0.5)
        by_period = shifted(frame, days < 365, ["food"]).assign(item=np.where(is_old, "Old", "New"))
        by_guest = shifted(frame, days < 548, everything).drop(columns="date")
        by_guest = by_guest.assign(item=by_hotel["item"], trip=np.where(days < 548, "Work", "Family"))
        alarms.append(
            {
                "a trend from the mix of hotels": advise(shifted(by_hotel, is_elk, everything)).course.changes != [],
                "a driver that tells hotels apart": bool(advise(shifted(noise, is_elk, ["overall", "decor"])).first),
                "a trend from a season": advise(shifted(frame, is_summer, everything)).course.changes != [],
                "a gap from other years": advise(by_period, item="Old").table["standing"].isin(DIFFERENT).any(),
                "a reversal where there is none": advise(by_guest, item="Ox").benchmark.reversal is not None,
            }
        )
    return pd.DataFrame(alarms).mean().to_dict()


def coverage_with_weights(surveys: int, size: int = 400) -> dict[str, float]:
    """As `coverage`, where the unhappy are asked three times as often, and weights undo that."""
    hits: dict[str, list[np.ndarray]] = {name: [] for name in truth()}
    for seed in range(1, surveys + 1):
        random = np.random.default_rng(seed)
        frame = survey(random, 2 * size)
        chance = np.where(frame["overall"] <= 3, 0.75, 0.25)
        asked = frame.assign(weight=1 / chance)[random.random(len(frame)) < chance]
        note_hits(hits, mccf.improve(mccf.read_ratings(asked, weight="weight", scale=(1, 5))))
    return {name: float(np.mean(values)) for name, values in hits.items()}


def as_percentages(shares: dict[str, float]) -> str:
    return ", ".join(f"{name} {share:.1%}" for name, share in shares.items())


def main(surveys: int) -> None:
    print(f"Of {surveys:,} surveys each:")
    print(f"advice on noise: {advice_on_noise(surveys):.1%}; a planted driver found: {driver_found(surveys):.1%}")
    skewed = {f"{size} reviews": advice_on_skewed_noise(surveys, size) for size in (100, 300, 1_000)}
    print("advice on noise that is 95% five stars:", as_percentages(skewed))
    print("false alarms:", as_percentages(false_alarms(surveys) | misled_by_a_mix(surveys)))
    print("400 weighted reviews:", as_percentages(coverage_with_weights(surveys)))
    designs = {
        "60 reviews": (60, no_blanks, 1),
        "300 reviews": (300, no_blanks, 1),
        "100 reviews, 30% blank": (100, blank_at_random, 1),
        "300 reviews, 30% blank": (300, blank_at_random, 1),
        "300 reviews, the unhappy skip more": (300, blank_if_unhappy, 1),
        "60 people with 5 reviews each": (300, no_blanks, 5),
        "8,000 reviews, 30% blank": (8_000, blank_at_random, 1),
    }
    for name, design in designs.items():
        print(f"{name}:", as_percentages(coverage(surveys, *design)))


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 1_000)
