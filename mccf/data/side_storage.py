"""Pack side tables into a stored file of ratings, and unpack them again.

The header's "side" has each table's columns and digest, by role. The array ROLE_table holds its cells as Parquet,
and ROLE_hashes a hash of each row, from which any choice of rows gets its digest without the cells.
"""

import io
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from mccf.data.side_roles import SIDE_ROLES
from mccf.data.side_tables import SideTable, Snapshot, refusing_mixed_columns
from mccf.errors import MccfError
from mccf.storage.files import Arrays, DamagedFile, PathLike, read_arrays

FOR_APPENDING = "appending_"  # starts the names of a kept data set's arrays that only an append reads
_BULKY_ARRAYS = {f"{name}_table" for name, role in SIDE_ROLES.items() if role.is_bulky}


def is_read_on_opening(array: str) -> bool:
    """Tell whether `Ratings.load` reads the array of this name. The others stay on disk until they are needed."""
    return array not in _BULKY_ARRAYS and not array.startswith(FOR_APPENDING)


def pack_frame(frame: pd.DataFrame) -> np.ndarray:
    """Return a DataFrame as an array of Parquet bytes."""
    with refusing_mixed_columns():
        return np.frombuffer(frame.to_parquet(), np.uint8)


def unpack_frame(packed: np.ndarray) -> pd.DataFrame:
    """Return the DataFrame that `pack_frame` packed."""
    try:
        return pd.read_parquet(io.BytesIO(packed.tobytes()))
    except (pa.ArrowException, OSError) as error:
        raise DamagedFile("The stored side data is damaged. Read the original file again.") from error


def pack_side(snapshots: dict[str, Snapshot]) -> tuple[dict[str, Any], Arrays]:
    """Return the header's "side" entry and the arrays that store these tables."""
    entries = {}
    arrays = {}
    for role, snapshot in snapshots.items():
        entries[role] = {"columns": snapshot.columns, "digest": snapshot.digest}
        arrays[f"{role}_table"] = pack_frame(snapshot.frame())
        arrays[f"{role}_hashes"] = snapshot.row_hashes()
    return entries, arrays


def unpack_side(entries: dict[str, Any], arrays: Arrays, path: PathLike) -> dict[str, SideTable]:
    """Return the stored tables by role. Cells that are not among `arrays` are read from `path` on first use."""
    tables = {}
    for role, entry in entries.items():
        if f"{role}_table" in arrays:
            read = partial(unpack_frame, arrays[f"{role}_table"])
        else:
            read = partial(_read_table, Path(path).resolve(), role, entry)
        row_hashes = arrays[f"{role}_hashes"]
        snapshot = Snapshot(entry["columns"], len(row_hashes), read, row_hashes)
        tables[role] = SideTable(snapshot)
    return tables


def _read_table(path: Path, role: str, entry: dict[str, Any]) -> pd.DataFrame:
    # The file is opened anew, since Windows couldn't delete or replace one that we held open.
    header, arrays = read_arrays(path, "ratings", wanted=lambda array: array == f"{role}_table")
    if header.get("side", {}).get(role) != entry:
        raise MccfError(f"{path} has changed since it was opened, and no longer holds this {role}. Open it again.")
    return unpack_frame(arrays[f"{role}_table"])
