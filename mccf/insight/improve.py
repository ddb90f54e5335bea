"""What to improve: each criterion's score against peers', and its importance to the overall rating.

It needs no user ids and no model. Importance is Johnson's relative weight (Multivariate Behavioral
Research 35, 2000), which shares out the explained variance and stays stable when criteria are correlated.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from mccf.data.about import criterion_label
from mccf.data.attributes import Where, find_name, item_table, matching
from mccf.data.datasets.catalogue import read_ratings
from mccf.data.ids import as_text
from mccf.data.ratings import Ratings
from mccf.errors import MccfError, counted, listing
from mccf.evaluation.significance import student

FEWEST_REVIEWS = 10
_REVIEWS_PER_CRITERION = 10  # for importances of its own
_RESAMPLES = 400
_BUCKETS = 400
_IMPORTANCE = ["importance", "importance_low", "importance_high"]
_NO_OVERALL = "There are no importances, since they measure a link to the overall rating, and this data has none."


@dataclass(frozen=True, eq=False)
class Improvement:
    """`table` has a row a criterion, the most urgent first. Its intervals hold 95%."""

    subject: str
    reviews: int
    table: pd.DataFrame
    over_time: pd.DataFrame  # a row a period, a column a criterion
    advice: str
    notes: list[str]
    has_overall: bool = True  # without it there are no importances, and the scores alone give the order


def improve(ratings: Any, item: Any = None, where: Where | None = None, peers: str | None = None) -> Improvement:
    """Which criterion to fix first: the one that lags its peers most, weighted by its importance to the overall rating.

    Importance is an association, not a cause. No model is trained. Data with no overall rating has no importances,
    so the criterion that lags most comes first.

    Parameters
    ----------
    ratings
        `Ratings`, or anything that `read_ratings` takes.
    item
        One item, by id or name. With neither this nor `where`, the subject is all the data.
    where
        Filters on item attributes. The items that pass are the subject.
    peers
        An item attribute, such as a town or a postcode. Peers are the other items that share it, or by default
        all the other items.

    Returns
    -------
    Improvement
        `advice` is the answer in a sentence. `table` has a row a criterion, the most urgent first, with its score,
        its peers' and its importance. `over_time` has the scores by period.

    Raises
    ------
    MccfError
        If the data has no criteria, an attribute is unknown, no item matches, or `item` names several.

    Examples
    --------
    >>> improve("demo", "h001").table.columns.tolist()[:3]
    ['criterion', 'score', 'score_low']
    """
    ratings = read_ratings(ratings)
    if np.isnan(ratings.criteria_values).all():
        raise MccfError("Finding what to improve needs criteria ratings, and this data has none.")
    items = item_table(ratings)
    subject, chosen = _subject(ratings, items, item, where)
    others = ~chosen
    if peers is not None:
        attribute = items[find_name("item attribute", peers, list(items.columns))]
        others &= attribute.isin(attribute[chosen].dropna()).to_numpy()
    own = np.flatnonzero(chosen[ratings.items])

    table = _scores(ratings, own, others[ratings.items])
    enough = int((~np.isnan(ratings.criteria_values[own])).any(axis=1).sum())
    table[_IMPORTANCE], notes = _importances_or_reason(ratings, own, enough)

    low, high = np.transpose(ratings.criteria_scales)
    behind = (table["peers"] - table["score"]) / (high - low)
    is_known = table["reviews"] >= FEWEST_REVIEWS
    lags = bool((behind > 0).any())
    room = behind if lags else (high - table["score"]) / (high - low)
    weight = table["importance"] if ratings.has_overall else 1
    table["priority"] = (weight * room).where(is_known)
    table = table.sort_values("priority", ascending=False, kind="stable", ignore_index=True)
    advice = _advice(subject, enough, table.iloc[0], lags, ratings.has_overall)
    return Improvement(subject, len(own), table, _over_time(ratings, own), advice, notes, ratings.has_overall)


def _importances_or_reason(ratings: Ratings, own: np.ndarray, reviews: int) -> tuple[np.ndarray, list[str]]:
    """A row a criterion, and a note if the importances are absent or are not the subject's own."""
    unknown = np.full((len(ratings.criteria), len(_IMPORTANCE)), np.nan)
    if not ratings.has_overall:
        return unknown, [_NO_OVERALL]
    basis = own
    notes = []
    if reviews < _REVIEWS_PER_CRITERION * len(ratings.criteria) and len(own) < len(ratings):
        basis = np.arange(len(ratings))
        notes.append(
            f"{reviews:,} reviews are too few for importances of its own, "
            f"so these are from all {len(ratings):,} reviews."
        )
    if len(basis) < FEWEST_REVIEWS:
        return unknown, notes
    return _importances(ratings, basis).T, notes


def peer_attributes(items: pd.DataFrame) -> list[str]:
    """The columns of an `item_table` that can group items: text, and whole numbers that recur, as postcodes do."""

    def can_group(values: pd.Series) -> bool:
        return values.dtype.kind != "f" or bool((values % 1 == 0).all() and values.duplicated().any())

    return [name for name in items.columns[1:] if can_group(items[name].dropna())]


def _subject(ratings: Ratings, items: pd.DataFrame, item: Any, where: Where | None) -> tuple[str, np.ndarray]:
    noun = ratings.about.item_noun
    chosen = matching(items, where)
    if item is None:
        if not chosen.any():
            raise MccfError(f"No {noun} passes these filters.")
        return (f"this group of {chosen.sum():,} {noun}s" if where else ratings.about.title), chosen
    named = np.asarray(ratings.item_ids == as_text(item))
    if not named.any():
        named = matching(items, {"name": as_text(item)})
    named = named & chosen
    if not named.any():
        raise MccfError(f"No {noun} has the id or name {as_text(item)!r}.")
    if named.sum() > 1:
        raise MccfError(
            f"{counted(named.sum(), noun)} have the id or name {as_text(item)!r}. "
            f"Give one of these ids: {listing(ratings.item_ids[named], most=8)}."
        )
    return items["name"][named].iloc[0], named


def _scores(ratings: Ratings, own: np.ndarray, peers: np.ndarray) -> pd.DataFrame:
    mine, theirs = (pd.DataFrame(ratings.criteria_values[rows]) for rows in (own, peers))
    _, reach = student(np.zeros(mine.shape[1]), mine.count().to_numpy() - 1.0)
    score = mine.mean()
    error = mine.sem()
    low, high = np.transpose(ratings.criteria_scales)
    columns = {
        "criterion": ratings.criteria,
        "score": score,
        "score_low": np.maximum(score - reach * error, low),
        "score_high": np.minimum(score + reach * error, high),
    }
    return pd.DataFrame(columns | {"peers": theirs.mean(), "reviews": mine.count()})


def _importances(ratings: Ratings, rows: np.ndarray) -> np.ndarray:
    """Each criterion's share, and its bootstrap interval. Rows are resampled in buckets that keep a user together."""
    values = np.column_stack([ratings.overall[rows], ratings.criteria_values[rows]])
    random = np.random.default_rng(0)
    users = np.unique(ratings.users[rows], return_inverse=True)[1]
    bucket = (random.permutation(users.max() + 1) % _BUCKETS)[users]
    order = np.argsort(bucket, kind="stable")
    moments = np.array([_moments(values[part]) for part in np.split(order, np.flatnonzero(np.diff(bucket[order])) + 1)])
    draws = random.multinomial(len(moments), np.full(len(moments), 1 / len(moments)), _RESAMPLES)
    shares = relative_weights(_correlations(np.tensordot(np.vstack([np.ones(len(moments)), draws]), moments, 1)))
    return np.vstack([shares[0], np.quantile(shares[1:], [0.025, 0.975], axis=0)])


def _moments(values: np.ndarray) -> np.ndarray:
    """For each pair of columns, over the rows that have both: the count, sum, sum of squares and of products."""
    rated = (~np.isnan(values)).astype(float)
    filled = np.nan_to_num(values)
    return np.array([rated.T @ rated, filled.T @ rated, (filled**2).T @ rated, filled.T @ filled])


def _correlations(moments: np.ndarray) -> np.ndarray:
    count, total, squares, products = np.moveaxis(moments, -3, 0)
    spread = np.maximum(count * squares - total**2, 0)
    norm = np.sqrt(spread * spread.swapaxes(-1, -2))
    found = np.where(
        norm > 1e-6 * count**2, (count * products - total * total.swapaxes(-1, -2)) / np.maximum(norm, 1e-300), 0
    )
    return np.where(np.eye(found.shape[-1]), 1, found)


def relative_weights(correlations: np.ndarray) -> np.ndarray:
    """Shares that sum to 1, from correlation matrices whose first variable is the outcome."""
    values, vectors = np.linalg.eigh(correlations[..., 1:, 1:])
    root = np.sqrt(np.maximum(values, 1e-3))[..., None, :]  # pairwise correlations can be singular, or slightly worse
    loadings = (vectors * root) @ vectors.swapaxes(-1, -2)
    inverse = (vectors / root) @ vectors.swapaxes(-1, -2)
    weights = (loadings**2 @ (inverse @ correlations[..., 1:, :1]) ** 2)[..., 0]
    return weights / np.maximum(weights.sum(axis=-1, keepdims=True), 1e-12)


def _over_time(ratings: Ratings, rows: np.ndarray) -> pd.DataFrame:
    """Means by month, quarter or year: the finest that leaves enough reviews in each."""
    if ratings.times is None or np.isnat(ratings.times[rows]).all():
        return pd.DataFrame()
    values = pd.DataFrame(ratings.criteria_values[rows], columns=ratings.criteria)
    times = pd.DatetimeIndex(ratings.times[rows])
    for length in "MQY":
        periods = values.groupby(times.to_period(length))
        if len(periods) <= 24 and periods.size().median() >= 2 * FEWEST_REVIEWS:
            break
    means = periods.mean().where(periods.count() >= FEWEST_REVIEWS / 2).dropna(how="all")
    return means.set_axis(means.index.astype(str))


def _advice(subject: str, reviews: int, first: pd.Series, lags: bool, has_overall: bool) -> str:
    if reviews < FEWEST_REVIEWS or np.isnan(first["priority"]):
        return (
            f"With {counted(reviews, 'review')} that rate criteria, "
            f"there are too few to say what {subject} should fix first. It takes {FEWEST_REVIEWS} for a criterion."
        )
    if not has_overall:
        return _advice_from_scores(subject, first, lags)
    if first["priority"] <= 0:
        return (
            f"Nothing stands out for {subject} to fix: no criterion that goes with the overall rating has room to rise."
        )
    if lags:
        standing = _against_peers(first)
    else:
        standing = f"at {first['score']:.2f} it has the most room to rise for its importance"
    return (
        f"For {subject}, look at {criterion_label(first['criterion'])} first: {standing}, "
        f"and it carries {first['importance']:.0%} "
        "of the criteria's link to the overall rating. That is an association, not a cause."
    )


def _advice_from_scores(subject: str, first: pd.Series, lags: bool) -> str:
    criterion = criterion_label(first["criterion"])
    if first["priority"] <= 0:
        return f"Nothing stands out for {subject} to fix from its scores alone."
    if lags:
        return f"For {subject}, {criterion} lags most: {_against_peers(first)}."
    return f"For {subject}, {criterion} has the most room to rise: it scores {first['score']:.2f}."


def _against_peers(first: pd.Series) -> str:
    doubt = ", a gap that may be chance" if first["score_high"] >= first["peers"] else ""
    return f"it scores {first['score']:.2f} against its peers' {first['peers']:.2f}{doubt}"
