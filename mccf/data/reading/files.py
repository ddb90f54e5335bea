"""Open a file of any supported format as tables of text."""

import gzip
import io
import lzma
import re
import zipfile
import zlib
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path, PurePosixPath
from typing import Any, TypeAlias

import pandas as pd

from mccf.data.blockwise import in_threads
from mccf.data.reading import limits
from mccf.data.reading.counting import count_line_ends
from mccf.data.reading.decoding import FORMATS, Transcoder
from mccf.data.reading.delimited import parse_block, parse_part, split_blocks
from mccf.data.reading.joining import join_tables
from mccf.data.reading.parquet import read_parquet
from mccf.data.reading.questions import Answer, ask
from mccf.data.reading.records import is_json, read_json
from mccf.data.reading.table import Table, table_from_frame
from mccf.data.reading.workbooks import is_workbook, read_workbook
from mccf.errors import MccfError
from mccf.storage.files import PathLike

GZIP_MARK = b"\x1f\x8b"
_ZIP_MARKS = (b"PK\x03\x04", b"PK\x05\x06")
_OLD_WORKBOOK_MARK = b"\xd0\xcf\x11\xe0"
_OTHER_FILES = {b"\x89PNG": "a PNG image", b"\xff\xd8\xff": "a JPEG image", b"%PDF": "a PDF document"}
_NOT_A_TABLE = re.compile(
    r"(^|/)(__MACOSX/|\.[^./]|~\$|read_?me|licen[cs]e|copying|citation|changelog|thumbs\.db)"
    r"|(/|\.(md|rst|pdf|docx?|pptx?|rtf|html?|xml|ya?ml|ini|png|jpe?g|gif|svg|py|ipynb|r|pl|sh|sav|zip))$",
    re.IGNORECASE,
)
_BLOCK_BYTES = 2**22


@dataclass(frozen=True)
class Upload:
    """A file's content with its name, which is only ever shown and never decides a path."""

    name: str
    content: bytes


Source: TypeAlias = PathLike | Upload | pd.DataFrame


def source_name(source: Source) -> str:
    if isinstance(source, pd.DataFrame):
        return "DataFrame"
    return source.name if isinstance(source, Upload) else Path(source).name or str(source)


def open_tables(
    source: Source,
    encoding: str | None = None,
    header: bool | None = None,
    sheet: str | None = None,
    usual_encoding: str | None = None,
) -> dict[str, Table]:
    """The file's tables, by the name of a sheet or of a zip's file. Other formats give one, named "".

    If `sheet` names one of a zip's files, the others aren't read. `usual_encoding` is that of earlier exports,
    which this one has too unless it is Unicode.
    """
    if isinstance(source, pd.DataFrame):
        return {"": table_from_frame(source).without_filler()}
    try:
        with _opened(source) as file:
            tables = _Reading(encoding, usual_encoding, header, sheet).tables(file)
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise MccfError("It is a damaged or incomplete gzip file.") from error
    except OSError as error:
        raise MccfError(f"It can't be read: {error.strerror}.") from error
    return {name: table.without_filler() for name, table in tables.items()}


def _opened(source: PathLike | Upload) -> io.BufferedIOBase:
    if isinstance(source, Upload):
        return io.BytesIO(source.content)
    path = Path(source).expanduser()
    if path.is_dir():
        raise MccfError("It is a folder, not a file.")
    limits.check_size(path.stat().st_size)
    # A pipe can't be read twice.
    return path.open("rb") if path.is_file() else io.BytesIO(path.read_bytes())


@dataclass(frozen=True)
class _Reading:
    encoding: str | None
    usual_encoding: str | None
    header: bool | None
    sheet: str | None
    is_in_zip: bool = False

    def tables(self, file: Any) -> dict[str, Table]:
        start = _start(file)
        if start.startswith(GZIP_MARK):
            file = gzip.GzipFile(fileobj=file)
            start = _start(file)
        is_packed = self.is_in_zip or isinstance(file, gzip.GzipFile)
        if is_packed:
            _check_length(file)
        if start.startswith(_ZIP_MARKS):
            return self._zipped(file.read())
        if start.startswith(_OLD_WORKBOOK_MARK):
            return read_workbook(file.read(), self.header)
        if start.startswith(b"PAR1"):
            return {"": read_parquet(file.read())}
        for mark, kind in _OTHER_FILES.items():
            if start.startswith(mark):
                raise MccfError(f"It is {kind}, not a table. {FORMATS}")
        if not is_packed and _estimated_lines(file, start) > limits.MAX_ROWS / 2:
            _check_length(file)
        transcoder = Transcoder(self.encoding, self.usual_encoding)
        tables = self._text(transcoder.pieces(file, _BLOCK_BYTES))
        return {name: replace(table, notes=transcoder.notes + table.notes) for name, table in tables.items()}

    def _text(self, pieces: Iterator[bytes]) -> dict[str, Table]:
        start = next(pieces, b"")
        pieces = chain([start], pieces)
        if is_json(start):
            return read_json(b"".join(pieces))
        blocks = split_blocks(pieces, _BLOCK_BYTES, self.header)
        first = next(blocks)
        if first.is_last:
            return {"": parse_block(first)}
        return {"": join_tables(in_threads(parse_part, chain([first], blocks)))}

    def _zipped(self, content: bytes) -> dict[str, Table]:
        try:
            archive = zipfile.ZipFile(io.BytesIO(content))
            if is_workbook(archive):
                return read_workbook(content, self.header)
            if self.is_in_zip:
                raise MccfError("It is a zip inside a zip. Unpack it first.")
            return self._members(archive)
        # A password or an unknown compression is a RuntimeError.
        except (zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, OSError, RuntimeError, ValueError) as error:
            if isinstance(error, MccfError):
                raise
            raise MccfError(f"It is a damaged or locked zip archive or workbook. {FORMATS}") from error

    def _members(self, archive: zipfile.ZipFile) -> dict[str, Table]:
        members = _table_members(archive)
        chosen = {name: entry for name, entry in members.items() if name.casefold() == str(self.sheet).casefold()}
        limits.check_size(sum(entry.file_size for entry in (chosen or members).values()))
        tables: dict[str, Table] = {}
        for name, entry in (chosen or members).items():
            try:
                with archive.open(entry) as file:
                    sheets = replace(self, is_in_zip=True).tables(file)
            except MccfError as error:
                others = [] if chosen else [other for other in members if other != name]
                way_on = " If the ratings are in another of its files, choose that with `sheet=`." if others else ""
                answers = (Answer(other, {"sheet": other}) for other in others)
                raise ask(f"In its file {name!r}: {error}{way_on}", *answers) from error
            tables |= {name if len(sheets) == 1 else f"{name}/{sheet}": table for sheet, table in sheets.items()}
        return tables


def _start(file: Any) -> bytes:
    start = file.read(_BLOCK_BYTES)
    file.seek(0)
    return start


def _estimated_lines(file: Any, start: bytes) -> float:
    size = file.seek(0, io.SEEK_END)
    file.seek(0)
    return count_line_ends(start) * size / max(len(start), 1)


def _check_length(file: Any) -> None:
    """Measure first, so that a file past the limits, or one that unpacks without end, is refused in no memory."""
    lines = 0
    while piece := file.read(_BLOCK_BYTES):
        lines += count_line_ends(piece)
        limits.check_size(file.tell())
        limits.check_rows_so_far(lines - 1)
    file.seek(0)


def _table_members(archive: zipfile.ZipFile) -> dict[str, zipfile.ZipInfo]:
    """By file name, with the folder only where two have one name."""
    entries = [entry for entry in archive.infolist() if entry.file_size and not _NOT_A_TABLE.search(entry.filename)]
    if not entries:
        raise MccfError(f"It is a zip archive with no table in it. {FORMATS}")
    short = [PurePosixPath(entry.filename).name for entry in entries]
    uses = Counter(short)
    return {name if uses[name] == 1 else entry.filename: entry for name, entry in zip(short, entries, strict=True)}
