"""`Results`, which `mccf.compare` returns: the documented views of a comparison."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import pandas as pd

from mccf.data.ratings import Ratings
from mccf.errors import check_choice
from mccf.evaluation.choice import MetricLike, metric_to_test
from mccf.evaluation.config import EvalConfig
from mccf.evaluation.variants import Ks
from mccf.experiments import breakdowns, scores, tuning
from mccf.experiments.comparison import Comparison
from mccf.experiments.paired_tests import pair_tests
from mccf.experiments.predictions import held_out_ratings, list_frames, prediction_frames
from mccf.ranking import LIST_LENGTH
from mccf.report.answer import Table
from mccf.report.compare.question import Question
from mccf.report.compare.tables import results_table
from mccf.storage.files import PathLike
from mccf.storage.inputs import check_outputs


class Results:
    """The stored predictions of a comparison, and every table, test and report that can be read from them.

    `mccf.compare` makes it. K, the threshold, the protocol and the metrics apply when you look, so changing them
    trains nothing. Start with `table`, then `significance`.

    Attributes
    ----------
    ratings
        The data that was split.
    metrics
        The names of the built-in metrics that these runs allow.
    failures
        For each method that lacks some or all of its folds, why.
    withheld
        For each attribute that no model got because it is made from ratings, how that shows.
    defaults
        The results of the tuned methods without tuning, or None if no method was tuned.

    Examples
    --------
    >>> import mccf
    >>> results = mccf.compare("demo", ["constant", "item-median"], folds=2, progress=False)
    >>> results.table().index.tolist()
    ['constant', 'item-median']
    """

    def __init__(self, comparison: Comparison) -> None:
        self._comparison = comparison

    def __repr__(self) -> str:
        if not self._comparison.runs:
            return "<no results yet>"
        k = min([EvalConfig.k, *self._comparison.list_lengths().values()])
        return repr(self.table(k)[self.metrics])

    @property
    def ratings(self) -> Ratings:
        """The data that was split."""
        return self._comparison.ratings

    @property
    def failures(self) -> dict[str, str]:
        """For each method that lacks some or all of its folds, why."""
        return self._comparison.failures

    @property
    def withheld(self) -> dict[str, str]:
        """For each attribute that no model got because it is made from ratings, how that shows."""
        return self._comparison.withheld

    @property
    def defaults(self) -> "Results | None":
        """The results of the tuned methods without tuning, or None if no method was tuned."""
        defaults = self._comparison.defaults
        return None if defaults is None else Results(defaults)

    @property
    def metrics(self) -> list[str]:
        """The names of the built-in metrics that these runs allow."""
        return [metric.name for metric in self._comparison.choose_metrics()]

    def table(
        self,
        k: Ks = 10,
        threshold: float | None = None,
        protocol: str = "standard",
        min_items: int = 1,
        *,
        metrics: Iterable[MetricLike] | None = None,
    ) -> pd.DataFrame:
        """Return each method's metrics over the folds. They come from stored predictions, so nothing trains.

        Parameters
        ----------
        k
            How many of a user's best-predicted items count as their list. Several give columns such as NDCG@5.
        threshold
            The least rating that is relevant. The default follows the scale: 4 on five stars.
        protocol
            "standard" leaves out users for whom a metric says nothing, and "paper" counts them as perfect.
        min_items
            Ranking metrics leave out users with fewer test items in a fold than this.
        metrics
            Names and `Metric` objects. The default is all of ours that these runs allow. "fit_seconds" is always there.

        Returns
        -------
        DataFrame
            A row a method: each metric's mean over folds, then `<metric>_std`, the sample deviation, and
            `<metric>_n`, the ratings, users or pairs behind it in an average fold. `settings`, `tuned` and `note`
            say which settings were changed, whether it was tuned, and if folds are missing.

        Raises
        ------
        MccfError
            If an option is out of range, or a metric is unknown or malformed.

        Examples
        --------
        >>> import mccf
        >>> results = mccf.compare("demo", ["constant", "item-median"], folds=2, progress=False)
        >>> results.table(k=5, metrics=["MAE", "NDCG"])["MAE"].idxmin()
        'item-median'
        """
        config = self._comparison.config(k, threshold, protocol, min_items)
        columns = scores.choose_columns(self._comparison, metrics)
        records = scores.score_records(self._comparison, config, scores.metrics_among(columns))
        return pd.DataFrame(records).set_index("method")

    def folds(self, *, metrics: Iterable[MetricLike] | None = None, **config: Any) -> pd.DataFrame:
        """Return the figures that `table` averages, fold by fold.

        Parameters
        ----------
        metrics
            Names and `Metric` objects. The default is all of ours that need no whole-catalogue lists.
        **config
            As for `table`.

        Returns
        -------
        DataFrame
            A row a method and fold: method, seed, fold (from 1), and a column a metric.

        Raises
        ------
        MccfError
            If an option is out of range, or a metric is unknown or malformed.

        Examples
        --------
        >>> import mccf
        >>> results = mccf.compare("demo", ["constant", "item-median"], folds=2, progress=False)
        >>> results.folds(metrics=["MAE"])["fold"].tolist()
        [1, 2, 1, 2]
        """
        comparison = self._comparison
        options = comparison.config(**config)
        if metrics is None:
            metrics = comparison.rating_metrics
        return breakdowns.by_fold(comparison, comparison.choose_metrics(metrics, options), options)

    def significance(self, metric: MetricLike = "MAE", **config: Any) -> pd.DataFrame:
        """Test each difference. The tests are paired, and clustered by user, or by item if items are held out.

        With repeats, they also count the spread between the seeds.

        Parameters
        ----------
        metric
            A name or a `Metric` object.
        **config
            As for `table`.

        Returns
        -------
        DataFrame
            A row a pair of methods with all folds in: a, b, difference (a - b), its 95% interval from low to high,
            p after Holm's correction, p_unadjusted, and the users and the clusters that either method counts.

        Raises
        ------
        MccfError
            If an option is out of range, or the metric is unknown, malformed or has no test.

        Examples
        --------
        >>> import mccf
        >>> results = mccf.compare("demo", ["constant", "item-median"], folds=2, progress=False)
        >>> results.significance("MAE")[["a", "b"]].to_numpy().tolist()
        [['constant', 'item-median']]
        """
        comparison = self._comparison
        tested = metric_to_test(metric, bool(comparison.top_n_runs))
        options = self._options_for(tested, config)
        return pair_tests(comparison, comparison.one_metric(tested, options), options)

    def slices(self, by: str = "user history", metric: MetricLike = "MAE", **config: Any) -> pd.DataFrame:
        """Return a metric in slices of the test ratings, pooled over folds, to show for whom each method is better.

        Parameters
        ----------
        by
            "user history", "item popularity", "true rating", or the name of a segment.
        metric
            A name or a `Metric` object. It is measured as if only the slice's ratings were tested.
        **config
            As for `table`, with one K.

        Returns
        -------
        DataFrame
            A row a slice: how many ratings it has, then a column for each method that can have the metric.

        Raises
        ------
        MccfError
            If `by` is none of these, an option is out of range, or the metric is unknown or malformed.

        Examples
        --------
        >>> import mccf
        >>> results = mccf.compare("demo", ["constant", "item-median"], folds=2, progress=False)
        >>> results.slices("true rating").columns.tolist()
        ['ratings', 'constant', 'item-median']
        """
        options = self._options_for(metric, config)
        measured = self._comparison.one_metric(metric, options)
        return breakdowns.by_slice(self._comparison, by, measured, options)

    def by_user(self, *, metrics: Iterable[MetricLike] | None = None, **config: Any) -> pd.DataFrame:
        """Return each user's figures, pooled over the folds and repeats that test them.

        Parameters
        ----------
        metrics
            Names and `Metric` objects. The default is all of ours that these runs allow, but for coverage.
        **config
            As for `table`.

        Returns
        -------
        DataFrame
            A row a method and tested user: method, user, their test ratings, and a column a metric. It is NaN for
            a user whom the metric leaves out.

        Raises
        ------
        MccfError
            If an option is out of range, or a metric is unknown or malformed.

        Examples
        --------
        >>> import mccf
        >>> results = mccf.compare("demo", ["constant", "item-median"], folds=2, progress=False)
        >>> results.by_user(metrics=["MAE", "NDCG"]).columns.tolist()
        ['method', 'user', 'ratings', 'MAE', 'NDCG']
        """
        return breakdowns.by_user(self._comparison, metrics, self._comparison.config(**config))

    def list_quality(self, *, metrics: Iterable[MetricLike] | None = None, **config: Any) -> pd.DataFrame:
        """Return the metrics of whole-catalogue lists, for everyone and for returning people and strangers apart.

        Parameters
        ----------
        metrics
            Names and `Metric` objects that read the lists. The default is all of ours.
        **config
            As for `table`.

        Returns
        -------
        DataFrame
            Indexed by people and method, with each metric's mean, `_std` and `_n` as in `table`. The people are
            "everyone", "returning", who have ratings in training, and "strangers", who have none.

        Raises
        ------
        MccfError
            If the comparison has no lists, an option is out of range, or a metric is unknown or reads no lists.

        Examples
        --------
        >>> import mccf
        >>> results = mccf.compare("demo", ["constant", "popular"], folds=2, top_n=["popular"], progress=False)
        >>> results.list_quality(k=5).loc["returning"].index.tolist()
        ['popular']
        """
        options = self._comparison.config(**config)
        list_metrics = scores.choose_list_metrics(self._comparison, metrics)
        frame = scores.list_scores_by_people(self._comparison, options, list_metrics)
        return frame.set_index(["people", "method"])

    def predictions(self, method: str | None = None) -> pd.DataFrame:
        """Return every held-out rating beside its prediction. `mccf.score` reads one method's fold as it is.

        Parameters
        ----------
        method
            A row of the table. The default is all of them.

        Returns
        -------
        DataFrame
            method, seed, fold, user, item, truth, prediction and expected. Where a method has them, also score,
            which is unclipped and orders the lists, and the predicted criteria.

        Raises
        ------
        MccfError
            If the method is not in the table.

        Examples
        --------
        >>> import mccf
        >>> results = mccf.compare("demo", ["constant", "item-median"], folds=2, progress=False)
        >>> results.predictions("constant").columns.tolist()[:7]
        ['method', 'seed', 'fold', 'user', 'item', 'truth', 'prediction']
        """
        methods = list(self._comparison.runs)
        if method is not None:
            check_choice("method", method, methods)
            methods = [method]
        return pd.concat(prediction_frames(self._comparison, methods), ignore_index=True)

    def lists(self, method: str | None = None, k: int = LIST_LENGTH) -> pd.DataFrame:
        """Return the whole-catalogue lists behind the list metrics. `predictions=` reads one method's as they are.

        Parameters
        ----------
        method
            A row that has lists. The default is all of them.
        k
            The most items for each user. Runs keep 100.

        Returns
        -------
        DataFrame
            method, seed, fold, user, item and rank (from 1), for the users whom each fold tests.

        Raises
        ------
        MccfError
            If the method has no lists.

        Examples
        --------
        >>> import mccf
        >>> results = mccf.compare("demo", ["constant", "popular"], folds=2, top_n=["popular"], progress=False)
        >>> results.lists("popular", k=2)["rank"].tolist()[:4]
        [1, 2, 1, 2]
        """
        return pd.concat(list_frames(self._comparison, method, k), ignore_index=True)

    def held_out(self, user: Any, k: int = 10, threshold: float | None = None) -> pd.DataFrame:
        """Return one user's held-out ratings beside the predictions that were made without them.

        Parameters
        ----------
        user
            The user's id.
        k, threshold
            As for `table`.

        Returns
        -------
        DataFrame
            A row a method and rating, from the first repeat. Its outcome is "hit", "missed", "false alarm" or
            "rightly left out".

        Raises
        ------
        MccfError
            If the user is unknown, or an option is out of range.

        Examples
        --------
        >>> import mccf
        >>> results = mccf.compare("demo", ["constant", "item-median"], folds=2, progress=False)
        >>> results.held_out(results.ratings.user_ids[0]).columns.tolist()[-3:]
        ['truth', 'expected', 'outcome']
        """
        return held_out_ratings(self._comparison, user, self._comparison.config(k, threshold))

    def chosen(self) -> pd.DataFrame:
        """Return the settings that tuning chose inside each fold's training rows.

        Returns
        -------
        DataFrame
            A row a method and fold: method, seed, fold, `settings` as a dict, the metric that was tuned for,
            its `validation` and `default_validation` figures, and the trials and seconds that the search took.
            A method that was not tuned has no settings and 0 trials.

        Examples
        --------
        >>> import mccf
        >>> results = mccf.compare("demo", ["baseline"], folds=2, tune=2, progress=False)
        >>> results.chosen()["fold"].tolist()
        [1, 2]
        """
        return tuning.chosen(self._comparison)

    def to_markdown(self, *, metrics: Iterable[MetricLike] | None = None, **config: Any) -> str:
        """Return the table as Markdown. The best is in bold, and † marks those that can't be told from it.

        Parameters
        ----------
        metrics, **config
            As for `table`.

        Returns
        -------
        str
            The table, and a caption that says what its figures depend on.

        Raises
        ------
        MccfError
            If an option is out of range, or a metric is unknown or malformed.

        Examples
        --------
        >>> import mccf
        >>> results = mccf.compare("demo", ["constant", "item-median"], folds=2, progress=False)
        >>> results.to_markdown(metrics=["MAE", "F1"]).splitlines()[0]
        '| Method | MAE | F1 |'
        """
        return self._results_table(metrics, config).markdown()

    def to_latex(self, *, metrics: Iterable[MetricLike] | None = None, **config: Any) -> str:
        """Return the table as LaTeX, marked as in `to_markdown`.

        Parameters
        ----------
        metrics, **config
            As for `table`.

        Returns
        -------
        str
            A table environment with its caption. It needs the booktabs package.

        Raises
        ------
        MccfError
            If an option is out of range, or a metric is unknown or malformed.

        Examples
        --------
        >>> import mccf
        >>> results = mccf.compare("demo", ["constant", "item-median"], folds=2, progress=False)
        >>> "Method & MAE & F1" in results.to_latex(metrics=["MAE", "F1"])
        True
        """
        return self._results_table(metrics, config).latex()

    def report(self, path: PathLike, *, metrics: Iterable[MetricLike] | None = None, **config: Any) -> Path:
        """Write one HTML file with the tables, the charts and all that is needed to repeat them. It opens offline.

        Parameters
        ----------
        path
            The file to write.
        metrics, **config
            As for `table`. Each metric given gets a chart, and the first that has a test gets a table of tests.

        Returns
        -------
        Path
            The file.

        Raises
        ------
        MccfError
            If an option is out of range, or a metric is unknown or malformed.

        Examples
        --------
        >>> import mccf
        >>> results = mccf.compare("demo", ["constant", "item-median"], folds=2, progress=False)
        >>> import tempfile
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     results.report(f"{folder}/report.html").name
        'report.html'
        """
        # Plotly is slow to load.
        from mccf.report.compare.answer import report_html
        from mccf.report.document import write_document

        check_outputs([path])
        comparison = self._comparison
        options = comparison.config(**config)
        if metrics is None and len(options.ks) > 1:
            metrics = [metric for metric in comparison.choose_metrics() if metric.featured]
        chosen = None if metrics is None else comparison.choose_metrics(metrics, options)
        write_document(path, report_html(Question.of(comparison, options, chosen)))
        return Path(path)

    def _options_for(self, metric: MetricLike, config: dict[str, Any]) -> EvalConfig:
        """Check the options for one metric. Lists shorter than the default K are no obstacle if it reads no K."""
        (checked,) = self._comparison.choose_metrics([metric])
        if "k" not in checked.depends_on:
            config = {"k": 1} | config
        return self._comparison.config(**config)

    def _results_table(self, metrics: Iterable[MetricLike] | None, config: dict[str, Any]) -> Table:
        options = self._comparison.config(**config)
        columns = scores.choose_columns(self._comparison, metrics)
        return results_table(self._comparison, options, columns, with_criteria=False)
