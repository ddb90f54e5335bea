"""An analyst's work on a data set: their own themes, labels and named views. Pages, commands and Python share it."""

from collections.abc import Callable
from dataclasses import asdict, dataclass, field, replace
from hashlib import sha256
from pathlib import Path
from typing import Any

from mccf.data.datasets.catalogue import Entry, entries
from mccf.data.datasets.kept import changing_data_sets
from mccf.data.ratings import Ratings
from mccf.data.spec import IN_MEMORY
from mccf.errors import MccfError
from mccf.storage.files import DamagedFile, cache_dir
from mccf.storage.records import read_record, write_json

_FORMAT = 1


@dataclass(frozen=True)
class SavedWork:
    """What is kept with a data set, through renames and appends."""

    themes: dict[str, list[str]] = field(default_factory=dict)  # each one's words. A removed theme has none
    theme_names: dict[str, str] = field(default_factory=dict)  # what to call a found theme
    labels: dict[str, str] = field(default_factory=dict)  # by column
    views: dict[str, dict[str, Any]] = field(default_factory=dict)  # the keywords of `improve`, by the view's name
    encoder: str | None = None
    format: int = _FORMAT

    def without(self, name: str) -> "SavedWork":
        """Return the work without the theme, label or view of this name, or without its "encoder"."""
        parts = {part: named for part, named in vars(self).items() if isinstance(named, dict)}
        left: dict[str, Any] = {}
        for part, named in parts.items():
            left[part] = {key: value for key, value in named.items() if name not in (key, value)}
        if name == "encoder" and self.encoder:
            left["encoder"] = None
        if left == parts:
            raise MccfError(f"No saved theme, label or view is called {name!r}.")
        return replace(self, **left)


def saved_work(ratings: Ratings) -> SavedWork:
    """Return the work that is kept with the data set or file that these ratings came from."""
    path = _path_for(ratings)
    if path is None:
        return SavedWork()
    try:
        header = read_record(path, dict[str, Any]) or {}
        if header.get("format", _FORMAT) != _FORMAT:
            raise MccfError(f"{path} was written by a newer mccf. Upgrade to use this data set's themes and views.")
        return read_record(path, SavedWork) or SavedWork()
    except DamagedFile as error:
        raise MccfError(f"{path}, with this data set's themes and views, is damaged.", "Mend or delete it.") from error


def change_saved_work(ratings: Ratings, change: Callable[[SavedWork], SavedWork]) -> None:
    """Change the work as it stands now, so that two people's changes both last."""
    path = _path_for(ratings)
    if path is None:
        raise MccfError("These ratings are only in memory, so nothing can be kept with them.", "Read them from a file.")
    with changing_data_sets():
        write_json(path, asdict(change(saved_work(ratings))))


def saved_work_path(entry: Entry) -> Path:
    """Return where a data set's work is kept. An upload goes by its folder, which outlasts a renaming."""
    return _path_named(f"upload {entry.path.parent.name}" if entry.path and entry.origin == "upload" else entry.name)


def _path_for(ratings: Ratings) -> Path | None:
    source = ratings.spec.source
    if source == IN_MEMORY:
        return None
    entry = entries().get(source)
    if entry is not None and not Path(source).is_file():
        return saved_work_path(entry)
    return _path_named(f"file {Path(source).expanduser().resolve()}")


def _path_named(key: str) -> Path:
    return cache_dir() / "analyses" / f"{sha256(key.encode(errors='replace')).hexdigest()[:20]}.json"
