"""Write the training and test rows of each fold for other tools: as CSV, or as Elliot or RecBole reads them."""

import csv
import io
import zipfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from mccf.data.columns import disambiguate_names
from mccf.data.overall import check_overall
from mccf.data.ratings import Ratings
from mccf.data.splits import Split
from mccf.errors import MccfError
from mccf.models.leaks import leaky_attributes, warn_of_withheld_attributes, without_attributes
from mccf.report.files import exact_csv
from mccf.storage.files import PathLike, replacing
from mccf.storage.inputs import check_outputs

Files = Iterator[tuple[str, Callable[[], str]]]  # each one's path, and a function that makes its content


def write_folds(ratings: Ratings, split: Split, folder: PathLike, layout: str = "csv") -> list[Path]:
    """Write the folds' files into a folder, and return their paths."""
    files = {Path(folder, name): make for name, make in fold_files(ratings, split, layout)}
    check_outputs(files)
    for path, make in files.items():
        with replacing(path) as draft:
            draft.write_bytes(make().encode())
    return list(files)


def folds_as_zip(ratings: Ratings, split: Split) -> bytes:
    """Return the folds' CSV files as one ZIP archive."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, make in fold_files(ratings, split):
            archive.writestr(name, make())
    return buffer.getvalue()


def fold_files(ratings: Ratings, split: Split, layout: str = "csv") -> Files:
    """Return the files of a layout. Attributes that are made from ratings are left out."""
    check_overall(ratings, "A split into folds")
    withheld = leaky_attributes(ratings)
    warn_of_withheld_attributes(withheld)
    ratings = without_attributes(ratings, withheld)
    if layout != "csv" and any(ids.str.contains(r'[\t\n\r"]').any() for ids in (ratings.user_ids, ratings.item_ids)):
        raise MccfError(f"Some ids hold tabs, line breaks or quotes, which the {layout} layout can't.", "Use csv.")
    return {"csv": _csv_files, "elliot": _elliot_files, "recbole": _recbole_files}[layout](ratings, split)


def _rows(ratings: Ratings) -> pd.DataFrame:
    frame = ratings.to_frame(times=True)
    names = disambiguate_names(list(ratings.segments.columns), list(frame.columns), "segment")
    return frame.join(ratings.segments.set_axis(names, axis=1))


def _items(ratings: Ratings) -> pd.DataFrame:
    names = disambiguate_names(list(ratings.item_info.columns), ["item"], "attribute")
    return ratings.item_info.set_axis(names, axis=1).reset_index(names="item")


def _csv_files(ratings: Ratings, split: Split) -> Files:
    frame = _rows(ratings)
    for fold in range(split.folds):
        for part, mask in zip(("train", "test"), split.masks(ratings, fold), strict=True):
            yield f"fold-{fold + 1}-{part}.csv", partial(lambda mask: exact_csv(frame[mask]), mask)
    if not ratings.item_info.empty:
        yield "items.csv", lambda: exact_csv(_items(ratings))


def _elliot_files(ratings: Ratings, split: Split) -> Files:
    """Yield a folder a fold, counted from 0, as Elliot's `hierarchy` strategy reads them. They have no header."""
    frame = ratings.to_frame()[["user", "item", "overall"]].assign(**_timestamps(ratings))
    for fold in range(split.folds):
        for part, mask in zip(("train", "test"), split.masks(ratings, fold), strict=True):
            yield f"{fold}/{part}.tsv", partial(_tsv, frame, mask, has_header=False)


def _recbole_files(ratings: Ratings, split: Split) -> Files:
    """Yield a data set a fold, for `benchmark_filename: [train, valid, test]`. Validation rows are from training."""
    frame = _rows(ratings).select_dtypes(exclude="datetime").assign(**_timestamps(ratings))
    frame = _with_recbole_headings(frame)
    for fold in range(split.folds):
        train, test = split.masks(ratings, fold)
        valid = np.zeros(len(ratings), bool)
        valid[train] = split.inner(1).masks(ratings.take(train), 0)[1]
        stem = f"fold-{fold + 1}/fold-{fold + 1}"
        for part, mask in {"train": train & ~valid, "valid": valid, "test": test}.items():
            yield f"{stem}.{part}.inter", partial(_tsv, frame, mask)
        if not ratings.item_info.empty:
            yield f"{stem}.item", partial(_tsv, _with_recbole_headings(_items(ratings)), slice(None))


def _timestamps(ratings: Ratings) -> dict[str, np.ndarray]:
    """Return the column of seconds since 1970, if there are dates. An undated row has 0."""
    if ratings.times is None:
        return {}
    return {"timestamp": np.where(np.isnat(ratings.times), 0, ratings.times.view(np.int64))}


def _with_recbole_headings(frame: pd.DataFrame) -> pd.DataFrame:
    names = {"user": "user_id", "item": "item_id", "overall": "rating"}
    columns: dict[str, pd.Series] = {}
    for name, values in frame.items():
        heading = names.get(str(name)) or "_".join(str(name).replace(":", " ").split())
        heading = disambiguate_names([heading], [key.rpartition(":")[0] for key in columns], "other")[0]
        if values.dtype.kind in "fiub":
            columns[f"{heading}:float"] = values
        else:
            columns[f"{heading}:token"] = values.astype("str").str.replace(r'[\t\n\r"]', " ", regex=True)
    return pd.DataFrame(columns)


def _tsv(frame: pd.DataFrame, rows: np.ndarray | slice, has_header: bool = True) -> str:
    return frame[rows].to_csv(sep="\t", index=False, header=has_header, lineterminator="\n", quoting=csv.QUOTE_NONE)
