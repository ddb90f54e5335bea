"""Data may lack an overall rating. Whatever needs one says so in the same words."""

from mccf.data.ratings import Ratings
from mccf.errors import NoOverallRating


def check_overall(ratings: Ratings, work: str) -> None:
    """`work` opens the sentence, as "Training" does."""
    if not ratings.has_overall:
        lack = f"{work} needs an overall rating, and {ratings.about.name} has none"
        raise NoOverallRating(f"{lack}: if a column holds it, name that with `overall=`.", lack)
