"""Read the ratings of users whom a fitted model has never seen, with that model's items, criteria and scales."""

import os
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from mccf.data.columns import name_key
from mccf.data.ratings import Ratings
from mccf.data.reading.files import Source, Upload, source_name
from mccf.data.reading.key_columns import named_for
from mccf.data.reading.options import NO_COLUMN, ReadOptions
from mccf.data.reading.reader import errors_about, read_table
from mccf.data.reading.sheets import open_table
from mccf.data.reading.table import TextTable
from mccf.errors import MccfError, listing
from mccf.models.trainset import COLD, Trainset

NEWCOMER = "you"  # the id of the one user in ratings that have no user column


class Newcomers(NamedTuple):
    """New users, and what they have rated."""

    ids: pd.Index
    ratings: Ratings | None  # with the model's item codes, or None if there are none
    unknown_items: list[str]  # whose ratings are left out


def read_newcomers(source: Any, trainset: Trainset) -> Newcomers:
    """Read new users' ratings from a file, a DataFrame or a dict. With no user column, all rows are one user's."""
    source = _as_source(source)
    if isinstance(source, pd.DataFrame) and source.empty:
        return Newcomers(pd.Index([NEWCOMER], dtype="str"), None, [])
    with errors_about(source):
        table = open_table(source)
        headings = {name_key(column.name) for column in table.columns}
        given_criteria = [position for position, name in enumerate(trainset.criteria) if name_key(name) in headings]
        options = _read_options(table, trainset, given_criteria)
        ratings = read_table(table, options, source_name(source)).ratings
    if "user" not in ratings.about.roles:
        ratings = replace(ratings, users=np.zeros_like(ratings.users), user_ids=pd.Index([NEWCOMER], dtype="str"))
    is_cold = trainset.item_codes(ratings.item_ids) == COLD
    if is_cold.all():
        raise MccfError(f"The model knows none of these items: {listing(ratings.item_ids, most=5)}.")

    values = np.full((len(ratings), len(trainset.criteria)), np.nan)
    values[:, given_criteria] = ratings.criteria_values
    ratings = replace(
        ratings, criteria=trainset.criteria, criteria_scales=trainset.criteria_scales, criteria_values=values
    )
    return Newcomers(ratings.user_ids, encode_newcomers(ratings, trainset), ratings.item_ids[is_cold].tolist())


def encode_newcomers(ratings: Ratings, trainset: Trainset) -> Ratings | None:
    """Return the ratings with the model's item codes, or None if it knows none of their items.

    Ratings of cold items are dropped, since they say nothing about the items that the model can recommend.
    """
    items = trainset.item_codes(ratings.item_ids)[ratings.items]
    is_known = items != COLD
    if not is_known.any():
        return None
    return replace(ratings.take(is_known), items=items[is_known], item_ids=trainset.item_ids)


def _as_source(given: Any) -> Source:
    if isinstance(given, Ratings):
        return given.to_frame()
    if isinstance(given, pd.DataFrame | Upload | str | os.PathLike):
        return given
    try:
        return pd.DataFrame(given)
    except (ValueError, TypeError) as error:
        raise MccfError(
            "Give the ratings as a file, a DataFrame, or a dict of equally long columns, "
            "such as {'item': ['a', 'b'], 'overall': [5, 3]}."
        ) from error


def _read_options(table: TextTable, trainset: Trainset, criteria: list[int]) -> ReadOptions:
    """Return options that read only the users, items and ratings, so that the reader asks about nothing else."""
    missing_roles = [role for role in ("item", "overall") if not named_for(role, table.columns)]
    if missing_roles:
        names = " and one called ".join(map(repr, missing_roles))
        raise MccfError(f"It needs a column called {names}.")
    user = None if named_for("user", table.columns) else NO_COLUMN
    scales = {trainset.criteria[position]: trainset.criteria_scales[position] for position in criteria}
    return ReadOptions(user=user, criteria=list(scales), scale=scales | {"": trainset.scale})
