"""The paper's Tables 3 to 6: the runs that each needs, ours beside theirs, and what reproduces."""

import math
from collections.abc import Mapping
from typing import Any

import pandas as pd

from mccf.data.about import criterion_label
from mccf.data.columns import names_apart
from mccf.errors import MccfError
from mccf.evaluation.config import EvalConfig
from mccf.experiments.comparison import Comparison, mean_and_deviation
from mccf.experiments.methods import MethodSpec, method_specs
from mccf.models.registry import PAPER_METHODS, YARDSTICKS, make_model
from mccf.paper import published
from mccf.report.grid import Cell, Grid
from mccf.report.tables import name_cell, setting_line, so_far, spread_cell
from mccf.settings import spelled_out

TITLES = {3: "Optimisers", 4: "Depth of the criteria network", 5: "Error on each criterion", 6: "All methods"}
NOT_COMPARABLE = "This is not the paper's data, so our figures and the paper's aren't comparable."
CLOSE = 0.02  # about what another seed does to a network's five-fold MAE

_OPTIMISERS = {"sgd": "SGD", "rmsprop": "RMSprop"}
_STUDIES: dict[int, dict[str, tuple[dict[str, Any], float]]] = {
    3: {_OPTIMISERS.get(n, n.capitalize()): ({"optimizer": n}, mae) for n, mae in published.TABLE_3.items()},
    4: {"-".join(map(str, w)): ({"criteria_layers": w}, mae) for w, mae in published.TABLE_4.items()},
}


def paper_methods(table: int, settings: Mapping[str, Mapping[str, Any]] | None = None) -> list[MethodSpec]:
    """A study's row with the paper's own settings is the very job that Table 6 has."""
    if table not in TITLES:
        raise MccfError(f"The paper's tables of results are 3, 4, 5 and 6, not {table}.")
    chosen = method_specs([*(PAPER_METHODS if table == 6 else ["dmccf"]), *YARDSTICKS], settings)
    if table not in _STUDIES:
        return chosen
    base = chosen[0].model.settings.changed()
    studied = [
        MethodSpec(name, make_model("dmccf", **base | own), "dmccf") for name, (own, _) in _STUDIES[table].items()
    ]
    return studied + chosen[1:]


def departures(results: Comparison, table: int) -> str:
    """A sentence on the settings that are not the paper's, or nothing."""
    changed = {}
    for spec in results.experiment.methods:
        studied = _STUDIES[table][spec.name][0] if spec.name in _STUDIES.get(table, {}) else {}
        settings = {name: value for name, value in spec.model.settings.changed().items() if name not in studied}
        if settings:
            changed[spec.model.label] = spelled_out(settings)
    listed = "; ".join(f"{label} with {settings}" for label, settings in changed.items())
    return f"These are not the paper's settings: {listed}." if changed else ""


def paper_config(results: Comparison) -> EvalConfig:
    return results.config(k=10, protocol="paper")


def paper_frame(results: Comparison, table: int) -> pd.DataFrame:
    """A row a figure: method, metric, ours, std, paper, difference, note. Only the paper's data has a difference."""
    config = paper_config(results)
    rows = []
    for method, runs in results.runs.items():
        if table == 5:
            criteria = list(runs[0].criteria_errors)
            columns = zip(names_apart(criteria, ["mean"], "criterion"), criteria, strict=True)
            folds = {column: [run.criteria_errors[name].value for run in runs] for column, name in columns}
            folds["mean"] = [mean_and_deviation([f.value for f in run.criteria_errors.values()])[0] for run in runs]
            theirs = published.TABLE_5 | {"mean": published.TABLE_5_MEAN} if method == "dmccf" else {}
        else:
            metrics = published.TABLE_6.columns if table == 6 else ["MAE"]
            folds = {m: [figure.value for figure in results.by_fold(method, m, config)] for m in metrics}
            theirs = {}
            if table == 6 and method in PAPER_METHODS:
                theirs = published.TABLE_6.loc[method].to_dict()
            elif method in _STUDIES.get(table, {}):
                theirs = {"MAE": _STUDIES[table][method][1]}
        rows += [(method, m, *mean_and_deviation(v), theirs.get(m, math.nan)) for m, v in folds.items()]
    frame = pd.DataFrame(rows, columns=["method", "metric", "ours", "std", "paper"])
    comparable = is_comparable(results)
    frame["difference"] = frame["ours"] - frame["paper"] if comparable else math.nan
    return results.with_settings(
        frame.assign(comparable=comparable, note=[results.status(method).note for method in frame["method"]])
    )


def chart_rows(
    results: Comparison, frame: pd.DataFrame, table: int, metric: str
) -> tuple[pd.DataFrame, dict[str, list[float]]]:
    """The rows of `paper_frame` that a chart of this metric shows, with names, and each yardstick's figure for each.

    A row is set against the yardstick's figure for the same metric, which in Table 5 is the same criterion.
    """
    shown = frame if table == 5 else frame[frame["metric"] == metric]
    is_yardstick = shown["method"].isin(YARDSTICKS)
    rows = shown[~is_yardstick]
    yardsticks = {
        results.labels[str(method)]: rows["metric"].map(figures.set_index("metric")["ours"]).tolist()
        for method, figures in shown[is_yardstick].groupby("method", sort=False)
    }
    names = rows["metric"].map(criterion_label) if table == 5 else rows["method"].map(results.labels)
    rows = rows.assign(name=names, paper=rows["paper"].where(rows["comparable"]))
    return rows, yardsticks


def published_rows(table: int, metric: str) -> pd.DataFrame:
    """As `chart_rows` gives them, with the paper's figures alone."""
    if table == 6:
        theirs = {make_model(name).label: figure for name, figure in published.TABLE_6[metric].items()}
    elif table == 5:
        theirs = {criterion_label(name): figure for name, figure in published.TABLE_5.items()}
    else:
        theirs = {name: figure for name, (_, figure) in _STUDIES[table].items()}
    return pd.DataFrame({"name": list(theirs), "paper": list(theirs.values()), "ours": math.nan, "std": math.nan})


def is_comparable(results: Comparison) -> bool:
    return published.is_the_papers_data(results.ratings) and results.experiment.split.kind == "random"


def paper_grid(results: Comparison, table: int) -> Grid:
    frame = paper_frame(results, table)
    rows = []
    comparable = is_comparable(results)
    for method, own in frame.groupby("method", sort=False):
        lines = {"ours": [spread_cell(*pair) for pair in zip(own["ours"], own["std"], strict=True)]}
        if table in _STUDIES or own["paper"].notna().any():
            lines["paper"] = [Cell.of(value) for value in own["paper"]]
            if comparable:
                lines["difference"] = [Cell.of(value, sign="+") for value in own["difference"]]
        name = name_cell(results, str(method))
        if table in _STUDIES:
            rows.append([name, *(cells[0] for cells in lines.values())])
        else:
            rows += [[name if source == "ours" else Cell(""), Cell(source), *cells] for source, cells in lines.items()]
    if table in _STUDIES:
        header = ["Optimiser" if table == 3 else "Hidden layers", "Our MAE", "Paper's MAE"]
        if comparable:
            header.append("Difference")
    else:
        header = ["Method", "Source", *map(criterion_label, frame["metric"].unique())]
    caption = (
        f"{TITLES[table]}, beside Table {table} of {published.CITATION}. Ours are the mean ± deviation over folds: "
        f"{setting_line(results)}; {paper_config(results)}."
    )
    sentences = [caption, departures(results, table), so_far(results), "" if comparable else NOT_COMPARABLE]
    return Grid(header, rows, " ".join(filter(None, sentences)), label=f"paper-{table}")
