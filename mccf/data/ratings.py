"""`Ratings`, the table that all of mccf works on, with its digests and its stored form."""

import hashlib
import json
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from mccf.data.about import About
from mccf.data.columns import disambiguate_names
from mccf.data.ids import as_text, pack_ids, renamed_ids, unpack_ids
from mccf.data.recipe import Recipe
from mccf.data.scale import Scale
from mccf.data.side_roles import SIDE_ROLES
from mccf.data.side_storage import is_read_on_opening, pack_frame, pack_side, unpack_frame, unpack_side
from mccf.data.side_tables import SideTable, Snapshot
from mccf.data.spec import DataSpec
from mccf.errors import MccfError, check_choice, counted
from mccf.migrations.ratings import upgrade_ratings
from mccf.storage.files import Arrays, PathLike, read_arrays, write_arrays

SIDE_DATA = ("attributes", *SIDE_ROLES)
ANONYMOUS = "(anonymous) "  # starts the id that a row with no user is given
TEST, VALIDATION = 1, 2  # the marks in `held_out`
CHOICE_SCALE = Scale(0.0, 1.0)  # of data with choices and no ratings, in which every row is a 1


@dataclass(frozen=True, eq=False, repr=False)
class Ratings:
    """Who rated what, overall and on each criterion, and whatever else the file said about it.

    `read_ratings` makes one. Rows are in one canonical order, by user and then item, so a file's own order
    changes no result. Beside the numbers stands side data: `item_info`, `segments`, `outcomes` and `texts`.
    Those frames may be changed in place, and the arrays may not.

    Parameters
    ----------
    users, items
        Each row's position in `user_ids` and in `item_ids`.
    user_ids, item_ids
        The ids, as text. Each has at least one row.
    overall, scale
        Each row's overall rating, and its lowest and highest possible value. Data with no overall rating has
        NaN in every row, and its first criterion's scale.
    criteria, criteria_values, criteria_scales
        The criteria's names, their ratings (a column each, NaN where unrated) and their scales.
    times
        Each row's time, as datetime64[s], or NaT where it is unknown.
    held_out
        Which rows are the test rows of a published split. With a validation file it holds 0, `TEST` or `VALIDATION`.
    item_info
        The items' names and attributes, indexed by item id.
    side
        The tables behind `segments`, `outcomes` and `texts`, by role. One with another number of rows is left
        behind, as when `dataclasses.replace` gives other ratings. `take` chooses rows and keeps their side data.
    about
        The data's name and credit, and what was left out in reading it.
    recipe
        Each decision in reading the file, which a later export and a second reading follow.
    spec
        The file and the options that were given. A stored file doesn't hold this.
    original_ids
        Under "user_ids" and "item_ids", the original form of each id that was renamed when its file was opened. The
        digests use the originals, so that a renaming loses no finished runs or saved models.
    weights
        Each row's survey weight, or None. No recommender uses them.

    Examples
    --------
    >>> import mccf
    >>> reviews = pd.DataFrame({"user": ["bo", "al"], "item": "Ox", "overall": [2, 5], "trip": ["work", "family"]})
    >>> ratings = mccf.read_ratings(reviews, segments=["trip"])
    >>> ratings.to_frame().join(ratings.segments)
      user item  overall    trip
    0   al   Ox      5.0  family
    1   bo   Ox      2.0    work
    """

    users: np.ndarray
    items: np.ndarray
    user_ids: pd.Index
    item_ids: pd.Index
    overall: np.ndarray
    scale: Scale
    criteria: list[str]
    criteria_values: np.ndarray
    criteria_scales: list[Scale]
    times: np.ndarray | None = None
    held_out: np.ndarray | None = None
    item_info: pd.DataFrame = field(default_factory=pd.DataFrame)
    side: dict[str, SideTable] = field(default_factory=dict)
    about: About = field(default_factory=About)
    recipe: Recipe = field(default_factory=Recipe)
    spec: DataSpec = field(default_factory=DataSpec)
    original_ids: dict[str, dict[str, str]] = field(default_factory=dict)
    weights: np.ndarray | None = None

    def __post_init__(self) -> None:
        if self.weights is not None and len(self.weights) != len(self):
            object.__setattr__(self, "weights", None)
        side = {}
        for role in SIDE_ROLES:
            table = self.side.get(role)
            if table is None or table.length != len(self):
                table = SideTable(Snapshot.without_columns(len(self)))
            side[role] = table
        object.__setattr__(self, "side", side)

    def __len__(self) -> int:
        return len(self.overall)

    def __repr__(self) -> str:
        criteria = "1 criterion" if len(self.criteria) == 1 else f"{len(self.criteria)} criteria"
        return f"<Ratings {self.about.title}: {self.sizes}, {criteria}, scale {self.scale}>"

    @property
    def sizes(self) -> str:
        """The numbers of ratings, users and items, in words."""
        return f"{counted(len(self), 'rating')}, {counted(self.n_users, 'user')}, {counted(self.n_items, 'item')}"

    @property
    def n_users(self) -> int:
        """The number of users. Each anonymous rating counts as one."""
        return len(self.user_ids)

    @property
    def n_items(self) -> int:
        """The number of rated items."""
        return len(self.item_ids)

    @cached_property
    def has_overall(self) -> bool:
        """Whether there is an overall rating. Without one, `overall` is all NaN and nothing can be trained."""
        return not len(self) or not np.isnan(self.overall).all()

    @cached_property
    def is_implicit(self) -> bool:
        """Whether the rows are only choices, such as bookings or clicks, with no ratings to predict."""
        return self.scale == CHOICE_SCALE and not self.criteria and bool((self.overall == 1).all())

    def rows_marked(self, mark: int) -> np.ndarray:
        """Return a mask of the rows that have this mark in `held_out`: `TEST` or `VALIDATION`."""
        return np.zeros(len(self), bool) if self.held_out is None else self.held_out == mark

    @property
    def segments(self) -> pd.DataFrame:
        """Facts about each review or its author, as categoricals, in the order of `to_frame`. Blanks are NaN.

        Examples
        --------
        >>> import mccf
        >>> survey = pd.DataFrame({"overall": [2, 5], "cabin": ["Economy", "First"]})
        >>> mccf.read_ratings(survey, segments=["cabin"]).segments["cabin"].cat.categories.tolist()
        ['Economy', 'First']
        """
        return self.side["segments"].frame()

    @property
    def outcomes(self) -> pd.DataFrame:
        """The outcomes of each rating, as floats, in the order of `to_frame`. Yes is 1, no is 0 and blanks are NaN.

        Examples
        --------
        >>> import mccf
        >>> survey = pd.DataFrame({"overall": [2, 5], "would return": ["No", "Yes"]})
        >>> mccf.read_ratings(survey, outcomes=["would return"]).outcomes["would return"].tolist()
        [0.0, 1.0]
        """
        return self.side["outcomes"].frame()

    @property
    def texts(self) -> pd.DataFrame:
        """Each review's text, in the order of `to_frame`. Blanks are "". Stored text is read on first use.

        Raises
        ------
        MccfError
            If the stored file has gone or changed since it was opened.

        Examples
        --------
        >>> import mccf
        >>> survey = pd.DataFrame({"overall": [2, 5], "comment": ["Cold soup.", None]})
        >>> mccf.read_ratings(survey, text=["comment"]).texts["comment"].tolist()
        ['Cold soup.', '']
        """
        return self.side["text"].frame()

    @cached_property
    def user_starts(self) -> np.ndarray:
        """The first row of each user. User u's rows run from `user_starts[u]` up to `user_starts[u + 1]`."""
        counts = np.bincount(self.users, minlength=self.n_users)
        return np.concatenate([[0], np.cumsum(counts)])

    @cached_property
    def is_repeat(self) -> np.ndarray:
        """Whether each row is a further rating of an item by the same user."""
        is_repeat = np.zeros(len(self), bool)
        is_repeat[1:] = self.users[1:] == self.users[:-1]
        is_repeat[1:] &= self.items[1:] == self.items[:-1]
        return is_repeat

    @cached_property
    def digest(self) -> str:
        """A hash of the ids, ratings, scales, times, weights and test rows. `side_digest` covers the side data."""
        digest = hashlib.sha256(json.dumps(self._schema()).encode())
        arrays = self._arrays()
        for name, originals in self.original_ids.items():
            arrays |= pack_ids(name, renamed_ids(getattr(self, name), originals))
        for name, array in arrays.items():
            digest.update(f"{name}{array.shape}".encode())
            if array.size:
                digest.update(np.ascontiguousarray(array).data.cast("B"))
        return digest.hexdigest()[:32]

    def side_digest(self, parts: Collection[str]) -> str:
        """Return a hash of these parts of the side data: their column names and every cell.

        It follows changes made in place, is the same after `save` and `load`, and reads no stored text.

        Parameters
        ----------
        parts
            Any of "attributes", "segments", "outcomes" and "text".

        Returns
        -------
        16 hexadecimal characters, or "" if none of these parts holds anything.

        Raises
        ------
        MccfError
            If a part is unknown, or a column holds values of several types.

        Examples
        --------
        >>> import mccf
        >>> ratings = mccf.read_ratings("demo")
        >>> len(ratings.side_digest(["attributes"])), ratings.keeping([]).side_digest(["text"])
        (16, '')
        """
        _check_parts(parts)
        digests = {role: snapshot.digest for role, snapshot in self.side_snapshots(parts).items()}
        if "attributes" in parts and not self.item_info.empty:
            digests["attributes"] = self._attributes_snapshot().digest
        if not digests:
            return ""
        return hashlib.sha256(json.dumps(digests, sort_keys=True).encode()).hexdigest()[:16]

    def side_columns(self) -> dict[str, list[str]]:
        """Return the column names of each part of the side data. No stored text is read.

        Examples
        --------
        >>> import mccf
        >>> columns = mccf.read_ratings("demo").side_columns()
        >>> columns["attributes"], columns["segments"], columns["text"]
        (['name', 'place', 'price_usd'], ['trip', 'loyalty', 'booked'], ['synthetic_comment'])
        """
        columns = {role: list(table.snapshot().columns) for role, table in self.side.items()}
        return {"attributes": [str(name) for name in self.item_info.columns], **columns}

    def side_snapshots(self, parts: Collection[str] = SIDE_DATA) -> dict[str, Snapshot]:
        """Return the non-empty side tables that have one row per rating, by role, for building other ratings."""
        snapshots = {role: table.aligned() for role, table in self.side.items() if role in parts}
        return {role: snapshot for role, snapshot in snapshots.items() if snapshot.columns}

    def keeping(self, parts: Collection[str]) -> "Ratings":
        """Return the same ratings with only these parts of the side data.

        Parameters
        ----------
        parts
            Any of "attributes", "segments", "outcomes" and "text".

        Returns
        -------
        Ratings that share these ones' arrays, or these very ones if nothing is dropped.

        Raises
        ------
        MccfError
            If a part is unknown.

        Examples
        --------
        >>> import mccf
        >>> ratings = mccf.read_ratings("demo")
        >>> ratings.keeping([]).item_info.empty, ratings.keeping(["attributes"]).segments.empty
        (True, True)
        """
        _check_parts(parts)
        dropped = [part for part, columns in self.side_columns().items() if columns and part not in parts]
        if not dropped:
            return self
        kept = replace(
            self,
            item_info=self.item_info if "attributes" in parts else pd.DataFrame(),
            side={role: table for role, table in self.side.items() if role in parts},
        )
        # The cached properties depend only on the numbers, so they still hold.
        for name in vars(self).keys() & {"digest", "user_starts", "is_repeat"}:
            vars(kept)[name] = vars(self)[name]
        return kept

    def take(self, rows: np.ndarray) -> "Ratings":
        """Return some of the rows, with their side data, and without the ids and categories that they don't use.

        Parameters
        ----------
        rows
            A mask, or positions. The rows keep their order, whatever that of the positions.

        Returns
        -------
        New ratings, whose users and items have new codes.

        Examples
        --------
        >>> import mccf
        >>> ratings = mccf.read_ratings("demo")
        >>> len(ratings.take(ratings.overall == 1))
        1000
        """
        rows = np.asarray(rows)
        if rows.dtype.kind in "iu" or not len(rows):
            positions = rows.astype(np.intp)
            rows = np.sort(np.where(positions < 0, positions + len(self), positions))
        users, user_ids = _recode(self.users[rows], self.user_ids)
        items, item_ids = _recode(self.items[rows], self.item_ids)
        side = {role: SideTable(snapshot.take(rows)) for role, snapshot in self.side_snapshots().items()}
        return replace(
            self,
            users=users,
            items=items,
            user_ids=user_ids,
            item_ids=item_ids,
            overall=self.overall[rows],
            criteria_values=self.criteria_values[rows],
            times=None if self.times is None else self.times[rows],
            held_out=None if self.held_out is None else self.held_out[rows],
            weights=None if self.weights is None else self.weights[rows],
            side=side,
            spec=DataSpec(),
        )

    def with_criteria(self, columns: list[int]) -> "Ratings":
        """Return the same rows with only some of the criteria.

        Parameters
        ----------
        columns
            Positions in `criteria`, in the order wanted.

        Returns
        -------
        New ratings.

        Examples
        --------
        >>> import mccf
        >>> mccf.read_ratings("demo").with_criteria([1, 0]).criteria
        ['rooms', 'value']
        """
        return replace(
            self,
            criteria=[self.criteria[column] for column in columns],
            criteria_scales=[self.criteria_scales[column] for column in columns],
            criteria_values=self.criteria_values[:, columns],
            spec=DataSpec(),
        )

    @property
    def time_column(self) -> str:
        """The name of `to_frame`'s date column. A criterion keeps its own name, which is part of the digest."""
        return disambiguate_names(["time"], self.criteria, "date")[0]

    def to_frame(self, times: bool = False) -> pd.DataFrame:
        """Return the ids and numbers as a DataFrame. `segments`, `outcomes` and `texts` have the same index.

        Parameters
        ----------
        times
            Whether to add the dates as `time_column`, if there are any.

        Returns
        -------
        The columns user, item and overall, and then one for each criterion.

        Examples
        --------
        >>> import mccf
        >>> mccf.read_ratings("demo").with_criteria([0]).to_frame(times=True).columns.tolist()
        ['user', 'item', 'overall', 'value', 'time']
        """
        columns = {
            "user": self.user_ids.take(self.users),
            "item": self.item_ids.take(self.items),
            "overall": self.overall,
            **dict(zip(self.criteria, self.criteria_values.T, strict=True)),
        }
        if times and self.times is not None:
            columns[self.time_column] = self.times
        return pd.DataFrame(columns)

    def save(self, path: PathLike) -> None:
        """Store the ratings and their side data in one file, which `load` opens.

        Parameters
        ----------
        path
            The file to write, by custom an `.npz`. It is replaced whole or not at all.

        Raises
        ------
        MccfError
            If the file can't be written, or is one that ratings were read from.

        Examples
        --------
        >>> import mccf, tempfile
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     mccf.read_ratings("demo").save(f"{folder}/demo.npz")
        """
        write_arrays(path, "ratings", *pack_ratings(self))

    @classmethod
    def load(cls, path: PathLike) -> "Ratings":
        """Open a file that `save` wrote, in this release or an earlier one. No code in it is run.

        Parameters
        ----------
        path
            The file. Its text stays there until `texts` is used, so leave it in place until then.

        Returns
        -------
        The ratings, with the digests that they had.

        Raises
        ------
        MccfError
            If the file is missing, damaged, of another kind or from a newer release.

        Examples
        --------
        >>> import mccf, tempfile
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     mccf.read_ratings("demo").save(f"{folder}/demo.npz")
        ...     len(Ratings.load(f"{folder}/demo.npz"))
        20000
        """
        header, arrays = read_arrays(path, "ratings", wanted=is_read_on_opening)
        return cls.restored(*upgrade_ratings(header, arrays, path), path)

    @classmethod
    def restored(cls, header: dict[str, Any], arrays: Arrays, path: PathLike = "") -> "Ratings":
        """Make the ratings that `pack_ratings` described. Text that `arrays` lacks is read from `path` later."""
        return cls(
            users=arrays["users"],
            items=arrays["items"],
            user_ids=unpack_ids("user_ids", arrays),
            item_ids=unpack_ids("item_ids", arrays),
            overall=arrays["overall"],
            scale=Scale(*header["scale"]),
            criteria=header["criteria"],
            criteria_values=arrays["criteria_values"],
            criteria_scales=[Scale(*scale) for scale in header["criteria_scales"]],
            times=arrays["seconds"].view("datetime64[s]") if "seconds" in arrays else None,
            held_out=arrays.get("held_out"),
            weights=arrays.get("weights"),
            item_info=unpack_frame(arrays["item_info"]),
            side=unpack_side(header["side"], arrays, path),
            about=About.from_json(header["about"]),
            recipe=Recipe.from_json(header["recipe"]),
            original_ids=header.get("original_ids", {}),
        )

    @cached_property
    def _attributes(self) -> SideTable:
        return SideTable(Snapshot.of(self.item_info), self.item_info)

    def _attributes_snapshot(self) -> Snapshot:
        """Return `item_info` as its digest reads it, under the items' original ids."""
        originals = self.original_ids.get("item_ids")
        if originals:
            return Snapshot.of(self.item_info.rename(index=originals))
        return self._attributes.snapshot()

    def _schema(self) -> dict[str, Any]:
        return {"scale": self.scale, "criteria": self.criteria, "criteria_scales": self.criteria_scales}

    def _arrays(self) -> Arrays:
        arrays = {
            "users": self.users,
            "items": self.items,
            **pack_ids("user_ids", self.user_ids),
            **pack_ids("item_ids", self.item_ids),
            "overall": self.overall,
            "criteria_values": self.criteria_values,
        }
        if self.times is not None:
            arrays["seconds"] = self.times.view(np.int64)
        if self.held_out is not None:
            arrays["held_out"] = self.held_out
        if self.weights is not None:
            arrays["weights"] = self.weights
        return arrays


def pack_ratings(ratings: Ratings) -> tuple[dict[str, Any], Arrays]:
    """Return the header and the arrays of a stored file."""
    side, side_arrays = pack_side(ratings.side_snapshots())
    header = {
        **ratings._schema(),
        "about": ratings.about.to_json(),
        "recipe": ratings.recipe.to_json(),
        "side": side,
    }
    if ratings.original_ids:
        header["original_ids"] = ratings.original_ids
    arrays = ratings._arrays()
    arrays["item_info"] = pack_frame(ratings.item_info)
    return header, arrays | side_arrays


def duplicate_ids(ratings: Ratings, role: str) -> dict[str, str]:
    """Map each renamed "user" or "item" id that duplicates another id to the id that reading its file would give."""
    originals = ratings.original_ids.get(f"{role}_ids", {})
    as_read = {renamed: as_text(original) for renamed, original in originals.items()}
    return {renamed: text for renamed, text in as_read.items() if renamed != text}


def _check_parts(parts: Collection[str]) -> None:
    if isinstance(parts, str):
        raise MccfError(f"Give the parts of the side data in a list, as in [{parts!r}].")
    for part in parts:
        check_choice("part of the side data", part, SIDE_DATA)


def _recode(codes: np.ndarray, ids: pd.Index) -> tuple[np.ndarray, pd.Index]:
    """Drop the ids that no code refers to, and return the renumbered codes with the remaining ids."""
    if len(codes) < len(ids) // 100:  # a few rows of a large table
        kept, codes = np.unique(codes, return_inverse=True)
        return codes.astype(np.int32), ids.take(kept)
    used = np.zeros(len(ids), bool)
    used[codes] = True
    new_codes = np.cumsum(used, dtype=np.int32) - 1
    return new_codes[codes], ids[used]
