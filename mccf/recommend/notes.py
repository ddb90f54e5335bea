"""What a reader should know about a list as a whole."""

import numpy as np

from mccf.data.about import About
from mccf.models.newcomers import NEWCOMER
from mccf.recommend.advice import Ranking
from mccf.recommend.criteria import Criteria


def order_in_words(ranking: Ranking, about: About) -> str:
    model = ranking.model
    is_weighted = not np.isnan(ranking.asked_weights).all() and ranking.weights.any()
    weighted = ", adjusted by the weights" if is_weighted else ""
    if model.ranks_by_chance:
        who = "you" if ranking.person.id == NEWCOMER else "they"
        return (
            f"Ranked by the chance that {who} pick the {about.item_noun} next and like it{weighted}. "
            f"A likely pick can come before one with a higher predicted rating."
        )
    if model.predicts_ratings:
        return f"Ranked by predicted rating{weighted}."
    return f"Ranked by the method's score{weighted}. It predicts no ratings."


def list_notes(ranking: Ranking, k: int, criteria: Criteria, about: About) -> list[str]:
    notes = list(ranking.person.notes)
    model = ranking.person.model
    if criteria.names and not criteria.are_predicted:
        notes.append(
            f"{model.label or model} predicts no criteria, "
            f"so those shown are everyone's averages for each {about.item_noun}."
        )
    if criteria.names and not ranking.weights.any():
        notes.append("Every weight is 0, so the criteria play no part, and this is the method's own order.")
    noun = about.item_noun if ranking.include_rated else f"unrated {about.item_noun}"
    count = len(ranking.items)
    if not count:
        notes.append(f"No {noun} qualifies, so the list is empty.")
    elif count < k:
        qualify = f"{noun} qualifies" if count == 1 else f"{noun}s qualify"
        notes.append(f"Only {count} {qualify}, so the list is shorter than {k}.")
    return notes
