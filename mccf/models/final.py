"""What a final model has beyond a fold's: a record of its fit, the ratings that it knows, and the unrated items."""

import copy
from dataclasses import replace
from datetime import UTC, datetime
from functools import cache
from importlib.metadata import version
from typing import Any

import numpy as np

from mccf.data.ratings import Ratings
from mccf.data.spec import DataSpec
from mccf.errors import MccfError
from mccf.models.estimator import AnyModel, Estimator


def record_of(event: str, ratings: Ratings) -> dict[str, Any]:
    """Return the entries of a provenance for a fit or an update: when, by which release, and on what."""
    record = {
        event: datetime.now(UTC).isoformat(timespec="seconds"),
        "version": _release(),
        "data": ratings.about.name,
        "digest": ratings.digest,
        "ratings": len(ratings),
        "users": ratings.n_users,
        "items": ratings.n_items,
    }
    return record if event == "fitted" else {event: record.pop(event), "last_update": record}


@cache
def _release() -> str:
    return version("mccf")


def as_final(model: AnyModel, ratings: Ratings) -> AnyModel:
    """Return a copy that knows these ratings, and lists the items that only have attributes, if its method can."""
    final = copy.copy(model)
    final._data = to_keep(ratings)
    trainset = model.trainset
    if trainset.attributes is None or ratings.about.min_ratings > 1 or trainset.n_items != ratings.n_items:
        return final
    unrated = trainset.attributes.index.difference(trainset.item_ids).difference(trainset.retired_ids).astype("str")
    if not len(unrated):
        return final
    item_ids = trainset.item_ids.append(unrated)
    changes = model._with_unrated_items(
        replace(ratings, item_ids=item_ids, item_info=trainset.attributes), ratings.n_items
    )
    if changes is not None:
        final._trainset = replace(
            trainset, item_ids=item_ids, item_counts=np.pad(trainset.item_counts, (0, len(unrated)))
        )
        final.arrays = model.arrays | changes
        final._rebuild()
    return final


def to_keep(ratings: Ratings) -> Ratings:
    """Return what a model keeps of its ratings. Notes on the reading are dropped, since they may quote rows."""
    about = replace(ratings.about, notes=[], set_aside={})
    kept = ratings.keeping(["attributes"])
    return replace(kept, about=about, held_out=None, spec=DataSpec(), item_info=kept.item_info.copy())


def known_ratings(model: Estimator) -> Ratings:
    """Return the ratings that a model was fitted on, with all that it has taken in since."""
    if model.trainset and model._data is None:
        raise MccfError(
            "This model's file doesn't hold its ratings, since an earlier release saved it.",
            "Give all the ratings once, and save it again.",
        )
    assert model._data is not None
    return model._data
