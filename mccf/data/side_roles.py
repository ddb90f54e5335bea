"""The kinds of side data: columns that say more about each rating than its numbers.

Each is declared as a reading option. Storage and `describe` follow this table.
"""

from mccf.data.reading.options import ReadOptions, SideColumns

SIDE_ROLES = ReadOptions.of_kind(SideColumns)
