"""Download a public data set, or take the user's own copy of its source, and import it."""

import filecmp
import os
import re
import tarfile
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import chain
from pathlib import Path, PureWindowsPath

import pandas as pd

from mccf.data.datasets import download
from mccf.data.datasets.catalogue import free_name
from mccf.data.datasets.importers import IMPORTERS, Files
from mccf.data.datasets.kept import changing_data_sets, datasets_dir
from mccf.data.datasets.public import PUBLIC, Download
from mccf.data.reading import limits
from mccf.data.reading.options import ReadOptions
from mccf.data.reading.reader import read_source
from mccf.errors import MccfError, check_choice
from mccf.messages import worded
from mccf.storage.disk import rename
from mccf.storage.files import PathLike, cache_dir, writing
from mccf.storage.privacy import make_private

OnBytes = Callable[[str, int, int | None], object]  # the file, bytes so far, and all its bytes if known
OnNote = Callable[[str], object]
_TABLES = ("items.csv", "answers.csv", "test.csv", "ratings.csv")  # the last makes a data set count as present


class _DamagedArchive(MccfError):
    pass


def get(
    name: str,
    sources: Sequence[PathLike] = (),
    on_bytes: OnBytes = lambda *_: None,
    on_note: OnNote = lambda note: None,
    on_file: Callable[[int], object] = lambda count: None,
    text: bool = False,
) -> Path:
    """Import the data set into the cache and return its folder. What a failed download brought is kept for the next.

    `on_note` is told if extras are missing, or if an earlier copy differs and so stays under another name.
    `text` keeps review text that is otherwise dropped. A copy that has it goes on having it.
    """
    check_choice("public data set", name, PUBLIC)
    if text:
        check_has_text(name)
    target = datasets_dir() / name
    import_files = partial(_import, name, text=text, on_note=on_note, on_file=on_file)
    try:
        if sources:
            paths = [_local_copy(source, target) for source in sources]
            import_files(_wanted_files(paths, IMPORTERS[name].wanted))
        else:
            with download.download_lock(PUBLIC[name].downloads[0]):
                _download_and_import(name, import_files, on_bytes, on_note, text)
    except OSError as error:
        raise MccfError(f"Can't import {name}: {error.strerror or error} ({error.filename}).") from error
    return target


def check_has_text(name: str) -> None:
    """Refuse a request for the review text of a data set that has none."""
    check_choice("public data set", name, PUBLIC)
    with_text = [other for other, source in PUBLIC.items() if source.has_text]
    if name not in with_text:
        raise MccfError(f"{name} has no review text. These have: {', '.join(with_text)}.")


def downloaded_bytes_of(name: str) -> int:
    """Count the bytes of a data set's downloads that have arrived already."""
    return sum(map(download.downloaded_bytes, PUBLIC[name].downloads))


def size_in_words(name: str) -> str:
    """Say how large a data set's download is."""
    check_choice("public data set", name, PUBLIC)
    here = f", of which {downloaded_bytes_of(name) / 1e6:,.1f} MB is here already" if downloaded_bytes_of(name) else ""
    return f"The download is {PUBLIC[name].size}{here}."


def lacks_extras(name: str) -> bool:
    """Whether the ratings were imported from a download that is still here, and the rest failed."""
    folder = datasets_dir() / name
    is_bare = (folder / "ratings.csv").exists() and not (folder / "items.csv").exists()
    return bool(PUBLIC[name].extras and is_bare and downloaded_bytes_of(name))


def _local_copy(source: PathLike, target: Path) -> Path:
    # Unlike Path's methods, these functions take any text without raising.
    path = Path(os.path.expanduser(source))  # noqa: PTH111
    if not os.path.exists(path):  # noqa: PTH110
        raise MccfError(f"There is no file or folder {str(source)!r}.")
    if path.resolve().is_relative_to(target.resolve()):
        raise MccfError(f"Importing would overwrite its own input, in {target}. Move that elsewhere first.")
    return path


def _download_and_import(
    name: str, import_files: Callable[[Files], None], on_bytes: OnBytes, on_note: OnNote, text: bool
) -> None:
    public = PUBLIC[name]
    main, *extras = public.downloads
    failures: list[str] = []

    def arrived(source: Download) -> Path:
        return download.fetch_file(source, partial(on_bytes, source.repository))

    def extra_files(source: Download) -> Iterator[tuple[str, bytes]]:
        try:
            yield from _wanted_files([arrived(source)], IMPORTERS[name].wanted)
        except download.DownloadFailed as error:
            failures.append(str(error))
        except _DamagedArchive:
            download.forget(source)
            failures.append("the archive arrived damaged")

    try:
        files = _wanted_files([arrived(main)], IMPORTERS[name].wanted)
    except download.DownloadFailed as error:
        raise _cannot_download(name, str(error), text) from error
    try:
        import_files(chain(files, *map(extra_files, extras)))
    except MccfError as error:
        if isinstance(error.__cause__, OSError):  # the disk is at fault, and not the file
            raise
        download.forget(main)
        cause = f"what arrived can't be read ({worded(error, offered=()).rstrip('.')})"
        raise _cannot_download(name, cause, text) from error
    if failures and not (datasets_dir() / name / "items.csv").exists():
        on_note(
            f"{name} is here without {public.extras}: {failures[0]}. "
            f"To fetch only what is missing, run: mccf data get {name}"
        )
    else:
        for source in public.downloads:
            download.forget(source)  # it holds the authors' real names


def _cannot_download(name: str, cause: str, text: bool) -> MccfError:
    message = f"Can't download {name}: {cause}."
    if downloaded_bytes_of(name):
        message += f" The {downloaded_bytes_of(name) / 1e6:,.1f} MB that arrived is kept for the next try."
    downloads = PUBLIC[name].downloads
    urls = " and ".join(source.url for source in downloads)
    flags = ["--text"] if text else []
    flags += ["--from FILE"] * len(downloads)
    return MccfError(message, f"Try again, or fetch {urls} by hand, then run: mccf data get {name} {' '.join(flags)}")


def _import(name: str, files: Files, text: bool, on_note: OnNote, on_file: Callable[[int], object]) -> None:
    """Convert the source's files, check that they read, and move them into the cache."""
    tables = IMPORTERS[name].convert(_counted(files, on_file))
    target = datasets_dir() / name
    column = PUBLIC[name].optional_text
    lacked_text = PUBLIC[name].lacks_text(target / "ratings.csv")
    if lacked_text and not text:
        del tables["ratings.csv"][column]
    target.parent.mkdir(parents=True, exist_ok=True)
    make_private(cache_dir())
    with tempfile.TemporaryDirectory(prefix=".", dir=target.parent, ignore_cleanup_errors=True) as temporary:
        scratch = Path(temporary)
        for file, table in tables.items():
            _write(table, scratch / file)
        compared = {file: scratch / file for file in tables}
        if lacked_text and text:  # a copy that only gains the text loses nothing
            compared["ratings.csv"] = _write(tables["ratings.csv"].drop(columns=column), scratch / "bare.csv")
        del tables  # or the text would be held twice
        if "ratings.csv" in compared:
            path = scratch / "ratings.csv"
            read_source(path, ReadOptions.of(PUBLIC[name].options_for(path)))
        with changing_data_sets():
            if any(_differ(path, target / file) for file, path in compared.items()):
                earlier = free_name(f"{name}-earlier")
                _move_tables(target, target.with_name(earlier))
                on_note(f"The copy of {name} that was here differs, and is kept as {earlier}.")
            _move_tables(scratch, target)


def _write(table: pd.DataFrame, path: Path) -> Path:
    table.to_csv(path, index=False, lineterminator="\n")
    return path


def _counted(files: Files, on_file: Callable[[int], object]) -> Files:
    for count, file in enumerate(files, 1):
        on_file(count)
        yield file


def _differ(new: Path, old: Path) -> bool:
    return old.exists() and not filecmp.cmp(new, old, shallow=False)


def _move_tables(source: Path, target: Path) -> None:
    for file in _TABLES:
        if (source / file).exists():
            with writing(target / file):
                rename(source / file, target / file)


def _wanted_files(paths: Sequence[Path], pattern: str) -> Iterator[tuple[str, bytes]]:
    """Yield the matching files' names and bytes. Archives are read in memory, so no member's path reaches the disk."""
    total = 0
    for path in _with_archives(paths):
        try:
            for name, size, read in _members(path):
                if name is None or re.search(f"(^|/){pattern}$", name):
                    total += size
                    limits.check_size(total)
                    yield (name or path.name).rpartition("/")[2], read()
        except (zipfile.BadZipFile, tarfile.TarError, zlib.error, EOFError, RuntimeError) as error:
            raise _DamagedArchive(f"The archive {path.name} is damaged or incomplete.") from error


def _with_archives(paths: Sequence[Path]) -> Iterator[Path]:
    """Yield the paths, and the sources' own archives that lie in any folder among them."""
    repositories = {source.repository.split("/")[1] for public in PUBLIC.values() for source in public.downloads}
    for path in paths:
        yield path
        if path.is_dir():
            for archive in sorted(path.glob("*.zip")):
                if archive.name.startswith(tuple(repositories)):
                    yield archive


def _members(path: Path) -> Iterator[tuple[str | None, int, Callable[[], bytes]]]:
    """Yield each file's path, size and reader. A lone file has no path to match, and is taken as it is."""
    if path.is_dir():
        for inside in sorted(path.rglob("*")):
            if inside.is_file():
                yield inside.as_posix(), inside.stat().st_size, inside.read_bytes
        return
    with path.open("rb") as file:
        first_bytes = file.read(256)
    if download.is_web_page(first_bytes):
        raise MccfError(f"{path.name} is a web page. Save the raw file or the archive instead.")
    if first_bytes.startswith(b"PK"):
        with zipfile.ZipFile(path) as archive:
            for entry in archive.infolist():
                yield (PureWindowsPath(entry.filename).as_posix(), entry.file_size, partial(archive.read, entry))
    elif first_bytes.startswith(b"\x1f\x8b") or tarfile.is_tarfile(path):
        with tarfile.open(path) as tar:
            for member in tar:
                limits.check_size(member.offset_data + member.size)
                content = tar.extractfile(member) if member.isfile() else None
                if content is not None:
                    yield member.name, member.size, content.read
    else:
        yield None, path.stat().st_size, path.read_bytes
