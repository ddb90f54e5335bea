"""What `mccf compare` prints: the table, or one of the views in its place."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from mccf.cli.output import emit, print_grid, show_text
from mccf.errors import MccfError

if TYPE_CHECKING:
    from mccf.api.results import Results
    from mccf.evaluation.config import EvalConfig

IN_PLACE_OF_THE_TABLE = ("significance", "slices", "list_quality", "by_user", "chosen")


@dataclass(frozen=True)
class View:
    columns: list[str] | None  # metrics, and perhaps fit_seconds
    options: dict[str, Any]  # K, the threshold and the like
    output_format: str
    significance: str | None
    slices: str | None
    list_quality: bool
    by_user: bool
    chosen: bool

    @property
    def metrics(self) -> list[str] | None:
        return [name for name in self.columns or [] if name != "fit_seconds"] or None

    def check(self, may_have_lists: bool) -> None:
        """Refuse what can be refused before anything trains."""
        from mccf.evaluation.choice import choose_metrics, metric_to_test

        asked = [f"--{name.replace('_', '-')}" for name in IN_PLACE_OF_THE_TABLE if getattr(self, name)]
        if len(asked) > 1:
            raise MccfError(f"{' and '.join(asked)} each print in place of the table. Give one of them.")
        if self.list_quality and not may_have_lists:
            raise MccfError("--list-quality reads whole-catalogue lists. Add --top-n or --top-n-for.")
        if self.columns == []:
            raise MccfError("Give at least one metric.")
        if asked and "fit_seconds" in (self.columns or []):
            raise MccfError(f"fit_seconds is a column of the main table, and {asked[0]} has none.")
        choose_metrics(self.metrics, may_have_lists)
        if self.significance is not None:
            metric_to_test(self.significance, may_have_lists)

    def show(self, results: "Results") -> None:
        config = results.config(**self.options)
        if self.significance is not None:
            self._show_tests(results, self.significance, config)
        elif self.slices is not None:
            self._show_slices(results, self.slices.replace("-", " "), config)
        elif self.list_quality:
            self._show_lists(results, config)
        elif self.by_user:
            self._show_users(results, config)
        elif self.chosen:
            self._show_chosen(results)
        elif self.output_format == "table":
            self._print_tables(results, config)
        else:
            self._emit_table(results, config)

    def _show_tests(self, results: "Results", metric: str, config: "EvalConfig") -> None:
        from mccf.report.tables import significance_grid

        pairs = results.significance(metric, **self.options)
        grid = significance_grid(results, pairs, results.one_metric(metric, config), config)
        emit(self.output_format, results.with_settings(pairs), lambda: grid)

    def _show_slices(self, results: "Results", by: str, config: "EvalConfig") -> None:
        """Several metrics come one below another, with a column that names each."""
        import pandas as pd

        from mccf.report.grid import Grid
        from mccf.report.tables import caption

        metrics = results.choose_metrics(self.metrics or ["MAE"], config)
        tables = {metric.name: results.slices(by, metric, **self.options) for metric in metrics}
        stacked = pd.concat(tables, names=["metric"])
        frame = (stacked if len(metrics) > 1 else stacked.droplevel("metric")).reset_index(allow_duplicates=True)
        headings = {**results.labels, "metric": "Metric", by: by.capitalize(), "ratings": "Ratings"}
        what = f"{', '.join(metric.label for metric in metrics)} over all folds."
        about = caption(results, what, config if any(metric.depends_on for metric in metrics) else None)
        emit(self.output_format, frame, lambda: Grid.of(frame.rename(columns=headings), about))

    def _show_lists(self, results: "Results", config: "EvalConfig") -> None:
        from mccf.experiments.list_quality import list_frame, list_metrics
        from mccf.report.list_tables import list_grid

        metrics = list_metrics(results, self.metrics)
        emit(self.output_format, list_frame(results, config, metrics), lambda: list_grid(results, config, metrics))

    def _show_users(self, results: "Results", config: "EvalConfig") -> None:
        from mccf.report.grid import Grid
        from mccf.report.tables import caption

        frame = results.by_user(metrics=self.metrics, **self.options)
        about = caption(results, "Each user's figures over all folds.", config)
        emit(self.output_format, frame, lambda: Grid.of(frame, about))

    def _show_chosen(self, results: "Results") -> None:
        from mccf.report.tuning_tables import chosen_grid
        from mccf.settings import spelled_out

        frame = results.chosen()
        flat = frame.assign(settings=frame["settings"].map(spelled_out))
        emit(self.output_format, flat, lambda: chosen_grid(results), frame.to_dict("records"))

    def _print_tables(self, results: "Results", config: "EvalConfig") -> None:
        from mccf.evaluation.cutoffs import at_each_k
        from mccf.report import tables
        from mccf.report.grid import Grid
        from mccf.report.list_tables import list_grid

        columns = tables.choose_columns(results, self.columns or results.rating_metrics)
        grids = [tables.main_grid(results, config, at_each_k(columns, config))]
        if results.top_n_runs and self.columns is None:
            grids.append(list_grid(results, config))
        if results.defaults is not None:
            from mccf.report.tuning_tables import tuning_grid

            metrics = results.choose_metrics(self.metrics, config) if self.metrics else None
            grids.append(tuning_grid(results, config, metrics))
        if results.experiment.repeats > 1:
            first = results.choose_metrics(self.metrics, config)[0]
            grids.append(Grid.of(tables.seed_means(results, first, config), f"{first.label} by seed."))
        for position, grid in enumerate(grids):
            if position:
                show_text("")
            print_grid(grid)

    def _emit_table(self, results: "Results", config: "EvalConfig") -> None:
        from mccf.evaluation.cutoffs import at_each_k
        from mccf.evaluation.people import GROUPS
        from mccf.experiments.list_quality import list_figures
        from mccf.report import tables

        columns = tables.choose_columns(results, self.columns)
        metrics = tables.metrics_among(columns)
        of_lists = tables.list_metrics_among(metrics)
        rows = results.records(config, metrics)
        for row in rows:  # JSON has room for more than a flat table
            row["criteria_MAE"] = results.criteria_mae(row["method"])
            if of_lists:
                row |= {group: list_figures(results, row["method"], group, config, of_lists) for group in GROUPS}
        frame = results.table(metrics=self.columns, **self.options).reset_index()
        emit(self.output_format, frame, lambda: tables.main_grid(results, config, at_each_k(columns, config)), rows)
