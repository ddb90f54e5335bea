"""Write the training and test rows of each fold as CSV files, for other tools."""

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
    """Yield the name and the content of each fold's training file and test file."""
    check_overall(ratings, "A split into folds")
    frame = ratings.to_frame(times=True)
    for fold in range(split.folds):
        masks = split.masks(ratings, fold)
        for name, mask in zip(_file_names(fold), masks, strict=True):
            yield name, exact_csv(frame[mask]).encode()


def write_folds(ratings: Ratings, split: Split, folder: PathLike) -> list[Path]:
    """Write the folds' files into a folder, and return their paths."""
    folder = Path(folder)
    paths = []
    for fold in range(split.folds):
        paths += [folder / name for name in _file_names(fold)]
    check_outputs(paths)
    for name, content in fold_files(ratings, split):
        with replacing(folder / name) as draft:
            draft.write_bytes(content)
    return paths


def folds_as_zip(ratings: Ratings, split: Split) -> bytes:
    """Return the folds' files as one ZIP archive."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, content in fold_files(ratings, split):
            archive.writestr(name, content)
    return buffer.getvalue()


def _file_names(fold: int) -> tuple[str, str]:
    return f"fold-{fold + 1}-train.csv", f"fold-{fold + 1}-test.csv"
