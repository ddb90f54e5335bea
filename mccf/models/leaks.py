"""Keep from the models any item attribute that is made from the ratings, such as a scraped mean or review count.

Such a column holds the test ratings. It is recognised by its cells, which follow some summary of each item's ratings
more closely than a fact such as a price does, or by its name. The screening only ever removes columns.
"""

import logging
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd

from mccf.data.ratings import Ratings

_FEWEST_ITEMS = 5
_MOST_LEVELS = 13  # of a rating in words. Text with more values, such as a town, is no summary
_ITEMS_FOR_A_TERM = 6
_ENOUGH_ITEMS = 500
_ENOUGH_RATINGS = 500_000
_FEWEST_UNUSUAL_ITEMS = 10  # or one odd item, such as the only one with a bad review, could match by chance
_PAIRS = 20_000
_EVIDENCE = 24  # of a likelihood-ratio statistic, which chance passes about once in 100,000 times
_SHARE_OF_A_SUMMARY = 0.75  # of the real differences between items. Hotels' prices explain about a quarter
_SHARE_UNDER_A_RATINGS_NAME = 0.3
_NEARLY_ALL = 0.95

_RATING = r"(ratings?|scores?|reviews?|votes?|notes?|notas?|bewertung(en)?|avis|valoraci\w+|reseñas|avalia\w+)"
_COUNTED = r"(ratings|reviews?|reviewers|raters|votes?|bewertungen|avis|reseñas|avaliações)"
_AVERAGE = r"(avg|average|mean|median|aggregated?|overall|moyenne|media|média|durchschnitt\w*)"
_AMOUNT = r"(n|no|nb|num|number|nombre|anzahl|count|counts|cnt|total)"
_NAME_OF_A_SUMMARY = re.compile(
    rf"\b{_AVERAGE} (\w+ )?({_RATING}|stars)\b|\b({_RATING}|stars) (\w+ )?{_AVERAGE}\b"
    rf"|\b{_AMOUNT} (\w+ )?{_COUNTED}\b|\b({_COUNTED}|rating) {_AMOUNT}\b"
    r"|\b(guest|user|customer|reviews?|reviewer|travell?er) (ratings?|scores?)\b|^reviews$|^reviews per\b"
)
_NAME_OF_A_RATING = re.compile(rf"\b({_RATING}|rated|rank\w*|popular\w*|recommend\w*|satisf\w+)\b")
_NAME_OF_A_CLASS = re.compile(r"\b(stars?|class|official|age|content|energy)\b")  # as in "star rating"
_NAME_OF_A_FACT = re.compile(r"\b(price|cost|fee|year|town|city|place|region|country|brand|chain|category|genre)\b")
_NUMBER = r"(\d+(?:[.,]\d+)?)"

_log = logging.getLogger("mccf")
_screened: "WeakKeyDictionary[Ratings, tuple[str, dict[Any, str]]]" = WeakKeyDictionary()


@dataclass(frozen=True)
class _Summary:
    """A figure for each item, made from its ratings."""

    description: str
    values: np.ndarray  # NaN for an item that has none
    noise: np.ndarray  # the variance that each value has from resting on few ratings
    is_main: bool = True  # the others are many, and their noise is poorly known, so only a near copy counts


class _Fit(NamedTuple):
    """How well a column explains a summary."""

    is_beyond_chance: bool
    share: float  # of all the variance between items
    share_of_real: float  # a low estimate of its share of the variance that is not noise


def leaky_attributes(ratings: Ratings) -> dict[Any, str]:
    """The attributes that are made from ratings, each with how that shows."""
    info = ratings.item_info.drop(columns="name", errors="ignore")
    if not len(info.columns) or not len(ratings):
        return {}
    sample = _some_items(ratings.keeping([]))
    table = info[~info.index.duplicated()].reindex(sample.item_ids)
    attributes = list(table.items())
    summaries = _summaries(sample)
    groupings = [np.zeros(len(table), int)]
    groupings += [pd.factorize(column.astype("str"))[0] for _, column in attributes if column.dtype.kind == "O"]
    reasons = {name: _reason(_in_words(name), column, summaries, groupings) for name, column in attributes}
    return {name: reason for name, reason in reasons.items() if reason}


def without_leaks(ratings: Ratings) -> Ratings:
    """The ratings as a model may see them. They are these very ones if no attribute leaks."""
    return without_attributes(ratings, leaky_attributes(ratings))


def without_attributes(ratings: Ratings, names: dict[Any, str]) -> Ratings:
    return replace(ratings, item_info=ratings.item_info.drop(columns=list(names))) if names else ratings


def withheld_attributes(ratings: Ratings) -> dict[Any, str]:
    """As `leaky_attributes`, but remembered until the attributes change, for a page that asks on every click."""
    digest = ratings.side_digest(["attributes"])
    if ratings not in _screened or _screened[ratings][0] != digest:
        _screened[ratings] = digest, leaky_attributes(ratings)
    return dict(_screened[ratings][1])


def leak_notice(withheld: dict[Any, str]) -> str:
    """A sentence on the attributes that models don't get, or nothing if there are none."""
    if not withheld:
        return ""
    columns = ", ".join(f"{name} ({reason})" for name, reason in withheld.items())
    return f"Attributes that are made from ratings would give the answers away, so no model gets {columns}."


def say_what_is_withheld(withheld: dict[Any, str]) -> None:
    if withheld:
        _log.warning("%s Filters and lists still have them.", leak_notice(withheld))


def _some_items(ratings: Ratings) -> Ratings:
    """All the ratings of as many items as a verdict needs."""
    if len(ratings) <= _ENOUGH_RATINGS:
        return ratings
    share = max(_ENOUGH_RATINGS / len(ratings), _ENOUGH_ITEMS / ratings.n_items)
    is_chosen = np.random.default_rng(0).random(ratings.n_items) < share
    return ratings.take(is_chosen[ratings.items])


def _in_words(name: Any) -> str:
    """
    >>> _in_words("hotel_avgRating")
    'hotel avg rating'
    """
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", str(name))
    return " ".join(re.findall(r"[^\W_]+", spaced.lower()))


def _reason(name: str, column: pd.Series, summaries: list[_Summary], groupings: list[np.ndarray]) -> str:
    """Why the column counts as made from ratings, or nothing. Its name decides how closely it must follow them."""
    closest = (0.0, "")
    for cells in _readings(column):
        for summary in summaries:
            fit = _fit(cells, summary)
            if fit.is_beyond_chance and fit.share > closest[0] and _follows(name, cells, summary, fit):
                closest = (fit.share, f"it follows {summary.description}")
    if closest[1]:
        return closest[1]
    if _NAME_OF_A_SUMMARY.search(name):
        return "by its name"
    for cells in _readings(column):
        for summary in summaries[:2]:
            if cells.dtype.kind == "f" and any(_ranks_within(groups, cells, summary) for groups in groupings):
                return f"it ranks items by {summary.description}"
    return ""


def _follows(name: str, cells: np.ndarray, summary: _Summary, fit: _Fit) -> bool:
    if not summary.is_main:
        return fit.share > _NEARLY_ALL or _agreement_in_order(cells, summary) == 1
    if _NAME_OF_A_RATING.search(name) and not _NAME_OF_A_CLASS.search(name):
        least_share = _SHARE_UNDER_A_RATINGS_NAME
    elif _NAME_OF_A_FACT.search(name):
        return cells.dtype.kind == "f" and fit.share > _NEARLY_ALL
    else:
        least_share = _SHARE_OF_A_SUMMARY
    # Coarse rounding loses much of the variance, but never puts two items in the wrong order.
    return fit.share_of_real > least_share or _agreement_in_order(cells, summary) > _NEARLY_ALL


def _readings(column: pd.Series) -> Iterator[np.ndarray]:
    """The cells as floats, with NaN for a blank, and as integer codes of a few levels, with -1 for a blank."""
    if column.dtype.kind in "fiub":
        numbers = column.to_numpy(float, na_value=np.nan)
        yield np.where(np.isfinite(numbers), numbers, np.nan)
        return
    texts = column.astype("str").str.strip().str.lower().replace("", None)
    codes, levels = pd.factorize(texts)
    if 2 <= len(levels) <= _MOST_LEVELS:
        yield codes
    # As in "4,5 of 5", "1,234 reviews" and "#3 of 120".
    parts = texts.str.replace(r"(\d)[,\s](\d{3})\b", r"\1\2", regex=True).str.extract(rf"{_NUMBER}(?:\D+{_NUMBER})?")
    first, second = (pd.to_numeric(parts[part].str.replace(",", "."), errors="coerce") for part in (0, 1))
    for reading in (first, first / second.where(second > 0)):
        if 2 * reading.count() > texts.count():
            yield reading.to_numpy(float, na_value=np.nan)


def _summaries(ratings: Ratings) -> list[_Summary]:
    """The mean rating and the number of ratings come first."""
    overall = ratings.overall
    summaries = [_mean("the mean rating", ratings, overall), _count("the number of ratings", ratings.items, ratings)]
    for criterion, values in zip(ratings.criteria, ratings.criteria_values.T, strict=True):
        summaries.append(_mean(f"the mean rating of {criterion}", ratings, values))
    deviations = overall - summaries[0].values[ratings.items]
    others = [_mean("the spread of the ratings", ratings, deviations**2)]
    for name, values in pd.Series(overall).groupby(ratings.items).agg(["median", "min", "max"]).items():
        others.append(_Summary(f"the {name} rating", values.to_numpy(), np.zeros(ratings.n_items)))
    levels = np.sort(pd.unique(overall))
    if len(levels) > _MOST_LEVELS:
        levels = np.unique(np.quantile(overall, np.arange(_MOST_LEVELS) / _MOST_LEVELS, method="lower"))
    for level in levels:
        is_level = overall == level
        others += [
            _mean(f"the share of ratings of {level:g} or more", ratings, overall >= level),
            _mean(f"the share of ratings of {level:g}", ratings, is_level),
            _count(f"the number of ratings of {level:g}", ratings.items[is_level], ratings),
        ]
    return summaries + [replace(summary, is_main=False) for summary in others if _varies_widely(summary)]


def _varies_widely(summary: _Summary) -> bool:
    _, counts = np.unique(summary.values, return_counts=True)
    return counts.sum() - counts.max() >= _FEWEST_UNUSUAL_ITEMS


def _mean(description: str, ratings: Ratings, values: np.ndarray) -> _Summary:
    is_rated = ~np.isnan(values)
    items = ratings.items[is_rated]
    values = values[is_rated].astype(float)
    counts = np.bincount(items, minlength=ratings.n_items)
    divisors = np.where(counts > 0, counts, np.nan)
    means = np.bincount(items, values, ratings.n_items) / divisors
    within_items = np.sum((values - means[items]) ** 2) / max(len(values) - np.count_nonzero(counts), 1)
    return _Summary(description, means, within_items / divisors)


def _count(description: str, items: np.ndarray, ratings: Ratings) -> _Summary:
    """In logs, so that a few huge items don't decide. The noise is about that of a Poisson count."""
    counts = np.bincount(items, minlength=ratings.n_items)
    return _Summary(description, np.log1p(counts), np.full(ratings.n_items, np.mean(counts / (counts + 2) ** 2)))


def _both_known(cells: np.ndarray, summary: _Summary) -> np.ndarray:
    is_filled = ~np.isnan(cells) if cells.dtype.kind == "f" else cells >= 0
    return is_filled & ~np.isnan(summary.values)


def _fit(cells: np.ndarray, summary: _Summary) -> _Fit:
    """Regress the summary on the column. An item counts for less the noisier its value is."""
    known = _both_known(cells, summary)
    values = summary.values[known]
    if len(values) < _FEWEST_ITEMS or np.ptp(values) < 1e-9:
        return _Fit(False, 0, 0)
    noise = summary.noise[known]
    weights = 1 / (noise + max(values.var() - noise.mean(), 0.1 * values.var()))
    roots = np.sqrt(weights)
    design = _design(cells[known]) * roots[:, None]
    target = (values - np.average(values, weights=weights)) * roots
    coefficients, _, terms, _ = np.linalg.lstsq(design, target, rcond=1e-9)
    freedom = len(values) - terms
    if terms < 2 or freedom < 3:
        return _Fit(False, 0, 0)
    total = target @ target / (len(values) - 1)
    residual = max(np.sum((target - design @ coefficients) ** 2) / freedom, 1e-12 * total)
    explained = max(total - residual, 0)
    doubt = 2 * residual * np.sqrt(2 / freedom)
    unexplained = max(residual - np.mean(weights * noise), 0) + doubt
    is_beyond_chance = freedom * np.log(total / residual) > _EVIDENCE + terms
    return _Fit(bool(is_beyond_chance), explained / total, explained / (explained + unexplained))


def _design(cells: np.ndarray) -> np.ndarray:
    """A column for each level of words. Numbers get a curve, with fewer terms if there are few items."""
    if cells.dtype.kind != "f":
        return (cells[:, None] == np.unique(cells)).astype(float)
    scaled = (cells - cells.min()) / (np.ptp(cells) or 1)
    places = pd.Series(cells).rank(pct=True).to_numpy()
    terms = [np.ones(len(cells)), scaled, np.sqrt(scaled), places, places**2, places**3]
    return np.column_stack(terms[: 2 + len(cells) // _ITEMS_FOR_A_TERM])


def _agreement_in_order(cells: np.ndarray, summary: _Summary) -> float:
    """The size of Goodman and Kruskal's gamma, on a sample of pairs. It is 1 if no pair is out of order."""
    known = _both_known(cells, summary)
    cells = cells[known]
    values = summary.values[known]
    if cells.dtype.kind != "f":
        cells = pd.Series(values).groupby(cells).transform("mean").to_numpy()
    first, second = np.random.default_rng(0).integers(len(values), size=(2, _PAIRS))
    signs = np.sign(cells[first] - cells[second]) * np.sign(np.round(values[first] - values[second], 9))
    return abs(signs.sum()) / max(np.count_nonzero(signs), 1)


def _ranks_within(groups: np.ndarray, cells: np.ndarray, summary: _Summary) -> bool:
    """Whether the column is a rank inside each group, such as a hotel's in its town."""
    known = _both_known(cells, summary) & (groups >= 0)
    frame = pd.DataFrame({"group": groups, "cell": cells, "value": summary.values})[known]
    if not (frame["cell"] % 1 == 0).all():
        return False
    ordered = frame.sort_values(["group", "cell"], kind="stable")
    changes = ordered.diff().round(9)
    is_step = (changes["group"] == 0) & (changes["value"] != 0)
    directions = np.sign(changes["value"] * changes["cell"])[is_step]
    # By chance, a group's n items are in order once in n! times.
    evidence = 2 * np.log(ordered[is_step].groupby("group").cumcount() + 2).sum()
    return bool(evidence > _EVIDENCE and abs(directions.mean()) > _NEARLY_ALL)
