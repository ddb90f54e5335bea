"""How the groups differ, in words."""

import numpy as np
import pandas as pd

from mccf.errors import counted
from mccf.insight.analysis import Analysis
from mccf.insight.labels import MAX_NAMED, together
from mccf.insight.segments import MAX_GROUPS
from mccf.insight.sentences.wording import format_score, join_labels, withheld_note


def differences(analysis: Analysis) -> list[str]:
    """Say how each group differs from the rest, and which groups are not shown."""
    if analysis.is_hidden:
        return [f"Every group: {analysis.gate.label}."]
    segmentation = analysis.segmentation
    sentences = []
    for name, group in segmentation.groups.iterrows():
        criteria = segmentation.criteria[segmentation.criteria["segment"] == name]
        clauses = [*_score_clauses(analysis, group, criteria), *_weight_clauses(analysis, criteria)]
        if clauses:
            sentences.append(f"{name} {', and '.join(clauses)}.")

    n_groups = len(segmentation.groups)
    if len(sentences) > MAX_NAMED + 1:
        sentences[MAX_NAMED:] = [f"{len(sentences) - MAX_NAMED} smaller groups differ too."]
    elif n_groups == 1 and not sentences:
        sentences.append("Only one group is large enough to show, so there is none to compare it with.")
    elif n_groups and not sentences:
        sentences.append("No group clearly differs from the rest, allowing for the number of comparisons.")

    if segmentation.with_pooled_drivers:
        names = together(segmentation.with_pooled_drivers)
        sentences.append(f"What comes first for {names} rests on everyone's importances.")
    if segmentation.withheld:
        sentences.append(withheld_note(f"scores of {together(segmentation.withheld)}"))
    if segmentation.n_too_small:
        sentences.append(f"People in {counted(segmentation.n_too_small, 'group')}: {analysis.gate.label}.")
    if segmentation.n_beyond_limit:
        n_more = segmentation.n_beyond_limit
        sentences.append(f"Only the {MAX_GROUPS} largest groups are shown, and {n_more:,} more are not.")
    return sentences or ["None of these reviews says which group it is from."]


def _score_clauses(analysis: Analysis, group: pd.Series, criteria: pd.DataFrame) -> list[str]:
    """Say on which measures one group scores lower than the rest, and on which higher."""
    clauses = []
    for standing in ("lower", "higher"):
        differing = criteria.loc[criteria["standing"] == standing, "criterion"]
        names = [analysis.label(criterion) for criterion in differing]
        if len(names) == len(criteria) and len(names) > 2:
            names = ["every criterion"]
        if group["standing"] == standing and analysis.target is not None:
            target = analysis.measures.in_a_sentence(analysis.target)
            if not np.isnan(group["overall"]):
                target += f" ({format_score(analysis, analysis.target, group['overall'])})"
            names.insert(0, target)
        if names:
            clauses.append(f"is {standing} than the rest on {together(names)}")
    return clauses


def _weight_clauses(analysis: Analysis, criteria: pd.DataFrame) -> list[str]:
    """Say which criteria count for more in one group than in the rest, and which for less."""
    clauses = []
    for standing, amount in (("higher", "more"), ("lower", "less")):
        differing = criteria.loc[criteria["gain_standing"] == standing, "criterion"]
        if len(differing):
            clauses.append(f"gives {amount} weight to {join_labels(analysis, differing)}")
    return clauses
