"""Extend a kept data set with a later export."""

import time
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any

from mccf.data.datasets import catalogue
from mccf.data.datasets.joining import join
from mccf.data.datasets.kept import RATINGS_FILE, Kept, changing_data_sets
from mccf.data.ratings import SIDE_DATA, Ratings
from mccf.data.reading.files import Source
from mccf.data.reshape import dense_core
from mccf.data.side_roles import SIDE_ROLES
from mccf.errors import MccfError, counted, listing
from mccf.jobs.cuts import cuts_in_use, with_cuts
from mccf.jobs.store import default_store
from mccf.storage.inputs import release


@dataclass(frozen=True)
class Appended:
    name: str
    new: int
    known: int
    total: int
    notes: list[str]

    def __str__(self) -> str:
        counts = f"Added {counted(self.new, 'new row')} to {self.name}, which now has {counted(self.total, 'rating')}."
        overlap = [f"It had {self.known:,} of the file's rows already."] if self.known else []
        return " ".join([counts, *overlap, *self.notes])


def read_export(name: str, data: Source, items: Source | None = None, **given: Any) -> Ratings:
    """Read a later export as the data set was read, but for the options that are given."""
    folder = catalogue.kept_folder(name)
    old = Ratings.load(folder / RATINGS_FILE)
    options = Kept.load(folder).options | {option: value for option, value in given.items() if value is not None}

    def read(found_before: dict[str, Any]) -> Ratings:
        ratings = catalogue.read_ratings(data, items=items, **(found_before | options))
        return replace(ratings, spec=replace(ratings.spec, options=_only(ratings.spec.options, options)))

    # A month's rows may be too few to show what a column is, so the roles that were found before come second.
    try:
        new = read({})
    except MccfError:
        for found_before in (old.about.roles | _columns(old), old.about.roles):
            with suppress(MccfError):
                return read(found_before)
        raise
    columns = _columns_for(new, old)
    differs = any(_folded(columns[role]) != _folded(names) for role, names in _columns(new).items())
    if differs or new.about.roles != old.about.roles:
        with suppress(MccfError):
            return read(old.about.roles | columns)
    return new


def _folded(names: Iterable[str]) -> set[str]:
    return {name.casefold() for name in names}


def _only(options: dict[str, Any], wanted: dict[str, Any]) -> dict[str, Any]:
    return {option: value for option, value in options.items() if option in wanted}


def _columns(ratings: Ratings) -> dict[str, Any]:
    side = ratings.side_columns()
    return {"criteria": ratings.criteria, **{role: side[role] for role in SIDE_ROLES}}


def _column_names(ratings: Ratings) -> set[str]:
    return _folded(chain(*_columns(ratings).values()))


def _columns_for(new: Ratings, old: Ratings) -> dict[str, Any]:
    """The export's columns by role: the one that each has in the data set, or else the one that was found."""
    in_file = _every_column(new)
    settled = _every_column(old) - _folded(old.about.ignored)
    columns = {role: [name for name in names if name.casefold() in in_file] for role, names in _columns(old).items()}
    for role, names in _columns(new).items():
        columns[role] += [name for name in names if name.casefold() not in settled]
    return columns


def _every_column(ratings: Ratings) -> set[str]:
    others = [*ratings.about.roles.values(), *ratings.about.ignored, *ratings.side_columns()["attributes"]]
    return _column_names(ratings) | _folded(others)


def append(name: str, new: Ratings, overlap: bool | None = None) -> Appended:
    """Add the rows that the data set lacks, or if the exports don't `overlap`, all of them.

    Where only `overlap` can tell which, this asks. If it fails, the data set stays as it was.
    """
    with changing_data_sets():
        folder = catalogue.kept_folder(name)
        path = folder / RATINGS_FILE
        record = Kept.load(folder)
        old = Ratings.load(path)
        joined = join(replace(old, about=replace(old.about, name=name)), new, overlap is not False)
        # An export that holds every old row is the whole survey again. Any other match may be chance.
        if overlap is None and joined.doubtful and joined.known < len(old):
            raise MccfError(
                f"With neither user nor date, {counted(joined.doubtful, 'row')} of the file may be rows of {name} or "
                "other people's equal answers. Give `overlap=` if they were exported twice, or else `all_new=`."
            )
        ratings = replace(joined.ratings, about=replace(joined.ratings.about, name=old.about.name))
        if old.about.min_ratings > 1:
            ratings = replace(dense_core(ratings, old.about.min_ratings), about=old.about)
        if ratings.digest != old.digest or ratings.side_digest(SIDE_DATA) != old.side_digest(SIDE_DATA):
            # The digests go in first: should the rest fail, a removal still finds every run.
            digests = {version.digest for version in with_cuts(old, cuts_in_use(default_store()))}
            record = replace(record, earlier_digests=sorted({*record.earlier_digests, *digests}))
            record.save(folder)
            release(path)
            ratings.save(path)
            record = replace(record, changed=time.time())
        files = list(dict.fromkeys([*record.files, new.about.name]))
        replace(record, options=new.spec.options, files=files).save(folder)
    notes = _notes(old, new, joined.doubtful, too_thin=len(joined.ratings) - len(ratings))
    return Appended(name, len(ratings) - len(old), joined.known, len(ratings), notes)


def _notes(old: Ratings, new: Ratings, doubtful: int, too_thin: int) -> list[str]:
    notes = []
    if doubtful:
        notes.append(
            f"With neither user nor date, {counted(doubtful, 'row')} could be matched by the answers alone. "
            "For exports that never overlap, give `all_new=`."
        )
    if too_thin:
        notes.append(f"Left out {counted(too_thin, 'row')}: each user and item needs {old.about.min_ratings} ratings.")
    if lacking := _column_names(old) - _column_names(new):
        notes.append(f"The new rows are blank in {listing(sorted(lacking))}.")
    if gained := _column_names(new) - _column_names(old):
        notes.append(f"The data set gains {listing(sorted(gained))}.")
    return notes
