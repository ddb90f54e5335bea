"""One self-contained HTML report: it opens with no network."""

import platform
from html import escape
from importlib.metadata import version
from pathlib import Path

import pandas as pd
import plotly.graph_objects as go
from plotly.io import templates, to_html
from plotly.offline import get_plotlyjs

from mccf.data.summary import left_out
from mccf.evaluation.base import Metric
from mccf.evaluation.config import EvalConfig
from mccf.evaluation.people import GroupMetric
from mccf.evaluation.slices import SLICES
from mccf.experiments.comparison import Comparison
from mccf.jobs.stamp import library_versions
from mccf.report import css, tables
from mccf.report.figures import results as figures
from mccf.report.grid import Grid
from mccf.report.list_tables import list_grid, lists_explained
from mccf.report.repeat import repeat_command
from mccf.settings import spelled_out
from mccf.storage.files import PathLike, replacing


def write_report(path: PathLike, results: Comparison, config: EvalConfig, metrics: list[Metric] | None = None) -> None:
    with replacing(Path(path)) as draft:
        draft.write_text(render(results, config, metrics), encoding="utf-8")


def render(results: Comparison, config: EvalConfig, metrics: list[Metric] | None = None) -> str:
    title = f"Recommenders compared on {results.ratings.about.title}"
    sections = _sections(results, config, metrics)
    body = "".join(f"<h2>{escape(heading)}</h2>{content}" for heading, content in sections.items())
    return (
        f'<!doctype html><html lang="en"><head><meta charset="utf-8"><title>{escape(title)}</title>'
        f'<meta name="viewport" content="width=device-width"><link rel="icon" href="data:,">'
        f"<style>{css.REPORT}{css.GRID}</style><script>{get_plotlyjs()}</script></head>"
        f"<body><h1>{escape(title)}</h1>{body}</body></html>"
    )


def _sections(results: Comparison, config: EvalConfig, metrics: list[Metric] | None) -> dict[str, str]:
    labels = results.labels
    charted = metrics or [metric for metric in results.choose_metrics() if metric.featured]
    first = charted[0]
    tested = next((metric for metric in charted if metric.testable), None)
    spreads = [
        figures.fold_spread(results.fold_values(metric, config), labels, metric.label, metric.lower_is_better)
        for metric in charted
    ]
    sections = {
        "Results": tables.main_grid(results, config, metrics or results.rating_metrics).html()
        + _paragraphs([f"{m}: {why}" for m, why in results.failures.items()]),
        **_list_section(results, config, metrics),
        "Spread over folds": _charts(spreads),
        "What each figure rests on": tables.support_grid(results, config, metrics).html(),
    }
    if tested is not None and len(pairs := pd.DataFrame(results.pairs(tested, config))):
        sections["Is the difference real?"] = tables.significance_grid(results, pairs, tested, config).html()
    if results.experiment.repeats > 1:
        sections[f"{first.label} by seed"] = Grid.of(tables.seed_means(results, first, config)).html()
    if results.methods_with("overall"):
        sliced = [
            figures.curves(results.slices(by).iloc[:, 1:], labels, by.capitalize(), "MAE", categories=True)
            for by in SLICES
        ]
        table = pd.DataFrame(results.records(config, [first])).set_index("method")
        timed = figures.against_time(table, first.name, first.label, labels)
        sections["For whom, and at what cost?"] = _charts([*sliced, timed])
    if len(criteria := tables.criteria_table(results)):
        sections["MAE on each criterion"] = Grid.of(criteria).html()
    if bins := results.reliabilities(config.threshold):
        sections[f"Chances of at least {config.threshold:g}"] = _charts([figures.reliability_chart(bins, labels)])
    sections["How to repeat this"] = (
        f"<pre>{escape(repeat_command(results, config))}</pre>"
        + Grid.of(pd.DataFrame(_provenance(results, config), columns=["What", "Value"])).html()
        + _paragraphs(left_out(results.ratings))
    )
    return sections


def _list_section(results: Comparison, config: EvalConfig, metrics: list[Metric] | None) -> dict[str, str]:
    chosen = metrics or results.choose_metrics()
    of_lists = [metric for metric in chosen if metric.needs_catalogue and not isinstance(metric, GroupMetric)]
    if not of_lists or not results.top_n_runs:
        return {}
    explained = _paragraphs([lists_explained(results, config)])
    return {"How good are the lists?": explained + list_grid(results, config, of_lists).html()}


def _provenance(results: Comparison, config: EvalConfig) -> list[tuple[str, str]]:
    ratings = results.ratings
    versions = {"mccf": version("mccf"), "Python": platform.python_version(), **library_versions()}
    rows = [
        (
            "Data",
            f"{len(ratings):,} ratings, {ratings.n_users:,} users, {ratings.n_items:,} items. {ratings.about.credit}",
        ),
        ("Digest of the data", ratings.digest),
        ("Split", f"{results.experiment.split.kind}: {tables.setting_line(results)}"),
        ("Metrics", str(config)),
        ("Versions", ", ".join(f"{name} {number}" for name, number in versions.items())),
    ]
    models = {spec.name: spec for spec in results.experiment.methods}
    for method in results.runs:
        if method in models and models[method].is_ours:
            settings = spelled_out(models[method].model.settings.in_effect())
            rows.append((results.labels[method], settings or "no settings"))
        else:
            rows.append((method, "your own model or predictions, which mccf did not define"))
    return rows


def _charts(charts: list[go.Figure]) -> str:
    # As plain dictionaries: giving a Figure its template takes a third of a second.
    template = templates["plotly_white"].to_plotly_json()
    config = {"displaylogo": False, "responsive": True}
    styled = ({**plain, "layout": plain["layout"] | {"template": template}} for plain in map(go.Figure.to_dict, charts))
    divs = (to_html(chart, config, full_html=False, include_plotlyjs=False, validate=False) for chart in styled)
    return f'<div class="charts">{"".join(divs)}</div>'


def _paragraphs(sentences: list[str]) -> str:
    return "".join(f"<p>{escape(sentence)}</p>" for sentence in sentences)
