"""Append a later export to a kept data set, replace it with a corrected file, or undo either.

A change is first planned, which stores nothing and can be shown to the user, and then applied.
"""

import time
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from mccf.data.datasets import catalogue, versions
from mccf.data.datasets.exports import check_key_roles, check_related, shares_items
from mccf.data.datasets.joining import Decisions, join
from mccf.data.datasets.kept import RATINGS_FILE, Kept, changing_data_sets
from mccf.data.datasets.matching import find_matches
from mccf.data.datasets.responses import Responses
from mccf.data.datasets.stacking import Stack
from mccf.data.ratings import SIDE_DATA, Ratings
from mccf.data.reading.options import ReadOptions
from mccf.errors import MccfError, counted
from mccf.jobs.dense_cores import dense_cores_in_use, with_dense_cores
from mccf.jobs.store import default_store
from mccf.storage.files import file_version


@dataclass(frozen=True)
class KeptDataSet:
    """A kept data set as it was at one moment."""

    name: str
    folder: Path
    version: tuple[int, int] | None  # of its file
    responses: Responses

    @classmethod
    def open(cls, name: str) -> "KeptDataSet":
        folder = catalogue.kept_folder(name)
        path = folder / RATINGS_FILE
        return cls(name, folder, file_version(path), Responses.load(path))


@dataclass(frozen=True)
class Change:
    """What an append or a replacement does to a data set."""

    before: KeptDataSet
    after: Responses
    shown: Ratings  # what `min_ratings` leaves of those
    file_name: str
    is_replacement: bool
    details: list[str]  # sentences
    examples: list[str]  # of rows that take new values

    @property
    def new_rows(self) -> int:
        return len(self.after.ratings) - len(self.before.responses.ratings)

    @cached_property
    def changes_nothing(self) -> bool:
        return _contents(self.after) == _contents(self.before.responses)

    def summary(self, is_done: bool) -> str:
        name = self.before.name
        shown = self.shown
        total = f"which {'now has' if is_done else 'would then have'} {counted(len(shown), 'rating')}"
        if self.is_replacement:
            opening = f"{'Replaced' if is_done else 'This would replace'} the ratings of {name}, {total}."
        else:
            rows = counted(self.new_rows, "new row")
            opening = f"{'Added' if is_done else 'This would add'} {rows} to {name}, {total}."
        sentences = [opening, *self.details]
        if hidden := len(self.after.ratings) - len(shown):
            least = shown.about.min_ratings
            sentences.append(f"It keeps {counted(hidden, 'more row')}, until their user and item have {least} ratings.")
        return " ".join(sentences)


def plan_append(kept: KeptDataSet, export: Responses, options: ReadOptions, decisions: Decisions) -> Change:
    """Work out an append. `export` was read with the options, by the data set's recipe."""
    ratings = kept.responses.ratings
    if options.criteria is None:
        check_related(ratings, export.ratings, kept.name)
    check_key_roles(ratings, export.ratings, kept.name)
    joined = join(kept.responses, export, decisions)

    details = []
    if joined.known:
        details.append(f"It had {joined.known:,} of the file's rows already.")
    if joined.updated:
        details.append(f"The file has new values for {joined.updated:,} of those.")
    after = joined.responses
    return Change(kept, after, after.shown, export.ratings.about.name, False, details + joined.notes, joined.examples)


def plan_replacement(kept: KeptDataSet, export: Responses, options: ReadOptions, min_ratings: int) -> Change:
    """Work out a replacement. `export` was read with the options, by the data set's recipe."""
    old = kept.responses.ratings
    new = export.ratings
    if options.criteria is None:
        check_related(old, new, kept.name)
    repeated = _repeated_rows(kept.responses, export)
    has_items = "item" in old.about.roles and "item" in new.about.roles
    if repeated == 0 and has_items and not shares_items(old, new):
        raise MccfError(
            f"{new.about.name} doesn't look like a correction of {kept.name}. It has none of its rows or items. "
            "Append it, or keep it as a data set of its own."
        )

    details = [f"It had {counted(len(kept.responses.shown), 'rating')}."]
    if repeated is not None and repeated < len(old):
        details.append(f"The file lacks {len(old) - repeated:,} of the earlier rows, or has other answers for them.")
    if new.scale != old.scale:
        details.append(f"The scale changes from {old.scale} to {new.scale}.")
    # Names and attributes that came from an items file stay, unless this file brings its own.
    in_files = [column.label for column in old.recipe.having("attributes")]
    from_items_file = old.item_info.drop(columns=[*in_files, *new.item_info.columns], errors="ignore")
    if not from_items_file.empty:
        info = from_items_file if new.item_info.empty else from_items_file.join(new.item_info, how="outer")
        export = replace(export, ratings=replace(new, item_info=info))
    after = export.with_min_ratings(min_ratings)
    return Change(kept, after, after.shown, new.about.name, True, details, [])


def _repeated_rows(old: Responses, new: Responses) -> int | None:
    """Count the old rows that the file still has, or return None if its columns have other roles."""
    try:
        check_key_roles(old.ratings, new.ratings, "")
        stack = Stack.of(old, new, "keep")
    except MccfError:
        return None
    matches = find_matches(stack)
    return len(matches.by_id) + len(matches.sure) + len(matches.alike) + len(matches.near)


def apply(change: Change) -> None:
    """Store a planned change. If this fails, the data set stays as it was."""
    before = change.before
    with changing_data_sets():
        if file_version(before.folder / RATINGS_FILE) != before.version:
            raise MccfError(f"{before.name} has changed since this was worked out, so nothing was stored. Try again.")
        if change.changes_nothing:
            return
        record = _remember_digests(before.folder, before.responses.shown)
        kind = "replacement by" if change.is_replacement else "append of"
        versions.store_version(before.folder, change.after, f"the {kind} {change.file_name}")
        files = list(dict.fromkeys([*record.files, change.file_name]))
        replace(record, changed=time.time(), files=files).save(before.folder)


def undo(name: str) -> str:
    """Take back the last append or replacement, and say so."""
    with changing_data_sets():
        folder = catalogue.kept_folder(name)
        change = versions.last_change(folder)
        if change is None:
            raise MccfError(f"{name} has no change to undo. Only the last append or replacement can be undone.")
        earlier = Responses.load(folder / change.earlier_file).shown  # a damaged one must not replace a sound one
        record = _remember_digests(folder, Responses.load(folder / RATINGS_FILE).shown)
        versions.restore_version(folder, change)
        replace(record, changed=time.time()).save(folder)
    return f"Undid {change.description}. {name} has {counted(len(earlier), 'rating')} again."


def _remember_digests(folder: Path, outgoing: Ratings) -> Kept:
    """Record the digests of a version before it goes, so that a removal still finds its runs."""
    record = Kept.load(folder)
    digests = {version.digest for version in with_dense_cores(outgoing, dense_cores_in_use(default_store()))}
    record = replace(record, earlier_digests=sorted({*record.earlier_digests, *digests}))
    record.save(folder)
    return record


def _contents(responses: Responses) -> tuple[object, ...]:
    ratings = responses.ratings
    ids = 0 if responses.ids is None else responses.ids.count()
    return ratings.digest, ratings.side_digest(SIDE_DATA), ids, ratings.recipe.min_ratings
