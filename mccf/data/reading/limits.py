"""The stated limits on input. Past them a file is refused before it is parsed in full."""

from mccf.errors import MccfError

MAX_ROWS = 50_000_000
MAX_COLUMNS = 1_000
MAX_BYTES = 4 * 2**30  # unpacked
MAX_WORKBOOK_BYTES = 2**30  # unpacked; its cells pass through Python objects


def check_shape(rows: int = 0, columns: int = 0) -> None:
    """Refuse a table with too many rows or columns."""
    if rows > MAX_ROWS:
        raise MccfError(f"It has {rows:,} rows, and the limit is {MAX_ROWS:,}.")
    if columns > MAX_COLUMNS:
        raise MccfError(f"It has {columns:,} columns, and the limit is {MAX_COLUMNS:,}.")


def check_rows_so_far(rows: int) -> None:
    """Refuse a file that already has too many rows, before its end is reached."""
    if rows > MAX_ROWS:
        raise MccfError(f"It has more rows than the limit of {MAX_ROWS:,}.")


def check_size(size: int, limit: int | None = None) -> None:
    """Refuse a file that unpacks to too many bytes."""
    limit = limit or MAX_BYTES
    if size > limit:
        raise MccfError(f"Unpacked, it is larger than the limit of {limit / 2**30:g} GB.")
