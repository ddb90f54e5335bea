"""What `mccf.compare` returns."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import pandas as pd

from mccf.errors import MccfError, check_choice, whole_number
from mccf.evaluation.choice import MetricLike
from mccf.evaluation.cutoffs import at_each_k
from mccf.experiments.breakdowns import by_user
from mccf.experiments.comparison import Comparison
from mccf.experiments.list_quality import list_frame, list_metrics
from mccf.experiments.outside_lists import list_rows
from mccf.experiments.tuning import chosen
from mccf.ranking import LIST_LENGTH
from mccf.report.grid import Grid
from mccf.report.tables import choose_columns, main_grid
from mccf.storage.files import PathLike


class Results(Comparison):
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

    Examples
    --------
    >>> import mccf
    >>> results = mccf.compare("demo", ["constant", "item-median"], folds=2, progress=False)
    >>> results.table().index.tolist()
    ['constant', 'item-median']
    """

    def list_quality(self, *, metrics: Iterable[MetricLike] | None = None, **config: Any) -> pd.DataFrame:
        """The metrics of whole-catalogue lists, for everyone and for returning people and strangers apart.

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
        frame = list_frame(self, self.config(**config), list_metrics(self, metrics))
        return frame.set_index(["people", "method"])

    def by_user(self, *, metrics: Iterable[MetricLike] | None = None, **config: Any) -> pd.DataFrame:
        """Each user's own figures, pooled over the folds and repeats that test them.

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
        seen = self.config(**config)
        if metrics is None:
            metrics = [metric for metric in self.choose_metrics() if metric.testable]
        return by_user(self, self.choose_metrics(metrics, seen), seen)

    def lists(self, method: str | None = None, k: int = LIST_LENGTH) -> pd.DataFrame:
        """The whole-catalogue lists behind the list metrics. `predictions=` reads one method's as they are.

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
        return pd.concat(list(self.list_frames(method, k)), ignore_index=True)

    def list_frames(self, method: str | None = None, k: int = LIST_LENGTH) -> Iterator[pd.DataFrame]:
        """The rows of `lists`, a fold at a time."""
        if not self.top_n_runs:
            raise MccfError("No method has whole-catalogue lists. Ask for them with `top_n=`.")
        if method is not None:
            check_choice("method with lists", method, self.top_n_runs)
        for name in [method] if method else self.top_n_runs:
            for run in self.top_n_runs[name]:
                frame = list_rows(run, self.ratings, whole_number("k", k, 1, LIST_LENGTH))
                frame.insert(0, "method", name)
                yield frame

    def chosen(self) -> pd.DataFrame:
        """The settings that tuning chose inside each fold's training rows.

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
        return chosen(self)

    def to_markdown(self, *, metrics: Iterable[MetricLike] | None = None, **config: Any) -> str:
        """The table as Markdown. The best is in bold, and † marks those that can't be told from it.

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
        return self._grid(metrics, config).markdown()

    def to_latex(self, *, metrics: Iterable[MetricLike] | None = None, **config: Any) -> str:
        """The table as LaTeX, marked as in `to_markdown`.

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
        return self._grid(metrics, config).latex()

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
        from mccf.report.html import write_report  # Plotly is slow to load

        seen = self.config(**config)
        if metrics is None and len(seen.ks) > 1:
            metrics = [metric for metric in self.choose_metrics() if metric.featured]
        write_report(path, self, seen, None if metrics is None else self.choose_metrics(metrics, seen))
        return Path(path)

    def _grid(self, metrics: Iterable[MetricLike] | None, config: dict[str, Any]) -> Grid:
        seen = self.config(**config)
        return main_grid(self, seen, at_each_k(choose_columns(self, metrics), seen))
