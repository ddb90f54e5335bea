"""Bring a fitted model up to date with ratings that came after its fit."""

import copy
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from mccf.data.ids import as_text
from mccf.data.order import criteria_order
from mccf.data.overall import check_overall
from mccf.data.ratings import Ratings
from mccf.errors import MccfError, listing
from mccf.models.leaks import without_leaks
from mccf.models.scoring import AnyModel
from mccf.models.trainset import LaterRatings, Trainset

if TYPE_CHECKING:
    from mccf.models.base import Model


def updated(model: AnyModel, ratings: Ratings) -> AnyModel:
    check_overall(ratings, "An update")
    before = model.trainset
    ratings = _on_the_same_scales(_with_its_criteria(ratings, before), before)
    previous = before.item_codes(ratings.item_ids)
    if (previous < 0).all():
        raise MccfError(f"This model was not fitted on {ratings.about.name}: it knows none of its items.")
    newer = copy.copy(model)
    if not model.takes_new_ratings:
        later = _later_ratings(before, ratings, previous)
        removed = np.setdiff1d(np.arange(before.n_items), previous)
        is_unchanged = later == before.rated_since and np.array_equal(removed, before.removed_items)
        if is_unchanged or _is_only_a_part(before, ratings):
            return model
        newer._trainset = replace(before, rated_since=later, removed_items=removed)
        return newer

    ratings = _with_its_attributes(ratings.keeping(model.reads), before)
    now = trainset_for(model, ratings)
    if now.holds_the_same_as(before) or _is_only_a_part(before, ratings):
        return model
    if before.attributes is None and ratings.item_info.empty and model._uses_attributes:
        if before.digest.startswith(ratings.digest):
            return model
        raise MccfError(
            f"This {model} model uses item attributes, which the release that saved it did not store. "
            "Give the items file in `items=` for this update."
        )
    newer._trainset = now
    newer.arrays = model.arrays | newer._update(ratings.with_criteria(criteria_order(ratings.criteria)), previous)
    newer._rebuild()
    return newer


def trainset_for(model: "Model", ratings: Ratings) -> Trainset:
    """With what `update` needs: a digest that tells whether anything has changed, and the attributes."""
    if not model.takes_new_ratings:
        return Trainset.of(ratings)
    digest = ratings.digest + ratings.side_digest(model.reads)
    attributes = ratings.item_info.copy() if "attributes" in model.reads else None
    return replace(Trainset.of(ratings), digest=digest, attributes=attributes)


def _with_its_attributes(ratings: Ratings, trainset: Trainset) -> Ratings:
    """The attributes of the fit and no others. A column or an item that the ratings don't describe stays as it was."""
    earlier = trainset.attributes
    if earlier is None:
        return without_leaks(ratings)
    given = ratings.item_info
    given = given.loc[:, given.columns.isin(earlier.columns)]
    if given.empty:
        return replace(ratings, item_info=earlier)
    items = earlier.index.append(given.index.difference(earlier.index))
    columns = {}
    for name, column in earlier.items():
        if name in given:
            kept = column[~column.index.isin(given.index)]
            column = pd.concat([kept, given[name]]) if len(kept) else given[name]
        columns[name] = column.reindex(items)
    return replace(ratings, item_info=pd.DataFrame(columns))


def added_and_gone(trainset: Trainset, ratings: Ratings) -> tuple[int, int]:
    """How many of the ratings the model lacks, and how many of its own they lack. A repeated rating counts."""
    old_pairs, old_counts = np.unique(trainset.pair_keys(), return_counts=True)
    pairs, counts = np.unique(trainset.pair_keys_of(ratings), return_counts=True)
    _, in_old, in_new = np.intersect1d(old_pairs, pairs, assume_unique=True, return_indices=True)
    shared = int(np.minimum(old_counts[in_old], counts[in_new]).sum())
    return len(ratings) - shared, len(trainset.rated_items) - shared


def _is_only_a_part(trainset: Trainset, ratings: Ratings) -> bool:
    """Whether an update would forget most of what the model knows. If it would also bring news, it is refused."""
    added, gone = added_and_gone(trainset, ratings)
    known = len(trainset.rated_items)
    if gone <= known / 2:
        return False
    if added:
        raise MccfError(
            f"{ratings.about.name} lacks {gone:,} of the {known:,} ratings that this model knows. "
            "Give all the ratings as they now stand, the old with the new."
        )
    return True


def _with_its_criteria(ratings: Ratings, trainset: Trainset) -> Ratings:
    """In the model's order and spelling. Names that 0.2.0 stored keep their no-break spaces, which decide the order."""
    if ratings.criteria == trainset.criteria:
        return ratings
    given = [as_text(name) for name in ratings.criteria]
    wanted = [as_text(name) for name in trainset.criteria]
    if sorted(given) != sorted(wanted):
        raise MccfError(
            f"This model was fitted on other criteria ({listing(trainset.criteria) or 'none'}) than these ratings "
            f"have ({listing(ratings.criteria) or 'none'}). Fit it again."
        )
    return replace(ratings.with_criteria([given.index(name) for name in wanted]), criteria=trainset.criteria)


def _on_the_same_scales(ratings: Ratings, trainset: Trainset) -> Ratings:
    """A scale is guessed from a file's ratings, so a later file may get another. The model's own holds."""
    if (ratings.scale, ratings.criteria_scales) == (trainset.scale, trainset.criteria_scales):
        return ratings
    names = ["overall", *trainset.criteria]
    columns = [ratings.overall, *ratings.criteria_values.T]
    for name, values, scale in zip(names, columns, [trainset.scale, *trainset.criteria_scales], strict=True):
        if ((values < scale.low) | (values > scale.high)).any():
            raise MccfError(f"Some {name} ratings lie outside this model's scale of {scale}. Fit it again.")
    return replace(ratings, scale=trainset.scale, criteria_scales=trainset.criteria_scales)


def _later_ratings(trainset: Trainset, ratings: Ratings, previous: np.ndarray) -> LaterRatings | None:
    """Who has rated which of the model's items since the fit."""
    items = previous[ratings.items]
    trained = np.isin(trainset.pair_keys_of(ratings), trainset.pair_keys())
    rows = np.flatnonzero((items >= 0) & ~trained)
    if not len(rows):
        return None
    people, counts = np.unique(ratings.users[rows], return_counts=True)
    return LaterRatings(ratings.user_ids.take(people), np.append(0, counts.cumsum()), items[rows])
