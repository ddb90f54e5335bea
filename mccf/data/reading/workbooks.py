"""Excel and OpenDocument workbooks."""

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
from mccf.data.reading.table import Table, table_from_rows
from mccf.errors import MccfError

_PARTS = {"[Content_Types].xml", "xl/workbook.xml", "META-INF/manifest.xml"}
_FILLED_CELL = re.compile(rb"""<(?:\w+:)?c\s[^>]*?\br=["']([A-Z]{1,3})(\d{1,9})["'][^>]*(?<!/)>(?!</)""")
_PIECE_BYTES = 2**22
_AFFORDABLE_CELLS = 5_000_000
_SPARSEST = 50  # cells in all for each that is filled


def is_workbook(archive: zipfile.ZipFile) -> bool:
    return bool(_PARTS.intersection(archive.namelist()))


def read_workbook(content: bytes, has_header: bool | None) -> dict[str, Table]:
    from python_calamine import CalamineError, CalamineWorkbook

    tables = {}
    try:
        if content.startswith(b"PK"):
            _check_extent(zipfile.ZipFile(io.BytesIO(content)))
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(content))
        for sheet in workbook.sheet_names:
            cells = _cells(workbook, sheet)
            rows = [(line, list(map(as_text, row))) for line, row in enumerate(cells, 1) if any(row) or 0 in row]
            if any(any(row) for _, row in rows[:HEADER_SEARCH_ROWS]):
                header = find_header([row for _, row in rows[:HEADER_SEARCH_ROWS]], has_header)
                tables[sheet] = header.applied(table_from_rows(header.names, rows[header.end :], "row"))
    except (CalamineError, zipfile.BadZipFile, zlib.error, ElementTree.ParseError, KeyError, RuntimeError) as error:
        raise MccfError(f"It is a damaged or locked workbook. {FORMATS}") from error
    if not tables:
        raise MccfError("It is empty.")
    return tables


def _check_extent(archive: zipfile.ZipFile) -> None:
    """A sheet is loaded as a full rectangle, so one far cell could take gigabytes."""
    limits.check_size(sum(entry.file_size for entry in archive.infolist()), limits.MAX_WORKBOOK_BYTES)
    for sheet, part in _sheet_parts(archive).items():
        filled = 0
        lowest = rightmost = (b"A", b"1")
        with archive.open(part) as xml:
            for cells in _filled_cells(xml):
                filled += len(cells)
                lowest = max(lowest, *cells, key=lambda cell: int(cell[1]))
                rightmost = max(rightmost, *cells, key=lambda cell: (len(cell[0]), cell[0]))
        if int(lowest[1]) * _column_number(rightmost[0]) > max(_AFFORDABLE_CELLS, _SPARSEST * filled):
            corners = " and ".join(dict.fromkeys(b"".join(cell).decode() for cell in (lowest, rightmost)))
            raise ask(
                f"Sheet {sheet!r} reaches as far as {corners}, with nearly nothing in between. "
                "Delete the stray cell, or copy the table to a new workbook."
            )


def _sheet_parts(archive: zipfile.ZipFile) -> dict[str, str]:
    """Where each sheet's XML is, by its name. Other formats than xlsx have none."""
    if "xl/workbook.xml" not in archive.namelist():
        return {}
    links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    targets = {link.get("Id"): link.get("Target", "").removeprefix("/").removeprefix("xl/") for link in links}
    parts = {
        sheet.get("name", ""): f"xl/{targets.get(link)}"
        for sheet in ElementTree.fromstring(archive.read("xl/workbook.xml")).iterfind(".//{*}sheet")
        for attribute, link in sheet.items()
        if attribute.endswith("}id")
    }
    return {sheet: part for sheet, part in parts.items() if part in archive.namelist()}


def _filled_cells(xml: IO[bytes]) -> Iterator[list[tuple[bytes, bytes]]]:
    """Column letters and row numbers, a batch at a time. A sheet's own statement of its size is often wrong."""
    overlap = b""  # for a tag that is cut in two
    while piece := xml.read(_PIECE_BYTES):
        if cells := _FILLED_CELL.findall(overlap + piece):
            yield cells
        overlap = piece[-200:]


def _column_number(letters: bytes) -> int:
    return sum((letter - ord("A") + 1) * 26**place for place, letter in enumerate(reversed(letters)))


def _cells(workbook: Any, name: str) -> list[list[Any]]:
    """A cell that is merged down its column, as one hotel's name over its reviews is, holds for each of its rows."""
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
