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

from mccf.data.reading import limits
from mccf.data.reading.counting import count_line_ends
from mccf.data.reading.decoding import FORMATS, Transcoder
from mccf.data.reading.delimited import parse_block, parse_part, split_blocks
from mccf.data.reading.joining import join_parts
from mccf.data.reading.parquet import read_parquet
from mccf.data.reading.questions import Answer, Questions, ask
from mccf.data.reading.records import is_json, read_json
from mccf.data.reading.statistical import is_statistical, read_statistical
from mccf.data.reading.table import TextTable, table_from_frame
from mccf.data.reading.workbooks import is_workbook, read_workbook
from mccf.errors import MccfError
from mccf.machine import parallel_map
from mccf.messages import Message, Text
from mccf.storage.files import PathLike

GZIP_MARK = b"\x1f\x8b"
PARQUET_MARK = b"PAR1"
_ZIP_MARKS = (b"PK\x03\x04", b"PK\x05\x06")
_OLD_WORKBOOK_MARK = b"\xd0\xcf\x11\xe0"
_OTHER_FILES = {b"\x89PNG": "a PNG image", b"\xff\xd8\xff": "a JPEG image", b"%PDF": "a PDF document"}
_NOT_A_TABLE = re.compile(
    r"(^|/)(__MACOSX/|\.[^./]|~\$|read_?me|licen[cs]e|copying|citation|changelog|thumbs\.db)"
    r"|(/|\.(md|rst|pdf|docx?|pptx?|rtf|html?|xml|ya?ml|ini|png|jpe?g|gif|svg|py|ipynb|r|pl|sh|zip))$",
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
    """Return what messages call a source."""
    if isinstance(source, pd.DataFrame):
        return "DataFrame"
    return source.name if isinstance(source, Upload) else Path(source).name or str(source)


def open_tables(
    source: Source,
    encoding: str | None = None,
    header: bool | None = None,
    sheet: str | None = None,
    usual_encoding: str | None = None,
) -> dict[str, TextTable]:
    """Return a file's tables, by the name of a sheet or of a zip's file. Other formats give one, named "".

    If `sheet` names one of a zip's files, the others aren't read. `usual_encoding` is that of earlier exports,
    which this one has too unless it is Unicode.
    """
    if isinstance(source, pd.DataFrame):
        return {"": table_from_frame(source).without_filler()}
    try:
        with _open_binary(source) as file:
            tables = _Opener(encoding, usual_encoding, header, sheet).tables(file)
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise MccfError("It is a damaged or incomplete gzip file.") from error
    except OSError as error:
        raise MccfError(f"It can't be read: {error.strerror}.") from error
    return {name: table.without_filler() for name, table in tables.items()}


def _open_binary(source: PathLike | Upload) -> io.BufferedIOBase:
    if isinstance(source, Upload):
        return io.BytesIO(source.content)
    path = Path(source).expanduser()
    if path.is_dir():
        raise MccfError("It is a folder, not a file.")
    limits.check_size(path.stat().st_size)
    # A pipe can't be read twice.
    return path.open("rb") if path.is_file() else io.BytesIO(path.read_bytes())


@dataclass(frozen=True)
class _Opener:
    """Recognises a file's format from its first bytes, unpacks it, and hands it to that format's parser."""

    encoding: str | None
    usual_encoding: str | None
    header: bool | None
    sheet: str | None
    is_in_zip: bool = False

    def tables(self, file: Any) -> dict[str, TextTable]:
        start = _first_block(file)
        if start.startswith(GZIP_MARK):
            file = gzip.GzipFile(fileobj=file)
            start = _first_block(file)
        is_packed = self.is_in_zip or isinstance(file, gzip.GzipFile)
        if is_packed:
            _check_length(file)
        if start.startswith(_ZIP_MARKS):
            return self._read_zip(file.read())
        if start.startswith(_OLD_WORKBOOK_MARK):
            return read_workbook(file.read(), self.header)
        if start.startswith(PARQUET_MARK):
            return {"": read_parquet(file.read())}
        if is_statistical(start):
            return {"": read_statistical(file.read(), self.encoding)}
        for mark, kind in _OTHER_FILES.items():
            if start.startswith(mark):
                raise MccfError(f"It is {kind}, not a table.", FORMATS)
        if not is_packed and _estimated_lines(file, start) > limits.MAX_ROWS / 2:
            _check_length(file)
        transcoder = Transcoder(self.encoding, self.usual_encoding)
        tables = self._read_text(transcoder.pieces(file, _BLOCK_BYTES))
        return {name: replace(table, notes=transcoder.notes + table.notes) for name, table in tables.items()}

    def _read_text(self, pieces: Iterator[bytes]) -> dict[str, TextTable]:
        start = next(pieces, b"")
        pieces = chain([start], pieces)
        if is_json(start):
            return read_json(b"".join(pieces))
        blocks = split_blocks(pieces, _BLOCK_BYTES, self.header)
        first = next(blocks)
        if first.is_last:
            return {"": parse_block(first)}
        return {"": join_parts(parallel_map(parse_part, chain([first], blocks)), first.dialect.header)}

    def _read_zip(self, content: bytes) -> dict[str, TextTable]:
        try:
            archive = zipfile.ZipFile(io.BytesIO(content))
            if is_workbook(archive):
                return read_workbook(content, self.header)
            if self.is_in_zip:
                raise MccfError("It is a zip inside a zip.", "Unpack it first.")
            return self._read_members(archive)
        except MccfError:  # which is a ValueError too
            raise
        # A password or an unknown compression is a RuntimeError.
        except (zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, OSError, RuntimeError, ValueError) as error:
            raise MccfError("It is a damaged or locked zip archive or workbook.", FORMATS) from error

    def _read_members(self, archive: zipfile.ZipFile) -> dict[str, TextTable]:
        members = _table_members(archive)
        chosen = {name: entry for name, entry in members.items() if name.casefold() == str(self.sheet).casefold()}
        wanted = chosen or members
        limits.check_size(sum(entry.file_size for entry in wanted.values()))
        tables: dict[str, TextTable] = {}
        for name, entry in wanted.items():
            try:
                with archive.open(entry) as file:
                    sheets = replace(self, is_in_zip=True).tables(file)
            except MccfError as error:
                others = [other for other in wanted if other != name and not chosen]
                raise _unreadable_member(name, error, others) from error
            for sheet, table in sheets.items():
                tables[name if len(sheets) == 1 else f"{name}/{sheet}"] = table
        return tables


def _unreadable_member(name: str, error: MccfError, other_members: list[str]) -> Questions:
    cause = Text("In its file {name!r}: {error}", name=name, error=error.message)
    if not other_members:
        return ask(cause)
    remedy = Text("If the ratings are in another of its files, choose that with {sheet}.")
    answers = [Answer(other, {"sheet": other}) for other in other_members]
    return ask(Message(cause, remedy), *answers)


def _first_block(file: Any) -> bytes:
    start = file.read(_BLOCK_BYTES)
    file.seek(0)
    return start


def _estimated_lines(file: Any, start: bytes) -> float:
    """Estimate the number of lines from the file's size and its first block."""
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
    """Return the files that may be tables, by name. The folder is included only where two share a name."""
    entries = [entry for entry in archive.infolist() if entry.file_size and not _NOT_A_TABLE.search(entry.filename)]
    if not entries:
        raise MccfError("It is a zip archive with no table in it.", FORMATS)
    uses = Counter(PurePosixPath(entry.filename).name for entry in entries)
    members = {}
    for entry in entries:
        name = PurePosixPath(entry.filename).name
        members[name if uses[name] == 1 else entry.filename] = entry
    return members
