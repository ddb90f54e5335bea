"""Frames as CSV, Parquet and JSON, and the checks on the names of output files."""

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

    safe = pd.concat([_without_formulas(column) for _, column in frame.items()], axis=1)
    names = _without_formulas(pd.Series(frame.columns, dtype="str"))
    return safe.set_axis(names, axis=1)


def _without_formulas(values: pd.Series) -> pd.Series:
    if values.dtype.kind in "fiubM":
        return values
    texts = values.astype("str")
    looks_like_formula = texts.str.contains(_FORMULA)
    if not looks_like_formula.any():
        return texts
    is_number = texts.str.fullmatch(_PLAIN_NUMBER)
    return texts.mask(looks_like_formula & ~is_number, "'" + texts)


def to_csv(frame: pd.DataFrame, header: bool = True) -> str:
    """Return the frame as CSV that is safe to open in a spreadsheet."""
    return exact_csv(spreadsheet_safe(frame), header)


def exact_csv(frame: pd.DataFrame, header: bool = True) -> str:
    """Return the frame as CSV for programs, with no guard against a spreadsheet's formulas."""
    write = partial(frame.to_csv, index=False, header=header, lineterminator="\n")
    text = write()
    # Some versions of Python leave a carriage return unquoted, and readers would end the row there.
    return write(quoting=csv.QUOTE_NONNUMERIC) if "\r" in text else text


def to_json(content: Any) -> str:
    """Return frames, dicts and lists as JSON. An undefined figure or a missing date becomes null."""
    return json.dumps(_json_value(content), indent=2, default=str)


def _json_value(value: Any) -> Any:
    if isinstance(value, pd.DataFrame):
        return _json_value(value.to_dict("records"))
    if isinstance(value, dict):
        return {key: _json_value(entry) for key, entry in value.items()}
    if isinstance(value, list | tuple):
        return [_json_value(entry) for entry in value]
    if isinstance(value, np.generic):
        value = value.item()
    is_undefined = isinstance(value, float) and not math.isfinite(value)
    is_missing = value is pd.NaT or value is pd.NA
    return None if is_undefined or is_missing else value


def stream_json(frames: Iterable[pd.DataFrame]) -> Iterator[str]:
    """Yield the frames' rows as one JSON list, in pieces."""
    yield "["
    filled = (frame for frame in frames if len(frame))
    for index, frame in enumerate(filled):
        if index:
            yield ","
        yield frame.to_json(orient="records", double_precision=15)[1:-1]  # without its brackets
    yield "]\n"


def named_in_folder(path: PathLike, name: str) -> Path:
    """Return the path, or if it is a folder or ends in a slash, the file of this name in it."""
    is_folder = os.path.isdir(path) or str(path).endswith(("/", os.sep))  # noqa: PTH112  Path's raises for a long name
    return Path(path, name) if is_folder else Path(path)


def table_kind(path: PathLike) -> str:
    """Return "csv" or "parquet" by the ending of the name, and refuse any other."""
    kind = Path(path).suffix.lower().removeprefix(".")
    if kind not in ("csv", "parquet"):
        raise MccfError(f"{path} must end in .csv or .parquet.")
    return kind


def check_html_name(path: PathLike, remedy: str = "A browser can then print it to PDF.") -> None:
    """Refuse a name that a browser would not open as HTML."""
    if Path(path).suffix.lower() not in (".html", ".htm"):
        raise MccfError(f"{path} must end in .html.", remedy)


def write_frames(path: PathLike, frames: Iterable[pd.DataFrame]) -> None:
    """Write the frames one after another to a CSV or Parquet file."""
    with frame_writer(path) as write:
        for frame in frames:
            write(frame)


@contextmanager
def frame_writer(path: PathLike | None) -> Iterator[Callable[[pd.DataFrame], None]]:
    """Yield a function that appends a frame to the file, so that only one is in memory. No path writes nothing."""
    if path is None:
        yield lambda frame: None
        return
    kind = table_kind(path)
    with replacing(Path(path)) as draft, draft.open("wb") as file, _writer(file, kind) as write:
        yield write


def frames_as_bytes(frames: Iterable[pd.DataFrame], kind: str) -> bytes:
    """Return the frames as the content of one file, whose `kind` is "csv" or "parquet"."""
    file = io.BytesIO()
    with _writer(file, kind) as write:
        for frame in frames:
            write(frame)
    return file.getvalue()


@contextmanager
def _writer(file: IO[bytes], kind: str) -> Iterator[Callable[[pd.DataFrame], None]]:
    """Yield a function that appends a frame to an open file. The first frame fixes the columns and their types."""
    from pyarrow.csv import CSVWriter, WriteOptions
    from pyarrow.parquet import ParquetWriter

    writer = None
    schema = None
    stack = ExitStack()

    def write(frame: pd.DataFrame) -> None:
        nonlocal writer, schema
        rows = spreadsheet_safe(frame) if kind == "csv" else frame
        table = pa.Table.from_pandas(rows, schema, preserve_index=False)
        if writer is None:
            schema = table.schema
            if kind == "csv":
                file.write(to_csv(frame[:0]).encode())  # Arrow would quote every name
                writer = CSVWriter(file, schema, write_options=WriteOptions(include_header=False))
            else:
                writer = ParquetWriter(file, schema)
            stack.enter_context(writer)
        writer.write_table(table)

    with stack:
        yield write
