"""Our metrics for anyone's predictions."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from mccf.data.reading.files import Source
from mccf.data.reading.headers import bare_name
from mccf.data.reading.reader import errors_about
from mccf.data.reading.sheets import open_table
from mccf.data.reading.table import Column, table_from_frame
from mccf.data.scale import usual_scale
from mccf.errors import MccfError, listing
from mccf.evaluation.choice import MetricLike, choose_metrics
from mccf.evaluation.config import EvalConfig
from mccf.evaluation.list_scorer import ListScorer

Columns = dict[str, Column | pd.Series]


def score(
    predictions: Source,
    k: int = 10,
    threshold: float | None = None,
    protocol: str = "standard",
    min_items: int = 1,
    *,
    metrics: Iterable[MetricLike] | None = None,
) -> dict[str, Any]:
    """Our metrics for predictions made anywhere.

    Parameters
    ----------
    predictions
        A DataFrame or file with the columns user, truth and prediction. RMSE reads a column `expected`, if there
        is one. Each user's list is ordered by `score`, or failing that by `expected`, or by `prediction`.
    k
        How many of a user's best-predicted items count as their list.
    threshold
        The least rating that is relevant. The default follows the scale of the true ratings: 4 on five stars.
    protocol
        "standard" leaves out users for whom a metric says nothing, and "paper" counts them as perfect.
    min_items
        Ranking metrics leave out users with fewer rows than this.
    metrics
        Names and `Metric` objects. The default is all of ours that need no whole-catalogue lists.

    Returns
    -------
    dict
        Each metric, and `<metric>_n`, the ratings, users or pairs behind it. With none behind it, a metric is NaN.

    Raises
    ------
    MccfError
        If a column is missing, a value is not a finite number, or an option or a metric is malformed.

    Examples
    --------
    >>> score(pd.DataFrame({"user": "ann", "truth": [5, 1], "prediction": [3, 3]}))["MRR"]
    0.75
    """
    chosen = choose_metrics(metrics, top_n=False)
    with errors_about(predictions):
        frame = checked_frame(read_columns(predictions), ["user"], ["truth", "prediction"], ["expected", "score"])
    users, ids = pd.factorize(frame["user"], use_na_sentinel=False)
    if ids.dtype.kind not in "iu":
        blank = np.flatnonzero(np.asarray(ids == "")[users])
        users[blank] = len(ids) + np.arange(len(blank))  # a row with no user is a one-off
    truth = frame["truth"].to_numpy()
    overall = frame["prediction"].to_numpy()
    if threshold is None:
        threshold = usual_scale(truth.min(), truth.max()).default_threshold
    config = EvalConfig(k, threshold, protocol, min_items)
    arrays = {"users": users, "truth": truth, "overall": overall, "expected": overall}
    arrays |= {name: frame[name].to_numpy() for name in ("expected", "score") if name in frame}
    scorer = ListScorer(arrays)
    figures = {metric.name: scorer.measure(metric, config) for metric in chosen}
    values = {name: figure.value for name, figure in figures.items()}
    return values | {f"{name}_n": figure.n for name, figure in figures.items()}


def read_columns(source: Source) -> Columns:
    """Return the columns by their names in lower case, without RecBole's types."""
    if isinstance(source, pd.DataFrame):
        frame = source.reset_index(drop=True)
        return {bare_name(str(name).strip()).casefold(): values for name, values in frame.items()}
    return {column.name.casefold(): column for column in open_table(source).columns}


def checked_frame(
    columns: Columns, ids: Sequence[str], numbers: Sequence[str], optional: Sequence[str]
) -> pd.DataFrame:
    """Return the named columns, of which all but the ids must hold finite numbers."""
    absent = [name for name in (*ids, *numbers) if name not in columns]
    if absent:
        raise MccfError(f"It lacks the columns {listing(absent)}. Its columns are {listing(columns)}.")
    frame = {name: _ids(columns[name]) for name in ids}
    present = [name for name in optional if name in columns]
    for name in (*numbers, *present):
        values = numbers_in(columns[name])
        if not len(values):
            raise MccfError("It has no rows.")
        bad = np.count_nonzero(~np.isfinite(values))
        if bad:
            raise MccfError(
                f"{bad:,} of {len(values):,} values in {name!r} are NaN, blank or not finite numbers, the first "
                f"in data row {np.argmin(np.isfinite(values)) + 1}. No metric skips them."
            )
        frame[name] = values
    return pd.DataFrame(frame, copy=False)


def _ids(column: Column | pd.Series) -> Any:
    if isinstance(column, pd.Series):
        if column.dtype.kind in "iu" and not column.hasnans:
            return column
        column = table_from_frame(column.to_frame()).columns[0]
    return pd.Categorical.from_codes(column.codes, pd.Index(pd.array(column.values, dtype="str")), validate=False)


def numbers_in(column: Column | pd.Series) -> np.ndarray:
    """Return a column's cells as floats, with NaN for any that is no number."""
    if isinstance(column, pd.Series):
        if column.dtype.kind in "fiub":
            return column.to_numpy(float, na_value=np.nan)
        column = table_from_frame(column.to_frame()).columns[0]
    return column.numbers[column.codes]
