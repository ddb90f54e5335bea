"""Replays for Python, the command and the page: one call, and what it returns."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from mccf.context import Context
from mccf.data.catalogue import files_of
from mccf.data.reading.files import Source
from mccf.data.reading.reader import naming, open_table
from mccf.errors import MccfError, whole_number
from mccf.inputs import check_outputs, protect
from mccf.jobs.job import REPLAY, Job
from mccf.jobs.kinds import current_stamp
from mccf.jobs.store import ACTIVE, DONE, Store
from mccf.online.registry import BASE_RATE, named_learners
from mccf.online.source import EventSource, open_events
from mccf.report.api import finished
from mccf.report.files import frame_writer
from mccf.report.progress import bars
from mccf.report.slices import reliability
from mccf.storage import Arrays, PathLike, read_arrays, write_arrays

MAX_BATCH = 1_000_000
SCORES = ("accuracy", "AUC", "log_loss")
Windows = Mapping[str, Mapping[str, Any]]  # learner -> column -> a value a window


@dataclass(eq=False, repr=False)
class Replay:
    header: dict[str, Any]
    arrays: Arrays
    _rows: Callable[[], pd.DataFrame] | None = None
    notes: list[str] = field(default_factory=list)
    learners: dict[str, Any] = field(default_factory=dict)  # the trained copies of the user's own, by name

    def __repr__(self) -> str:
        return repr(self.table())

    @classmethod
    def load(cls, path: Path) -> "Replay":
        return cls(*read_arrays(path, "replay"))

    def table(self, base_rate: bool = False) -> pd.DataFrame:
        """A row a learner: events, accuracy, AUC and log_loss, pooled over all events."""
        rows = dict(self.header["pooled"])
        if base_rate:
            counts = next(iter(self.windows.values()))
            whole = {name: counts[name].sum(keepdims=True) for name in ("events", "successes")}
            rows[BASE_RATE] = {name: values.item() for name, values in _base_rate(whole).items() if name != "successes"}
        return pd.DataFrame.from_dict(rows, orient="index").rename_axis("learner")

    @property
    def windows(self) -> Windows:
        columns = ("events", "successes", *SCORES)
        return {
            name: {c: self.arrays[f"{index}/{c}"] for c in columns} for index, name in enumerate(self.header["pooled"])
        }

    def curves(self, score: str = "AUC", smoothing: int = 1) -> pd.DataFrame:
        return curves(self.windows, score, smoothing)

    def calibration(self) -> dict[str, pd.DataFrame]:
        return {
            name: reliability(*self.arrays[f"{index}/calibration"].T)
            for index, name in enumerate(self.header["pooled"])
        }

    @property
    def predictions(self) -> pd.DataFrame:
        """A column a learner and a row an event, in the file's order. A cached replay computes them when asked."""
        return self._kept.drop(columns=["line", "outcome"])

    @property
    def outcomes(self) -> pd.Series:
        return self._kept["outcome"]

    @cached_property
    def _kept(self) -> pd.DataFrame:
        if self._rows is None:
            raise MccfError("This replay kept no predictions. Run it with keep=True.")
        return self._rows().sort_values("line", kind="stable", ignore_index=True)

    def left_out(self) -> list[str]:
        return self.notes + [
            f"Set aside {rows:,} row{'s' * (rows != 1)}: {reason}." for reason, rows in self.header["set_aside"].items()
        ]


def replay(
    events: Any,
    learners: Any = None,
    batch: int = 1,
    *,
    threshold: float | None = None,
    resume: PathLike | None = None,
    save: PathLike | None = None,
    keep: bool | None = None,
    output: PathLike | None = None,
    progress: bool = True,
    **columns: str | None,
) -> Replay:
    """Predict each event, then learn from it. `batch` withholds outcomes until that many events are predicted.

    The summary is cached, and shared with the dashboard. With your own learners, or with `resume`, `save`,
    `keep` or `output`, the replay always runs, and holds every prediction unless `keep` is False.
    Your own learners stay as they are: copies are trained, and the result's `learners` holds them by name.
    """
    protect(*files_of(events))
    check_outputs([output, save])
    check_outputs([output], inputs=[resume])  # only the new state may replace the resumed one
    source, named = open_events(events, threshold, **columns), named_learners(learners)
    batch = whole_number("batch", batch, 1, MAX_BATCH)
    if resume or save or keep or output or any(own is not None for own in named.values()):
        return _here(source, named, batch, progress, keep=keep is not False, resume=resume, save=save, output=output)
    job, store = replay_job(source, list(named), batch), Store()
    if store.statuses([job])[0].state in (DONE, *ACTIVE):
        found = finished(job, source, Replay.load, None, progress)
    else:  # one job gains nothing from a runner, and starting one takes seconds
        found = _here(source, named, batch, progress)
        write_arrays(store.result_path(job), "replay", found.header | {"job": job.stored()}, found.arrays)
    rows = None if keep is False else lambda: _here(source, named, batch, progress, keep=True)._kept
    return Replay(found.header, found.arrays, rows, source.notes)


def replay_job(source: EventSource, learners: list[str], batch: int) -> Job:
    return Job(
        REPLAY,
        source.digest,
        method=",".join(learners),
        settings={"batch": batch, "columns": source.options},
        seed=0,
        split=None,
        fold=None,
        stamp=str(current_stamp(REPLAY, "")),
        data_name=source.name,
        effort=5,
        memory=5e8,
    )


def _here(
    source: EventSource,
    named: dict[str, Any],
    batch: int,
    progress: bool,
    *,
    keep: bool = False,
    resume: PathLike | None = None,
    save: PathLike | None = None,
    output: PathLike | None = None,
) -> Replay:
    """Replay in this process."""
    from mccf.online.replay import replay_log

    session, kept = _session(named, resume), []
    with bars(progress) as update, frame_writer(output) as write:

        def record(log: Any, predictions: dict[str, np.ndarray]) -> None:
            write(frame := pd.DataFrame({"line": log.lines, "outcome": log.outcomes, **predictions}))
            if keep:
                kept.append(frame)

        context = Context(lambda step: update("replay", step.fraction, step.stage))
        header, arrays = replay_log(source, session, batch, context, record if keep or output else None)
    if save is not None:
        session.save(save)
    trained = {name: own for name, own in named.items() if own is not None}
    return Replay(header, arrays, (lambda: pd.concat(kept)) if keep else None, source.notes, trained)


def predict_groups(
    groups: Source, learner: Any = "bayes", resume: PathLike | None = None, *, return_learner: bool = False
) -> Any:
    """Predict a file in the grouped test layout, learning from each group's outcomes as they are revealed.

    The result is a DataFrame. Your own learner stays as it is: a copy is trained, and with `return_learner`
    the result is the DataFrame and that copy.
    """
    from mccf.online import groups as layout

    protect(groups)
    named = named_learners([learner])
    (own,) = named.values()
    if return_learner and own is None:
        raise MccfError(f"`return_learner=` is for a learner of your own, and {learner!r} is one of ours.")
    session = _session(named, resume)
    with naming(groups):
        predictions = layout.predict_groups(open_table(groups), session)
    return (predictions, own) if return_learner else predictions


def _session(named: dict[str, Any], resume: PathLike | None) -> Any:
    from mccf.online.session import Session

    session = Session(named)
    if resume is not None:
        session.resume(resume)
    return session


def curves(windows: Windows, score: str, smoothing: int = 1) -> pd.DataFrame:
    """A column a learner and one for the base rate, by the event at the middle of each window.

    Smoothing averages up to that many windows, equally many on both sides, so it shifts nothing.
    """
    counts = {name: np.asarray(next(iter(windows.values()))[name], float) for name in ("events", "successes")}
    events, position = counts["events"], np.arange(len(counts["events"]))
    reach = np.minimum(smoothing // 2, np.minimum(position, position[::-1]))
    near = (np.abs(position[:, None] - position) <= reach[:, None]) * events
    smoothed = {}
    for name, own in {**windows, BASE_RATE: _base_rate(counts)}.items():
        values = np.asarray(own[score], float)
        weights = near @ ~np.isnan(values)
        smoothed[name] = near @ np.nan_to_num(values) / np.where(weights, weights, np.nan)
    return pd.DataFrame(smoothed, pd.Index(events.cumsum() - events / 2, name="event"))


def _base_rate(counts: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
    """The yardstick that always answers with the whole log's share of successes."""
    shares = counts["successes"] / counts["events"]
    rate = min(max(counts["successes"].sum() / counts["events"].sum(), 1e-15), 1 - 1e-15)
    return {
        **counts,
        "accuracy": shares if rate >= 0.5 else 1 - shares,
        "AUC": np.where((shares > 0) & (shares < 1), 0.5, np.nan),
        "log_loss": -shares * math.log(rate) - (1 - shares) * math.log(1 - rate),
    }
