"""A data set's indexed text and its themes. Large data gets them from a cached job."""

from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from mccf.data.ratings import Ratings
from mccf.experiments.running import run_one
from mccf.jobs.client import default_queue
from mccf.jobs.job import CORPUS, Job
from mccf.jobs.stamp import current_stamp
from mccf.report.progress import job_progress_bars
from mccf.storage.files import read_arrays

if TYPE_CHECKING:
    from mccf.insight.text.corpus import Corpus

_MOST_IN_PLACE = 20_000  # reviews; starting a runner would take longer than reading them
_SIDE_TABLES_READ = ("attributes", "text")
_REVIEWS_PER_SECOND = 10_000
_BYTES_PER_REVIEW = 3_000  # at the job's peak, with 1,000 characters each


def corpus_job(ratings: Ratings) -> Job | None:
    """Return the job that indexes the text, or None if there is no text, or so little that it is read in place."""
    if len(ratings) <= _MOST_IN_PLACE or not ratings.side_columns()["text"]:
        return None
    return Job(
        CORPUS,
        ratings.digest,
        method="themes",
        settings={"item_noun": ratings.about.item_noun},  # that word is no theme
        seed=0,
        split=None,
        fold=None,
        stamp=current_stamp(CORPUS, ""),
        side_data=ratings.side_digest(_SIDE_TABLES_READ),
        data_name=ratings.about.title,
        reads=list(_SIDE_TABLES_READ),
        effort=len(ratings) / _REVIEWS_PER_SECOND,
        memory=len(ratings) * _BYTES_PER_REVIEW,
    )


def corpus_for(ratings: Ratings, progress: bool = True) -> "Corpus":
    """Return the indexed text, after running its job or waiting for it. The last few results stay in memory."""
    from mccf.insight.text.corpus import corpus_of

    job = corpus_job(ratings)
    if job is None:
        return corpus_of(ratings)
    with job_progress_bars(progress) as show:
        return run_one(job, ratings, default_queue(), show, _load)


@lru_cache(2)  # a result's name stands for its content
def _load(path: Path) -> "Corpus":
    from mccf.insight.text.corpus import Corpus

    return Corpus.restored(*read_arrays(path, "corpus"))
