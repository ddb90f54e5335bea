"""Two methods head to head, in sentences."""

from collections.abc import Mapping

import pandas as pd

from mccf.data.about import About
from mccf.evaluation.significance import LEVEL
from mccf.experiments.duel import Duel


def slice_titles(about: About) -> dict[str, str]:
    return {
        "user history": f"The {about.user_noun}'s ratings in training",
        "item popularity": f"The {about.item_noun}'s ratings in training",
        "true rating": "The true rating",
    }


def verdict(duel: Duel) -> str:
    lead, margin, p = duel.overall()
    ahead, behind = duel.comparison.labels[duel.first], duel.comparison.labels[duel.second]
    if abs(lead) < 1e-12:
        return f"{ahead} and {behind} have the same {duel.metric.label}."
    if lead < 0:
        ahead, behind = behind, ahead
    gap = f"by {abs(lead):.4f} in {duel.metric.label}"
    if pd.isna(p):
        about = duel.comparison.ratings.about
        noun = about.item_noun if duel.comparison.sampling.unit == "item" else about.user_noun
        return f"{ahead} is ahead of {behind} {gap}, but one {noun} is too few to test."
    p_text = "p < 0.0001" if p < 1e-4 else f"p = {p:.2g}"
    test = f"95% interval {abs(lead) - margin:.4f} to {abs(lead) + margin:.4f}; {p_text} after Holm's correction"
    if p < LEVEL:
        return f"{ahead} beats {behind} {gap} ({test})."
    return f"{ahead} is ahead of {behind} {gap}, which may be chance ({test})."


def where_each_wins(duel: Duel, leads: Mapping[str, pd.DataFrame]) -> str:
    """`leads` holds what `Duel.leads` gave for each way to slice."""
    titles = slice_titles(duel.comparison.ratings.about)
    sentences = []
    for method, sign in ((duel.first, 1), (duel.second, -1)):
        places = []
        for by, own in leads.items():
            if won := own.index[sign * own["lead"] > own["margin"]].tolist():
                slices = "any" if len(won) == len(own) > 1 else " or ".join(", ".join(won).rsplit(", ", 1))
                places.append(f"{titles[by].lower()}: {slices}")
        where = f"in these slices ({'; '.join(places)})" if places else "in no slice"
        sentences.append(f"{duel.comparison.labels[method]} is clearly ahead {where}.")
    return " ".join(sentences)
