"""An experiment's stored predictions, and every figure that can be read from them."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
import pandas as pd

from mccf.data.ratings import Ratings
from mccf.errors import MccfError, check_choice
from mccf.evaluation.config import ALL_METRICS, CATALOGUE_METRICS, METRICS, EvalConfig
from mccf.evaluation.metrics import Measurement
from mccf.evaluation.run import Run
from mccf.evaluation.significance import LEVEL, influence, pairwise
from mccf.evaluation.slices import chances, pooled, reliability, sliced_errors
from mccf.evaluation.top_n import check_depth
from mccf.experiments.experiment import Experiment
from mccf.experiments.held_out import held_out
from mccf.settings import spelled_out


@dataclass(frozen=True)
class RowStatus:
    """How far a method's figures can be relied on."""

    folds: int
    planned_folds: int
    dead_networks: int
    earlier_version: bool

    @property
    def is_final(self) -> bool:
        return self.folds == self.planned_folds and not self.earlier_version

    @property
    def note(self) -> str:
        """Why the figures must be read with care, or nothing."""
        notes = []
        if self.earlier_version:
            notes.append("from an earlier version")
        if self.folds < self.planned_folds:
            notes.append(f"partial: {self.folds} of {self.planned_folds} folds")
        if self.dead_networks:
            notes.append(f"dead network in {self.dead_networks} of {self.folds} folds")
        return "; ".join(notes)


@dataclass(eq=False, repr=False)
class Comparison:
    """`k`, `threshold`, `protocol` and `min_items` apply when you look."""

    experiment: Experiment
    runs: dict[str, list[Run]]  # by method, for those with at least one finished fold
    top_n_runs: dict[str, list[Run]] = field(default_factory=dict)
    failures: dict[str, str] = field(default_factory=dict)  # method -> why some or all of it is missing
    earlier: frozenset[str] = frozenset()  # methods whose runs an earlier version of the code made
    command: str = ""
    files: dict[str, str] = field(default_factory=dict)  # row -> the file of outside predictions behind it

    def __post_init__(self) -> None:
        self._pairs = lru_cache(256)(self._test_pairs)

    def __repr__(self) -> str:
        return repr(self.table()[self.metrics]) if self.runs else "<no results yet>"

    @property
    def ratings(self) -> Ratings:
        return self.experiment.ratings

    @property
    def metrics(self) -> list[str]:
        return list(ALL_METRICS if self.top_n_runs else METRICS)

    @property
    def planned_folds(self) -> int:
        return self.experiment.split.folds * self.experiment.repeats

    @cached_property
    def labels(self) -> dict[str, str]:
        return {name: name for name in self.runs} | {c.name: c.label for c in self.experiment.methods}

    def labels_of(self, methods: Iterable[str]) -> dict[str, str]:
        return {method: self.labels[method] for method in methods}

    @cached_property
    def settings(self) -> dict[str, str]:
        """For each row, the settings that differ from its method's defaults."""
        return dict.fromkeys(self.runs, "") | {c.name: spelled_out(c.changes) for c in self.experiment.methods}

    def with_settings(self, frame: pd.DataFrame) -> pd.DataFrame:
        """For an export: if any setting was changed, a further column for each that names methods."""
        if not any(self.settings.values()):
            return frame
        names = {"method": "settings", "a": "a_settings", "b": "b_settings"}
        return frame.assign(**{new: frame[old].map(self.settings) for old, new in names.items() if old in frame})

    @property
    def missing(self) -> list[str]:
        """The methods that suit the data and still lack a fold."""
        return [name for name in self.experiment.jobs if len(self.runs.get(name, [])) < self.planned_folds]

    @cached_property
    def longest_list(self) -> int:
        """The most test items that one user has in one fold. A larger K changes nothing."""
        return max((run.scorer.longest for runs in self.runs.values() for run in runs), default=1)

    def config(
        self, k: int = 10, threshold: float | None = None, protocol: str = "standard", min_items: int = 1
    ) -> EvalConfig:
        scale = self.ratings.scale
        config = EvalConfig(k, scale.default_threshold if threshold is None else threshold, protocol, min_items)
        if not scale.low <= config.threshold <= scale.high:
            raise MccfError(f"The threshold {config.threshold:g} is outside the rating scale, {scale}.")
        if self.experiment.top_n:
            check_depth(config.k, self.ratings.n_items)
        return config

    def status(self, method: str) -> RowStatus:
        runs = self.runs[method]
        dead = sum(bool(run.diagnostics.get("dead")) for run in runs)
        return RowStatus(len(runs), self.planned_folds, dead, method in self.earlier)

    def methods_with(self, array: str) -> list[str]:
        """Those whose runs hold "overall" ratings, "criteria" or "probabilities"."""
        return [method for method, runs in self.runs.items() if array in runs[0].arrays]

    def best(self, metric: str, config: EvalConfig, among: Iterable[str] | None = None) -> list[str]:
        """The best method, and any with the very same figure. Rows that aren't final compete only with each other."""
        sign = 1 if ALL_METRICS[metric].lower_is_better else -1
        losses = {}
        for method in self.runs if among is None else among:
            mean, _ = mean_and_deviation([figure.value for figure in self.by_fold(method, metric, config)])
            if not math.isnan(mean):
                losses[method] = sign * mean
        rivals = [method for method in losses if self.status(method).is_final] or list(losses)
        least = min((losses[method] for method in rivals), default=math.nan)
        return [method for method in rivals if losses[method] - least < 1e-12]

    def problems(self) -> dict[str, str]:
        """For each method that is missing, or whose figures must be read with care, a sentence on why."""
        notes = {method: f"{note}." for method in self.runs if (note := self.status(method).note)}
        return notes | {method: f"{notes.get(method, '')} {why}".strip() for method, why in self.failures.items()}

    def runs_for(self, method: str, metric: str) -> list[Run]:
        return (self.top_n_runs if metric in CATALOGUE_METRICS else self.runs).get(method, [])

    def by_fold(self, method: str, metric: str, config: EvalConfig) -> list[Measurement]:
        return [run.scorer.figures(config)[metric] for run in self.runs_for(method, metric)]

    def fold_values(self, metric: str, config: EvalConfig) -> dict[str, list[float]]:
        return {method: [figure.value for figure in self.by_fold(method, metric, config)] for method in self.runs}

    def table(
        self, k: int = 10, threshold: float | None = None, protocol: str = "standard", min_items: int = 1
    ) -> pd.DataFrame:
        """A row a method: each metric's mean over folds, then `<metric>_std`, the sample deviation, and
        `<metric>_n`, the ratings, users or pairs behind it in an average fold."""
        return pd.DataFrame(self.records(self.config(k, threshold, protocol, min_items))).set_index("method")

    def records(self, config: EvalConfig) -> list[dict[str, Any]]:
        records = []
        for method, runs in self.runs.items():
            means = {}
            spreads = {}
            counts = {}
            for metric in self.metrics:
                figures = self.by_fold(method, metric, config)
                means[metric], spreads[f"{metric}_std"] = mean_and_deviation([figure.value for figure in figures])
                counts[f"{metric}_n"] = round(sum(figure.n for figure in figures) / max(len(figures), 1))
            rest = {
                "criteria_MAE": mean_and_deviation(list((self.criteria_mae(method) or {}).values()))[0],
                "fit_seconds": mean_and_deviation([run.header["fit_seconds"] for run in runs])[0],
                "folds": len(runs),
                "restarts": sum(run.diagnostics.get("restarts", 0) for run in runs),
                "note": self.status(method).note,
                "settings": self.settings[method],
            }
            records.append({"method": method} | means | rest | spreads | counts)
        return records

    def criteria_mae(self, method: str) -> dict[str, float] | None:
        """Each criterion's MAE as a mean over folds, or None if the method predicts no criteria."""
        folds = [run.criteria_errors for run in self.runs[method]]
        return {name: mean_and_deviation([fold[name].value for fold in folds])[0] for name in folds[0]} or None

    def folds(self, **config: Any) -> pd.DataFrame:
        """The test-item metrics fold by fold. It takes the same keywords as `table`."""
        seen = self.config(**config)
        return pd.DataFrame(
            {"method": method, "seed": run.job["seed"], "fold": run.job["fold"] + 1}
            | {metric: figure.value for metric, figure in run.scorer.figures(seen).items()}
            for method, runs in self.runs.items()
            for run in runs
        )

    def curve(self, metric: str, config: EvalConfig, over: str, values: list[Any]) -> pd.DataFrame:
        """The metric's mean (a column a method) as "k" or "threshold" runs through the values."""
        views = [replace(config, **{over: value}) for value in values]
        means = {
            method: [mean_and_deviation([figure.value for figure in self.by_fold(method, metric, v)])[0] for v in views]
            for method in self.runs
        }
        return pd.DataFrame(means, values)

    def significance(self, metric: str = "MAE", **config: Any) -> pd.DataFrame:
        """A row a pair of methods with all folds in: a, b, difference (a - b), its 95% interval from low
        to high, and p after Holm's correction. Paired, and clustered by user."""
        check_choice("metric to test", metric, [name for name in self.metrics if name != "coverage"])
        return pd.DataFrame(self.pairs(metric, self.config(**config)))

    def pairs(self, metric: str, config: EvalConfig) -> dict[str, Any]:
        # Views that a metric can't tell apart share one answer.
        if metric in ("MAE", "RMSE"):
            config = EvalConfig()
        elif metric == "FCP":
            config = EvalConfig(protocol=config.protocol, min_items=config.min_items)
        elif metric not in CATALOGUE_METRICS:
            config = replace(config, k=min(config.k, self.longest_list))
        return self._pairs(metric, config)

    def tied_with(self, best: str, metric: str, config: EvalConfig) -> set[str]:
        if metric == "coverage":
            return set()
        pairs = self.pairs(metric, config)
        found = zip(pairs["a"], pairs["b"], pairs["p"], strict=True)
        return {b if a == best else a for a, b, p in found if best in (a, b) and not p < LEVEL}

    def predictions(self, method: str | None = None) -> pd.DataFrame:
        """Every held-out rating beside its prediction. `mccf.score` reads one method's fold as it is."""
        if method is not None:
            check_choice("method", method, self.runs)
        return pd.concat(list(self.prediction_frames([method] if method else list(self.runs))), ignore_index=True)

    def prediction_frames(self, methods: list[str]) -> Any:
        ratings = self.ratings
        criteria = ratings.criteria if any("criteria" in self.runs[m][0].arrays for m in methods) else []
        for method in methods:
            for run in self.runs[method]:
                a = run.arrays
                blank = np.full((len(a["truth"]), len(criteria)), np.nan)
                frame = pd.DataFrame(
                    {"method": method, "seed": run.job["seed"], "fold": run.job["fold"] + 1}
                    | {"user": ratings.user_ids.take(a["users"]), "item": ratings.item_ids.take(a["items"])}
                    | {"truth": a["truth"], "prediction": a.get("overall", np.nan), "expected": a["expected"]}
                    | {f"predicted {name}": a.get("criteria", blank)[:, i] for i, name in enumerate(criteria)}
                )
                yield self.with_settings(frame)

    def held_out(self, user: Any, k: int = 10, threshold: float | None = None) -> pd.DataFrame:
        """One user's held-out ratings beside each method's prediction, each marked as a hit, a miss or neither."""
        seed = self.experiment.split.seed
        first_repeat = {
            method: [run for run in self.runs[method] if run.job["seed"] == seed]
            for method in self.methods_with("overall")
        }
        return held_out(self.ratings, first_repeat, user, self.config(k, threshold))

    def slices(self, by: str = "user history") -> pd.DataFrame:
        """MAE (a column a method) by "user history", "item popularity" or "true rating"."""
        return sliced_errors(
            {method: self.runs[method] for method in self.methods_with("overall")}, self.ratings.scale, by
        )

    def reliabilities(self, threshold: float) -> dict[str, pd.DataFrame]:
        """For each method that states chances of a rating of at least the threshold, how often they came true."""
        return {
            method: reliability(chances(self.runs[method], threshold), pooled(self.runs[method], "truth") >= threshold)
            for method in self.methods_with("probabilities")
        }

    def _test_pairs(self, metric: str, config: EvalConfig) -> dict[str, Any]:
        influences = {}
        for method in self.runs:
            scorers = [run.scorer for run in self.runs_for(method, metric)]
            if len(scorers) == self.planned_folds and (
                found := influence(scorers, metric, config, self.ratings.n_users)
            ):
                influences[method] = found
        return pairwise(influences)


def mean_and_deviation(values: list[float]) -> tuple[float, float]:
    """Over the values that are defined. The deviation is the sample's."""
    defined = [value for value in values if not math.isnan(value)]
    mean = math.fsum(defined) / len(defined) if defined else math.nan
    return mean, math.sqrt(sum((v - mean) ** 2 for v in defined) / (len(defined) - 1)) if len(defined) > 1 else math.nan
