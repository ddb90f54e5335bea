"""Read the files in which other tools hand over their predictions or lists."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from mccf.data.ratings import Ratings
from mccf.data.reading.options import ReadOptions
from mccf.data.reading.sheets import open_table
from mccf.data.splits import Split
from mccf.errors import MccfError
from mccf.evaluation.score import Columns, checked_frame, read_columns
from mccf.experiments.experiment import Experiment

SAME_FOLDS = "Were the folds exported with the same data, split and seed?"
_VALUE_COLUMNS = ("prediction", "score", "rank")
_RECBOLE_NAMES = {"user_id": "user", "item_id": "item"}
_ELLIOT_COLUMNS = ("user", "item", "score")  # its files have no header
Fold = tuple[Split, int]


def sources_by_fold(experiment: Experiment, source: Any) -> list[tuple[Any, list[Fold]]]:
    """Return each file with the folds that it is for. A path with {fold} or {seed} in it names a file for each."""
    is_path = isinstance(source, str | Path)
    if not is_path or not ("{fold}" in str(source) or "{seed}" in str(source)):
        return [(source, experiment.folds)]
    by_path: dict[str, list[Fold]] = {}
    for split, fold in experiment.folds:
        path = str(source).replace("{fold}", str(fold + 1))
        path = path.replace("{seed}", str(split.seed))
        by_path.setdefault(path, []).append((split, fold))
    return list(by_path.items())


def prediction_files(experiment: Experiment, pattern: str) -> list[str]:
    """Return the files that a path stands for, which may have {fold} or {seed} in it."""
    return [file for file, _ in sources_by_fold(experiment, pattern)]


def open_columns(source: Any) -> Columns:
    """Read the columns of a file or a DataFrame, under our names for them."""
    columns = read_columns(source)
    names_no_value = columns.keys().isdisjoint(_VALUE_COLUMNS)
    may_lack_header = names_no_value and len(columns) <= len(_ELLIOT_COLUMNS)
    if may_lack_header and not isinstance(source, pd.DataFrame):
        unnamed = open_table(source, ReadOptions(header=False)).columns
        if len(unnamed) == len(_ELLIOT_COLUMNS) and _starts_with_number(unnamed[-1]):
            return dict(zip(_ELLIOT_COLUMNS, unnamed, strict=True))
    renamed = {old: new for old, new in _RECBOLE_NAMES.items() if new not in columns}
    return {renamed.get(name, name): column for name, column in columns.items()}


def _starts_with_number(column: Any) -> bool:
    first_value = column.numbers[column.codes[0]]
    return bool(np.isfinite(first_value))


def coded_rows(columns: Columns, ratings: Ratings) -> pd.DataFrame:
    """Return the checked rows with `user_code`, `item_code` and `pair`, which are -1 for an unknown id."""
    rows = checked_frame(columns, ["user", "item"], [], [*_VALUE_COLUMNS, "expected", "fold", "seed"])
    if rows.columns.intersection(_VALUE_COLUMNS).empty:
        raise MccfError("It needs a column 'prediction', or 'score' or 'rank' for a method that only ranks.")
    users = _codes(rows["user"], ratings.user_ids)
    items = _codes(rows["item"], ratings.item_ids)
    is_unknown = (users < 0) | (items < 0)
    pairs = np.where(is_unknown, -1, pair_codes(users, items, ratings))
    return rows.assign(user_code=users, item_code=items, pair=pairs)


def rows_of_fold(rows: pd.DataFrame, split: Split, fold: int) -> pd.DataFrame:
    """Select one fold's rows. A file that names no fold or seed is for all of them."""
    selected = np.ones(len(rows), bool)
    if "fold" in rows:
        selected &= rows["fold"].to_numpy() == fold + 1
    if "seed" in rows:
        selected &= rows["seed"].to_numpy() == split.seed
    return rows[selected]


def pair_codes(users: np.ndarray, items: np.ndarray, ratings: Ratings) -> np.ndarray:
    """Encode each pair of a user and an item as one integer."""
    return users.astype(np.int64) * ratings.n_items + items


def _codes(column: pd.Series, ids: pd.Index) -> np.ndarray:
    texts = pd.Index(column.astype("str"))
    codes = ids.get_indexer(texts)
    # Our own CSV files put an apostrophe before an id that a spreadsheet would run.
    unquoted_codes = ids.get_indexer(texts.str.removeprefix("'"))
    return np.where(codes < 0, unquoted_codes, codes)
