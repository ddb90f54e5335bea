"""The paper's Tables 3 to 6: the methods that each needs, and our figures beside the published ones."""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

import pandas as pd

from mccf.data.about import criterion_label
from mccf.data.columns import disambiguate_names
from mccf.errors import MccfError
from mccf.evaluation.config import EvalConfig
from mccf.evaluation.run import Run
from mccf.experiments.comparison import Comparison, defined_mean, mean_and_deviation
from mccf.experiments.methods import MethodSpec, method_specs
from mccf.experiments.scores import annotate
from mccf.models.registry import PAPER_METHODS, YARDSTICKS, make_model
from mccf.paper import published
from mccf.report.answer import Table
from mccf.report.columns import Column, Number, Words
from mccf.report.compare.captions import row_name, setting_line, so_far
from mccf.report.compare.tables import DIFFERENCE, SCORE
from mccf.settings import format_settings

TITLES = {3: "Optimisers", 4: "Depth of the criteria network", 5: "Error on each criterion", 6: "All methods"}
NOT_COMPARABLE = "This is not the paper's data, so our figures and the paper's aren't comparable."

_OPTIMISER_LABELS = {"sgd": "SGD", "rmsprop": "RMSprop"}


class Ablation(NamedTuple):
    """A row of Table 3 or 4: DMCCF with one setting changed, and the MAE that the paper gives for it."""

    settings: dict[str, Any]
    published_mae: float


def ablations(number: int) -> dict[str, Ablation]:
    """Return the rows of Table 3 or 4 by name. The other tables have none."""
    rows = {}
    if number == 3:
        for optimiser, mae in published.TABLE_3.items():
            name = _OPTIMISER_LABELS.get(optimiser, optimiser.capitalize())
            rows[name] = Ablation({"optimizer": optimiser}, mae)
    elif number == 4:
        for widths, mae in published.TABLE_4.items():
            name = "-".join(map(str, widths))
            rows[name] = Ablation({"criteria_layers": widths}, mae)
    return rows


def paper_methods(number: int, settings: Mapping[str, Mapping[str, Any]] | None = None) -> list[MethodSpec]:
    """Return the methods to train for a table. An ablation with the paper's own settings shares Table 6's jobs."""
    if number not in TITLES:
        raise MccfError(f"The paper's tables of results are 3, 4, 5 and 6, not {number}.")
    names = PAPER_METHODS if number == 6 else ["dmccf"]
    specs = method_specs([*names, *YARDSTICKS], settings)
    if not ablations(number):
        return specs

    dmccf, *yardsticks = specs
    variants = []
    for name, ablation in ablations(number).items():
        changes = dmccf.model.settings.changed() | ablation.settings
        variants.append(MethodSpec(name, make_model("dmccf", **changes), "dmccf"))
    return variants + yardsticks


def is_comparable(comparison: Comparison) -> bool:
    """Return whether the comparison has the paper's data and its kind of split."""
    return published.is_the_papers_data(comparison.ratings) and comparison.experiment.split.kind == "random"


def departures(comparison: Comparison, number: int) -> str:
    """Return a sentence on the settings that are not the paper's, or nothing if all are."""
    rows = ablations(number)
    changes_by_label = {}
    for spec in comparison.experiment.methods:
        ablated = rows[spec.name].settings if spec.name in rows else {}
        changes = {name: value for name, value in spec.model.settings.changed().items() if name not in ablated}
        if changes:
            changes_by_label[spec.model.label] = format_settings(changes)
    if not changes_by_label:
        return ""
    listed = "; ".join(f"{label} with {changes}" for label, changes in changes_by_label.items())
    return f"These are not the paper's settings: {listed}."


def paper_table(comparison: Comparison, number: int) -> Table:
    """Return our figures beside those of one of the paper's tables.

    The frame has a row for each figure: method, metric, ours, std, paper, difference, comparable and note. Only the
    paper's data has a difference. People see it laid out as the paper's table is.
    """
    comparable = is_comparable(comparison)
    frame = _figures(comparison, number)
    if ablations(number):
        layout = _ablation_layout(comparison, frame, "Optimiser" if number == 3 else "Hidden layers")
    else:
        layout = _layout_by_source(comparison, frame)

    caption = [
        f"{TITLES[number]}, beside Table {number} of {published.CITATION}.",
        f"Ours are the mean ± deviation over folds: {setting_line(comparison)}; {_paper_config(comparison)}.",
        departures(comparison, number),
        so_far(comparison),
        "" if comparable else NOT_COMPARABLE,
    ]
    return Table(frame, [], caption, layout=layout, name=f"table-{number}", latex_label=f"paper-{number}")


def _paper_config(comparison: Comparison) -> EvalConfig:
    return comparison.config(k=10, protocol="paper")


def _figures(comparison: Comparison, number: int) -> pd.DataFrame:
    rows = []
    for method in comparison.runs:
        theirs = _published_figures(method, number)
        for metric, folds in _our_folds(comparison, method, number).items():
            mean, deviation = mean_and_deviation(folds)
            rows.append((method, metric, mean, deviation, theirs.get(metric, math.nan)))
    frame = pd.DataFrame(rows, columns=["method", "metric", "ours", "std", "paper"])

    comparable = is_comparable(comparison)
    frame["difference"] = frame["ours"] - frame["paper"] if comparable else math.nan
    frame["comparable"] = comparable
    frame["note"] = [comparison.status(method).note for method in frame["method"]]
    return annotate(comparison, frame)


def _published_figures(method: str, number: int) -> dict[str, float]:
    if number == 6 and method in PAPER_METHODS:
        return published.TABLE_6.loc[method].to_dict()
    if number == 5 and method == "dmccf":
        return published.TABLE_5_WITH_MEAN
    ablation = ablations(number).get(method)
    return {"MAE": ablation.published_mae} if ablation else {}


def _our_folds(comparison: Comparison, method: str, number: int) -> dict[str, list[float]]:
    """Return a method's figure in each fold, for each column of the paper's table."""
    if number == 5:
        return _criteria_folds(comparison.runs[method])
    config = _paper_config(comparison)
    folds = {}
    for metric in published.TABLE_6.columns if number == 6 else ["MAE"]:
        folds[metric] = [fold.value for fold in comparison.by_fold(method, metric, config)]
    return folds


def _criteria_folds(runs: list[Run]) -> dict[str, list[float]]:
    criteria = list(runs[0].criteria_errors)
    columns = disambiguate_names(criteria, ["mean"], "criterion")  # a criterion may be called "mean"
    folds: dict[str, list[float]] = {column: [] for column in [*columns, "mean"]}
    for run in runs:
        errors = [run.criteria_errors[criterion].value for criterion in criteria]
        for column, error in zip(folds, [*errors, defined_mean(errors)], strict=True):
            folds[column].append(error)
    return folds


def _ablation_layout(comparison: Comparison, frame: pd.DataFrame, heading: str) -> Table:
    """Lay out Table 3 or 4, with a row for each method."""
    columns: list[Column] = [
        Words("method", heading, lambda method: row_name(comparison, method)),
        Number("ours", "Our MAE", SCORE, spread="std"),
        Number("paper", "Paper's MAE", SCORE),
    ]
    if is_comparable(comparison):
        columns.append(Number("difference", "Difference", DIFFERENCE))
    return Table(frame, columns)


def _layout_by_source(comparison: Comparison, frame: pd.DataFrame) -> Table:
    """Lay out Table 5 or 6, with a column for each metric, and rows for ours, the paper's and the difference."""
    names = []
    sources = []
    values = []
    deviations = []
    for method, figures in frame.groupby("method", sort=False):
        by_metric = figures.set_index("metric")
        method_sources = ["ours"]
        if by_metric["paper"].notna().any():
            method_sources += ["paper", "difference"] if is_comparable(comparison) else ["paper"]
        for source in method_sources:
            is_ours = source == "ours"
            names.append(row_name(comparison, str(method)) if is_ours else "")
            sources.append(source)
            values.append(by_metric[source].to_dict())
            deviations.append(by_metric["std"].to_dict() if is_ours else {})

    metrics = frame["metric"].unique()
    rows = pd.DataFrame({"name": names, "source": sources})
    value_frame = pd.DataFrame(values, columns=metrics)
    deviation_frame = pd.DataFrame(deviations, columns=metrics)
    formats = pd.Series([DIFFERENCE if source == "difference" else SCORE for source in sources])
    columns: list[Column] = [Words("name", "Method"), Words("source", "Source")]
    for metric in metrics:
        columns.append(Number(value_frame[metric], criterion_label(metric), formats, spread=deviation_frame[metric]))
    return Table(rows, columns)
