"""Ratings by people whom a fitted model has never seen, put into that model's terms."""

import os
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from mccf.data.columns import name_key
from mccf.data.ratings import Ratings
from mccf.data.reading.files import Source, Upload, source_name
from mccf.data.reading.key_columns import candidates
from mccf.data.reading.options import NO_COLUMN, ReadOptions
from mccf.data.reading.reader import naming, read_table
from mccf.data.reading.sheets import open_table
from mccf.data.reading.table import Table
from mccf.errors import MccfError, listing
from mccf.models.trainset import Trainset

NEWCOMER = "you"


class Newcomers(NamedTuple):
    ids: pd.Index
    ratings: Ratings | None  # with the model's item codes
    unknown_items: list[str]  # whose ratings are left out


def read_newcomers(source: Any, trainset: Trainset) -> Newcomers:
    """With no user column, all rows are one person's."""
    source = _as_source(source)
    if isinstance(source, pd.DataFrame) and source.empty:
        return Newcomers(pd.Index([NEWCOMER], dtype="str"), None, [])
    with naming(source):
        table = open_table(source)
        present = {name_key(column.name) for column in table.columns}
        columns = [column for column, name in enumerate(trainset.criteria) if name_key(name) in present]
        new = read_table(table, _options(table, trainset, columns), source_name(source)).ratings
    if "user" not in new.about.roles:
        new = replace(new, users=np.zeros_like(new.users), user_ids=pd.Index([NEWCOMER], dtype="str"))
    codes = trainset.item_codes(new.item_ids)
    if (codes < 0).all():
        raise MccfError(f"The model knows none of these items: {listing(new.item_ids, most=5)}.")
    values = np.full((len(new), len(trainset.criteria)), np.nan)
    values[:, columns] = new.criteria_values
    new = replace(new, criteria=trainset.criteria, criteria_scales=trainset.criteria_scales, criteria_values=values)
    return Newcomers(new.user_ids, in_model_terms(new, trainset), new.item_ids[codes < 0].tolist())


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


def _options(table: Table, trainset: Trainset, columns: list[int]) -> ReadOptions:
    """Only the items and the ratings matter here, so nothing else is asked about."""
    lacking = [role for role in ("item", "overall") if not candidates(table.columns, role)]
    if lacking:
        raise MccfError(f"It needs a column called {' and one called '.join(map(repr, lacking))}.")
    user = None if candidates(table.columns, "user") else NO_COLUMN
    scales = {trainset.criteria[column]: trainset.criteria_scales[column] for column in columns}
    return ReadOptions(user=user, criteria=list(scales), scale=scales | {"": trainset.scale})


def in_model_terms(ratings: Ratings, trainset: Trainset) -> Ratings | None:
    """With the model's item codes. An item that it has never seen says nothing about the ones that it can recommend."""
    ratings = ratings.take(trainset.item_codes(ratings.item_ids)[ratings.items] >= 0)
    if not len(ratings):
        return None
    return replace(ratings, items=trainset.item_codes(ratings.item_ids)[ratings.items], item_ids=trainset.item_ids)
