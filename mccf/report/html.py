"""The HTML report of a comparison."""

import platform
from html import escape
from importlib.metadata import version

import pandas as pd

from mccf.data.summary import left_out
from mccf.evaluation.base import Metric
from mccf.evaluation.config import EvalConfig
from mccf.evaluation.slices import SLICES
from mccf.experiments.comparison import Comparison
from mccf.jobs.stamp import library_versions
from mccf.report import tables
from mccf.report.document import charts, document, paragraphs, write_document
from mccf.report.figures import results as figures
from mccf.report.grid import Grid
from mccf.report.list_tables import list_grid, lists_explained
from mccf.report.repeat import repeat_command
from mccf.report.tuning_tables import chosen_grid, tuning_grid
from mccf.settings import spelled_out
from mccf.storage.files import PathLike


def write_report(path: PathLike, results: Comparison, config: EvalConfig, metrics: list[Metric] | None = None) -> None:
    write_document(path, render(results, config, metrics))


def render(results: Comparison, config: EvalConfig, metrics: list[Metric] | None = None) -> str:
    return document(
        f"Recommenders compared on {results.ratings.about.title}", report_sections(results, config, metrics)
    )


def report_sections(results: Comparison, config: EvalConfig, metrics: list[Metric] | None) -> dict[str, str]:
    labels = results.labels
    charted = metrics or [metric for metric in results.choose_metrics() if metric.featured]
    first = charted[0]
    tested = next((metric for metric in charted if metric.testable), None)
    rankings = [figures.ranked_chart(results, metric, config) for metric in charted]
    sections = {
        "Results": tables.main_grid(results, config, metrics or results.rating_metrics).html()
        + paragraphs([f"{m}: {why}" for m, why in results.failures.items()]),
        **_list_section(results, config, metrics),
        "What did tuning change?": _tuning(results, config, metrics),
        "Rankings, with 95% intervals": charts(rankings),
        "What each figure rests on": tables.support_grid(results, config, metrics).html(),
    }
    if tested is not None and len(pairs := pd.DataFrame(results.pairs(tested, config))):
        sections["Is the difference real?"] = tables.significance_grid(results, pairs, tested, config).html()
    if results.experiment.repeats > 1:
        sections[f"{first.label} by seed"] = Grid.of(tables.seed_means(results, first, config)).html()
    if results.methods_with("overall"):
        sliced = [figures.slice_curves(results.slices(by).iloc[:, 1:], labels, by.capitalize(), "MAE") for by in SLICES]
        table = pd.DataFrame(results.records(config, [first])).set_index("method")
        timed = figures.against_time(table, first.name, first.label, labels)
        sections["For whom, and at what cost?"] = charts([*sliced, timed])
    if len(criteria := tables.criteria_table(results)):
        contenders = tables.criteria_contenders(results, len(criteria))
        sections["MAE on each criterion"] = tables.criteria_grid(criteria, contenders).html()
    if bins := results.reliabilities(config.threshold):
        sections[f"Chances of at least {config.threshold:g}"] = charts([figures.reliability_chart(bins, labels)])
    sections["How to repeat this"] = (
        f"<pre>{escape(repeat_command(results, config))}</pre>"
        + Grid.of(pd.DataFrame(_provenance(results, config), columns=["What", "Value"])).html()
        + paragraphs(left_out(results.ratings))
    )
    return sections


def _tuning(results: Comparison, config: EvalConfig, metrics: list[Metric] | None) -> str:
    if not results.experiment.tuned:
        return ""
    return tuning_grid(results, config, metrics).html() + "<h3>What was chosen</h3>" + chosen_grid(results).html()


def versions() -> dict[str, str]:
    ours = {name: version(name) for name in ("mccf", "optuna")}
    return {**ours, "Python": platform.python_version(), **library_versions()}


def _list_section(results: Comparison, config: EvalConfig, metrics: list[Metric] | None) -> dict[str, str]:
    of_lists = tables.list_metrics_among(metrics or results.choose_metrics())
    if not of_lists or not results.top_n_runs:
        return {}
    explained = paragraphs([lists_explained(results, config)])
    return {"How good are the lists?": explained + list_grid(results, config, of_lists).html()}


def _provenance(results: Comparison, config: EvalConfig) -> list[tuple[str, str]]:
    ratings = results.ratings
    rows = [
        ("Data", f"{ratings.sizes}. {ratings.about.credit}"),
        ("Digest of the data", ratings.digest),
        ("Split", f"{results.experiment.split.kind}: {tables.setting_line(results)}"),
        ("Metrics", str(config)),
        ("Versions", ", ".join(f"{name} {number}" for name, number in versions().items())),
    ]
    models = {spec.name: spec for spec in results.experiment.methods}
    for method in results.runs:
        if method in models and models[method].is_ours:
            settings = spelled_out(models[method].model.settings.in_effect())
            if models[method].tuning:
                settings = f"chosen in each fold, starting from {settings}"
            rows.append((results.labels[method], settings or "no settings"))
        else:
            rows.append((method, "your own model or predictions, which mccf did not define"))
    return rows
