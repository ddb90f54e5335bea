"""Data may lack an overall rating. Whatever needs one says so in the same words."""

from mccf.data.ratings import Ratings
from mccf.errors import NoOverallRating
from mccf.messages import Message, Text


def check_overall(ratings: Ratings, work: str) -> None:
    """Refuse ratings that have no overall rating. `work` opens the sentence, as "Training" does."""
    if not ratings.has_overall:
        cause = f"{work} needs an overall rating, and {ratings.about.name} has none"
        raise NoOverallRating(Message(cause, Text("if a column holds it, name that with {overall}."), separator=": "))
