"""Ratings by people whom a fitted model has never seen, put into that model's terms."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from mccf.data.ratings import Ratings
from mccf.data.reading.files import source_name
from mccf.data.reading.options import ReadOptions
from mccf.data.reading.reader import naming, open_table, ratings_from_table
from mccf.errors import MccfError, listing
from mccf.models.known import Known

NEWCOMER = "you"


def read_newcomers(source: Any, known: Known) -> tuple[pd.Index, Ratings | None]:
    """Their ids, and their ratings with the model's item codes. With no user column, all rows are one person's."""
    source = source.to_frame() if isinstance(source, Ratings) else source
    source = pd.DataFrame(source) if source is None or isinstance(source, list | dict) else source
    if isinstance(source, pd.DataFrame) and source.empty:
        return pd.Index([NEWCOMER], dtype="str"), None
    with naming(source):
        table = open_table(source)
        present = {column.name.casefold() for column in table.columns}
        scales = {
            name: s for name, s in zip(known.criteria, known.criteria_scales, strict=True) if name.casefold() in present
        }
        new = ratings_from_table(
            table, ReadOptions(criteria=list(scales), scale={"": known.scale, **scales}), source_name(source)
        )
    if "user" not in new.about.roles:
        new = replace(new, users=np.zeros_like(new.users), user_ids=pd.Index([NEWCOMER], dtype="str"))
    codes = known.item_codes(new.item_ids)
    if (codes < 0).all():
        raise MccfError(f"The model knows none of these items: {listing(new.item_ids, most=5)}.")
    values = np.full((len(new), len(known.criteria)), np.nan)
    values[:, [known.criteria.index(name) for name in scales]] = new.criteria_values
    new = replace(new, criteria=known.criteria, criteria_scales=known.criteria_scales, criteria_values=values)
    return new.user_ids, in_model_terms(new, known)


def in_model_terms(ratings: Ratings, known: Known) -> Ratings | None:
    """With the model's item codes. An item that it has never seen says nothing about the ones that it can recommend."""
    ratings = ratings.take(known.item_codes(ratings.item_ids)[ratings.items] >= 0)
    return (
        replace(ratings, items=known.item_codes(ratings.item_ids)[ratings.items], item_ids=known.item_ids)
        if len(ratings)
        else None
    )
