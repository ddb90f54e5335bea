"""Which of a file's tables holds the ratings."""

from mccf.data.reading.files import Source, open_tables
from mccf.data.reading.options import ReadOptions
from mccf.data.reading.roles import candidates
from mccf.data.reading.table import Table
from mccf.errors import MccfError, listing


def open_table(source: Source, options: ReadOptions | None = None) -> Table:
    options = options or ReadOptions()
    return choose_sheet(open_tables(source, options.encoding), options)


def choose_sheet(tables: dict[str, Table], options: ReadOptions) -> Table:
    if options.sheet is not None:
        named = [table for sheet, table in tables.items() if sheet.casefold() == str(options.sheet).casefold()]
        if not named:
            sheets = "It has no sheets." if "" in tables else f"Its sheets with data are {listing(tables)}."
            raise MccfError(f"`sheet=` names {options.sheet!r}. {sheets}")
        return named[0]
    rated = [sheet for sheet, table in tables.items() if _has_overall(table, options)] or list(tables)
    if len(rated) > 1:
        raise MccfError(f"Any of the sheets {listing(rated)} could hold the ratings. Choose one with `sheet=`.")
    return tables[rated[0]]


def _has_overall(table: Table, options: ReadOptions) -> bool:
    if options.overall is None:
        return bool(len(table) and candidates(table.columns, "overall"))
    return any(column.name.casefold() == str(options.overall).casefold() for column in table.columns)
