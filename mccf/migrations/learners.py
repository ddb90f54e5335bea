"""Upgrade the stored state of online learners to today's format."""

from typing import Any

from mccf.context import Artifact
from mccf.migrations.ids import normalise_packed_ids
from mccf.storage.files import Arrays


def upgrade_learners(header: dict[str, Any], arrays: Arrays) -> Artifact:
    """Return the header and arrays in today's format. Ids of format 1 may hold no-break spaces."""
    if header["format"] < 2:
        roles = [name.removesuffix("_utf8") for name in arrays if name.endswith("_utf8")]
        for role in roles:
            arrays = arrays | normalise_packed_ids(role, arrays)
    return header, arrays
