"""To be deleted once its three importers have switched to `mccf.migrations` and `duplicate_ids`."""

import pandas as pd

from mccf.migrations.ids import normalised_ids

respelled = normalised_ids


def without_marks(ids: pd.Index) -> pd.Index:
    return ids.str.replace(r" \(other spelling(?: \d+)?\)$", "", regex=True)
