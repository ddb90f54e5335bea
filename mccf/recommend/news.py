"""Bring a model up to date with the ratings that its lists are made from, and say what that did."""

import numpy as np

from mccf.data.ratings import Ratings
from mccf.errors import MccfError, counted
from mccf.models.base import Model
from mccf.models.trainset import Trainset


def up_to_date(model: Model, ratings: Ratings) -> tuple[Model, str]:
    """The model, and a line on what it took in, which is empty if nothing has changed."""
    newer = model.update(ratings)
    if newer is model:
        return model, ""
    before = model.trainset
    about = ratings.about
    added = _added_ratings(before, ratings)
    if not model.takes_new_ratings:
        return newer, (
            f"{model} can't learn from the {counted(added, 'new rating')} without a refit. "
            f"It only leaves out the {about.item_noun}s that people have rated since."
        )
    gone = len(before.rated_items) - (len(ratings) - added)
    if gone > len(before.rated_items) / 2:
        # These are a part of the ratings, and an update would forget the rest.
        if added:
            raise MccfError(
                f"{about.name} lacks {gone:,} of the {len(before.rated_items):,} ratings that this model knows. "
                "Give all the ratings as they now stand, the old with the new."
            )
        return model, ""
    new = {
        "new rating": added,
        f"new {about.user_noun}": len(ratings.user_ids.difference(before.user_ids)),
        f"new {about.item_noun}": len(ratings.item_ids.difference(before.item_ids)),
        "removal": gone,
    }
    changes = [counted(count, noun) for noun, count in new.items() if count > 0]
    return newer, f"{model} took in {', '.join(changes) or 'changed ratings or attributes'}, without a refit."


def _added_ratings(trainset: Trainset, ratings: Ratings) -> int:
    """How many of the ratings are not among the model's. A further one of the same item by the same user counts."""
    old_pairs, old_counts = np.unique(trainset.pair_keys(), return_counts=True)
    pairs, counts = np.unique(trainset.pair_keys_of(ratings), return_counts=True)
    _, in_old, in_new = np.intersect1d(old_pairs, pairs, assume_unique=True, return_indices=True)
    return len(ratings) - int(np.minimum(old_counts[in_old], counts[in_new]).sum())
