"""A data set in a few numbers, so that pages draw summaries and not rows."""

from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from mccf.data.about import About
from mccf.data.ratings import Ratings
from mccf.data.recipe import IGNORED, KEY_ROLES, WITHOUT_A_COLUMN, WORDED_NOTE, ColumnRecipe
from mccf.data.scale import Scale
from mccf.errors import counted, listing
from mccf.messages import Text

_MOST_LEVELS = 21
_LONGEST_NAME = 40
_NOUNS = {
    "criteria": ("criterion", "criteria"),
    "attributes": ("item attribute",),
    "segments": ("segment",),
    "outcomes": ("outcome",),
    "text": ("text column",),
}
_MOST_ROWS_FOR_CORRELATIONS = 200_000


def describe(ratings: Ratings) -> dict[str, Any]:
    """Describe how the data was read, in plain values."""
    about = ratings.about
    repeats = int(ratings.is_repeat.sum())
    return {
        "name": about.name,
        "synthetic": about.synthetic,
        "ratings": len(ratings),
        "users": ratings.n_users,
        "items": ratings.n_items,
        "has_overall": ratings.has_overall,
        "criteria": ratings.criteria,
        "scale": list(ratings.scale),
        "criteria_scales": {name: list(s) for name, s in zip(ratings.criteria, ratings.criteria_scales, strict=True)},
        "sparsity": 1 - (len(ratings) - repeats) / (ratings.n_users * ratings.n_items),
        "unrated_cells": int(np.isnan(ratings.criteria_values).sum()),
        "repeats": repeats,
        "anonymous": about.anonymous,
        "roles": about.roles,
        **ratings.side_columns(),
        "set_aside": about.set_aside,
        "first_lines": about.first_lines,
        "ignored": about.ignored,
        "notes": about.notes,
        "suggestions": list(about.suggestions.values()),
        "columns": [_describe_column(column) for column in ratings.recipe.file_columns],
        "credit": about.credit,
    }


def _describe_column(column: ColumnRecipe) -> dict[str, Any]:
    heading = column.heading if column.first_heading is None else column.first_heading
    return {
        "name": column.heading if column.role in KEY_ROLES else column.label,
        "role": column.role if column.is_used else IGNORED,
        "heading": heading or None,
        "scale": column.scale and list(column.scale),
        "levels": column.levels,
        "missing": column.missing,
        "reverse": column.reverse,
        "reason": column.reason,
    }


def reading_notes(ratings: Ratings) -> list[str]:
    """Say what was set aside, assumed or left in doubt, in a sentence each."""
    about = ratings.about
    sentences: list[str] = []
    for reason, rows in about.set_aside.items():
        lines = ", ".join(map(str, about.first_lines.get(reason, [])))
        where = f" (first at line {lines})" if lines else ""
        why = "pasted twice, and counted once" if reason == "duplicate" else reason
        sentences.append(f"Set aside {counted(rows, 'row')}: {why}{where}.")
    # A suggestion says all that the note on its empty role does.
    superseded = [WITHOUT_A_COLUMN.get(role) for role in about.suggestions]
    return sentences + [note for note in about.notes if note not in superseded] + list(about.suggestions.values())


def ignored_notes(about: About) -> list[str]:
    """Say which columns were ignored, in a sentence for each reason."""
    by_reason: dict[str, list[str]] = {}
    for name, reason in about.ignored.items():
        by_reason.setdefault(reason, []).append(name)
    sentences: list[str] = []
    for reason, names in by_reason.items():
        sentences.append(Text("Ignored {names}: {reason}.", names=listing(names, most=5), reason=reason))
    return sentences


def reading_in_brief(ratings: Ratings) -> list[str]:
    """Say how a file was read in a few sentences, however many columns it has."""
    about = ratings.about
    parts = [f"{role} {heading[:_LONGEST_NAME]!r}" for role, heading in about.roles.items()]
    sizes = {"criteria": len(ratings.criteria)} | {role: len(names) for role, names in ratings.side_columns().items()}
    parts += [counted(size, *_NOUNS[role]) for role, size in sizes.items() if size]
    sentences: list[str] = [f"Read {counted(len(ratings), 'rating')}, with {', '.join(parts)}."]
    if about.ignored:
        ignored = listing((name[:_LONGEST_NAME] for name in about.ignored), most=4)
        sentences.append(f"Ignored {counted(len(about.ignored), 'column')}: {ignored}.")
    notes = reading_notes(ratings)
    unremarkable = [*WITHOUT_A_COLUMN.values()][:2]
    on_levels = [note for note in notes if note.startswith(WORDED_NOTE)]
    return sentences + [note for note in notes if note not in unremarkable and note not in on_levels[1:]]


def binned(values: np.ndarray, low: float, high: float) -> np.ndarray:
    """Return the values as they are if few are distinct, or else rounded to 21 levels along the scale."""
    if len(pd.unique(values)) <= _MOST_LEVELS + 1:
        return values
    step = (high - low) / (_MOST_LEVELS - 1)
    return np.round(low + np.round((values - low) / step) * step, 6)


def distributions(ratings: Ratings) -> pd.DataFrame:
    """Return the share of each rating level (rows), overall and in each criterion (columns)."""
    columns = _rating_columns(ratings)
    shares = {}
    for name, values, scale in columns:
        levels = pd.Series(binned(values, *scale))
        shares[name] = levels.value_counts(normalize=True)
    return pd.DataFrame(shares).sort_index()


def correlations(ratings: Ratings) -> pd.DataFrame:
    """Return the correlations between the overall rating and the criteria, from a sample if there are many."""
    rows = slice(None, None, 1 + len(ratings) // _MOST_ROWS_FOR_CORRELATIONS)
    return pd.DataFrame({name: values[rows] for name, values, _ in _rating_columns(ratings)}).corr()


def _rating_columns(ratings: Ratings) -> list[tuple[str, np.ndarray, Scale]]:
    overall = [("overall", ratings.overall, ratings.scale)] if ratings.has_overall else []
    return [*overall, *zip(ratings.criteria, ratings.criteria_values.T, ratings.criteria_scales, strict=True)]


def bands(counts: np.ndarray, starts: list[int]) -> pd.Categorical:
    """Return each count's band, where a band runs up to the start of the next.

    >>> bands(np.array([0, 3, 9]), [0, 1, 2, 5]).tolist()
    ['none', '2-4', '5 or more']
    """
    names = []
    for start, following in pairwise(starts):
        if following > start + 1:
            names.append(f"{start}-{following - 1}")
        else:
            names.append(str(start) if start else "none")
    code_of_count = np.searchsorted(starts, np.arange(starts[-1] + 1), side="right").astype(np.int8) - 1
    codes = code_of_count.take(counts, mode="clip")
    return pd.Categorical.from_codes(codes, [*names, f"{starts[-1]} or more"], ordered=True)


def users_by_history(ratings: Ratings) -> pd.Series:
    """Count the users by how many ratings they gave."""
    ratings_per_user = np.diff(ratings.user_starts)
    banded = bands(ratings_per_user, [1, 2, 3, 5, 10, 20, 50])
    return pd.Series(banded).value_counts(sort=False)
