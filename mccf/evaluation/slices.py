"""Diagnostics of pooled predictions: their spread around the truth, and their calibration."""

import numpy as np
import pandas as pd

from mccf.data.scale import Scale
from mccf.data.summary import binned
from mccf.evaluation.run import Run

SLICES = ("user history", "item popularity", "true rating")
_CALIBRATION_BINS = 10
_MOST_STEPS = 16


def pooled(runs: list[Run], name: str, column: int | None = None) -> np.ndarray:
    """Concatenate one of the runs' arrays, or one column of it."""
    arrays = [run.arrays[name] for run in runs]
    if column is not None:
        arrays = [array[:, column] for array in arrays]
    return np.concatenate(arrays)


def predicted_against_true(truth: np.ndarray, predicted: np.ndarray, scale: Scale) -> pd.DataFrame:
    """Return the share of predictions near each point of the scale (rows), for each true rating (columns)."""
    rated = ~np.isnan(truth)
    columns, levels = pd.factorize(binned(truth[rated], *scale), sort=True)
    gaps = max(len(levels) - 1, 1)
    steps = gaps * max(1, _MOST_STEPS // gaps)  # so that each level falls on a step
    rows = np.rint((predicted[rated] - scale.low) / scale.span * steps).astype(int)
    cells = rows * len(levels) + columns
    counts = np.bincount(cells, minlength=(steps + 1) * len(levels)).reshape(steps + 1, -1)
    return pd.DataFrame(counts / counts.sum(axis=0), np.linspace(*scale, steps + 1), levels)


def chances(runs: list[Run], threshold: float) -> np.ndarray:
    """Return each test rating's predicted probability of reaching the threshold."""
    return np.concatenate([run.arrays["probabilities"] @ (run.arrays["levels"] >= threshold) for run in runs])


def reliability(chance: np.ndarray, happened: np.ndarray, weights: np.ndarray | None = None) -> pd.DataFrame:
    """Return a reliability diagram's bins: the mean stated chance, the observed rate and the number of cases."""
    bins = np.clip((chance * _CALIBRATION_BINS).astype(int), 0, _CALIBRATION_BINS - 1)
    weights = np.ones(len(chance)) if weights is None else weights
    stated = np.bincount(bins, weights * chance)
    observed = np.bincount(bins, weights * happened)
    cases = np.bincount(bins, weights)
    used = cases > 0
    return pd.DataFrame(
        {"stated": stated[used] / cases[used], "observed": observed[used] / cases[used], "cases": cases[used]}
    )


def calibration_error(bins: pd.DataFrame) -> float:
    """Return the expected calibration error of a reliability diagram."""
    return float(np.average((bins["stated"] - bins["observed"]).abs(), weights=bins["cases"]))


def criteria_sameness(runs: list[Run]) -> float:
    """Return the mean correlation between a method's predicted criteria. Near 1, they say the same."""
    correlations = pd.DataFrame(runs[0].arrays["criteria"][:50_000]).corr().to_numpy()
    pairs = correlations[np.triu_indices(len(correlations), 1)]
    return float(np.nanmean(pairs)) if np.isfinite(pairs).any() else np.nan
