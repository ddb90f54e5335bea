"""Bring a fitted model up to date with ratings that came after its fit."""

import copy
from dataclasses import replace

import numpy as np
import pandas as pd

from mccf.data.ids import as_text
from mccf.data.order import criteria_order
from mccf.data.overall import check_overall
from mccf.data.ratings import Ratings
from mccf.data.reshape import later_attributes
from mccf.errors import MccfError, listing
from mccf.messages import Text
from mccf.models.estimator import AnyModel, Estimator
from mccf.models.final import as_final, record_of, to_keep
from mccf.models.leaks import without_leaks
from mccf.models.trainset import COLD, ItemsByUser, Trainset


def updated(model: AnyModel, ratings: Ratings, is_whole: bool = False) -> AnyModel:
    """Return the model that `Model.update` describes, from all the ratings as they now stand.

    Unless they are known to be `is_whole`, ratings that lack most of the model's are taken for a mere part.
    """
    check_overall(ratings, "An update")
    ratings = _with_model_criteria(ratings, model.trainset)
    ratings = _on_model_scales(ratings, model.trainset)
    old_codes = model.trainset.item_codes(ratings.item_ids)
    if (old_codes == COLD).all():
        raise MccfError(f"This model was not fitted on {ratings.about.name}: it knows none of its items.")
    if not is_whole and _is_small_subset(model.trainset, ratings):
        return model
    new_model = (_learn_changes if model.takes_new_ratings else _record_changes)(model, ratings, old_codes)

    known = model._data
    if known is not None:
        ratings = replace(ratings, item_info=later_attributes(known, ratings))
    if new_model is model and known is None:
        model._data = to_keep(ratings)  # which changes none of its answers
    if new_model is model and (known is None or _have_same_rows(known, ratings)):
        return model
    new_model = as_final(new_model, ratings)
    new_model.provenance = model.provenance | record_of("updated", ratings)
    return new_model


def _have_same_rows(known: Ratings, ratings: Ratings) -> bool:
    return known.digest == replace(ratings, held_out=None).digest


def trainset_for(model: Estimator, ratings: Ratings) -> Trainset:
    """Return the trainset of a fit. A model that can be updated also keeps a digest and the attributes."""
    trainset = Trainset.of(ratings)
    if "segments" in model.reads:
        segments = {str(name): pd.Categorical(values).categories for name, values in ratings.segments.items()}
        trainset = replace(trainset, segments={name: list(map(str, values)) for name, values in segments.items()})
    if not model.takes_new_ratings:
        return trainset
    digest = ratings.digest + ratings.side_digest(model.reads)
    attributes = ratings.item_info.copy() if "attributes" in model.reads else None
    return replace(trainset, digest=digest, attributes=attributes)


def added_and_gone(trainset: Trainset, ratings: Ratings) -> tuple[int, int]:
    """Count the ratings that are new to the trainset, and those of its own that are gone. Repeats count."""
    old_pairs, old_counts = np.unique(trainset.pair_keys(), return_counts=True)
    new_pairs, new_counts = np.unique(trainset.pair_keys_of(ratings), return_counts=True)
    _, in_old, in_new = np.intersect1d(old_pairs, new_pairs, assume_unique=True, return_indices=True)
    shared = int(np.minimum(old_counts[in_old], new_counts[in_new]).sum())
    return len(ratings) - shared, len(trainset.rated_items) - shared


def _learn_changes(model: AnyModel, ratings: Ratings, old_codes: np.ndarray) -> AnyModel:
    """Update a model that can learn from new ratings."""
    old_trainset = model.trainset
    ratings = _with_model_attributes(ratings.keeping(model.reads), old_trainset)
    new_trainset = trainset_for(model, ratings)
    if new_trainset.has_same_data(old_trainset):
        return model
    if old_trainset.attributes is None and ratings.item_info.empty and model._uses_attributes:
        if old_trainset.digest.startswith(ratings.digest):  # the same ratings, only without their attributes
            return model
        raise MccfError(
            f"This {model} model uses item attributes, which the release that saved it did not store.",
            Text("Give the items file in {items} for this update."),
        )

    was_rated = old_trainset.item_counts > 0
    retired = old_trainset.item_ids[was_rated].union(old_trainset.retired_ids).difference(ratings.item_ids)
    old_codes = np.where(was_rated[old_codes], old_codes, COLD)
    new_model = copy.copy(model)
    new_model._trainset = replace(new_trainset, segments=old_trainset.segments, retired_ids=retired.tolist())
    sorted_ratings = ratings.with_criteria(criteria_order(ratings.criteria))
    new_model.arrays = model.arrays | new_model._update(sorted_ratings, old_codes)
    new_model._rebuild()
    return new_model


def _record_changes(model: AnyModel, ratings: Ratings, old_codes: np.ndarray) -> AnyModel:
    """Update a model that can't learn from new ratings, by recording what its lists must leave out."""
    is_kept = np.zeros(len(model.trainset.user_ids) + 1, bool)  # the last entry takes the cold users
    is_kept[model.trainset.user_codes(ratings.user_ids)] = True
    if not is_kept[:-1].all():
        if not model._is_built_in:  # only its own code knows what it has kept of those who have gone
            return copy.deepcopy(model).fit(ratings)  # type: ignore[attr-defined]
        model = without_users(model, is_kept[:-1])
    trainset = model.trainset
    rated_since = _later_ratings(trainset, ratings, old_codes)
    removed_items = np.setdiff1d(np.arange(trainset.n_items), old_codes)
    is_unchanged = rated_since == trainset.rated_since and np.array_equal(removed_items, trainset.removed_items)
    if is_unchanged:
        return model
    new_model = copy.copy(model)
    new_model._trainset = replace(trainset, rated_since=rated_since, removed_items=removed_items)
    return new_model


def without_users(model: AnyModel, is_kept: np.ndarray) -> AnyModel:
    """Return a copy of a built-in model with only the users in a mask. Its answers for those stay the same."""
    smaller = copy.copy(model)
    smaller.arrays = model.arrays | model._without_users(is_kept)
    smaller._trainset = model.trainset.without_users(is_kept)
    smaller._data = None
    smaller._rebuild()
    return smaller


def _later_ratings(trainset: Trainset, ratings: Ratings, old_codes: np.ndarray) -> ItemsByUser | None:
    """Return who has rated which of the model's items since the fit, or None if nobody has."""
    items = old_codes[ratings.items]
    was_in_training = np.isin(trainset.pair_keys_of(ratings), trainset.pair_keys())
    rows = np.flatnonzero((items != COLD) & ~was_in_training)
    if not len(rows):
        return None
    users, counts = np.unique(ratings.users[rows], return_counts=True)
    starts = np.append(0, counts.cumsum())
    return ItemsByUser(ratings.user_ids.take(users), starts, items[rows])


def _is_small_subset(trainset: Trainset, ratings: Ratings) -> bool:
    """Tell whether the ratings lack most of the trainset's. Refuse them if they also hold new ones."""
    if ratings.user_ids.equals(trainset.user_ids) and np.array_equal(ratings.items, trainset.rated_items):
        return False
    n_added, n_gone = added_and_gone(trainset, ratings)
    n_known = len(trainset.rated_items)
    if n_gone <= n_known / 2:
        return False
    if n_added:
        raise MccfError(
            f"{ratings.about.name} lacks {n_gone:,} of the {n_known:,} ratings that this model knows.",
            "Give all the ratings as they now stand, or add the new ones with `add` or `mccf update`.",
        )
    return True


def _with_model_criteria(ratings: Ratings, trainset: Trainset) -> Ratings:
    """Give the criteria the model's order and its exact names, whose spaces may differ and decide the sort order."""
    if ratings.criteria == trainset.criteria:
        return ratings
    given = [as_text(name) for name in ratings.criteria]
    wanted = [as_text(name) for name in trainset.criteria]
    if sorted(given) != sorted(wanted):
        raise MccfError(
            f"This model was fitted on other criteria ({listing(trainset.criteria) or 'none'}) than these ratings "
            f"have ({listing(ratings.criteria) or 'none'}).",
            "Fit it again.",
        )
    columns = [given.index(name) for name in wanted]
    return replace(ratings.with_criteria(columns), criteria=trainset.criteria)


def _on_model_scales(ratings: Ratings, trainset: Trainset) -> Ratings:
    """Give the ratings the model's scales. A scale is guessed from a file's values, so a later file may get another."""
    if ratings.scale == trainset.scale and ratings.criteria_scales == trainset.criteria_scales:
        return ratings
    names = ["overall", *trainset.criteria]
    columns = [ratings.overall, *ratings.criteria_values.T]
    scales = [trainset.scale, *trainset.criteria_scales]
    for name, values, scale in zip(names, columns, scales, strict=True):
        is_outside = (values < scale.low) | (values > scale.high)
        if is_outside.any():
            raise MccfError(f"Some {name} ratings lie outside this model's scale of {scale}.", "Fit it again.")
    return replace(ratings, scale=trainset.scale, criteria_scales=trainset.criteria_scales)


def _with_model_attributes(ratings: Ratings, trainset: Trainset) -> Ratings:
    """Give the ratings the attributes of the fit and no others. Cells that the ratings lack keep their old values."""
    old = trainset.attributes
    if old is None:
        return without_leaks(ratings)
    new = ratings.item_info.loc[:, ratings.item_info.columns.isin(old.columns)]
    if new.empty:
        return replace(ratings, item_info=old)

    item_ids = old.index.append(new.index.difference(old.index))
    columns = {}
    for name, column in old.items():
        if name in new:
            unchanged = column[~column.index.isin(new.index)]
            column = pd.concat([unchanged, new[name]]) if len(unchanged) else new[name]
        columns[name] = column.reindex(item_ids)
    return replace(ratings, item_info=pd.DataFrame(columns))
