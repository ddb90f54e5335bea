"""Our metrics for anyone's predictions."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from mccf.data.reading.files import Source
from mccf.data.reading.reader import naming, open_table
from mccf.data.reading.table import Column, table_from_frame
from mccf.data.scale import usual_scale
from mccf.errors import MccfError, listing
from mccf.evaluation.config import EvalConfig
from mccf.evaluation.metrics import Scorer


def score(
    predictions: Source, k: int = 10, threshold: float | None = None, protocol: str = "standard", min_items: int = 1
) -> dict[str, Any]:
    """Score a DataFrame or file with the columns user, truth and prediction.

    Each metric comes with `<metric>_n`, the ratings, users or pairs behind it, and is NaN if there are
    none. An `expected` column, if there is one, is what RMSE and ranking read. The default threshold
    follows the scale of the true ratings: 4 on five stars.

    >>> score(pd.DataFrame({"user": "ann", "truth": [5, 1], "prediction": [3, 3]}))["MRR"]
    0.75
    """
    with naming(predictions):
        frame = read_predictions(predictions, ["user"], ["truth", "prediction"], ["expected"])
    users, ids = pd.factorize(frame["user"], use_na_sentinel=False)
    if ids.dtype.kind not in "iu":
        blank = np.flatnonzero(np.asarray(ids == "")[users])
        users[blank] = len(ids) + np.arange(len(blank))  # a row with no user is a one-off
    truth = frame["truth"].to_numpy()
    overall = frame["prediction"].to_numpy()
    if threshold is None:
        threshold = usual_scale(truth.min(), truth.max()).default_threshold
    config = EvalConfig(k, threshold, protocol, min_items)
    figures = Scorer(users, truth, frame.get("expected", frame["prediction"]).to_numpy(), overall).figures(config)
    return {name: figure.value for name, figure in figures.items()} | {f"{name}_n": f.n for name, f in figures.items()}


def read_predictions(
    source: Source, ids: Sequence[str], numbers: Sequence[str], optional: Sequence[str]
) -> pd.DataFrame:
    """The named columns, in any letter case. Those that are not ids must be finite numbers."""
    columns: dict[str, Any]
    if isinstance(source, pd.DataFrame):
        columns = {str(name).strip().casefold(): series.reset_index(drop=True) for name, series in source.items()}
    else:
        columns = {column.name.casefold(): column for column in open_table(source).columns}
    if absent := [name for name in (*ids, *numbers) if name not in columns]:
        raise MccfError(f"It lacks the columns {listing(absent)}. Its columns are {listing(columns)}.")
    frame = {name: _ids(columns[name]) for name in ids}
    for name in (*numbers, *(name for name in optional if name in columns)):
        frame[name] = values = _numbers(columns[name])
        if not len(values):
            raise MccfError("It has no rows.")
        if bad := np.count_nonzero(~np.isfinite(values)):
            raise MccfError(
                f"{bad:,} of {len(values):,} values in {name!r} are NaN, blank or not finite numbers, the first "
                f"in data row {np.argmin(np.isfinite(values)) + 1}. No metric skips them."
            )
    return pd.DataFrame(frame, copy=False)


def _ids(column: Column | pd.Series) -> Any:
    if isinstance(column, pd.Series):
        if column.dtype.kind in "iu" and not column.hasnans:
            return column
        column = table_from_frame(column.to_frame()).columns[0]
    return pd.Categorical.from_codes(column.codes, pd.Index(pd.array(column.values, dtype="str")), validate=False)


def _numbers(column: Column | pd.Series) -> np.ndarray:
    if isinstance(column, pd.Series):
        if column.dtype.kind in "fiub":
            return column.to_numpy(float, na_value=np.nan)
        column = table_from_frame(column.to_frame()).columns[0]
    return column.numbers[column.codes]
