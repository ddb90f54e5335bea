"""Find the dense cores that `min_ratings` has made of a data set, whose jobs know them only by their digests."""

from collections.abc import Iterator
from contextlib import suppress

from mccf.data.ratings import Ratings
from mccf.data.reshape import dense_core
from mccf.errors import MccfError
from mccf.jobs.store import Store
from mccf.storage.files import read_arrays


def dense_cores_in_use(store: Store) -> list[int]:
    """Return each `min_ratings` above 1 with which any job's data was filtered, in rising order."""
    minimums = set()
    for path in store.inputs():
        with suppress(MccfError):  # an event log's, or damaged
            header, _ = read_arrays(path, "ratings", header_only=True)
            minimums.add(header["about"].get("min_ratings", 1))
    return sorted(minimums - {1})


def with_dense_cores(ratings: Ratings, minimums: list[int]) -> Iterator[Ratings]:
    """Yield the ratings, and then the dense core that each of the rising `minimums` leaves of them."""
    yield ratings
    for min_ratings in minimums:
        try:
            ratings = dense_core(ratings, min_ratings)
        except MccfError:  # nothing is left
            return
        yield ratings
