"""Results as tables for people."""

import math
from collections.abc import Mapping
from dataclasses import replace

import pandas as pd

from mccf.data.about import criterion_label
from mccf.data.splits import SPLITS
from mccf.evaluation.config import ALL_METRICS, EvalConfig
from mccf.experiments.comparison import Comparison, mean_and_deviation
from mccf.report.grid import TIE_MARK, Cell, Grid
from mccf.settings import spelled_out

_HELP = {metric.label: metric.help for metric in ALL_METRICS.values()}


def spread_cell(mean: float, deviation: float) -> Cell:
    return replace(Cell.of(mean), spread="" if math.isnan(deviation) else f"{deviation:.4f}")


def name_cell(results: Comparison, method: str) -> Cell:
    note = results.status(method).note
    return Cell(results.labels[method] + (f" ({note})" if note else ""))


def setting_line(results: Comparison) -> str:
    experiment = results.experiment
    split = results.experiment.split
    seeds = f"seed {split.seed}" if experiment.repeats == 1 else f"seeds {split.seed} to {experiment.splits[-1].seed}"
    folds = "" if split.kind == "given" else f"{split.folds} folds, "
    kind = "" if split.kind == "random" else f"{SPLITS[split.kind]}, "
    about = results.ratings.about
    core = f" ({about.user_noun}s and {about.item_noun}s with at least {about.min_ratings} ratings)"
    return f"{about.title}{core if about.min_ratings > 1 else ''}, {folds}{kind}{seeds}"


def caption(results: Comparison, what: str, config: EvalConfig | None = None) -> str:
    """Say what a table holds, and all that its figures depend on."""
    sentences = [f"{setting_line(results)}; {config}." if config else f"{setting_line(results)}.", what]
    for spec in results.experiment.methods:
        if spec.has_alias and spec.name in results.runs:
            changes = f" with {spelled_out(spec.changes)}" if spec.changes else ""
            sentences.append(f"{spec.name} is {spec.method_label}{changes}.")
    return " ".join([*sentences, so_far(results)]).strip()


def so_far(results: Comparison) -> str:
    """A sentence to go with any claim about the best, while that may still change."""
    if not results.missing:
        return ""
    planned = len(results.experiment.jobs)
    return f"Only {planned - len(results.missing)} of {planned} methods have all their folds in."


def main_grid(results: Comparison, config: EvalConfig, tested: bool = True) -> Grid:
    records = results.records(config)
    rows = [[name_cell(results, record["method"])] for record in records]
    for metric in results.metrics:
        best = results.best(metric, config)
        tied = results.tied_with(best[0], metric, config) - set(best) if best and tested else set()
        for row, record in zip(rows, records, strict=True):
            cell = spread_cell(record[metric], record[f"{metric}_std"])
            row.append(replace(cell, best=record["method"] in best, tied=record["method"] in tied))
    ties = f"{TIE_MARK} marks those that can't be told from it (paired by user, Holm, 5%)"
    what = (
        "Mean ± deviation over folds. "
        f"The best is in bold, and {ties if tested else 'the tests against it are still running'}. "
        "MAE reads a method's best guess, and the rest its expected rating."
    )
    header = ["Method", *(ALL_METRICS[metric].label for metric in results.metrics)]
    return Grid(header, rows, caption(results, what, config), _HELP, "results")


def headline(results: Comparison, config: EvalConfig) -> str:
    """The answer in a sentence or two: who is best, and on how many users the rankings rest."""
    records = {record["method"]: record for record in results.records(config)}
    sentences = [so_far(results)]
    for metric, verb in (
        ("MAE", "has the lowest error"),
        ("NDCG", "ranks test items best"),
        ("catalogue_recall", "makes the best lists"),
    ):
        if metric in results.metrics and (best := results.best(metric, config)):
            rivals = len(results.tied_with(best[0], metric, config))
            figure = f"{ALL_METRICS[metric].label} {records[best[0]][metric]:.3f}"
            if metric != "MAE":
                figure += f" over {records[best[0]][f'{metric}_n']:,} {results.ratings.about.user_noun}s a fold"
            doubt = f", though {rivals} other{'s' * (rivals > 1)} can't be told from it" if rivals else ""
            sentences.append(f"{name_cell(results, best[0]).text} {verb} ({figure}){doubt}.")
    return " ".join(sentences).strip()


def support_grid(results: Comparison, config: EvalConfig) -> Grid:
    """What each figure rests on."""
    metrics = [metric for metric in results.metrics if metric not in ("RMSE", "F1", "F2", "coverage")]
    rows = [
        [Cell(results.labels[r["method"]]), *(Cell.of(r[f"{m}_n"]) for m in metrics)] for r in results.records(config)
    ]
    header = [f"{ALL_METRICS[metric].label} ({ALL_METRICS[metric].counted})" for metric in metrics]
    what = "Counts in an average fold. Precision's is the users who are recommended anything."
    return Grid(["Method", *header], rows, caption(results, what, config))


def significance_grid(results: Comparison, pairs: pd.DataFrame, metric: str, config: EvalConfig) -> Grid:
    rows = [
        [
            Cell(results.labels[pair.a]),
            Cell(results.labels[pair.b]),
            *(Cell.of(value, sign="+") for value in (pair.difference, pair.low, pair.high)),
            Cell("< 0.0001") if pair.p < 1e-4 else Cell(Cell.of(pair.p).text),
        ]
        for pair in pairs.itertuples()
    ]
    what = (
        f"{ALL_METRICS[metric].label} of A minus B, with its 95% interval. Paired and clustered by user; "
        "p is after Holm's correction."
    )
    return Grid(["A", "B", "Difference", "Low", "High", "p"], rows, caption(results, what, config))


def seed_means(results: Comparison, metric: str, config: EvalConfig) -> pd.DataFrame:
    """A row a method and a column a seed, then their mean and deviation: how much is luck."""
    rows = {}
    for method in results.runs:
        by_seed: dict[int, list[float]] = {}
        for run in results.runs_for(method, metric):
            by_seed.setdefault(run.job["seed"], []).append(run.scorer.figures(config)[metric].value)
        means = {f"Seed {seed}": mean_and_deviation(values)[0] for seed, values in by_seed.items()}
        mean, deviation = mean_and_deviation(list(means.values()))
        rows[results.labels[method]] = means | {"Mean": mean, "Deviation": deviation}
    return pd.DataFrame.from_dict(rows, orient="index").rename_axis("Method").reset_index()


def criteria_table(results: Comparison, published: Mapping[str, float] | None = None) -> pd.DataFrame:
    errors = {name_cell(results, m).text: found for m in results.runs if (found := results.criteria_mae(m))}
    table = pd.DataFrame.from_dict(errors, orient="index").rename(columns=criterion_label)
    table.insert(table.shape[1], "Mean", table.mean(axis=1), allow_duplicates=True)
    if published:
        table.loc["The paper's DMCCF (Table 5)"] = {criterion_label(name): mae for name, mae in published.items()}
    return table.rename_axis("Method").reset_index(allow_duplicates=True)


def slice_table(results: Comparison, by: str) -> pd.DataFrame:
    table = results.slices(by).rename(columns={**results.labels, "ratings": "Ratings"})
    return table.rename_axis(by.capitalize()).reset_index(allow_duplicates=True)
