"""From the public sources' own layouts to our CSV files. Authors get pseudonyms."""

import hashlib
import io
import json
import re
import zipfile
from collections.abc import Callable, Iterable
from dataclasses import dataclass

import pandas as pd

from mccf.data.datasets.public import PUBLIC
from mccf.errors import MccfError

Files = Iterable[tuple[str, bytes]]  # (name without its folder, content)
Tables = dict[str, pd.DataFrame]  # by the name of the file to write

_CRITERIA = ["value", "rooms", "location", "cleanliness", "check_in", "service", "business_service"]
_TRIPADVISOR_FILES = r"hotel_(\d+)(_parsed\.txt|\.dat)"
_ANONYMOUS = ("A TripAdvisor Member", "lass=", "")
_FIELD = re.compile(r"^<(Author|Content|Date|Rating)>(.*)$", re.MULTILINE)
_NAME_AND_PLACE = re.compile(r"<URL>\S*?-d\d+-(?:r\d+|Reviews)-([^-\s]+)-([^-\s]+?)\.html")
_PRICE = re.compile(r"<Avg\. Price>\$([\d,]+)")


@dataclass(frozen=True)
class Importer:
    """Which of a source's files to read, and how to turn them into our tables."""

    wanted: str  # a pattern for the ends of the paths of the files that it reads
    convert: Callable[[Files], Tables]


def _all_reviews(files: Files) -> Tables:
    """Convert TripAdvisor's files into a table of every review, and one of the hotels."""
    reviews = {}
    hotels = {}
    for name, content in files:
        match = re.fullmatch(_TRIPADVISOR_FILES, name)
        if match is None:
            continue
        hotel = match[1]
        text = content.decode("utf-8-sig", "replace")
        if name.endswith(".dat"):
            hotels[hotel] = _hotel(text.split("<Author>", 1)[0])
        else:
            reviews[hotel] = list(_reviews(name, hotel, text))
    rows = [row for hotel in sorted(reviews) for row in reviews[hotel]]
    if not rows:
        raise MccfError("Found no reviews in files named hotel_<id>_parsed.txt.")
    frame = pd.DataFrame(rows, columns=["user", "hotel", "overall", *_CRITERIA, "date", "review"])
    scores = frame[["overall", *_CRITERIA]]
    frame[scores.columns] = scores.where(scores > 0).astype("Int64")  # -1 and 0 mark unrated
    frame["date"] = pd.to_datetime(frame["date"], format="%b %d, %Y", errors="coerce")
    frame["user"] = _pseudonyms(frame["user"])

    reviewed = sorted(hotels.keys() & reviews.keys())
    items = [(hotel, *hotels[hotel]) for hotel in reviewed if any(hotels[hotel])]
    if not items:
        return {"ratings.csv": frame}
    return {"items.csv": pd.DataFrame(items, columns=["hotel", "name", "place", "price_usd"]), "ratings.csv": frame}


def _pseudonyms(authors: pd.Series) -> pd.Series:
    """Number the authors in the order of a hash, which says nothing of a name or of where it first wrote."""
    named = sorted(set(authors) - set(_ANONYMOUS), key=lambda author: hashlib.sha256(author.encode()).digest())
    return authors.map({author: f"u{number:06}" for number, author in enumerate(named, 1)})


def _reviews(name: str, hotel: str, text: str) -> Iterable[list[object]]:
    """Yield a row for each review in one hotel's file."""
    fields: dict[str, str] = {}
    for tag, value in _FIELD.findall(text):
        fields[tag] = value.strip()
        if tag == "Rating":
            if not re.fullmatch(r"(-?\d\s+){7}-?\d", fields[tag]):
                raise MccfError(f"{name} has the ratings {fields[tag][:60]!r}, where eight numbers belong.")
            content = " ".join(fields.get("Content", "").replace("\0", " ").split())
            yield [fields.get("Author", ""), hotel, *map(int, value.split()), fields.get("Date"), content]
            fields = {}


def _hotel(head: str) -> tuple[str, str, str]:
    """Return a hotel's name, place and price from the head of its file."""
    link = _NAME_AND_PLACE.search(head)
    price = _PRICE.search(head)
    name, place = link.groups() if link else ("", "")
    dollars = price[1].replace(",", "") if price else ""
    return name.replace("_", " "), place.replace("_", " "), dollars


def _complete_reviews(files: Files) -> Tables:
    """Keep the paper's data: named authors, all criteria, and the latest of an author's reviews of a hotel."""
    tables = _all_reviews(files)
    complete = tables["ratings.csv"].dropna(subset=["user", "overall", *_CRITERIA])
    newest_first = complete.sort_values("date", ascending=False, kind="stable")
    return tables | {"ratings.csv": newest_first.drop_duplicates(["user", "hotel"]).sort_index()}


def _one_table(files: Files, separator: str, header: int | None) -> pd.DataFrame:
    for name, content in files:
        try:
            return pd.read_csv(io.BytesIO(content), sep=separator, header=header, dtype=str, keep_default_na=False)
        except ValueError as error:
            raise MccfError(f"{name} is not a table in the source's layout.") from error
    raise MccfError("Found no file with the source's name.")


def _yahoo_movies(files: Files) -> Tables:
    criteria = [f"criterion_{number}" for number in range(1, 5)]
    table = _one_table(files, "\t", None)
    if table.shape[1] < 7:
        raise MccfError("Expected tabs between user, four criteria, overall rating and film.")
    table = table.iloc[:, :7].set_axis(["user", *criteria, "overall", "movie"], axis=1)
    return {"ratings.csv": table[["user", "movie", "overall", *criteria]]}


def _lounges(files: Files) -> Tables:
    table = _one_table(files, ",", 0)
    if "author" not in table:
        raise MccfError("Expected the columns of lounge.csv, and found no 'author'.")
    return {"ratings.csv": table.assign(author=_pseudonyms(table["author"].fillna("").str.strip()))}


def _ednet(files: Files) -> Tables:
    """Convert EdNet, where a student has four lines, each a JSON list: length, skills, questions, outcomes."""
    name, content = next(iter(files), ("The source", b""))
    try:
        lists = [json.loads(line) for line in content.splitlines() if line.strip()]
        students = zip(lists[1::4], lists[2::4], lists[3::4], strict=True)
        rows = []
        for user, (skills, questions, outcomes) in enumerate(students):
            rows += [(user, *answer) for answer in zip(questions, skills, outcomes, strict=True)]
    except (ValueError, TypeError) as error:
        raise MccfError(f"{name} does not have four JSON lists for each student.") from error
    if not rows:
        raise MccfError("Found no answers in a file named ednet/data.txt.")
    frame = pd.DataFrame(rows, columns=["user_id", "content_id", "skill_id", "answered_correctly"])
    return {"answers.csv": frame.rename_axis("row_id").reset_index()}


def _ca_gf(files: Files) -> Tables:
    """Convert CA-GF's sparse matrices, of which X_tr_0.npz has the overall training ratings. 0 is unrated."""
    from scipy.sparse import load_npz

    columns: dict[str, dict[int, pd.Series]] = {"tr": {}, "ts": {}}
    for name, content in files:
        if match := re.fullmatch(r"\w+_(tr|ts)_(\d)\.npz", name):
            try:
                cells = load_npz(io.BytesIO(content)).tocoo()
            except (ValueError, KeyError, OSError, EOFError, zipfile.BadZipFile) as error:
                raise MccfError(f"{name} is not a sparse matrix.") from error
            cells.sum_duplicates()
            index = pd.MultiIndex.from_arrays([cells.row, cells.col], names=["user", "item"])
            columns[match[1]][int(match[2])] = pd.Series(cells.data, index).loc[lambda values: values > 0]
    numbers = list(range(len(columns["tr"])))
    if len(numbers) < 2 or any(sorted(by_number) != numbers for by_number in columns.values()):
        raise MccfError("Expected training and test matrices from 0 up, such as YM_tr_0.npz and YM_ts_0.npz.")
    tables = {}
    for file, part in (("ratings.csv", "tr"), ("test.csv", "ts")):
        criteria = {f"criterion_{number}": columns[part][number] for number in numbers[1:]}
        tables[file] = columns[part][0].to_frame("overall").assign(**criteria).reset_index()
    return tables


IMPORTERS = {
    **{name: Importer(rf"{data.matrices}_t[rs]_\d\.npz", _ca_gf) for name, data in PUBLIC.items() if data.matrices},
    "ednet": Importer(r"ednet/data\.txt", _ednet),
    "tripadvisor": Importer(_TRIPADVISOR_FILES, _complete_reviews),
    "tripadvisor-all": Importer(_TRIPADVISOR_FILES, _all_reviews),
    "yahoo-movies": Importer(r"data_movies\.txt", _yahoo_movies),
    "lounges": Importer(r"lounge\.csv", _lounges),
    "opentable": Importer(r"opentable_cleaned\.csv", lambda files: {"ratings.csv": _one_table(files, ",", 0)}),
}
