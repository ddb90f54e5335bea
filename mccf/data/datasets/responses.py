"""All that a kept data set stores: its ratings, and what a later export needs in order to join them."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from mccf.data.ratings import Ratings, pack_ratings
from mccf.data.reading.key_columns import check_ids
from mccf.data.reading.reader import ReadResult
from mccf.data.recipe import UNDECIDED
from mccf.data.reshape import dense_core
from mccf.data.side_storage import FOR_APPENDING, pack_frame, unpack_frame
from mccf.errors import MccfError
from mccf.messages import Text
from mccf.storage.files import read_arrays, write_arrays

_LINES = f"{FOR_APPENDING}lines"
_IDS = f"{FOR_APPENDING}ids"
_UNDECIDED = f"{FOR_APPENDING}undecided"


@dataclass(frozen=True)
class Responses:
    """Every part has a row for each rating. Personal data and ignored columns are no part of it."""

    ratings: Ratings  # with the rows that `min_ratings` hides
    lines: np.ndarray  # each rating's place in its file, or among all the rows that were appended
    ids: pd.Series | None = None  # the response ids, NaN where there is none
    undecided: pd.DataFrame = field(default_factory=pd.DataFrame)  # by heading, the columns that have no role yet

    @classmethod
    def of_ratings(cls, ratings: Ratings) -> "Responses":
        """For ratings whose file is not at hand."""
        recipe = replace(ratings.recipe, min_ratings=ratings.about.min_ratings)
        return cls(replace(ratings, recipe=recipe), np.arange(1, len(ratings) + 1))

    @classmethod
    def of_reading(cls, reading: ReadResult) -> "Responses":
        table = reading.table
        recipe = reading.ratings.recipe
        rows = reading.rows
        columns = {column.name: column for column in table.columns}
        ids = None
        if recipe.response_id is not None:
            column = columns[recipe.response_id]
            try:
                check_ids(table, column)
            except MccfError as error:
                raise MccfError(error.message, Text("To do without these ids, set {response_id} to none.")) from None
            ids = column.take(rows).texts().mask(column.rows_with(column.is_unanswered)[rows])
        undecided = {known.heading: columns[known.heading].take(rows).texts() for known in recipe.having(UNDECIDED)}
        return cls(reading.ratings, table.lines[rows], ids, pd.DataFrame(undecided))

    @classmethod
    def load(cls, path: Path) -> "Responses":
        ratings = Ratings.load(path)
        _, arrays = read_arrays(path, "ratings", wanted=lambda name: name.startswith(FOR_APPENDING))
        ids = unpack_frame(arrays[_IDS])["id"] if _IDS in arrays else None
        undecided = unpack_frame(arrays[_UNDECIDED]) if _UNDECIDED in arrays else pd.DataFrame()
        return cls(ratings, arrays.get(_LINES, np.arange(len(ratings))), ids, undecided)

    def save(self, path: Path, **more_header: Any) -> None:
        header, arrays = pack_ratings(self.ratings)
        arrays[_LINES] = self.lines
        if self.ids is not None:
            arrays[_IDS] = pack_frame(self.ids.to_frame("id"))
        if not self.undecided.empty:
            arrays[_UNDECIDED] = pack_frame(self.undecided)
        write_arrays(path, "ratings", header | more_header, arrays)

    def with_min_ratings(self, least: int) -> "Responses":
        recipe = replace(self.ratings.recipe, min_ratings=least)
        return replace(self, ratings=replace(self.ratings, recipe=recipe))

    @property
    def shown(self) -> Ratings:
        """The ratings that the data set opens with."""
        return dense_core(self.ratings, self.ratings.recipe.min_ratings)
