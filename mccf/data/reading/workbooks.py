"""Read Excel and OpenDocument workbooks."""

import io
import re
import zipfile
import zlib
from collections.abc import Iterator
from typing import IO, Any
from xml.etree import ElementTree

from mccf.data.ids import as_text
from mccf.data.reading import limits
from mccf.data.reading.decoding import FORMATS
from mccf.data.reading.headers import HEADER_SEARCH_ROWS, find_header
from mccf.data.reading.questions import ask
from mccf.data.reading.table import TextTable, table_from_rows
from mccf.errors import MccfError
from mccf.messages import Message

_PARTS = {"[Content_Types].xml", "xl/workbook.xml", "META-INF/manifest.xml"}
_FILLED_CELL = re.compile(rb"""<(?:\w+:)?c\s[^>]*?\br=["']([A-Z]{1,3})(\d{1,9})["'][^>]*(?<!/)>(?!</)""")
_PIECE_BYTES = 2**22
_AFFORDABLE_CELLS = 5_000_000
_SPARSEST = 50  # cells in all for each that is filled


def is_workbook(archive: zipfile.ZipFile) -> bool:
    """Tell whether a zip archive is a workbook."""
    return bool(_PARTS.intersection(archive.namelist()))


def read_workbook(content: bytes, has_header: bool | None) -> dict[str, TextTable]:
    """Return a table for each sheet that has data, by its name."""
    from python_calamine import CalamineError, CalamineWorkbook

    tables = {}
    try:
        if content.startswith(b"PK"):
            _check_extent(zipfile.ZipFile(io.BytesIO(content)))
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(content))
        for sheet in workbook.sheet_names:
            rows = _filled_rows(_cells(workbook, sheet))
            head = [row for _, row in rows[:HEADER_SEARCH_ROWS]]
            if any(map(any, head)):
                header = find_header(head, has_header)
                table = table_from_rows(header.names, rows[header.end :], "row")
                tables[sheet] = header.applied(table)
    except (CalamineError, zipfile.BadZipFile, zlib.error, ElementTree.ParseError, KeyError, RuntimeError) as error:
        raise MccfError("It is a damaged or locked workbook.", FORMATS) from error
    if not tables:
        raise MccfError("It is empty.")
    return tables


def _filled_rows(cells: list[list[Any]]) -> list[tuple[int, list[str]]]:
    """Return the number and the texts of each row that is not empty."""
    rows = []
    for number, row in enumerate(cells, 1):
        if any(row) or 0 in row:
            rows.append((number, list(map(as_text, row))))
    return rows


def _check_extent(archive: zipfile.ZipFile) -> None:
    """Refuse a sheet with a stray far cell. A sheet is loaded as a full rectangle, which could take gigabytes."""
    limits.check_size(sum(entry.file_size for entry in archive.infolist()), limits.MAX_WORKBOOK_BYTES)
    for sheet, part in _sheet_parts(archive).items():
        filled = 0
        lowest = rightmost = (b"A", b"1")
        with archive.open(part) as xml:
            for cells in _filled_cells(xml):
                filled += len(cells)
                lowest = max(lowest, *cells, key=lambda cell: int(cell[1]))
                rightmost = max(rightmost, *cells, key=lambda cell: (len(cell[0]), cell[0]))
        area = int(lowest[1]) * _column_number(rightmost[0])
        if area > max(_AFFORDABLE_CELLS, _SPARSEST * filled):
            corners = " and ".join(dict.fromkeys(b"".join(cell).decode() for cell in (lowest, rightmost)))
            cause = f"Sheet {sheet!r} reaches as far as {corners}, with nearly nothing in between."
            raise ask(Message(cause, "Delete the stray cell, or copy the table to a new workbook."))


def _sheet_parts(archive: zipfile.ZipFile) -> dict[str, str]:
    """Return the path of each sheet's XML in the archive, by its name. Other formats than xlsx have none."""
    if "xl/workbook.xml" not in archive.namelist():
        return {}
    links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    targets = {link.get("Id"): link.get("Target", "").removeprefix("/").removeprefix("xl/") for link in links}
    workbook = ElementTree.fromstring(archive.read("xl/workbook.xml"))
    parts = {}
    for sheet in workbook.iterfind(".//{*}sheet"):
        for attribute, link in sheet.items():
            if attribute.endswith("}id"):
                parts[sheet.get("name", "")] = f"xl/{targets.get(link)}"
    return {sheet: part for sheet, part in parts.items() if part in archive.namelist()}


def _filled_cells(xml: IO[bytes]) -> Iterator[list[tuple[bytes, bytes]]]:
    """Yield the filled cells' column letters and row numbers, in batches. A sheet's stated size is often wrong."""
    overlap = b""  # for a tag that is cut in two
    while piece := xml.read(_PIECE_BYTES):
        cells = _FILLED_CELL.findall(overlap + piece)
        if cells:
            yield cells
        overlap = piece[-200:]


def _column_number(letters: bytes) -> int:
    number = 0
    for letter in letters:
        number = 26 * number + letter - ord("A") + 1
    return number


def _cells(workbook: Any, name: str) -> list[list[Any]]:
    """Return a sheet's cells. One that is merged downwards, as a hotel over its reviews, fills each of its rows."""
    from python_calamine import MergedCellsNotSupported

    try:
        sheet = workbook.get_sheet_by_name(name, load_merged_cells=True)
        merged = sheet.merged_cell_ranges
    except MergedCellsNotSupported:  # in OpenDocument files
        sheet = workbook.get_sheet_by_name(name, load_merged_cells=False)
        merged = []
    cells = sheet.to_python(skip_empty_area=False)
    for (top, left), (bottom, right) in merged:
        if left != right:
            continue
        for row in cells[top + 1 : bottom + 1]:
            if left < len(row):
                row[left] = cells[top][left]
    return cells
