"""Excel's own charts, which are drawn from a sheet's cells and so can be restyled and pasted into slides."""

from typing import Any

import pandas as pd
from xlsxwriter.utility import quote_sheetname, xl_rowcol_to_cell

from mccf.report.answer import SheetChart
from mccf.report.figures.style import PALETTE, level_colours
from mccf.report.terminal import printable

_TYPES = {"bar": {"type": "bar"}, "stacked": {"type": "bar", "subtype": "percent_stacked"}, "line": {"type": "line"}}
_MOST_ROWS = 60
_WIDTH = 720  # pixels
_ROWS_BELOW_THE_TABLE = 5
_LONGEST_TABLE_ABOVE = 30  # a chart stands beside a longer one


def add_chart(book: Any, worksheet: Any, spec: SheetChart, frame: pd.DataFrame, header_row: int) -> None:
    """Add a chart of the frame, which stands on the worksheet below its `header_row`."""
    positions = range(len(frame)) if spec.rows is None else spec.rows
    rows = [header_row + 1 + int(position) for position in positions][:_MOST_ROWS]
    columns = list(frame.columns)

    def cells(key: str) -> Any:
        column = columns.index(key)
        if rows[-1] - rows[0] == len(rows) - 1:
            return [worksheet.name, rows[0], column, rows[-1], column]
        addresses = [f"{quote_sheetname(worksheet.name)}!{xl_rowcol_to_cell(row, column, True, True)}" for row in rows]
        return f"=({','.join(addresses)})"

    chart = book.add_chart(_TYPES[spec.kind])
    colours = level_colours(len(spec.values)) if spec.kind == "stacked" else PALETTE[: len(spec.values)][::-1]
    for key, colour in zip(spec.values, colours, strict=True):
        look = {"line": {"color": colour}} if spec.kind == "line" else {"fill": {"color": colour}, "gap": 50}
        name = [worksheet.name, header_row, columns.index(key)]
        chart.add_series({"name": name, "categories": cells(spec.category), "values": cells(key), **look})
    # XlsxWriter would take a title with an exclamation mark for a reference to a cell.
    chart.set_title(
        {"name": printable(spec.title).replace("!", "\N{FULLWIDTH EXCLAMATION MARK}"), "name_font": {"size": 12}}
    )
    chart.set_legend({"position": "top"} if len(spec.values) > 1 else {"none": True})
    if spec.kind != "line":
        chart.set_y_axis({"reverse": True})
    chart.set_size({"width": _WIDTH, "height": 340 if spec.kind == "line" else 130 + 24 * len(rows)})
    if len(frame) > _LONGEST_TABLE_ABOVE:
        worksheet.insert_chart(header_row + 1, len(columns) + 1, chart)
    else:
        worksheet.insert_chart(header_row + len(frame) + _ROWS_BELOW_THE_TABLE, 0, chart)
