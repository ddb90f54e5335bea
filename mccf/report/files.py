"""Frames as CSV, Parquet and JSON."""

import csv
import io
import json
import math
import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import IO, Any

import numpy as np
import pandas as pd
import pyarrow as pa

from mccf.errors import MccfError
from mccf.storage.files import PathLike, replacing

_FORMULA = r"^\s*[=+\-@]|^[\t\r]"
_PLAIN_NUMBER = r"-\d+(\.\d+)?"


def spreadsheet_safe(frame: pd.DataFrame) -> pd.DataFrame:
    """Put an apostrophe before text that a spreadsheet would run as a formula. Numbers stay numbers."""

    def defuse(texts: pd.Series) -> pd.Series:
        if texts.dtype.kind in "fiubM":
            return texts
        texts = texts.astype("str")
        risky = texts.str.contains(_FORMULA)
        return texts.mask(risky & ~texts.str.fullmatch(_PLAIN_NUMBER), "'" + texts) if risky.any() else texts

    safe = pd.concat([defuse(column) for _, column in frame.items()], axis=1)
    return safe.set_axis(defuse(pd.Series(frame.columns, dtype="str")), axis=1)


def to_csv(frame: pd.DataFrame, header: bool = True) -> str:
    return exact_csv(spreadsheet_safe(frame), header)


def exact_csv(frame: pd.DataFrame, header: bool = True) -> str:
    """For programs: with no guard against spreadsheets."""
    write = partial(frame.to_csv, index=False, header=header, lineterminator="\n")
    text = write()
    # Some versions of Python leave a carriage return unquoted, and readers would end the row there.
    return write(quoting=csv.QUOTE_NONNUMERIC) if "\r" in text else text


def to_json(content: Any) -> str:
    """An undefined figure or a missing date becomes null."""

    def plain(value: Any) -> Any:
        if isinstance(value, pd.DataFrame):
            return plain(value.to_dict("records"))
        if isinstance(value, dict):
            return {key: plain(entry) for key, entry in value.items()}
        if isinstance(value, list | tuple):
            return [plain(entry) for entry in value]
        value = value.item() if isinstance(value, np.generic) else value
        is_undefined = isinstance(value, float) and not math.isfinite(value)
        return None if is_undefined or value is pd.NaT or value is pd.NA else value

    return json.dumps(plain(content), indent=2, default=str)


def stream_json(frames: Iterable[pd.DataFrame]) -> Iterator[str]:
    """The frames' rows as one JSON list, in pieces."""
    yield "["
    for index, frame in enumerate(frame for frame in frames if len(frame)):
        if index:
            yield ","
        yield frame.to_json(orient="records", double_precision=15)[1:-1]
    yield "]\n"


def named_in_folder(path: PathLike, name: str) -> Path:
    """The path, or if it is a folder or ends in a slash, the file of this name in it."""
    is_folder = os.path.isdir(path) or str(path).endswith(("/", os.sep))  # noqa: PTH112  Path's raises for a long name
    return Path(path, name) if is_folder else Path(path)


def table_kind(path: PathLike) -> str:
    kind = Path(path).suffix.lower().removeprefix(".")
    if kind not in ("csv", "parquet"):
        raise MccfError(f"{path} must end in .csv or .parquet.")
    return kind


def check_html_name(path: PathLike, remedy: str = "A browser can then print it to PDF.") -> None:
    if Path(path).suffix.lower() not in (".html", ".htm"):
        raise MccfError(f"{path} must end in .html. {remedy}")


def write_frames(path: PathLike, frames: Iterable[pd.DataFrame]) -> None:
    with frame_writer(path) as write:
        for frame in frames:
            write(frame)


@contextmanager
def frame_writer(path: PathLike | None) -> Iterator[Callable[[pd.DataFrame], None]]:
    """Take frames one after another, so that only one is in memory. The name's ending picks the format."""
    if path is None:
        yield lambda frame: None
        return
    kind = table_kind(path)
    with replacing(Path(path)) as draft, draft.open("wb") as file, _writer(file, kind) as write:
        yield write


def frames_as_bytes(frames: Iterable[pd.DataFrame], kind: str) -> bytes:
    with _writer(file := io.BytesIO(), kind) as write:
        for frame in frames:
            write(frame)
    return file.getvalue()


@contextmanager
def _writer(file: IO[bytes], kind: str) -> Iterator[Callable[[pd.DataFrame], None]]:
    from pyarrow.csv import CSVWriter, WriteOptions
    from pyarrow.parquet import ParquetWriter

    writer = None
    schema = None

    def write(frame: pd.DataFrame) -> None:
        nonlocal writer, schema
        table = pa.Table.from_pandas(spreadsheet_safe(frame) if kind == "csv" else frame, schema, preserve_index=False)
        if writer is None:
            schema = table.schema
            if kind == "csv":
                file.write(to_csv(frame[:0]).encode())  # Arrow would quote every name
                writer = CSVWriter(file, schema, write_options=WriteOptions(include_header=False))
            else:
                writer = ParquetWriter(file, schema)
            stack.enter_context(writer)
        writer.write_table(table)

    with ExitStack() as stack:
        yield write
