"""`mccf.run_study`, which runs the comparisons of a study file, and the `StudyResults` that it returns."""

import shlex
import warnings
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from mccf.api.results import Results
from mccf.api.training import run_with_bars
from mccf.errors import MccfError, check_by_name
from mccf.evaluation.choice import named_metrics
from mccf.experiments.methods import NamedClass
from mccf.experiments.study import Study, StudyOutcome, load_study
from mccf.jobs.client import Queue, default_queue
from mccf.messages import Text, joined
from mccf.models.registry import METHODS
from mccf.report.study.folder import prepare_folder, write_folder
from mccf.report.study.tables import results_table
from mccf.storage.files import PathLike

_EVERY_METHOD = "every method"


@dataclass(eq=False, repr=False)
class StudyResults:
    """A study's comparisons, one for each data set. `mccf.run_study` makes it.

    Attributes
    ----------
    results
        By data set, what `mccf.compare` would return.
    failures
        By data set and then by method, why some or all of its folds are missing.
    files
        The files that were written.

    Examples
    --------
    >>> import mccf, pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "study.toml")
    ...     _ = path.write_text('data = "demo"\\nmethods = ["constant"]\\nfolds = 2')
    ...     list(run_study(path, progress=False).results)
    ['demo']
    """

    _outcome: StudyOutcome
    results: dict[str, Results]
    failures: dict[str, dict[str, str]]
    files: list[Path]

    def __repr__(self) -> str:
        return repr(self.table())

    def table(self) -> pd.DataFrame:
        """Return the table across data sets.

        Returns
        -------
        DataFrame
            Indexed by data set and method, with the study's metrics as in `Results.table`. `best` names the metrics
            on which the row is its data set's best, and `tied` those on which it can't be told from the best.

        Examples
        --------
        >>> import mccf, pathlib, tempfile
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     path = pathlib.Path(folder, "study.toml")
        ...     _ = path.write_text('data = "demo"\\nmethods = ["constant"]\\nfolds = 2')
        ...     run_study(path, progress=False).table().index.tolist()
        [('demo', 'constant')]
        """
        return results_table(self._outcome).frame.set_index(["data", "method"])


def run_study(
    path: PathLike,
    output: PathLike | None = None,
    *,
    methods: Mapping[str, Any] | None = None,
    metrics: Mapping[str, Any] | None = None,
    jobs: int | None = None,
    cluster: str | None = None,
    progress: bool = True,
) -> StudyResults:
    """Run the comparisons that a TOML file describes. All of it is checked first, and only what is missing trains.

    Parameters
    ----------
    path
        The study. Its keys are `data`, the keywords of `compare`, and those of `Results.table`.
    output
        A folder for the tables, the report, a copy of the study and a record of versions, seeds and digests.
    methods, metrics
        Your own models and metrics, or their classes, by the names that the study uses.
    jobs, cluster, progress
        As for `compare`.

    Returns
    -------
    StudyResults. A method that can't run gives a warning, and its reason is in `failures`.

    Raises
    ------
    MccfError
        For a mistake in the file, an output that would overwrite an input, or if no method gives a result.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "study.toml")
    ...     _ = path.write_text('data = "demo"\\nmethods = ["constant"]\\nfolds = 2')
    ...     run_study(path, f"{folder}/out", progress=False).files[0].name
    'results.csv'
    """
    check_by_name(Text("{methods}"), methods or {}, "{'gate': Gate}")
    check_by_name(Text("{metrics}"), metrics or {}, "{'graded': Graded()}")
    if taken := METHODS.keys() & (methods or {}).keys():
        raise MccfError(f"The name {min(taken)!r} is taken.", "Give your model another.")
    classes = {name: NamedClass(model, "") for name, model in (methods or {}).items()}
    study = load_study(path, classes, named_metrics(metrics))
    outcome, files = execute_study(study, output, default_queue(cluster, jobs), progress)
    for sentence in outcome.problems():
        warnings.warn(sentence, stacklevel=2)
    results = {part.name: Results(comparison) for part, comparison in outcome.comparisons.items()}
    return StudyResults(outcome, results, outcome.failures, files)


def execute_study(
    study: Study, output: PathLike | None, queue: Queue, progress: bool = True
) -> tuple[StudyOutcome, list[Path]]:
    """Train a study on each of its data sets. Return the outcome, and the files that were written to `output`."""
    folder = None if output is None else Path(output).expanduser()
    if folder is not None:
        prepare_folder(study, folder)

    outcome = StudyOutcome(study)
    for part in study.parts:
        try:
            comparison = run_with_bars(part.experiment, queue, part.predictions, progress)
        except MccfError as error:  # the other data sets may still give results
            outcome.failures[part.name] = {_EVERY_METHOD: error.message}
            continue
        comparison.command = shlex.join(["mccf", "run", study.path.name, *study.code_options])
        outcome.comparisons[part] = comparison
        if comparison.failures:
            outcome.failures[part.name] = comparison.failures
    if not outcome.comparisons:
        raise MccfError(joined(outcome.problems(), "\n"))

    files = [] if folder is None else write_folder(outcome, folder)
    return outcome, files
