"""Uploaded files, kept in the cache as they came, so that a message can name a line of the user's file."""

import hashlib
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from itertools import chain, count
from pathlib import Path

from mccf.errors import MccfError
from mccf.storage.disk import delete
from mccf.storage.files import DamagedFile, cache_dir, replacing
from mccf.storage.records import read_record, write_json

_FORMAT = 1


@dataclass(frozen=True)
class _Record:
    format: int
    title: str
    choices: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class KeptUpload:
    """An uploaded file in the cache."""

    key: str  # a hash of the content, so the file's own name decides no path
    title: str
    path: Path
    choices: dict[str, str]  # of how it is read

    def save_choices(self, choices: dict[str, str]) -> None:
        """Store how the file is to be read, with its title."""
        write_json(self.path.with_suffix(".json"), asdict(_Record(_FORMAT, self.title, choices)))

    def remove(self) -> None:
        """Delete the file and its record."""
        try:
            delete(self.path)
            delete(self.path.with_suffix(".json"))
        except OSError as error:
            raise MccfError(f"Can't remove {self.title}: {error.strerror}.") from error


@dataclass(frozen=True)
class KeptUploads:
    """The uploads of one kind. Their file names start with `prefix` and end with `suffix`."""

    folder: Path
    suffix: str
    prefix: str = ""

    def by_key(self) -> dict[str, KeptUpload]:
        """Return them in the order of their titles. One whose record is damaged, or of another format, is absent."""
        uploads = []
        for path in self.folder.glob(f"{self.prefix}*.json"):
            with suppress(DamagedFile):
                record = read_record(path, _Record)
                if record is not None and record.format == _FORMAT:
                    uploads.append(KeptUpload(path.stem, record.title, path.with_suffix(self.suffix), record.choices))
        uploads.sort(key=lambda upload: upload.title)
        return {upload.key: upload for upload in uploads if upload.path.is_file()}

    def files(self) -> list[Path]:
        """List their files and records."""
        return [path for suffix in (self.suffix, ".json") for path in self.folder.glob(f"{self.prefix}*{suffix}")]

    def keep(self, content: bytes, title: str) -> KeptUpload:
        """Keep an upload. The same content is kept only once, and a title that is taken gets a number."""
        key = self.prefix + hashlib.sha256(content).hexdigest()[:20]
        uploads = self.by_key()
        if key in uploads:
            return uploads[key]
        taken = {upload.title for upload in uploads.values()}
        titles = chain([title], (f"{title} ({number})" for number in count(2)))
        free_title = next(candidate for candidate in titles if candidate not in taken)
        upload = KeptUpload(key, free_title, self.folder / f"{key}{self.suffix}", {})
        with replacing(upload.path) as draft:
            draft.write_bytes(content)
        upload.save_choices({})
        return upload


def kept_logs() -> KeptUploads:
    """Return the event logs that were uploaded on the Online page."""
    return KeptUploads(cache_dir() / "logs", ".events")


def kept_predictions(digest: str) -> KeptUploads:
    """Return the outside predictions for the data set with this digest."""
    return KeptUploads(cache_dir() / "predictions", ".upload", f"{digest}-")
