"""A data set's indexed text and its themes. Large data, or an encoder, takes a cached job."""

import logging
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from mccf.data.ratings import Ratings
from mccf.errors import MccfError
from mccf.experiments.running import run_one
from mccf.insight.text.encoder import EncoderUnreachable, check_encoder, folder_digest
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
_ENCODER_SECONDS = 60
_ENCODER_BYTES = 2e9
_log = logging.getLogger("mccf")


def corpus_job(ratings: Ratings, encoder: str | None = None) -> Job | None:
    """Return the job that reads the text, or None if there is no text, or so little that it is read in place."""
    if not ratings.side_columns()["text"] or (len(ratings) <= _MOST_IN_PLACE and not encoder):
        return None
    settings: dict[str, object] = {"item_noun": ratings.about.item_noun}  # that word is no theme
    if encoder:
        settings |= {"encoder": encoder, "encoder_files": folder_digest(encoder)}
    return Job(
        CORPUS,
        ratings.digest,
        method="themes",
        settings=settings,
        seed=0,
        split=None,
        fold=None,
        stamp=current_stamp(CORPUS, ""),
        side_data=ratings.side_digest(_SIDE_TABLES_READ),
        data_name=ratings.about.title,
        reads=list(_SIDE_TABLES_READ),
        effort=len(ratings) / _REVIEWS_PER_SECOND + bool(encoder) * _ENCODER_SECONDS,
        memory=len(ratings) * _BYTES_PER_REVIEW + bool(encoder) * _ENCODER_BYTES,
    )


def usable_encoder(ratings: Ratings, encoder: str | None, is_remembered: bool = True) -> str | None:
    """Return the encoder, or None after a warning if the text must be read without it.

    One that was asked for just now is refused if the fault is not the network's.
    """
    job = corpus_job(ratings, encoder)
    if not encoder or job is None or default_queue().store.is_done(job):
        return encoder
    try:
        check_encoder(encoder)
    except MccfError as error:
        if not is_remembered and not isinstance(error, EncoderUnreachable):
            raise
        _log.warning("%s The text is read without it.", error)
        return None
    return encoder


def corpus_for(ratings: Ratings, encoder: str | None = None, progress: bool = True) -> "Corpus":
    """Return the indexed text, after running its job or waiting for it. The last few results stay in memory."""
    from mccf.insight.text.corpus import corpus_of

    job = corpus_job(ratings, encoder)
    if job is None:
        return corpus_of(ratings)
    with job_progress_bars(progress) as show:
        return run_one(job, ratings, default_queue(), show, _load)


@lru_cache(2)  # a result's name stands for its content
def _load(path: Path) -> "Corpus":
    from mccf.insight.text.corpus import Corpus

    return Corpus.restored(*read_arrays(path, "corpus"))
