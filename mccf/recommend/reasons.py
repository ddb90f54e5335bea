"""Why an item is on a list, computed from the model."""

from dataclasses import replace

import numpy as np
import pandas as pd

from mccf.data.about import criterion_label
from mccf.data.ratings import Ratings
from mccf.models.base import Model
from mccf.models.scoring import score_items, with_users
from mccf.models.trainset import STRANGER

_MOST_STAYS = 30
_RIVALS = 100
_TELLING_LIFT = 0.05  # of the deviation of the person's scores
_TELLING_GAP = 0.0125  # of the criterion's scale


def leading_stays(model: Model, history: Ratings, items: np.ndarray) -> np.ndarray:
    """For each item, the row of the person's history that lifts it most above the other items, or -1.

    It is found by asking the model again with each rating left out in turn.
    """
    stays = np.argsort(-history.overall, kind="stable")[:_MOST_STAYS]
    versions = [np.arange(len(history))] + [
        np.delete(np.arange(len(history)), stay) for stay in stays if len(history) > 1
    ]
    rows = np.concatenate(versions)
    people = replace(
        history,
        users=np.repeat(np.arange(len(versions), dtype=np.int32), [len(version) for version in versions]),
        user_ids=pd.RangeIndex(len(versions)).astype("str"),
        items=history.items[rows],
        overall=history.overall[rows],
        criteria_values=history.criteria_values[rows],
        times=None,
    )
    codes = np.arange(len(versions)) if len(history) > 1 else np.array([0, STRANGER])
    scores = score_items(with_users(model, people), codes)
    # Against the list's near rivals: a rating that lifts all good items alike explains none of them.
    rivals = scores[:, np.argsort(-scores[0], kind="stable")[: max(_RIVALS, 3 * len(items))]]
    spread = scores[0].std()
    standing = (scores[:, items] - rivals.mean(axis=1, keepdims=True)) / (spread if spread > 1e-9 else np.inf)
    lifts = standing[0] - standing[1:]
    return np.where(lifts.max(axis=0) > _TELLING_LIFT, stays[lifts.argmax(axis=0)], -1)


def criteria_reason(
    criteria: list[str], gaps: np.ndarray, spans: np.ndarray, weights: np.ndarray, predicted: bool
) -> str:
    """The criteria that lift it most and the one that holds it back, by their weighted gap to the average.

    Criteria that the model did not predict played no part in its score, and are worded as the reviews' word.
    """
    verbs = ("Lifted by", "Held back by") if predicted else ("Reviewed well for", "Reviewed less well for")
    order = np.argsort(-weights * gaps / spans, kind="stable")
    lifting = [c for c in order[:2] if gaps[c] / spans[c] > _TELLING_GAP and weights[c] > 0]
    dragging = [c for c in order[::-1][:1] if gaps[c] / spans[c] < -_TELLING_GAP and weights[c] > 0]
    parts = [
        f"{verb} {' and '.join(f'{_lower(criteria[c])} ({gaps[c]:+.2f})' for c in chosen)}."
        for verb, chosen in zip(verbs, (lifting, dragging), strict=True)
        if chosen
    ]
    return " ".join(parts)


def _lower(criterion: str) -> str:
    return criterion_label(criterion).lower() if criterion.islower() else criterion
