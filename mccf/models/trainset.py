"""What every fitted model knows of its training data: the ids, the scales and who rated what."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from mccf.data.ids import pack_ids, unpack_ids
from mccf.data.old_ids import number_spellings, respelled
from mccf.data.ratings import Ratings
from mccf.data.scale import Scale
from mccf.data.side_storage import pack_frame, unpack_frame
from mccf.storage.files import Arrays

STRANGER = -1
PRIOR_RATERS = 5
TRAINSET_ARRAYS = ("user_starts", "rated_items", "rated_overall", "item_counts")
_ROWS_AT_ONCE = 2**18


@dataclass(frozen=True, eq=False)
class LaterRatings:
    """Who has rated which items since the fit of a model that can't learn from them."""

    user_ids: pd.Index
    starts: np.ndarray
    items: np.ndarray

    def __eq__(self, other: object) -> bool:
        return isinstance(other, LaterRatings) and all(map(np.array_equal, vars(self).values(), vars(other).values()))

    def by(self, user_ids: pd.Index) -> tuple[np.ndarray, np.ndarray]:
        """For each such rating by these people: their position in `user_ids`, and the item's code."""
        owner, rows = rows_of(self.starts, self.user_ids.get_indexer(user_ids))
        return owner, self.items[rows]


@dataclass(frozen=True, eq=False)
class Trainset:
    user_ids: pd.Index
    item_ids: pd.Index
    scale: Scale
    criteria: list[str]
    criteria_scales: list[Scale]
    user_starts: np.ndarray
    rated_items: np.ndarray
    rated_overall: np.ndarray
    item_counts: np.ndarray
    digest: str = ""  # of all that the model read, if it can be updated
    rated_since: LaterRatings | None = None
    has_old_numbers: bool = False  # ids that came as numbers are spelled as in 0.2.0
    # The codes of the items that have gone since the fit of a model that can't forget them.
    removed_items: np.ndarray = field(default_factory=lambda: np.empty(0, int))
    attributes: pd.DataFrame | None = None  # those that the model read, if it can be updated

    @classmethod
    def of(cls, ratings: Ratings) -> "Trainset":
        return cls(
            ratings.user_ids,
            ratings.item_ids,
            ratings.scale,
            ratings.criteria,
            ratings.criteria_scales,
            ratings.user_starts,
            ratings.items,
            ratings.overall,
            np.bincount(ratings.items, minlength=ratings.n_items),
        )

    def with_users(self, ratings: Ratings | None) -> "Trainset":
        """The same items, with these people in place of the training users."""
        if ratings is None:
            return replace(self, user_ids=self.user_ids[:0], rated_since=None)
        return replace(Trainset.of(ratings), item_counts=self.item_counts, removed_items=self.removed_items)

    def holds_the_same_as(self, earlier: "Trainset") -> bool:
        if earlier.digest:
            return self.digest == earlier.digest
        # Files of format 1 have no digest.
        same_ids = self.user_ids.equals(earlier.user_ids) and self.item_ids.equals(earlier.item_ids)
        return same_ids and all(np.array_equal(getattr(self, name), getattr(earlier, name)) for name in TRAINSET_ARRAYS)

    @property
    def n_items(self) -> int:
        return len(self.item_ids)

    def user_codes(self, ids: pd.Index) -> np.ndarray:
        return _codes(self.user_ids, ids, lambda: self._user_spellings)

    def item_codes(self, ids: pd.Index) -> np.ndarray:
        return _codes(self.item_ids, ids, lambda: self._item_spellings)

    @cached_property
    def _user_spellings(self) -> dict[str, int]:
        return number_spellings(self.user_ids) if self.has_old_numbers else {}

    @cached_property
    def _item_spellings(self) -> dict[str, int]:
        return number_spellings(self.item_ids) if self.has_old_numbers else {}

    @cached_property
    def tie_rank(self) -> np.ndarray:
        """Each item's place when scores tie: more ratings first, then the lower id."""
        return np.argsort(np.argsort(-self.item_counts, kind="stable"))

    def history_sizes(self, users: np.ndarray) -> np.ndarray:
        return _sizes_of(self.user_starts, users)

    def history(self, users: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For each training rating of each user: the user's position in `users`, and the rating's row."""
        return rows_of(self.user_starts, users)

    def alike_together(self, users: np.ndarray) -> np.ndarray:
        """An order in which people with the same single rating are adjacent, so that a model can share their work."""
        is_single = self.history_sizes(users) == 1
        rows = self.user_starts[users[is_single]]
        order = np.lexsort([self.rated_overall[rows], self.rated_items[rows]])
        return np.concatenate([np.flatnonzero(~is_single), np.flatnonzero(is_single)[order]])

    def history_groups(self, users: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        return equal_sized_groups(self.user_starts[users], self.history_sizes(users))

    def pair_keys(self) -> np.ndarray:
        """For each training rating, a number that stands for its user and item."""
        users = np.repeat(np.arange(len(self.user_ids)), np.diff(self.user_starts))
        return users * self.n_items + self.rated_items

    def pair_keys_of(self, ratings: Ratings) -> np.ndarray:
        """The same for other ratings, and -1 where the user or the item is unknown."""
        users = self.user_codes(ratings.user_ids)[ratings.users]
        items = self.item_codes(ratings.item_ids)[ratings.items]
        return np.where((users >= 0) & (items >= 0), users * self.n_items + items, -1)

    def audience_cosines(self, item: int) -> np.ndarray:
        """For each item, the raters whom it shares with this one, over the root of both items' numbers of raters.

        A few are added to those numbers, or two items with the same single rater would be most alike.
        """
        users = np.searchsorted(self.user_starts, np.flatnonzero(self.rated_items == item), "right") - 1
        owner, rows = self.history(np.unique(users))
        pairs = np.unique(owner * self.n_items + self.rated_items[rows])
        sizes = self.item_counts + PRIOR_RATERS
        return np.bincount(pairs % self.n_items, minlength=self.n_items) / np.sqrt(sizes * float(sizes[item]))

    def stored(self) -> tuple[dict[str, Any], Arrays]:
        header = {"scale": self.scale, "criteria": self.criteria, "criteria_scales": self.criteria_scales}
        rows = {name: getattr(self, name) for name in TRAINSET_ARRAYS}
        if later := self.rated_since:
            rows |= {"later_starts": later.starts, "later_items": later.items} | pack_ids("later_ids", later.user_ids)
        if len(self.removed_items):
            rows["removed_items"] = self.removed_items
        if self.attributes is not None:
            rows["attributes"] = pack_frame(self.attributes)
        ids = pack_ids("user_ids", self.user_ids) | pack_ids("item_ids", self.item_ids)
        return header | {"digest": self.digest, "has_old_numbers": self.has_old_numbers}, rows | ids

    @classmethod
    def restore(cls, header: dict[str, Any], arrays: Arrays) -> "Trainset":
        later = None
        if "later_items" in arrays:
            people = respelled(unpack_ids("later_ids", arrays))
            later = LaterRatings(people, arrays["later_starts"], arrays["later_items"])
        return cls(
            respelled(unpack_ids("user_ids", arrays)),
            respelled(unpack_ids("item_ids", arrays)),
            Scale(*header["scale"]),
            header["criteria"],
            [Scale(*scale) for scale in header["criteria_scales"]],
            **{name: arrays[name] for name in TRAINSET_ARRAYS},
            digest=header["digest"],
            rated_since=later,
            has_old_numbers=header.get("has_old_numbers", False),
            # Files of formats 1 and 2 have neither.
            removed_items=arrays.get("removed_items", np.empty(0, int)),
            attributes=unpack_frame(arrays["attributes"]) if "attributes" in arrays else None,
        )


def _codes(known: pd.Index, ids: pd.Index, other_spellings: Callable[[], dict[str, int]]) -> np.ndarray:
    codes = known.get_indexer(ids)
    unknown = np.flatnonzero(codes == STRANGER)
    if len(unknown) and (spellings := other_spellings()):
        codes[unknown] = [spellings.get(text, STRANGER) for text in ids[unknown]]
    return codes


def _sizes_of(starts: np.ndarray, users: np.ndarray) -> np.ndarray:
    return np.where(users == STRANGER, 0, starts[users + 1] - starts[users])


def rows_of(starts: np.ndarray, users: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    sizes = _sizes_of(starts, users)
    owner = np.repeat(np.arange(len(users)), sizes)
    return owner, np.arange(len(owner)) + (starts[users] - (np.cumsum(sizes) - sizes))[owner]


def codes_within(used: np.ndarray, size: int) -> np.ndarray:
    """For each of `size` codes, its code in a model that was fitted on the rows with these."""
    seen = np.bincount(used, minlength=size) > 0
    return np.where(seen, np.cumsum(seen, dtype=np.int32) - 1, STRANGER)


def equal_sized_groups(starts: np.ndarray, sizes: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Ragged groups of rows as dense batches: which groups a batch holds, and a matrix of their rows.

    Empty ones are skipped.
    """
    order = np.argsort(sizes, kind="stable")
    for same in np.split(order, np.flatnonzero(np.diff(sizes[order])) + 1):
        if len(same) and (size := sizes[same[0]]):
            at_once = max(1, _ROWS_AT_ONCE // size)
            for first in range(0, len(same), at_once):
                groups = same[first : first + at_once]
                yield groups, starts[groups, None] + np.arange(size)


def with_stranger(rows: np.ndarray) -> np.ndarray:
    """Add the last row, of zeros, which the code -1 reads."""
    return np.concatenate([rows, np.zeros((1, *rows.shape[1:]), rows.dtype)])
