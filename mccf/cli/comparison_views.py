"""What `mccf compare` prints: the table of results, or one of the views in its place.

The command's start imports this file, so whatever loads pandas is imported where it is used.
"""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from mccf.cli.output import show_text
from mccf.errors import MccfError

if TYPE_CHECKING:
    from mccf.evaluation.config import EvalConfig
    from mccf.experiments.comparison import Comparison
    from mccf.report.answer import Table

IN_PLACE_OF_THE_TABLE = ("significance", "slices", "list_quality", "by_user", "chosen")
_FIT_SECONDS = "fit_seconds"
_SLICED_BY_DEFAULT = "MAE"


@dataclass(frozen=True)
class View:
    """The options of `mccf compare` that choose what it prints."""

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
        """The columns that are metrics, or None for the default ones."""
        names = [name for name in self.columns or [] if name != _FIT_SECONDS]
        return names or None

    def check(self, untrained: "Comparison", may_have_lists: bool) -> None:
        """Refuse what can be refused before anything trains."""
        from mccf.evaluation.choice import check_criteria, choose_metrics, metric_to_test

        flags = [f"--{name.replace('_', '-')}" for name in IN_PLACE_OF_THE_TABLE if getattr(self, name)]
        if len(flags) > 1:
            raise MccfError(f"{' and '.join(flags)} each print in place of the table.", "Give one of them.")
        if self.list_quality and not may_have_lists:
            raise MccfError("--list-quality reads whole-catalogue lists.", "Add --top-n or --top-n-for.")
        if self.columns == []:
            raise MccfError("Give at least one metric.")
        if flags and _FIT_SECONDS in (self.columns or []):
            raise MccfError(f"fit_seconds is a column of the main table, and {flags[0]} has none.")
        metrics = choose_metrics(self.metrics, may_have_lists)
        if self.significance is not None:
            metrics.append(metric_to_test(self.significance, may_have_lists))
        for metric in metrics:
            check_criteria(metric, untrained.ratings.criteria)
        if self.slices is not None:
            untrained.slicer.find(self.slices)
        untrained.config(**self.options)

    def show(self, comparison: "Comparison") -> None:
        """Print the view in the chosen format."""
        from mccf.cli.answer import emit_table

        config = comparison.config(**self.options)
        table = self._table_in_place(comparison, config)
        if table is not None:
            emit_table(table, self.output_format)
        elif self.chosen:
            self._emit_chosen(comparison)
        elif self.output_format == "table":
            self._print_summary(comparison, config)
        else:
            self._emit_results(comparison, config)

    def _table_in_place(self, comparison: "Comparison", config: "EvalConfig") -> "Table | None":
        """Return the table of --significance, --slices, --list-quality or --by-user, if one was asked for."""
        from mccf.evaluation.choice import metric_to_test
        from mccf.experiments.breakdowns import by_slice
        from mccf.experiments.paired_tests import pair_tests
        from mccf.experiments.scores import choose_list_metrics
        from mccf.report.compare import tables

        if self.significance is not None:
            tested = metric_to_test(self.significance, bool(comparison.top_n_runs))
            tested = comparison.one_metric(tested, config)
            return tables.significance_table(comparison, pair_tests(comparison, tested, config), tested, config)
        if self.slices is not None:
            by = comparison.slicer.find(self.slices)
            metrics = comparison.choose_metrics(self.metrics or [_SLICED_BY_DEFAULT], config)
            sliced = {metric: by_slice(comparison, by, metric, config) for metric in metrics}
            return tables.slice_table(comparison, sliced, config)
        if self.list_quality:
            return tables.list_table(comparison, config, choose_list_metrics(comparison, self.metrics))
        if self.by_user:
            return tables.user_table(comparison, self.metrics, config)
        return None

    def _emit_chosen(self, comparison: "Comparison") -> None:
        """Write the chosen settings. Programs also get the folds of methods that had nothing to search."""
        from mccf.cli.answer import emit_table
        from mccf.experiments.tuning import chosen
        from mccf.report.compare.tables import annotate_chosen, chosen_table
        from mccf.settings import format_settings

        every_fold = annotate_chosen(comparison, chosen(comparison))
        flat = every_fold.assign(settings=every_fold["settings"].map(format_settings))
        emit_table(replace(chosen_table(comparison), frame=flat), self.output_format, as_json=every_fold)

    def _print_summary(self, comparison: "Comparison", config: "EvalConfig") -> None:
        """Print the results for people, and below them any lists' quality, effect of tuning and spread of seeds."""
        from mccf.cli.answer import print_table
        from mccf.experiments.scores import choose_columns
        from mccf.report.compare.question import Question

        columns = self.columns and choose_columns(comparison, self.columns)
        question = Question.of(comparison, config, columns)
        for position, table in enumerate(question.summary_tables()):
            if position:
                show_text("")
            print_table(table)

    def _emit_results(self, comparison: "Comparison", config: "EvalConfig") -> None:
        from mccf.cli.answer import emit_table
        from mccf.evaluation.variants import GROUPS
        from mccf.experiments import scores
        from mccf.report.compare.tables import results_table

        columns = scores.choose_columns(comparison, self.columns)
        table = results_table(comparison, config, columns)
        list_metrics = scores.list_metrics_among(scores.metrics_among(columns))

        # JSON has room for each criterion's error, and for the lists of each group of people.
        rows = table.frame.to_dict("records")
        for row in rows:
            if "criteria_MAE_n" not in row:  # unless it was asked for as a metric
                row["criteria_MAE"] = comparison.criteria_mae(row["method"])
            for group in GROUPS if list_metrics else ():
                row[group] = scores.list_scores(comparison, row["method"], group, config, list_metrics)
        emit_table(table, self.output_format, as_json=rows)
