"""Results as tables for people."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

import pandas as pd

from mccf.data.about import criterion_label
from mccf.errors import counted
from mccf.evaluation.base import Metric
from mccf.evaluation.choice import MetricLike, find_metric
from mccf.evaluation.config import EvalConfig
from mccf.evaluation.people import GroupMetric
from mccf.experiments.comparison import Comparison, mean_and_deviation
from mccf.report.grid import TIE_MARK, Cell, Grid
from mccf.settings import spelled_out

FIT_SECONDS = "fit_seconds"
FIT_EXPLAINED = "Fit is the mean time to fit one fold on one thread, without any search for settings."
PAIR_HEADER = ["A", "B", "Difference", "Low", "High", "p"]
GROUP_LABELS = {
    "paper": "The paper's",
    "ours": "Ours",
    "rival": "Rivals",
    "yardstick": "Yardsticks",
    "own": "Your own",
    "outside": "From outside",
}
Column = Metric | str  # the only text is FIT_SECONDS


def spread_cell(mean: float, deviation: float) -> Cell:
    return replace(Cell.of(mean), spread="" if math.isnan(deviation) else f"{deviation:.4f}")


def name_cell(results: Comparison, method: str, of_lists: bool = False) -> Cell:
    note = results.status(method, of_lists).note
    return Cell(results.labels[method] + (f" ({note})" if note else ""))


def setting_line(results: Comparison) -> str:
    experiment = results.experiment
    split = experiment.split
    seeds = f"seed {split.seed}" if experiment.repeats == 1 else f"seeds {split.seed} to {experiment.splits[-1].seed}"
    about = results.ratings.about
    core = f" ({about.user_noun}s and {about.item_noun}s with at least {about.min_ratings} ratings)"
    return f"{about.title}{core if about.min_ratings > 1 else ''}, {split.description}, {seeds}"


def caption(results: Comparison, what: str, config: EvalConfig | None = None) -> str:
    """Say what a table holds, and all that its figures depend on."""
    sentences = [f"{setting_line(results)}; {config}." if config else f"{setting_line(results)}.", what]
    return " ".join([*sentences, *method_notes(results), so_far(results)]).strip()


def method_notes(results: Comparison) -> list[str]:
    """What the rows' names don't say: an alias's method, the budget of tuning, and withheld attributes."""
    sentences = []
    for spec in results.experiment.methods:
        if spec.has_alias and spec.name in results.runs:
            changes = f" with {spelled_out(spec.changes)}" if spec.changes else ""
            sentences.append(f"{spec.name} is {spec.method_label}{changes}.")
    if tunings := [spec.tuning for spec in results.experiment.methods if spec.tuning]:
        metrics = " or ".join(dict.fromkeys(find_metric(tuning.metric).label for tuning in tunings))
        budget = counted(tunings[0].trials, "trial")
        sentences.append(f"Tuned methods had {budget} for {metrics}, inside each fold's training rows.")
    if results.withheld:
        sentences.append(f"Kept from the models, as made from ratings: {', '.join(map(str, results.withheld))}.")
    return sentences


def so_far(results: Comparison) -> str:
    """A sentence to go with any claim about the best, while that may still change."""
    if not results.missing:
        return ""
    planned = len(results.experiment.jobs)
    return f"Only {planned - len(results.missing)} of {planned} methods have all their folds in."


def choose_columns(results: Comparison, columns: Iterable[MetricLike] | MetricLike | None) -> list[Column]:
    """As `Comparison.choose_metrics`, but "fit_seconds" may be among them, and keeps its place."""
    if columns is None:
        return list(results.choose_metrics())
    given = [columns] if isinstance(columns, str) or not isinstance(columns, Iterable) else list(columns)
    if given == [FIT_SECONDS]:
        return [FIT_SECONDS]
    chosen: list[Column] = list(results.choose_metrics([column for column in given if column != FIT_SECONDS]))
    if FIT_SECONDS in given:
        chosen.insert(given.index(FIT_SECONDS), FIT_SECONDS)
    return chosen


def metrics_among(columns: Iterable[Column]) -> list[Metric]:
    return [column for column in columns if isinstance(column, Metric)]


def list_metrics_among(metrics: Iterable[Metric]) -> list[Metric]:
    """Those of whole-catalogue lists that can still be split by the kind of people."""
    return [metric for metric in metrics if metric.needs_catalogue and not isinstance(metric, GroupMetric)]


def column_label(column: Column) -> str:
    return column.label if isinstance(column, Metric) else "Fit (s)"


def column_cells(results: Comparison, methods: list[str], column: Column, config: EvalConfig) -> list[Cell]:
    if isinstance(column, Metric):
        return metric_cells(results, methods, column, config)
    return [Cell.of(fit_seconds(results, method), digits=2) for method in methods]


def fit_seconds(results: Comparison, method: str) -> float:
    return mean_and_deviation([run.header[FIT_SECONDS] for run in results.runs.get(method, [])])[0]


def main_grid(
    results: Comparison, config: EvalConfig, metrics: Sequence[Column] | None = None, methods: list[str] | None = None
) -> Grid:
    """`metrics` holds Metric objects, and the text "fit_seconds" for the time to fit a fold.

    `choose_columns(results, names)` makes such a list from what a user gave.
    """
    columns = metrics or results.choose_metrics()
    methods = methods or list(results.runs)
    cells = [column_cells(results, methods, column, config) for column in columns]
    rows = [[name_cell(results, method), *own] for method, *own in zip(methods, *cells, strict=True)]
    sentences = [marks_explained(metrics_among(columns), results)]
    if FIT_SECONDS in columns:
        sentences.append(FIT_EXPLAINED)
    sentences += echo_notes(results)
    header = ["Method", *map(column_label, columns)]
    helps = {metric.label: metric.help for metric in metrics_among(columns)}
    return Grid(header, rows, caption(results, " ".join(sentences), config), helps, "results")


def echo_notes(results: Comparison) -> list[str]:
    labels = results.labels
    pairs = results.echoes.items()
    return [f"{labels[echo]} predicts {labels[source]}'s ratings: only its lists differ." for echo, source in pairs]


def metric_cells(
    results: Comparison, methods: list[str], metric: Metric, config: EvalConfig, tested: bool = True
) -> list[Cell]:
    """A cell a method, with marks on the best and, if `tested`, on those that can't be told from it."""
    best = results.best(metric, config, methods)
    tied = results.tied_with(best[0], metric, config) - set(best) if best and tested else set()
    cells = []
    for method in methods:
        summary = results.summary(method, metric, config)
        cell = spread_cell(summary.mean, summary.deviation)
        cells.append(replace(cell, best=method in best, tied=method in tied))
    return cells


def has_folds(results: Comparison) -> bool:
    """Whether there are several test sets, and so a deviation."""
    return results.experiment.split.folds * results.experiment.repeats > 1


def clustered_by(*comparisons: Comparison) -> str:
    """The luck that these comparisons' tests count, such as "by item and seed"."""
    phrases = [
        f"by {results.sampling.unit}{' and seed' if results.experiment.repeats > 1 else ''}" for results in comparisons
    ]
    return " or ".join(dict.fromkeys(phrases))


def tests_explained(*comparisons: Comparison) -> str:
    return f"with its 95% interval. Paired and clustered {clustered_by(*comparisons)}; p is after Holm's correction."


def marks_explained(metrics: list[Metric], *comparisons: Comparison) -> str:
    test = f"paired {clustered_by(*comparisons)}, Holm, 5%"
    sentences = [
        *(["Mean ± deviation over folds."] if any(map(has_folds, comparisons)) else []),
        f"The best is in bold, and {TIE_MARK} marks those that can't be told from it ({test}).",
        *dict.fromkeys(metric.note for metric in metrics if metric.note),
    ]
    return " ".join(sentences)


def claim(results: Comparison, metric: Metric, config: EvalConfig, among: list[str] | None = None) -> str:
    """Who is best, on how many users that rests, and whether it is clear. Empty if no method has the figure."""
    shown = list(results.runs) if among is None else among
    best = next(iter(results.best(metric, config, shown)), None)
    if best is None:
        return ""
    summary = results.summary(best, metric, config)
    figure = f"{metric.label} {summary.mean:.4f}" if metric.headline else f"{summary.mean:.4f}"
    if metric.counted == "users":
        figure += f" over {counted(summary.n, results.ratings.about.user_noun)} a fold"
    rivals = results.tied_with(best, metric, config).intersection(shown)
    field = ""
    if not metric.needs_catalogue:
        rivals = {rival for rival in rivals if results.echoes.get(rival) != best}
    elif results.missing_lists:
        field = " so far"
    elif len(results.top_n_runs) < len(results.runs):
        field = f" of the {len(results.top_n_runs)} evaluated"
    if len(shown) < len(results.runs):
        field = " of those shown"
    praise = metric.headline or f"has the {'lowest' if metric.lower_is_better else 'highest'} {metric.label}"
    doubt = f", though {counted(len(rivals), 'other')} can't be told from it" if rivals else ""
    return f"{name_cell(results, best, metric.needs_catalogue).text} {praise}{field} ({figure}){doubt}."


def support_grid(
    results: Comparison, config: EvalConfig, metrics: list[Metric] | None = None, methods: list[str] | None = None
) -> Grid:
    """What each figure rests on."""
    metrics = metrics or [metric for metric in results.choose_metrics() if metric.shows_count]
    rows = [
        [Cell(results.labels[record["method"]]), *(Cell.of(record[f"{metric.name}_n"]) for metric in metrics)]
        for record in results.records(config, metrics)
        if methods is None or record["method"] in methods
    ]
    header = [f"{metric.label} ({metric.counted})" for metric in metrics]
    sentences = ["Counts in an average fold.", *(metric.count_note for metric in metrics if metric.count_note)]
    return Grid(["Method", *header], rows, caption(results, " ".join(sentences), config))


def significance_grid(results: Comparison, pairs: pd.DataFrame, metric: MetricLike, config: EvalConfig) -> Grid:
    rows = [
        [
            Cell(results.labels[pair.a]),
            Cell(results.labels[pair.b]),
            *(Cell.of(value, sign="+") for value in (pair.difference, pair.low, pair.high)),
            Cell("< 0.0001") if pair.p < 1e-4 else Cell(Cell.of(pair.p).text),
        ]
        for pair in pairs.itertuples()
    ]
    what = f"{find_metric(metric).label} of A minus B, {tests_explained(results)}"
    return Grid(PAIR_HEADER, rows, caption(results, what, config))


def seed_means(
    results: Comparison, metric: MetricLike, config: EvalConfig, methods: list[str] | None = None
) -> pd.DataFrame:
    """A row a method and a column a seed, then their mean and deviation: how much is luck."""
    metric = find_metric(metric)
    rows = {}
    for method in methods or results.runs:
        by_seed: dict[int, list[float]] = {}
        for run in results.runs_for(method, metric):
            by_seed.setdefault(run.job["seed"], []).append(run.scorer.measure(metric, config).value)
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


def criteria_grid(table: pd.DataFrame, contenders: list[bool], caption: str = "") -> Grid:
    """What `criteria_table` gave, with each column's best marked among the rows that contend."""
    grid = Grid.of(table, caption)
    least = table.iloc[:, 1:][contenders].min().tolist()
    for cells, errors, contends in zip(grid.rows, table.iloc[:, 1:].to_numpy(), contenders, strict=True):
        for column, (error, best) in enumerate(zip(errors, least, strict=True), 1):
            cells[column] = replace(cells[column], best=contends and error - best < 1e-12)
    return grid


def criteria_contenders(results: Comparison, rows: int) -> list[bool]:
    """For each row of `criteria_table`. Rows that aren't final compete only with each other, and the paper's never."""
    final = [results.status(method).is_final for method in results.methods_with("criteria")]
    ours = final if any(final) else [True] * len(final)
    return ours + [False] * (rows - len(ours))


def slice_table(results: Comparison, sliced: pd.DataFrame) -> pd.DataFrame:
    """What `Comparison.slices` gave, with headings for people."""
    table = sliced.rename(columns={**results.labels, "ratings": "Ratings"})
    return table.rename_axis(str(sliced.index.name).capitalize()).reset_index(allow_duplicates=True)
