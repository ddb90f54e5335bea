"""Remove a data set, with everything in the cache that was made from it and that no other data set needs."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from mccf.data.datasets import catalogue, download, versions
from mccf.data.datasets.catalogue import Entry
from mccf.data.datasets.kept import Kept, changing_data_sets, datasets_dir
from mccf.data.datasets.public import PUBLIC
from mccf.data.datasets.saved_work import saved_work_path
from mccf.data.ratings import Ratings
from mccf.errors import MccfError, counted
from mccf.experiments.plan import draft_path, plan_path
from mccf.jobs.dense_cores import dense_cores_in_use, with_dense_cores
from mccf.jobs.job import FIT, Job
from mccf.jobs.store import Store, default_store
from mccf.storage.disk import delete
from mccf.storage.files import file_version
from mccf.storage.inputs import release_input
from mccf.storage.privacy import DATA_SET_FILES
from mccf.storage.uploads import kept_predictions


@dataclass(frozen=True)
class Removal:
    """What removing a data set deletes."""

    name: str
    files: list[Path]  # the data set's own
    copies: list[Path]
    plans: list[Path]
    jobs: list[Job]
    shared_jobs: int  # that stay for another data set
    size: int
    version: str  # of the data set's files

    @property
    def contents(self) -> str:
        """All that goes, in a sentence."""
        models = sum(job.kind == FIT for job in self.jobs)
        parts = [
            counted(len(self.copies), "working file"),
            counted(len(self.jobs) - models, "run"),
            counted(models, "model"),
        ]
        text = (
            f"{self.name}, with {', '.join(parts)} and {counted(len(self.plans), 'plan')} ({self.size / 1e6:,.1f} MB)."
        )
        if self.shared_jobs:
            text += f" Another data set has the same ratings, and keeps {counted(self.shared_jobs, 'result')}."
        return text


def is_removable(entry: Entry) -> bool:
    """Whether the cache holds any of a data set's own files."""
    return bool(_files_in_cache(entry) or _downloads(entry))


def what_would_go(name: str) -> Removal:
    """Find the data set's files, and the jobs, copies and plans that no other data set needs."""
    entry = catalogue.find(name)
    if not is_removable(entry):
        why = "It is in MCCF_DATA, where mccf deletes nothing." if entry.path else "The cache holds no copy of it."
        raise MccfError(f"{name} can't be removed. {why}")
    store = default_store()
    cores = dense_cores_in_use(store)
    others = [other for other in catalogue.entries(events=True).values() if other.name != name]
    digests = {version.digest for version in _versions(entry, cores)} | set(_record(entry).earlier_digests)
    # Jobs on the data set as it was read with other options, and its replays, are known only by its name.
    names = _names(entry).difference(*map(_names, others))
    jobs = [job for job in store.all_jobs() if job.data in digests or job.data_name in names]
    digests |= {job.data for job in jobs}
    copies = [path for path in [*store.inputs(), *store.parts()] if path.name[:32] in digests]
    predictions = [path for digest in sorted(digests) for path in kept_predictions(digest).files()]
    copies += predictions
    plans = [path for digest in sorted(digests) for path in (plan_path(digest), draft_path(digest)) if path.exists()]

    sharing = []
    if jobs or copies or plans:
        others += _hidden_by(entry)
        sharing = [version for other in others for version in _versions(other, cores) if version.digest in digests]
    shared = [job for job in jobs if any(_serves(job, other) for other in sharing)]
    shared_digests = {other.digest for other in sharing}
    needed = {store.input_path(job) for job in shared}
    needed |= {path for path in [*store.parts(), *predictions, *plans] if path.name[:32] in shared_digests}

    files = _files_in_cache(entry)
    if entry.origin == "upload" and saved_work_path(entry).exists():
        files.append(saved_work_path(entry))
    jobs = [job for job in jobs if job not in shared]
    copies = [path for path in [*copies, *_downloads(entry)] if path not in needed]
    plans = [path for path in plans if path not in needed]
    size = _size([*files, *copies, *plans], jobs, store)
    version = repr([(path, file_version(path)) for path in files])
    return Removal(name, files, copies, plans, jobs, len(shared), size, version)


def remove(name: str, shown: Removal | None = None) -> Removal:
    """Remove a data set. If it has changed since the user was `shown` what would go, it stays."""
    with changing_data_sets():
        removal = what_would_go(name)
        if shown is not None and shown.version != removal.version:
            raise MccfError(f"{name} has changed since you were asked, so nothing was removed.")
        default_store().clear(removal.jobs)
        versions.discard_unfinished_data_sets()
        try:
            # The data set goes last, so that a removal that fails can be tried again.
            for path in [*removal.copies, *removal.plans, *removal.files]:
                delete(path)
                release_input(path)
        except OSError as error:
            raise MccfError(f"Can't remove {error.filename}: {error.strerror}.") from error
        if removal.files:
            _remove_folder(removal.files[0].parent)
    return removal


def _files_in_cache(entry: Entry) -> list[Path]:
    """List the data set's files, unless they lie outside the cache."""
    if entry.path is None or entry.path.parent.parent != datasets_dir():
        return []
    folder = entry.path.parent
    # Links are followed, since the cache and MCCF_DATA may lead into each other.
    home = folder.resolve().parent
    users_folder = catalogue.own_data_dir()
    if home != datasets_dir().resolve() or (users_folder is not None and home == users_folder.resolve()):
        return []
    named = [folder / name for name in DATA_SET_FILES if (folder / name).exists()]
    return [*versions.versions_and_drafts(folder), *named]


def _downloads(entry: Entry) -> list[Path]:
    sources = PUBLIC[entry.name].downloads if entry.name in PUBLIC else ()
    return [path for source in sources for path in download.partial_files(source)]


def _hidden_by(entry: Entry) -> list[Entry]:
    """Return the data set of the same name in MCCF_DATA, if any, which takes this one's place."""
    users_folder = catalogue.own_data_dir()
    path = catalogue.tables_in(users_folder).get(entry.name) if users_folder else None
    return [] if path is None else [Entry(entry.name, entry.name, "folder", path)]


def _record(entry: Entry) -> Kept:
    return Kept.load(entry.path.parent) if entry.path and entry.origin == "upload" else Kept(entry.name, 0)


def _names(entry: Entry) -> set[str]:
    return {entry.name, *_record(entry).earlier_names}


def _versions(entry: Entry, cores: list[int]) -> Iterator[Ratings]:
    """Yield the ratings and their k-cores, or nothing for an event log or an absent or damaged data set."""
    if entry.path is None or entry.path.name != "answers.csv":
        with suppress(MccfError):
            yield from with_dense_cores(catalogue.load_entry(entry), cores)


def _serves(job: Job, ratings: Ratings) -> bool:
    return job.data == ratings.digest and job.side_data == ratings.side_digest(job.reads)


def _size(files: list[Path], jobs: list[Job], store: Store) -> int:
    stats = map(file_version, [*files, *map(store.result_path, jobs)])
    return sum(size for _, size in filter(None, stats))


def _remove_folder(folder: Path) -> None:
    """Delete a data set's folder, unless the user has put files of their own in it."""
    with suppress(OSError):
        if {path.name for path in folder.iterdir()} <= {".gitignore"}:
            delete(folder / ".gitignore")
            folder.rmdir()
