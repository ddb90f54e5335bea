"""Data sets by name: the demo, the public ones, folders in MCCF_DATA and the user's uploads."""

import io
import itertools
import os
import re
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any

import pandas as pd
from filelock import FileLock

from mccf.data.datasets.demo import CREDIT, make_demo
from mccf.data.datasets.public import PUBLIC
from mccf.data.ratings import Ratings
from mccf.data.reading.files import Source, Upload
from mccf.data.reading.options import ReadOptions
from mccf.data.reading.reader import read_source
from mccf.data.reshape import dense_core
from mccf.errors import MccfError, check_choice
from mccf.storage.files import cache_dir, file_version, read_arrays, writing
from mccf.storage.inputs import protect

_IMPORTED = "ratings.npz"


@dataclass(frozen=True)
class Entry:
    name: str
    title: str
    origin: str  # "embedded", "public", "folder" or "upload"
    path: Path | None  # None for the demo, and for a public data set that is not here yet
    credit: str = ""

    @property
    def present(self) -> bool:
        return self.path is not None or self.origin == "embedded"


def datasets_dir() -> Path:
    return cache_dir() / "datasets"


def entries(events: bool = False) -> dict[str, Entry]:
    """The data sets of ratings by name, and with `events`, the event logs too."""
    found = {"demo": Entry("demo", "demo (synthetic)", "embedded", None, CREDIT)}
    found |= {
        name: Entry(name, name, "public", None, source.credit)
        for name, source in PUBLIC.items()
        if events or not source.is_log
    }
    folders = [*([Path(extra).expanduser()] if (extra := os.environ.get("MCCF_DATA")) else []), datasets_dir()]
    patterns = [*["*/answers.csv"] * events, "*/ratings.csv"]
    for path in (path for folder in folders for pattern in patterns for path in sorted(folder.glob(pattern))):
        name = path.parent.name
        if name != "demo" and not name.startswith("."):
            found[name] = replace(found.get(name, Entry(name, name, "folder", None)), path=path)
    for path in sorted(datasets_dir().glob(f"*/{_IMPORTED}")):
        found[path.parent.name] = Entry(path.parent.name, _stored_title(path), "upload", path)
    return found


def default_name() -> str:
    """The latest upload, or else the paper's data if it is here, or else the demo."""
    found = entries()
    uploads = {
        name: file_version(entry.path) or (0, 0)
        for name, entry in found.items()
        if entry.path and entry.origin == "upload"
    }
    return max(uploads, key=uploads.__getitem__, default="tripadvisor" if found["tripadvisor"].present else "demo")


def read_ratings(
    data: Source | Ratings, *, items: Source | None = None, min_ratings: int = 1, **options: Any
) -> Ratings:
    """Read a file, a DataFrame or a data set of the catalogue.

    Columns are recognised by their usual names. The options (`user`, `item`, `overall`, `time`,
    `criteria`, `scale`, `missing`, `levels`, `dates`, `sheet`, `encoding`) settle what is left open,
    and `items` is a file of item names and attributes. `min_ratings` keeps only users and items
    with that many ratings.

    >>> read_ratings("demo").scale
    Scale(low=1.0, high=5.0)
    """
    for option in options:
        check_choice("reading option", option, [field.name for field in fields(ReadOptions)])
    reading = ReadOptions(**options)
    protect(*files_of(data), items)
    ratings = dense_core(_read(data, reading, items), min_ratings)
    arguments = [*_arguments(data), *reading.arguments(), *([f"--min-ratings={min_ratings}"] * (min_ratings > 1))]
    if arguments == ratings.about.arguments:
        return ratings
    return replace(ratings, about=replace(ratings.about, arguments=arguments))


def files_of(data: object) -> list[Path]:
    """The files behind a path or a data set's name. Data in memory has none."""
    if not isinstance(data, str | os.PathLike):
        return []
    path: Path | None = Path(data).expanduser()
    if not os.path.isfile(str(path)):  # noqa: PTH113 (never raises)
        entry = entries(events=True).get(str(data))
        path = entry.path if entry else None
    if path is None:
        return []
    items = _items_beside(path)
    return [path, items] if items else [path]


def _arguments(data: Source | Ratings) -> list[str]:
    if isinstance(data, Ratings):
        return data.about.arguments
    return [str(data)] if isinstance(data, str | os.PathLike) else ["DATA"]


def _read(data: Source | Ratings, reading: ReadOptions, items: Source | None) -> Ratings:
    if isinstance(data, Ratings):
        return _reread(data, reading, items)
    if isinstance(data, pd.DataFrame | Upload):
        return read_source(data, reading, items)
    if not isinstance(data, str | os.PathLike):
        raise MccfError(f"Ratings come from a path, a data set's name or a DataFrame, not a {type(data).__name__}.")
    path = Path(data).expanduser()
    catalogue = entries()
    if isinstance(data, str) and data in catalogue and not os.path.isfile(path):  # noqa: PTH113 (never raises)
        return load_entry(catalogue[data], reading, items)
    if str(data) in PUBLIC and PUBLIC[str(data)].is_log:
        raise MccfError(f"{data} is an event log, not ratings. Try: mccf replay {data}")
    if not os.path.exists(path):  # noqa: PTH110
        raise MccfError(f"There is no file or data set {str(data)!r}. The data sets are: {', '.join(catalogue)}.")
    return read_source(path, reading, items or _items_beside(path))


def load_entry(entry: Entry, options: ReadOptions | None = None, items: Source | None = None) -> Ratings:
    options = options or ReadOptions()
    if entry.origin == "embedded":
        return _reread(make_demo().ratings, options, items)
    if entry.path is None:
        raise MccfError(f"{entry.name} is not here yet. Fetch it with: mccf data get {entry.name}")
    if entry.origin == "upload":
        return _reread(Ratings.load(entry.path), options, items)
    ratings = read_source(entry.path, options, items or _items_beside(entry.path))
    about = replace(ratings.about, name=entry.name, credit=entry.credit)
    if entry.name in PUBLIC:
        about = replace(about, user_noun=PUBLIC[entry.name].user_noun, item_noun=PUBLIC[entry.name].item_noun)
    return replace(ratings, about=about)


def keep(ratings: Ratings) -> str:
    """Store the user's ratings in the catalogue, and return the name that opens them.

    An earlier upload is never overwritten: the very same one keeps its name, and any other gets a number.
    """
    stem = re.sub(r"[^a-z0-9]+", "-", ratings.about.name.rsplit(".", 1)[0].lower())[:30].strip("-")
    name = f"{stem or 'ratings'}-{ratings.digest[:8]}"
    folder = datasets_dir()
    lock = folder / ".keep.lock"  # or two tabs could take the same free name
    with writing(lock), FileLock(lock):
        for path in sorted(folder.glob(f"{name}*/{_IMPORTED}")):
            if _holds(path, ratings):
                path.touch()  # it is the latest upload again
                return path.parent.name
        free = free_name(name)
        ratings.save(folder / free / _IMPORTED)
    return free


def free_name(name: str) -> str:
    """The first of NAME, NAME-2, NAME-3 and so on that no data set has."""
    taken = entries(events=True)
    numbered = (f"{name}-{number}" for number in itertools.count(2))
    return next(free for free in itertools.chain([name], numbered) if free not in taken)


def _holds(path: Path, ratings: Ratings) -> bool:
    """Whether the file has all that saving these ratings would store. The digest covers only the numbers."""
    try:
        stored = Ratings.load(path)
    except MccfError:
        return False
    item_info = pd.read_parquet(io.BytesIO(ratings.item_info.to_parquet()))  # with the types that storing gives it
    return stored.digest == ratings.digest and stored.about == ratings.about and stored.item_info.equals(item_info)


def _stored_title(path: Path) -> str:
    mark = re.sub(r".*-(?=[0-9a-f]{8}(-\d+)?$)", "", path.parent.name)  # the digest, and any number after it
    try:
        return f"{read_arrays(path, 'ratings', header_only=True)[0]['about']['name']} ({mark})"
    except MccfError:
        return path.parent.name  # opening it gives the reason


def _items_beside(path: Path) -> Path | None:
    items = path.with_name("items.csv") if path.name == "ratings.csv" else None
    return items if items is not None and items.is_file() else None


def _reread(ratings: Ratings, options: ReadOptions, items: Source | None) -> Ratings:
    """Apply options to ratings that have already been read."""
    if options == ReadOptions() and items is None:
        return ratings
    kept = ratings.criteria if options.criteria is None else options.criteria
    scales = dict(zip(["overall", *ratings.criteria], [ratings.scale, *ratings.criteria_scales], strict=True))
    options = replace(options, criteria=kept, scale=options.scale or scales)
    again = read_source(ratings.to_frame(times=True), options, items)
    return replace(again, about=ratings.about, item_info=ratings.item_info if items is None else again.item_info)
