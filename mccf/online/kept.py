"""Uploaded event logs, kept in the cache as they came, so that a message can name a line of the user's file."""

import hashlib
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path

from mccf.data.reading.files import Upload
from mccf.errors import MccfError
from mccf.storage.disk import delete
from mccf.storage.files import DamagedFile, cache_dir, replacing
from mccf.storage.records import read_record, write_json

_FORMAT = 1


@dataclass(frozen=True)
class KeptLog:
    """An uploaded log in the cache."""

    key: str  # a hash of the content, so the file's own name decides no path
    title: str
    path: Path


@dataclass(frozen=True)
class _Record:
    format: int
    title: str


def kept_logs() -> dict[str, KeptLog]:
    """Return the kept logs by key. One whose record is damaged, or of another format, counts as absent."""
    logs = []
    for path in _folder().glob("*.json"):
        with suppress(DamagedFile):
            record = read_record(path, _Record)
            if record is not None and record.format == _FORMAT:
                logs.append(_log(path.stem, record.title))
    logs.sort(key=lambda log: log.title)
    return {log.key: log for log in logs if log.path.is_file()}


def keep_log(upload: Upload) -> KeptLog:
    """Keep an upload in the cache. The same content is kept only once."""
    key = hashlib.sha256(upload.content).hexdigest()[:20]
    logs = kept_logs()
    if key in logs:
        return logs[key]
    title = _free_title(upload.name, {log.title for log in logs.values()})
    log = _log(key, title)
    with replacing(log.path) as draft:
        draft.write_bytes(upload.content)
    write_json(_record_path(key), asdict(_Record(_FORMAT, title)))
    return log


def remove_log(log: KeptLog) -> None:
    """Delete a kept log and its record."""
    try:
        delete(log.path)
        delete(_record_path(log.key))
    except OSError as error:
        raise MccfError(f"Can't remove {log.title}: {error.strerror}.") from error


def _free_title(name: str, taken: set[str]) -> str:
    title = f"{name} (upload)"
    number = 1
    while title in taken:
        number += 1
        title = f"{name} (upload {number})"
    return title


def _log(key: str, title: str) -> KeptLog:
    return KeptLog(key, title, _folder() / f"{key}.events")


def _record_path(key: str) -> Path:
    return _folder() / f"{key}.json"


def _folder() -> Path:
    return cache_dir() / "logs"
