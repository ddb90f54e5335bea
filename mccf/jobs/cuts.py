"""Jobs know their data only by its digest. This finds the digests that some ratings go by."""

from collections.abc import Iterator
from contextlib import suppress

from mccf.data.ratings import Ratings
from mccf.data.reshape import dense_core
from mccf.errors import MccfError
from mccf.jobs.store import Store
from mccf.storage.files import read_arrays


def cuts_in_use(store: Store) -> list[int]:
    """Each `min_ratings` that any job's data was cut with."""
    found = set()
    for path in store.inputs():
        with suppress(MccfError):  # an event log's, or damaged
            header, _ = read_arrays(path, "ratings", header_only=True)
            found.add(header["about"].get("min_ratings", 1))
    return sorted(found - {1})


def with_cuts(ratings: Ratings, cuts: list[int]) -> Iterator[Ratings]:
    """The ratings, and then what each of the rising `min_ratings` leaves of them."""
    yield ratings
    for least in cuts:
        try:
            ratings = dense_core(ratings, least)
        except MccfError:  # nothing is left
            return
        yield ratings
