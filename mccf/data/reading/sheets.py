"""Which of a file's tables holds the ratings, and that table with a row a response."""

from dataclasses import replace

from mccf.data.reading.files import Source, open_tables
from mccf.data.reading.footers import without_footer
from mccf.data.reading.key_columns import candidates
from mccf.data.reading.keys import is_key, key_levels
from mccf.data.reading.long_format import widened
from mccf.data.reading.options import ReadOptions
from mccf.data.reading.questions import Answer, ask
from mccf.data.reading.table import Table
from mccf.errors import MccfError, listing


def open_table(source: Source, options: ReadOptions | None = None) -> Table:
    options = options or ReadOptions()
    return choose_sheet(open_sheets(source, options), options)


def open_sheets(source: Source, options: ReadOptions) -> dict[str, Table]:
    header = options.given_or_remembered("header")
    usual_encoding = options.given_or_remembered("encoding")
    return open_tables(source, options.encoding, header, options.sheet, usual_encoding)


def choose_sheet(tables: dict[str, Table], options: ReadOptions) -> Table:
    chosen = _find_sheet(tables, options) if options.sheet is None else _named_sheet(tables, str(options.sheet))
    table = widened(without_footer(tables[chosen]), _with_remembered_overall(options, tables[chosen]))
    levels: dict[str, list[str]] = {}
    for sheet, other in tables.items():
        if sheet != chosen:
            levels |= key_levels(sheet, other, table)
    return replace(table, levels=levels)


def _with_remembered_overall(options: ReadOptions, table: Table) -> ReadOptions:
    """Naming the column of answers stops a long table from being pivoted, and so does a recipe that has it."""
    if options.overall is not None or options.recipe is None:
        return options
    known = options.recipe.for_headings([column.name for column in table.columns])
    return replace(options, overall=next((name for name in known if known[name].role == "overall"), None))


def _named_sheet(tables: dict[str, Table], name: str) -> str:
    for sheet in tables:
        if sheet.casefold() == name.casefold():
            return sheet
    sheets = "It has no sheets." if "" in tables else f"Its sheets with data are {listing(tables)}."
    raise MccfError(f"`sheet=` names {name!r}. {sheets}")


def _find_sheet(tables: dict[str, Table], options: ReadOptions) -> str:
    if len(tables) == 1:
        return next(iter(tables))
    if (remembered := options.given_or_remembered("sheet")) in tables:
        return remembered
    sheets = [
        sheet
        for sheet, table in tables.items()
        if not is_key(sheet, table, [other for other in tables.values() if other is not table])
    ]
    rated = [sheet for sheet in sheets if _has_overall(tables[sheet], options)] or sheets or list(tables)
    if len(rated) > 1:
        raise ask(
            f"Any of the sheets {listing(rated)} could hold the ratings. Choose one with `sheet=`.",
            *(Answer(sheet, {"sheet": sheet}) for sheet in rated),
        )
    return rated[0]


def _has_overall(table: Table, options: ReadOptions) -> bool:
    if options.overall is None:
        return bool(len(table) and candidates(table.columns, "overall"))
    return any(column.name.casefold() == str(options.overall).casefold() for column in table.columns)
