"""Read SPSS and Stata files, with their variables' labels, their values' labels and their missing codes."""

import io
import re
from dataclasses import replace

from mccf.data.ids import as_text
from mccf.data.reading.limits import check_shape
from mccf.data.reading.table import TextTable, table_from_frame
from mccf.errors import MccfError

_SPSS_MARKS = (b"$FL2", b"$FL3")
_STATA_MARK = re.compile(rb"<stata_dta>|[\x68-\x73][\x01\x02]\x01\x00")  # before version 13: version, byte order, 1, 0


def is_statistical(start: bytes) -> bool:
    """Tell from its first bytes whether a file is SPSS's or Stata's."""
    return start.startswith(_SPSS_MARKS) or _STATA_MARK.match(start) is not None


def read_statistical(content: bytes, encoding: str | None) -> TextTable:
    """Return a file's table. A code that the file declares as missing becomes a blank."""
    import pyreadstat

    program, read = ("SPSS", pyreadstat.read_sav) if content.startswith(_SPSS_MARKS) else ("Stata", pyreadstat.read_dta)
    try:
        _, metadata = read(io.BytesIO(content), metadataonly=True, encoding=encoding)
        check_shape(metadata.number_rows or 0, metadata.number_columns or 0)
        frame, metadata = read(io.BytesIO(content), encoding=encoding, dates_as_pandas_datetime=True)
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, UnicodeError) as error:
        raise MccfError(f"It is a damaged or incomplete {program} file: {error}.") from error

    table = table_from_frame(frame)
    columns = []
    for column in table.columns:
        question = as_text(metadata.column_names_to_labels.get(column.name) or "")
        value_labels = metadata.variable_value_labels.get(column.name, {})
        labels = {float(code): as_text(label) for code, label in value_labels.items() if not isinstance(code, str)}
        columns.append(replace(column, question=question, labels=labels))
    return replace(table, columns=columns)
