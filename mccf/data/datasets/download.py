"""Bring one file from GitHub into the cache. What has arrived stays there, so a second try goes on from it.

That holds for a single file. GitHub packs an archive as it sends it and ignores `Range`, so part of one is of no use.

downloads/KEY.partial   the bytes so far
downloads/KEY.json      the server's tag for those bytes
downloads/KEY.whole     the file, until it has been imported
downloads/KEY.lock      held by whoever is fetching the data set
"""

import hashlib
import math
import re
import time
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from http import HTTPStatus
from pathlib import Path
from typing import TYPE_CHECKING

from filelock import FileLock, Timeout

from mccf.data.datasets.public import Download
from mccf.data.reading import limits
from mccf.errors import MccfError, counted
from mccf.storage.disk import discard, rename
from mccf.storage.files import DamagedFile, cache_dir, file_version, writing
from mccf.storage.records import read_record, write_json

if TYPE_CHECKING:
    import requests

OnProgress = Callable[[int, int | None], object]  # bytes so far, and all the bytes if known
_FORMAT = 1
_CHUNK_BYTES = 2**16
_LONGEST_WAIT = 60  # seconds
_WEB_PAGE = re.compile(rb"(\xef\xbb\xbf)?\s*<(!doctype|!--|\?xml|html|head|body|meta|script|title|form)", re.IGNORECASE)
_NOT_THE_FILE = "a web page came in place of the file, perhaps to ask you to sign in to the network"


class DownloadFailed(MccfError):
    """A download failed. The message is the cause alone, as part of a sentence."""


@dataclass(frozen=True)
class _ETagRecord:
    format: int
    etag: str


def is_web_page(start: bytes) -> bool:
    """Whether a file starts as HTML does."""
    return _WEB_PAGE.match(start) is not None


def partial_files(source: Download) -> list[Path]:
    """List the cache's files of a download that has not been imported."""
    paths = [_path(source, suffix) for suffix in (".whole", ".partial", ".json")]
    return [path for path in paths if path.exists()]


def downloaded_bytes(source: Download) -> int:
    """Count the bytes that the next try need not fetch."""
    suffixes = (".whole", ".partial") if source.path else (".whole",)
    versions = [file_version(_path(source, suffix)) for suffix in suffixes]
    return sum(size for _, size in filter(None, versions))


def forget(source: Download) -> None:
    """Delete what has arrived of a download."""
    for path in partial_files(source):
        discard(path)


@contextmanager
def download_lock(source: Download) -> Iterator[None]:
    """Hold a download's lock, since two downloads of one file would mix their bytes."""
    lock = FileLock(_path(source, ".lock"))
    with writing(Path(lock.lock_file)):
        try:
            lock.acquire(blocking=False)
        except Timeout:
            raise MccfError(f"{source.repository} is being downloaded already. Wait for that to end.") from None
    try:
        yield
    finally:
        lock.release()


def fetch_file(source: Download, on_progress: OnProgress) -> Path:
    """Download a file, or the rest of it, and return its place in the cache."""
    complete = _path(source, ".whole")
    if complete.exists():
        return complete
    partial = _path(source, ".partial")
    try:
        _download(source, on_progress)
        if not source.path and not zipfile.is_zipfile(partial):
            raise DownloadFailed("the archive arrived damaged")
    except BaseException:
        if not source.path:
            forget(source)
        raise
    rename(partial, complete)
    return complete


def _download(source: Download, on_progress: OnProgress) -> None:
    import requests  # pages that only offer a download don't need it

    try:
        response = _request(source)
        wait = _seconds_to_wait(response)
        if wait is not None and wait <= _LONGEST_WAIT:
            response.close()
            for _ in range(wait):
                on_progress(downloaded_bytes(source), None)  # which is where a cancel takes effect
                time.sleep(1)
            response = _request(source)
        with response:
            if not response.ok:
                raise DownloadFailed(_refusal(response))
            _receive(source, response, on_progress)
    except requests.RequestException as error:
        raise DownloadFailed("the connection failed") from error


def _seconds_to_wait(response: "requests.Response") -> int | None:
    """Return the wait that a busy server asks for. `Retry-After` holds seconds or a date."""
    if response.status_code not in (HTTPStatus.TOO_MANY_REQUESTS, HTTPStatus.SERVICE_UNAVAILABLE):
        return None
    asked = response.headers.get("Retry-After", "").strip()
    try:
        if asked.isdecimal():
            return int(asked)
        wait = parsedate_to_datetime(asked) - datetime.now(UTC)
        return max(math.ceil(wait.total_seconds()), 0)
    except (ValueError, TypeError):
        return None


def _refusal(response: "requests.Response") -> str:
    cause = f"the server answered {response.status_code}"
    wait = _seconds_to_wait(response)
    if wait:
        minutes = math.ceil(wait / 60)
        return f"{cause}, and asks you to wait {counted(minutes, 'minute')}"
    return cause


def _path(source: Download, suffix: str) -> Path:
    key = hashlib.sha256(f"{source.repository} {source.commit} {source.path}".encode()).hexdigest()[:20]
    return cache_dir() / "downloads" / f"{key}{suffix}"


def _request(source: Download) -> "requests.Response":
    """Ask for the rest. A server whose file has changed since, or that can't resume, sends the whole."""
    import requests

    def get(headers: dict[str, str]) -> requests.Response:
        # A range counts the bytes as they are sent, so they must not be compressed on the way.
        headers = {"Accept-Encoding": "identity", **headers}
        return requests.get(source.url, headers=headers, stream=True, timeout=(10, 60))

    start = downloaded_bytes(source)
    if not start:
        return get({})
    headers = {"Range": f"bytes={start}-"}
    with suppress(DamagedFile):
        tag = read_record(_path(source, ".json"), _ETagRecord)
        if tag is not None and tag.etag:
            headers["If-Range"] = tag.etag
    response = get(headers)
    is_about_range = response.status_code in (HTTPStatus.PARTIAL_CONTENT, HTTPStatus.REQUESTED_RANGE_NOT_SATISFIABLE)
    if is_about_range and not response.headers.get("Content-Range", "").startswith(f"bytes {start}-"):
        response.close()
        return get({})
    return response


def _receive(source: Download, response: "requests.Response", on_progress: OnProgress) -> None:
    """Write the response's bytes to the partial file."""
    resumes = response.status_code == HTTPStatus.PARTIAL_CONTENT
    chunks = response.iter_content(_CHUNK_BYTES)
    chunk = next(chunks, b"")
    # Checked before anything is written, so that a sign-in page doesn't cost the bytes that are here.
    if "html" in response.headers.get("Content-Type", "") or (not resumes and is_web_page(chunk)):
        raise DownloadFailed(_NOT_THE_FILE)
    if not chunk:
        raise DownloadFailed("the server sent nothing")
    length = "" if "Content-Encoding" in response.headers else response.headers.get("Content-Length", "")
    partial = _path(source, ".partial")
    partial.touch(0o600)
    with partial.open("ab" if resumes else "wb") as file:
        write_json(_path(source, ".json"), asdict(_ETagRecord(_FORMAT, response.headers.get("ETag", ""))))
        total = file.tell() + int(length) if length.isdecimal() else None
        while chunk:
            file.write(chunk)
            limits.check_size(file.tell())
            on_progress(file.tell(), total)
            chunk = next(chunks, b"")
