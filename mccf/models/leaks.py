"""Keep from the models any item attribute that is made from the ratings, such as a scraped mean or review count.

Such a column holds the test ratings. It is recognised by its cells, which follow some summary of each item's ratings
more closely than a fact such as a price does, or by its name. The screening only ever removes columns.

Each attribute is compared with summaries of each item's ratings: their mean, their number and each criterion's
mean. A near copy of their spread, median, minimum or maximum, or of the share or number at a level, counts too.
Text is read as a few levels, such as "Good" and "Superb", and as the numbers in it, as in "#3 of 120".

An attribute is withheld in these four cases. Under each is what it catches.

It explains three quarters of the real differences in a summary, after allowing for the noise of few ratings
    Means, shares and counts on any scale, also from a site's fuller data.
It puts nearly no two items in another order than a summary does, over all items or within each value of a text
  attribute
    Coarse rounding, words, badges, ranks, and ranks within a town.
Its name suggests a rating, such as `score` or `rank`, and it explains 30%
    Looser relatives of the ratings. `star_rating` gets the usual test.
Its name states a summary, such as `avg_rating` or `number_of_reviews`
    Those that the cells can't show, as with a handful of items.

The first three must also be beyond chance. An attribute that is named as a plain fact, such as `price`, `town` or
`brand`, is withheld only if it is a number that explains 95% or an exact rank. A coarse column with an innocent
name can be missed under about 30 items.

A comparison screens all the ratings before it splits them, which can only remove columns. `model.fit` screens the
ratings that it is given. `mccf folds` leaves these columns out too. Segments, outcomes and text are not screened.
"""

import logging
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from itertools import product
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd

from mccf.data.ratings import Ratings

_MIN_ITEMS = 5
_MAX_LEVELS = 13  # of a rating in words. Text with more values, such as a town, is no summary
_ITEMS_PER_TERM = 6
_ENOUGH_ITEMS = 500
_ENOUGH_RATINGS = 500_000
_MIN_UNUSUAL_ITEMS = 10  # or one odd item, such as the only one with a bad review, could match by chance
_SAMPLED_PAIRS = 20_000
_MIN_EVIDENCE = 24  # of a likelihood-ratio statistic, which chance passes about once in 100,000 times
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
_verdicts: "WeakKeyDictionary[Ratings, tuple[str, dict[Any, str]]]" = WeakKeyDictionary()


@dataclass(frozen=True)
class _Summary:
    """A statistic of each item's ratings, which an attribute might be a copy of."""

    description: str
    values: np.ndarray  # NaN for an item that has none
    noise: np.ndarray  # the variance that each value has from resting on few ratings
    is_main: bool = True  # the others are many, and their noise is poorly known, so only a near copy counts


class _Regression(NamedTuple):
    """How well an attribute explains a summary."""

    is_significant: bool
    share: float  # of all the variance between items
    share_of_real: float  # a low estimate of its share of the variance that is not noise


_NO_RELATION = _Regression(False, 0, 0)


def leaky_attributes(ratings: Ratings) -> dict[Any, str]:
    """Return the names of the attributes that are made from ratings, each with the reason for that verdict."""
    attributes = ratings.item_info.drop(columns="name", errors="ignore")
    if not len(attributes.columns) or not len(ratings):
        return {}
    sample = _sample_of_items(ratings.keeping([]))
    attributes = attributes[~attributes.index.duplicated()].reindex(sample.item_ids)
    summaries = _summaries(sample)
    groupings = _groupings(attributes)
    reasons = {}
    for name, column in attributes.items():
        reasons[name] = _leak_reason(_name_as_words(name), column, summaries, groupings)
    return {name: reason for name, reason in reasons.items() if reason}


def withheld_attributes(ratings: Ratings) -> dict[Any, str]:
    """Return `leaky_attributes`, cached until the attributes change, for a page that asks on every click."""
    digest = ratings.side_digest(["attributes"])
    cached_digest, withheld = _verdicts.get(ratings, (None, {}))
    if cached_digest != digest:
        withheld = leaky_attributes(ratings)
        _verdicts[ratings] = digest, withheld
    return dict(withheld)


def without_leaks(ratings: Ratings) -> Ratings:
    """Return the ratings as a model may see them. They are these very ones if no attribute leaks."""
    return without_attributes(ratings, leaky_attributes(ratings))


def without_attributes(ratings: Ratings, names: Collection[Any]) -> Ratings:
    """Return the ratings without these attributes."""
    if not names:
        return ratings
    return replace(ratings, item_info=ratings.item_info.drop(columns=list(names)))


def leak_notice(withheld: dict[Any, str]) -> str:
    """Return a sentence on the attributes that models don't get, or "" if there are none."""
    if not withheld:
        return ""
    columns = ", ".join(f"{name} ({reason})" for name, reason in withheld.items())
    return f"Attributes that are made from ratings would give the answers away, so no model gets {columns}."


def warn_of_withheld_attributes(withheld: dict[Any, str]) -> None:
    """Log a warning that names the attributes that models don't get, if there are any."""
    if withheld:
        _log.warning("%s Filters and lists still have them.", leak_notice(withheld))


def _sample_of_items(ratings: Ratings) -> Ratings:
    """Return all the ratings of as many items as a verdict needs."""
    if len(ratings) <= _ENOUGH_RATINGS:
        return ratings
    share = max(_ENOUGH_RATINGS / len(ratings), _ENOUGH_ITEMS / ratings.n_items)
    is_chosen = np.random.default_rng(0).random(ratings.n_items) < share
    return ratings.take(is_chosen[ratings.items])


def _groupings(attributes: pd.DataFrame) -> list[np.ndarray]:
    """Return the groups of items inside which a column might be a rank: all items, and each text attribute's values."""
    groupings = [np.zeros(len(attributes), int)]
    for _, column in attributes.items():
        if column.dtype.kind == "O":
            codes, _ = pd.factorize(column.astype("str"))
            groupings.append(codes)
    return groupings


def _name_as_words(name: Any) -> str:
    """Split a column's name into lower-case words.

    >>> _name_as_words("hotel_avgRating")
    'hotel avg rating'
    """
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", str(name))
    return " ".join(re.findall(r"[^\W_]+", spaced.lower()))


def _leak_reason(name: str, column: pd.Series, summaries: list[_Summary], groupings: list[np.ndarray]) -> str:
    """Return why the column counts as made from ratings, or "" if it doesn't."""
    encodings = list(_encodings(column))
    closest = None
    closest_share = 0.0
    for cells, summary in product(encodings, summaries):
        regression = _regress(cells, summary)
        is_closer = regression.is_significant and regression.share > closest_share
        if is_closer and _follows(name, cells, summary, regression):
            closest = summary
            closest_share = regression.share
    if closest is not None:
        return f"it follows {closest.description}"

    if _NAME_OF_A_SUMMARY.search(name):
        return "by its name"

    mean_and_count = summaries[:2]
    for cells, summary, groups in product(encodings, mean_and_count, groupings):
        if _are_numbers(cells) and _is_rank_within(groups, cells, summary):
            return f"it ranks items by {summary.description}"
    return ""


def _follows(name: str, cells: np.ndarray, summary: _Summary, regression: _Regression) -> bool:
    """Tell whether a column follows a summary too closely to be a fact. Its name decides how close that is."""
    if not summary.is_main:
        return regression.share > _NEARLY_ALL or _rank_agreement(cells, summary) == 1
    if _NAME_OF_A_RATING.search(name) and not _NAME_OF_A_CLASS.search(name):
        min_share = _SHARE_UNDER_A_RATINGS_NAME
    elif _NAME_OF_A_FACT.search(name):
        return _are_numbers(cells) and regression.share > _NEARLY_ALL
    else:
        min_share = _SHARE_OF_A_SUMMARY
    # Coarse rounding loses much of the variance, but never puts two items in the wrong order.
    return regression.share_of_real > min_share or _rank_agreement(cells, summary) > _NEARLY_ALL


def _encodings(column: pd.Series) -> Iterator[np.ndarray]:
    """Yield each way to read the cells: as floats, with NaN for a blank, or as codes of levels, with -1 for a blank."""
    if column.dtype.kind in "fiub":
        numbers = column.to_numpy(float, na_value=np.nan)
        yield np.where(np.isfinite(numbers), numbers, np.nan)
        return
    texts = column.astype("str").str.strip().str.lower().replace("", None)
    codes, levels = pd.factorize(texts)
    if 2 <= len(levels) <= _MAX_LEVELS:
        yield codes

    # Numbers inside text, as in "4,5 of 5", "1,234 reviews" and "#3 of 120".
    without_separators = texts.str.replace(r"(\d)[,\s](\d{3})\b", r"\1\2", regex=True)
    parts = without_separators.str.extract(rf"{_NUMBER}(?:\D+{_NUMBER})?")
    first = pd.to_numeric(parts[0].str.replace(",", "."), errors="coerce")
    second = pd.to_numeric(parts[1].str.replace(",", "."), errors="coerce")
    ratio = first / second.where(second > 0)
    for parsed in (first, ratio):
        if 2 * parsed.count() > texts.count():
            yield parsed.to_numpy(float, na_value=np.nan)


def _are_numbers(cells: np.ndarray) -> bool:
    """Tell an encoding as numbers from one as codes of levels."""
    return cells.dtype.kind == "f"


def _summaries(ratings: Ratings) -> list[_Summary]:
    """Return every summary that an attribute might copy. The mean rating and the number of ratings come first."""
    mean = _mean_summary("the mean rating", ratings, ratings.overall)
    summaries = [mean, _count_summary("the number of ratings", ratings, ratings.items)]
    for criterion, values in zip(ratings.criteria, ratings.criteria_values.T, strict=True):
        summaries.append(_mean_summary(f"the mean rating of {criterion}", ratings, values))
    for summary in _minor_summaries(ratings, mean.values):
        if _varies_widely(summary):
            summaries.append(replace(summary, is_main=False))
    return summaries


def _minor_summaries(ratings: Ratings, item_means: np.ndarray) -> Iterator[_Summary]:
    """Yield the spread, the median and the extremes of each item's ratings, and the share and count of each level."""
    overall = ratings.overall
    deviations = overall - item_means[ratings.items]
    yield _mean_summary("the spread of the ratings", ratings, deviations**2)
    statistics = pd.Series(overall).groupby(ratings.items).agg(["median", "min", "max"])
    for name, values in statistics.items():
        yield _Summary(f"the {name} rating", values.to_numpy(), np.zeros(ratings.n_items))

    levels = np.sort(pd.unique(overall))
    if len(levels) > _MAX_LEVELS:
        shares = np.arange(_MAX_LEVELS) / _MAX_LEVELS
        levels = np.unique(np.quantile(overall, shares, method="lower"))
    for level in levels:
        is_level = overall == level
        yield _mean_summary(f"the share of ratings of {level:g} or more", ratings, overall >= level)
        yield _mean_summary(f"the share of ratings of {level:g}", ratings, is_level)
        yield _count_summary(f"the number of ratings of {level:g}", ratings, ratings.items[is_level])


def _varies_widely(summary: _Summary) -> bool:
    _, counts = np.unique(summary.values, return_counts=True)
    return counts.sum() - counts.max() >= _MIN_UNUSUAL_ITEMS


def _mean_summary(description: str, ratings: Ratings, values: np.ndarray) -> _Summary:
    """Return each item's mean of these values, with its squared standard error as the noise."""
    is_rated = ~np.isnan(values)
    items = ratings.items[is_rated]
    values = values[is_rated].astype(float)
    counts = np.bincount(items, minlength=ratings.n_items)
    divisors = np.where(counts > 0, counts, np.nan)
    means = np.bincount(items, values, ratings.n_items) / divisors
    degrees_of_freedom = max(len(values) - np.count_nonzero(counts), 1)
    variance_within_items = np.sum((values - means[items]) ** 2) / degrees_of_freedom
    return _Summary(description, means, variance_within_items / divisors)


def _count_summary(description: str, ratings: Ratings, items: np.ndarray) -> _Summary:
    """Return how often each item occurs in `items`, in logs so that a few huge items don't decide."""
    counts = np.bincount(items, minlength=ratings.n_items)
    poisson_noise = np.mean(counts / (counts + 2) ** 2)  # roughly, for the log of a Poisson count
    return _Summary(description, np.log1p(counts), np.full(ratings.n_items, poisson_noise))


def _both_known(cells: np.ndarray, summary: _Summary) -> np.ndarray:
    is_filled = ~np.isnan(cells) if _are_numbers(cells) else cells >= 0
    return is_filled & ~np.isnan(summary.values)


def _regress(cells: np.ndarray, summary: _Summary) -> _Regression:
    """Regress the summary on the column by weighted least squares, in which a noisier item counts for less."""
    is_known = _both_known(cells, summary)
    values = summary.values[is_known]
    if len(values) < _MIN_ITEMS or np.ptp(values) < 1e-9:
        return _NO_RELATION
    noise = summary.noise[is_known]
    real_variance = max(values.var() - noise.mean(), 0.1 * values.var())
    weights = 1 / (noise + real_variance)
    root_weights = np.sqrt(weights)
    design = _design_matrix(cells[is_known]) * root_weights[:, None]
    target = (values - np.average(values, weights=weights)) * root_weights
    coefficients, _, n_terms, _ = np.linalg.lstsq(design, target, rcond=1e-9)
    degrees_of_freedom = len(values) - n_terms
    if n_terms < 2 or degrees_of_freedom < 3:
        return _NO_RELATION

    total_variance = target @ target / (len(values) - 1)
    residuals = target - design @ coefficients
    residual_variance = max(np.sum(residuals**2) / degrees_of_freedom, 1e-12 * total_variance)
    explained = max(total_variance - residual_variance, 0)
    margin = 2 * residual_variance * np.sqrt(2 / degrees_of_freedom)  # two standard errors
    unexplained = max(residual_variance - np.mean(weights * noise), 0) + margin
    evidence = degrees_of_freedom * np.log(total_variance / residual_variance)
    return _Regression(
        is_significant=bool(evidence > _MIN_EVIDENCE + n_terms),
        share=explained / total_variance,
        share_of_real=explained / (explained + unexplained),
    )


def _design_matrix(cells: np.ndarray) -> np.ndarray:
    """Return a one-hot column for each level, or for numbers the terms of a curve, fewer if there are few items."""
    if not _are_numbers(cells):
        return (cells[:, None] == np.unique(cells)).astype(float)
    scaled = (cells - cells.min()) / (np.ptp(cells) or 1)
    quantiles = pd.Series(cells).rank(pct=True).to_numpy()
    terms = [np.ones(len(cells)), scaled, np.sqrt(scaled), quantiles, quantiles**2, quantiles**3]
    n_terms = 2 + len(cells) // _ITEMS_PER_TERM
    return np.column_stack(terms[:n_terms])


def _rank_agreement(cells: np.ndarray, summary: _Summary) -> float:
    """Return the size of Goodman and Kruskal's gamma on a sample of pairs. It is 1 if no pair is out of order."""
    is_known = _both_known(cells, summary)
    cells = cells[is_known]
    values = summary.values[is_known]
    if not _are_numbers(cells):
        cells = pd.Series(values).groupby(cells).transform("mean").to_numpy()
    first, second = np.random.default_rng(0).integers(len(values), size=(2, _SAMPLED_PAIRS))
    cell_order = np.sign(cells[first] - cells[second])
    value_order = np.sign(np.round(values[first] - values[second], 9))
    agreement = cell_order * value_order
    return abs(agreement.sum()) / max(np.count_nonzero(agreement), 1)


def _is_rank_within(groups: np.ndarray, cells: np.ndarray, summary: _Summary) -> bool:
    """Tell whether the column is a rank inside each group, such as a hotel's in its town."""
    is_known = _both_known(cells, summary) & (groups >= 0)
    frame = pd.DataFrame({"group": groups, "cell": cells, "value": summary.values})[is_known]
    if not (frame["cell"] % 1 == 0).all():
        return False
    ordered = frame.sort_values(["group", "cell"], kind="stable")
    changes = ordered.diff().round(9)
    is_step = (changes["group"] == 0) & (changes["value"] != 0)
    directions = np.sign(changes["value"] * changes["cell"])[is_step]
    # By chance, a group's n items are in order once in n! times.
    places_in_group = ordered[is_step].groupby("group").cumcount() + 2
    evidence = 2 * np.log(places_in_group).sum()
    return bool(evidence > _MIN_EVIDENCE and abs(directions.mean()) > _NEARLY_ALL)
