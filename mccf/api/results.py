"""What `mccf.compare` returns."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import pandas as pd

from mccf.evaluation.choice import MetricLike
from mccf.experiments.comparison import Comparison
from mccf.experiments.list_quality import list_frame, list_metrics
from mccf.report.grid import Grid
from mccf.report.tables import main_grid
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

        chosen = None if metrics is None else self.choose_metrics(metrics)
        write_report(path, self, self.config(**config), chosen)
        return Path(path)

    def _grid(self, metrics: Iterable[MetricLike] | None, config: dict[str, Any]) -> Grid:
        return main_grid(self, self.config(**config), self.choose_metrics(metrics))
