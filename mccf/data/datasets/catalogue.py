"""Data sets by name: the demo, the public ones, folders in MCCF_DATA and the user's uploads."""

import itertools
import os
import re
import time
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import pandas as pd

from mccf.data.datasets.demo import CREDIT, make_demo
from mccf.data.datasets.exports import export_recipe
from mccf.data.datasets.importers import IMPORTERS
from mccf.data.datasets.kept import RATINGS_FILE, Kept, as_date, changing_data_sets, datasets_dir, modified, tidy_name
from mccf.data.datasets.public import PUBLIC
from mccf.data.datasets.responses import Responses
from mccf.data.datasets.versions import discard_unfinished_data_sets
from mccf.data.overall import check_overall
from mccf.data.ratings import SIDE_DATA, Ratings
from mccf.data.reading.files import Source, Upload, source_name
from mccf.data.reading.options import DataOptions, ReadOptions, merge_options
from mccf.data.reading.reader import errors_about, read_source, read_table, with_items
from mccf.data.reading.reread import reread
from mccf.data.reading.sheets import open_table
from mccf.data.reading.table import TextTable
from mccf.data.reshape import dense_core, with_test_rows
from mccf.data.spec import IN_MEMORY, DataSpec
from mccf.errors import MccfError
from mccf.storage.files import file_version, read_arrays
from mccf.storage.inputs import protect_input


@dataclass(frozen=True)
class Entry:
    name: str
    title: str
    origin: str  # "embedded", "public", "folder" or "upload"
    path: Path | None  # None for the demo, and for a public data set that is not here yet
    credit: str = ""
    date: str = ""  # the day on which it was kept, downloaded or last appended to

    @property
    def label(self) -> str:
        return f"{self.name} ({self.date})" if self.date else self.name

    @property
    def present(self) -> bool:
        return self.path is not None or self.origin == "embedded"


def own_data_dir() -> Path | None:
    """The user's own folder of data sets, which we only ever read."""
    return Path(os.environ["MCCF_DATA"]).expanduser() if os.environ.get("MCCF_DATA") else None


def entries(events: bool = False) -> dict[str, Entry]:
    """The data sets of ratings by name, and with `events`, the event logs too."""
    found = {"demo": Entry("demo", "demo (synthetic)", "embedded", None, CREDIT)}
    found |= {
        name: Entry(name, name, "public", None, source.credit)
        for name, source in PUBLIC.items()
        if events or not source.is_log
    }
    kept = datasets_dir()
    for folder in filter(None, [own_data_dir(), kept]):
        for name, path in tables_in(folder, events).items():
            date = as_date(modified(path)) if folder == kept else ""
            found[name] = replace(found.get(name, Entry(name, name, "folder", None)), path=path, date=date)
    for path in sorted(kept.glob(f"*/{RATINGS_FILE}")):
        record = Kept.load(path.parent)
        # A folder of that name may have turned up since, and neither may hide the other.
        name = path.parent.name if record.name in found else record.name
        found[name] = Entry(name, _stored_title(path), "upload", path, date=as_date(record.changed))
    return found


def tables_in(folder: Path, events: bool = False) -> dict[str, Path]:
    """The main file of each data set in the folder, by name."""
    patterns = [f"{name}/{source.as_published}" for name, source in PUBLIC.items() if source.as_published]
    patterns += ["*/answers.csv", "*/ratings.csv"] if events else ["*/ratings.csv"]
    paths = {path.parent.name: path for pattern in patterns for path in sorted(folder.glob(pattern))}
    for name, source in PUBLIC.items():
        matrix = folder / "ca-gf" / "dataset" / source.matrices / f"{source.matrices}_tr_0.npz"
        if source.matrices and matrix.is_file():
            paths.setdefault(name, matrix)
    return {name: path for name, path in paths.items() if name != "demo" and not name.startswith(".")}


def default_name() -> str:
    """The latest upload, or else the paper's data if it is here, or else the demo."""
    found = entries()
    uploads = {
        name: file_version(entry.path) or (0, 0)
        for name, entry in found.items()
        if entry.path and entry.origin == "upload"
    }
    return max(uploads, key=uploads.__getitem__, default="tripadvisor" if found["tripadvisor"].present else "demo")


@DataOptions.document
def read_ratings(
    data: Source | Ratings, *, items: Source | None = None, min_ratings: int = 1, **options: Any
) -> Ratings:
    """Read a file, a DataFrame or a data set of the catalogue.

    Each column's role is found from its cells and its name, and the options overrule that. Where going on could show a
    wrong number, the error asks every question at once, and names the options that answer them.

    Parameters
    ----------
    data
        A path (CSV, TSV, Excel, SPSS, Stata, Parquet, JSON or .inter), a data set's name, a DataFrame, or ratings to
        read again with other options.
    {options}

    Returns
    -------
    The ratings. Their `about` tells what was set aside, ignored or assumed.

    Raises
    ------
    MccfError
        If the data can't be found or read, can be read in several ways, or doesn't fit an option.

    Examples
    --------
    >>> read_ratings("demo").scale
    Scale(low=1.0, high=5.0)
    >>> survey = pd.DataFrame({"Gast": ["al", "bo"], "Lokal": "Ox", "Note": [9, 4], "Wieder": ["yes", "no"]})
    >>> ratings = read_ratings(survey, user="Gast", item="Lokal", overall="Note", outcomes=["Wieder"])
    >>> print(ratings.scale, ratings.outcomes["Wieder"].tolist())
    1 to 10 [1.0, 0.0]
    """
    reading = ReadOptions.of(options)
    protect_input(*files_of(data), items, reading.recipe)
    ratings = _read(data, reading, items)
    if ratings is not data:
        items_source = None if items is None else _source_of(items)
        ratings = replace(ratings, spec=DataSpec(_source_of(data), items_source, reading.given()))
    return dense_core(ratings, min_ratings)


def read_test_ratings(test: Source | Ratings, train: Ratings, **options: Any) -> Ratings:
    """Read a test file by the training data's recipe, so that the same cell gives the same rating in both."""
    file = _as_file(test)
    if file is None:
        return read_ratings(test, **options)
    reading = ReadOptions.of(options)
    protect_input(file)
    ratings = read_source(file, reading.with_recipe(train.recipe))
    return replace(ratings, spec=DataSpec(_source_of(test), options=train.spec.options | reading.given()))


def read_later_ratings(rows: Source | Ratings, known: Ratings, items: Source | None = None) -> Ratings:
    """Read more rows of some ratings: by their recipe, or from a frame in the columns that `to_frame` gives."""
    if isinstance(rows, dict | list):
        rows = pd.DataFrame(rows)
    roles = known.about.roles
    if isinstance(rows, pd.DataFrame):
        headings = {role: roles[role] for role in ("user", "item", "overall", "time") if role in roles}
        rows = rows.rename(columns={role: heading for role, heading in headings.items() if heading not in rows})
    later = read_test_ratings(rows, known)
    if missing := {"user", "item"} & roles.keys() - later.about.roles.keys():
        raise MccfError(f"{later.about.name} has no column {roles[min(missing)]!r}, as the model's ratings had.")
    check_overall(later, "An update")
    if items is not None:
        item_ids = known.item_ids.union(later.item_ids)
        later = replace(later, item_info=with_items(replace(later, item_ids=item_ids), items, ReadOptions()).item_info)
    return later


def read_responses(data: Source, options: ReadOptions, items: Source | None, kept: Ratings | None = None) -> Responses:
    """Read a file in order to keep it, or by the recipe of the `kept` ratings in order to append it."""
    file = _as_file(data)
    if file is None:
        return Responses.of_ratings(read_ratings(data, items=items, **options.given()))
    if items is None and isinstance(file, Path):
        items = _items_beside(file)
    protect_input(file, items)
    with errors_about(file):
        table = open_table(file, options if kept is None else options.with_recipe(kept.recipe))
        responses = responses_in(table, source_name(file), options, kept)
    if items is None:
        return responses
    return replace(responses, ratings=with_items(responses.ratings, items, options))


def responses_in(table: TextTable, file_name: str, options: ReadOptions, kept: Ratings | None) -> Responses:
    following = options if kept is None else options.with_recipe(export_recipe(kept, table, options))
    responses = Responses.of_reading(read_table(table, following, file_name))
    return replace(responses, ratings=replace(responses.ratings, spec=DataSpec(options=options.given())))


def _as_file(data: object) -> Path | Upload | pd.DataFrame | None:
    """Return the data as the reader opens it, or None if it is anything else, such as a data set's name."""
    if isinstance(data, pd.DataFrame | Upload):
        return data
    if not isinstance(data, str | os.PathLike):
        return None
    path = Path(data).expanduser()
    is_a_name = not os.path.isfile(path) and str(data) in entries(events=True)  # noqa: PTH113 (never raises)
    return path if os.path.exists(path) and not is_a_name else None  # noqa: PTH110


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


def _source_of(data: Source | Ratings) -> str:
    """The path or name that gives this data, whatever options it is then read with."""
    if isinstance(data, str | os.PathLike):
        return str(data)
    if isinstance(data, Ratings) and data.spec == DataSpec(data.spec.source):
        # Options mean the same to a data set that is held as ratings. To a file they may not.
        entry = entries().get(data.spec.source)
        if entry and entry.origin in ("embedded", "upload"):
            return entry.name
    return IN_MEMORY


def _read(data: Source | Ratings, reading: ReadOptions, items: Source | None) -> Ratings:
    if isinstance(data, Ratings):
        return reread(data, data.about.name, reading, items)
    if isinstance(data, pd.DataFrame | Upload):
        return read_source(data, reading, items)
    if not isinstance(data, str | os.PathLike):
        raise MccfError(f"Ratings come from a path, a data set's name or a DataFrame, not a {type(data).__name__}.")
    path = Path(data).expanduser()
    catalogue = entries()
    if isinstance(data, str) and data in catalogue and not os.path.isfile(path):  # noqa: PTH113 (never raises)
        return _read_entry(catalogue[data], reading, items)
    if str(data) in PUBLIC and PUBLIC[str(data)].is_log:
        raise MccfError(f"{data} is an event log, not ratings. Try: mccf replay {data}")
    if not os.path.exists(path):  # noqa: PTH110
        raise MccfError(f"There is no file or data set {str(data)!r}. The data sets are: {', '.join(catalogue)}.")
    return read_source(path, reading, _items_beside(path) if items is None else items)


def load_entry(entry: Entry, **options: Any) -> Ratings:
    reading = ReadOptions.of(options)
    return replace(_read_entry(entry, reading, None), spec=DataSpec(entry.name, options=reading.given()))


def _read_entry(entry: Entry, options: ReadOptions, items: Source | None) -> Ratings:
    if entry.origin == "embedded":
        return reread(make_demo().ratings, entry.name, options, items)
    if entry.path is None:
        raise MccfError(f"{entry.name} is not here yet. Fetch it with: mccf data get {entry.name}")
    if entry.origin == "upload":
        stored = Ratings.load(entry.path)
        if entry.name != entry.path.parent.name:  # one that was never named goes by its file's name
            stored = replace(stored, about=replace(stored.about, name=entry.name))
        return dense_core(reread(stored, entry.name, options, items), stored.recipe.min_ratings)
    public = PUBLIC.get(entry.name)
    usual = public.options_for(entry.path) if public else {}
    reading = _over(usual, options) if public else options
    if public and public.matrices:
        ratings = _read_published_split(entry.name, entry.path, reading, items)
    else:
        ratings = read_source(entry.path, reading, _items_beside(entry.path) if items is None else items)
    about = replace(ratings.about, name=entry.name, credit=entry.credit)
    if public:
        unused = {name: "not used in this data set" for name in usual.get("ignore", []) if name in about.ignored}
        about = replace(about, user_noun=public.user_noun, item_noun=public.item_noun, ignored=about.ignored | unused)
    return replace(ratings, about=about)


def _read_published_split(name: str, path: Path, options: ReadOptions, items: Source | None) -> Ratings:
    """Read a data set's training and test ratings as one, from our copy or from the source's own matrices."""
    files: list[Any] = [path, path.with_name("test.csv")]
    if path.suffix == ".npz":
        files = list(
            IMPORTERS[name].convert((file.name, file.read_bytes()) for file in path.parent.glob("*.npz")).values()
        )
    train = read_source(files[0], options, items)
    return with_test_rows(train, read_source(files[1], options.with_recipe(train.recipe)))


def _over(usual: dict[str, Any], given: ReadOptions) -> ReadOptions:
    """The usual options give way to those that are given, and give up any column that these name."""
    named = {
        str(column).casefold() for column in (given.user, given.item, given.overall, given.time, given.weight) if column
    }
    named |= {column.casefold() for columns in given.columns_by_role().values() for column in columns}
    lists = ReadOptions.of(usual).columns_by_role()
    left = {role: [column for column in columns if column.casefold() not in named] for role, columns in lists.items()}
    return ReadOptions.of(merge_options(usual | left, given.given()))


def keep(data: Responses | Ratings, name: str | None = None) -> str:
    """Store the user's ratings in the catalogue, with their recipe, and return the name that opens them.

    An earlier upload is never overwritten. The very same one keeps its name. Any other is refused a name that is
    taken, and with no name given, is called after its file and its digest.
    """
    responses = data if isinstance(data, Responses) else Responses.of_ratings(data)
    ratings = responses.ratings
    name = None if name is None else tidy_name(name)
    stem = re.sub(r"[^a-z0-9]+", "-", ratings.about.name.rsplit(".", 1)[0].lower())[:30].strip("-")
    automatic = f"{stem or 'ratings'}-{responses.shown.digest[:8]}"
    with changing_data_sets():
        discard_unfinished_data_sets()
        for entry in entries().values():
            path = entry.path
            if path is None or entry.origin != "upload" or name not in (None, entry.name):
                continue
            if path.parent.name.startswith(automatic) and _holds(path, ratings):
                record = Kept.load(path.parent)
                files = record.files or [ratings.about.name]
                replace(record, options=ratings.spec.options, files=files).save(path.parent)
                path.touch()  # it is the latest upload again
                return entry.name
        if name is not None:
            check_free(name)
        folder = datasets_dir() / free_name(automatic)
        record = Kept(name or folder.name, time.time(), ratings.spec.options, [ratings.about.name])
        record.save(folder)  # first, since the ratings make a data set count as present
        responses.save(folder / RATINGS_FILE)
    return record.name


def options_for(file_name: str) -> dict[str, Any]:
    """The reading options of the latest kept data set that came from a file of that name."""
    paths = sorted(datasets_dir().glob(f"*/{RATINGS_FILE}"), key=modified, reverse=True)
    records = (Kept.load(path.parent) for path in paths)
    return next((record.options for record in records if file_name in record.files), {})


def rename(old: str, new: str) -> str:
    """Return the new name as it was stored. Runs and models are known by the ratings, and so still serve."""
    new = tidy_name(new)
    with changing_data_sets():
        folder = kept_folder(old)
        if new != old:
            check_free(new, besides=old)
            record = Kept.load(folder)
            replace(record, name=new, earlier_names=[*record.earlier_names, old]).save(folder)
    return new


def find(name: str) -> Entry:
    found = entries(events=True)
    if name not in found:
        raise MccfError(f"There is no data set {name[:80]!r}. The data sets are: {', '.join(found)}.")
    return found[name]


def kept_folder(name: str) -> Path:
    entry = find(name)
    if entry.path is None or entry.origin != "upload":
        raise MccfError(f"{name} is not a data set that you added, so it can't be changed. Add a copy of it first.")
    return entry.path.parent


def check_free(name: str, besides: str = "") -> None:
    for taken in entries(events=True):
        if taken != besides and taken.casefold() == name.casefold():
            raise MccfError(
                f"There is already a data set called {taken!r}. Choose another name, append to it, or replace it."
            )


def free_name(name: str) -> str:
    """The first of NAME, NAME-2, NAME-3 and so on that no data set has, as its name or as its folder's."""
    found = entries(events=True)
    taken = {*found, *(entry.path.parent.name for entry in found.values() if entry.path)}
    numbered = (f"{name}-{number}" for number in itertools.count(2))
    return next(free for free in itertools.chain([name], numbered) if free not in taken)


def _holds(path: Path, ratings: Ratings) -> bool:
    """Whether the file has all that saving these ratings would store. The digest covers only the numbers."""
    try:
        stored = Ratings.load(path)
    except MccfError:
        return False
    if stored.digest != ratings.digest or stored.about != ratings.about or stored.recipe != ratings.recipe:
        return False
    return stored.side_digest(SIDE_DATA) == ratings.side_digest(SIDE_DATA)


def _stored_title(path: Path) -> str:
    mark = re.sub(r".*-(?=[0-9a-f]{8}(-\d+)?$)", "", path.parent.name)  # the digest, and any number after it
    try:
        return f"{read_arrays(path, 'ratings', header_only=True)[0]['about']['name']} ({mark})"
    except MccfError:
        return path.parent.name  # opening it gives the reason


def _items_beside(path: Path) -> Path | None:
    if path.name != "ratings.csv":
        return None
    items = path.with_name("items.csv")
    return items if items.is_file() else None
