"""Our folds as files, for other tools."""

import io
import zipfile
from collections.abc import Iterator
from pathlib import Path

from mccf.data.overall import check_overall
from mccf.data.ratings import Ratings
from mccf.data.splits import Split
from mccf.report.files import exact_csv
from mccf.storage.files import PathLike, replacing
from mccf.storage.inputs import check_outputs


def fold_files(ratings: Ratings, split: Split) -> Iterator[tuple[str, bytes]]:
    check_overall(ratings, "A split into folds")
    frame = ratings.to_frame(times=True)
    for fold in range(split.folds):
        for part, rows in zip(("train", "test"), split.masks(ratings, fold), strict=True):
            yield _fold_name(fold, part), exact_csv(frame[rows]).encode()


def write_folds(ratings: Ratings, split: Split, folder: PathLike) -> list[Path]:
    check_outputs(Path(folder) / _fold_name(fold, part) for fold in range(split.folds) for part in ("train", "test"))
    paths = []
    for name, content in fold_files(ratings, split):
        paths.append(Path(folder) / name)
        with replacing(paths[-1]) as draft:
            draft.write_bytes(content)
    return paths


def _fold_name(fold: int, part: str) -> str:
    return f"fold-{fold + 1}-{part}.csv"


def folds_as_zip(ratings: Ratings, split: Split) -> bytes:
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, content in fold_files(ratings, split):
            archive.writestr(name, content)
    return file.getvalue()
