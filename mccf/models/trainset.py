"""What every fitted model keeps of its training data: the ids, the scales and who rated what.

Users and items go by integer codes, which are their positions among the ids. Ratings are sorted by user, so that user
u's history is the rows from `starts[u]` up to `starts[u + 1]`. The functions at the end work on such runs of rows.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from mccf.data.ids import pack_ids, unpack_ids
from mccf.data.ratings import Ratings
from mccf.data.scale import Scale
from mccf.data.side_storage import pack_frame, unpack_frame
from mccf.storage.files import Arrays

COLD = -1  # the code of a cold user or item, which was not in the training rows
PRIOR_RATERS = 5  # added to each item's number of raters, or two items with the same single rater would be most alike
_ARRAY_FIELDS = ("user_starts", "rated_items", "rated_overall", "item_counts")
_ROWS_AT_ONCE = 2**18


@dataclass(frozen=True, eq=False)
class ItemsByUser:
    """Some items for each of some users, such as those that they have rated since a fit."""

    user_ids: pd.Index
    starts: np.ndarray
    items: np.ndarray

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, ItemsByUser):
            return False
        return all(map(np.array_equal, vars(self).values(), vars(other).values()))

    def of_users(self, user_ids: pd.Index) -> tuple[np.ndarray, np.ndarray]:
        """Return two columns for these users' ratings: the user's position in `user_ids`, and the item's code."""
        positions, rows = rows_of_groups(self.starts, self.user_ids.get_indexer(user_ids))
        return positions, self.items[rows]


@dataclass(frozen=True, eq=False)
class Trainset:
    """The ids, scales and overall ratings that a model was fitted on."""

    user_ids: pd.Index
    item_ids: pd.Index
    scale: Scale
    criteria: list[str]
    criteria_scales: list[Scale]
    user_starts: np.ndarray
    rated_items: np.ndarray
    rated_overall: np.ndarray
    item_counts: np.ndarray

    # For a model that can be updated: a hash of all that it read, and the item attributes among that.
    digest: str = ""
    attributes: pd.DataFrame | None = None

    # For a model that can't: the ratings that have come since the fit, and the codes of the items that have gone.
    rated_since: ItemsByUser | None = None
    removed_items: np.ndarray = field(default_factory=lambda: np.empty(0, int))

    segments: dict[str, list[str]] = field(default_factory=dict)  # the categories of those that the model read
    retired_ids: list[str] = field(default_factory=list)  # items that had ratings, and so are not listed as new

    # Further ids under which users and items are known, with their codes.
    user_aliases: dict[str, int] = field(default_factory=dict)
    item_aliases: dict[str, int] = field(default_factory=dict)

    @classmethod
    def of(cls, ratings: Ratings) -> "Trainset":
        """Make the trainset of these ratings. It shares their arrays."""
        return cls(
            user_ids=ratings.user_ids,
            item_ids=ratings.item_ids,
            scale=ratings.scale,
            criteria=ratings.criteria,
            criteria_scales=ratings.criteria_scales,
            user_starts=ratings.user_starts,
            rated_items=ratings.items,
            rated_overall=ratings.overall,
            item_counts=np.bincount(ratings.items, minlength=ratings.n_items),
        )

    def with_users(self, ratings: Ratings | None) -> "Trainset":
        """Return a trainset of the same items, with the users of these ratings in place of the training users."""
        if ratings is None:
            return replace(self, user_ids=self.user_ids[:0], rated_since=None, user_aliases={})
        of_items: dict[str, Any] = {"item_counts": self.item_counts, "removed_items": self.removed_items}
        return replace(Trainset.of(ratings), segments=self.segments, **of_items)

    def has_same_data(self, earlier: "Trainset") -> bool:
        """Tell whether an earlier trainset holds the same data: by its digest if it has one, or else by its rows."""
        if earlier.digest:
            return self.digest == earlier.digest
        if not self.user_ids.equals(earlier.user_ids) or not self.item_ids.equals(earlier.item_ids):
            return False
        return all(np.array_equal(getattr(self, name), getattr(earlier, name)) for name in _ARRAY_FIELDS)

    @property
    def n_items(self) -> int:
        """The number of items that the model knows."""
        return len(self.item_ids)

    def coded_segments(self, given: pd.DataFrame | None, n_rows: int) -> pd.DataFrame:
        """Return segments in the categories of training. A value that it never saw, or that is not given, is NaN."""
        columns = {}
        for name, categories in self.segments.items():
            codes = np.full(n_rows, -1)
            if given is not None and name in given:
                codes = pd.Index(categories).get_indexer(given[name].astype("str"))
            columns[name] = pd.Categorical.from_codes(codes, categories)
        return pd.DataFrame(columns)

    def without_users(self, is_kept: np.ndarray) -> "Trainset":
        """Return the trainset with only the users in a mask, under new codes."""
        sizes = np.diff(self.user_starts)
        rows = np.repeat(is_kept, sizes)
        new_codes = np.cumsum(is_kept) - 1
        return replace(
            self,
            user_ids=self.user_ids[is_kept],
            user_starts=np.append(0, sizes[is_kept].cumsum()),
            rated_items=self.rated_items[rows],
            rated_overall=self.rated_overall[rows],
            user_aliases={alias: int(new_codes[code]) for alias, code in self.user_aliases.items() if is_kept[code]},
        )

    def user_codes(self, ids: pd.Index) -> np.ndarray:
        """Return the code of each user id, or -1 for a cold user."""
        return _look_up(ids, self.user_ids, self.user_aliases)

    def item_codes(self, ids: pd.Index) -> np.ndarray:
        """Return the code of each item id, or -1 for a cold item."""
        return _look_up(ids, self.item_ids, self.item_aliases)

    @cached_property
    def tie_rank(self) -> np.ndarray:
        """Each item's place when scores tie: more ratings first, then the lower id."""
        by_popularity = np.argsort(-self.item_counts, kind="stable")
        return np.argsort(by_popularity)

    def history_sizes(self, users: np.ndarray) -> np.ndarray:
        """Return each user's number of training ratings, which is 0 for a cold user."""
        return _group_sizes(self.user_starts, users)

    def history(self, users: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return two columns for these users' training ratings: the user's position in `users`, and the row."""
        return rows_of_groups(self.user_starts, users)

    def history_batches(self, users: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Yield users with equally long histories: their positions in `users`, and a matrix of their ratings' rows."""
        return equal_sized_groups(self.user_starts[users], self.history_sizes(users))

    def scoring_order(self, users: np.ndarray) -> np.ndarray:
        """Return an order in which users with the same single rating are adjacent, so that they can share work."""
        is_single = self.history_sizes(users) == 1
        rows = self.user_starts[users[is_single]]
        order = np.lexsort([self.rated_overall[rows], self.rated_items[rows]])
        return np.concatenate([np.flatnonzero(~is_single), np.flatnonzero(is_single)[order]])

    def pair_keys(self) -> np.ndarray:
        """Return a number for each training rating that identifies its user and item."""
        users = np.repeat(np.arange(len(self.user_ids)), np.diff(self.user_starts))
        return users * self.n_items + self.rated_items

    def pair_keys_of(self, ratings: Ratings) -> np.ndarray:
        """Return the same keys as `pair_keys` for other ratings, and -1 where the user or the item is cold."""
        users = self.user_codes(ratings.user_ids)[ratings.users]
        items = self.item_codes(ratings.item_ids)[ratings.items]
        is_known = (users != COLD) & (items != COLD)
        return np.where(is_known, users * self.n_items + items, -1)

    def audience_cosines(self, item: int) -> np.ndarray:
        """Return the cosine similarity of each item's raters to this item's raters, shrunk by `PRIOR_RATERS`."""
        item_rows = np.flatnonzero(self.rated_items == item)
        raters = np.searchsorted(self.user_starts, item_rows, "right") - 1
        positions, rows = self.history(np.unique(raters))
        distinct_pairs = np.unique(positions * self.n_items + self.rated_items[rows])
        shared_raters = np.bincount(distinct_pairs % self.n_items, minlength=self.n_items)
        sizes = self.item_counts + PRIOR_RATERS
        return shared_raters / np.sqrt(sizes * float(sizes[item]))

    def stored(self) -> tuple[dict[str, Any], Arrays]:
        """Return the header and the arrays that `restore` takes. Optional parts are left out when they are empty."""
        header: dict[str, Any] = {
            "scale": self.scale,
            "criteria": self.criteria,
            "criteria_scales": self.criteria_scales,
            "digest": self.digest,
        }
        header |= {name: getattr(self, name) for name in ("segments", "retired_ids") if getattr(self, name)}
        if self.user_aliases or self.item_aliases:
            header |= {"user_aliases": self.user_aliases, "item_aliases": self.item_aliases}

        arrays = {name: getattr(self, name) for name in _ARRAY_FIELDS}
        if self.rated_since is not None:
            arrays["later_starts"] = self.rated_since.starts
            arrays["later_items"] = self.rated_since.items
            arrays |= pack_ids("later_ids", self.rated_since.user_ids)
        if len(self.removed_items):
            arrays["removed_items"] = self.removed_items
        if self.attributes is not None:
            arrays["attributes"] = pack_frame(self.attributes)
        arrays |= pack_ids("user_ids", self.user_ids)
        arrays |= pack_ids("item_ids", self.item_ids)
        return header, arrays

    @classmethod
    def restore(cls, header: dict[str, Any], arrays: Arrays) -> "Trainset":
        """Make the trainset that `stored` described."""
        rated_since = None
        if "later_items" in arrays:
            rated_since = ItemsByUser(unpack_ids("later_ids", arrays), arrays["later_starts"], arrays["later_items"])
        return cls(
            user_ids=unpack_ids("user_ids", arrays),
            item_ids=unpack_ids("item_ids", arrays),
            scale=Scale(*header["scale"]),
            criteria=header["criteria"],
            criteria_scales=[Scale(*scale) for scale in header["criteria_scales"]],
            **{name: arrays[name] for name in _ARRAY_FIELDS},
            digest=header["digest"],
            attributes=unpack_frame(arrays["attributes"]) if "attributes" in arrays else None,
            rated_since=rated_since,
            removed_items=arrays.get("removed_items", np.empty(0, int)),
            segments=header.get("segments", {}),
            retired_ids=header.get("retired_ids", []),
            user_aliases=header.get("user_aliases", {}),
            item_aliases=header.get("item_aliases", {}),
        )


def codes_within(used: np.ndarray, size: int) -> np.ndarray:
    """Map each of `size` codes to its code in a model that was fitted on only the `used` ones, or to -1."""
    is_used = np.bincount(used, minlength=size) > 0
    new_codes = np.cumsum(is_used, dtype=np.int32) - 1
    return np.where(is_used, new_codes, COLD)


def with_cold_row(rows: np.ndarray) -> np.ndarray:
    """Append a row of zeros, which a cold user's or item's code of -1 reads."""
    cold_row = np.zeros((1, *rows.shape[1:]), rows.dtype)
    return np.concatenate([rows, cold_row])


def rows_of_groups(starts: np.ndarray, groups: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return two columns for all the rows of these groups: the group's position in `groups`, and the row."""
    sizes = _group_sizes(starts, groups)
    positions = np.repeat(np.arange(len(groups)), sizes)
    starts_in_result = np.cumsum(sizes) - sizes
    shifts = starts[groups] - starts_in_result
    return positions, np.arange(len(positions)) + shifts[positions]


def distinct_rows(matrix: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return where each distinct row first stands, and for every row which of those it equals.

    Rows are compared as bytes, which is much faster than `np.unique` along an axis.
    """
    as_bytes = np.ascontiguousarray(matrix).view(f"V{matrix[:1].nbytes}")[:, 0]
    _, firsts, inverse = np.unique(as_bytes, return_index=True, return_inverse=True)
    return firsts, inverse


def equal_sized_groups(starts: np.ndarray, sizes: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Yield groups of rows in batches of equal size: the groups in a batch, and a matrix of their rows.

    Empty groups are skipped.
    """
    order = np.argsort(sizes, kind="stable")
    size_changes = np.flatnonzero(np.diff(sizes[order])) + 1
    for same_sized in np.split(order, size_changes):
        size = sizes[same_sized[0]] if len(same_sized) else 0
        if not size:
            continue
        batch_size = max(1, _ROWS_AT_ONCE // size)
        for first in range(0, len(same_sized), batch_size):
            groups = same_sized[first : first + batch_size]
            yield groups, starts[groups, None] + np.arange(size)


def _group_sizes(starts: np.ndarray, groups: np.ndarray) -> np.ndarray:
    return np.where(groups == COLD, 0, starts[groups + 1] - starts[groups])


def _look_up(ids: pd.Index, known_ids: pd.Index, aliases: dict[str, int]) -> np.ndarray:
    codes = known_ids.get_indexer(ids)
    if aliases:
        unknown = np.flatnonzero(codes == COLD)
        codes[unknown] = [aliases.get(text, COLD) for text in ids[unknown]]
    return codes
