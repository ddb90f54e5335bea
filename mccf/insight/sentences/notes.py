"""The caveats and background of the advice."""

from collections.abc import Iterable

import numpy as np

from mccf.errors import counted
from mccf.insight.analysis import Analysis
from mccf.insight.drivers import ACROSS_ITEMS, WITHIN_ITEMS
from mccf.insight.means import MIN_SAMPLE_SIZE
from mccf.insight.measures import OVERALL, is_value_for_money
from mccf.insight.peers import OTHER_PERIODS, SAME_PERIODS
from mccf.insight.priorities import nonresponse_gaps
from mccf.insight.sentences.wording import join_labels, percent, without_article

_LITTLE_EXPLAINED = 0.3
_NO_PEERS = "There are no peers to compare with."


def notes(analysis: Analysis) -> list[str]:
    """Return the caveats and background of the answer, in the order in which they are shown."""
    if not analysis.reviews:
        return []
    return [
        *_target_notes(analysis),
        *unrecorded_notes(analysis, analysis.measures.outcomes),
        *_period_notes(analysis),
        *_driver_source_notes(analysis),
        *_basis_notes(analysis),
        *_explained_notes(analysis),
        *_direction_notes(analysis),
        *_peer_notes(analysis),
        *_like_for_like_notes(analysis),
        *_small_group_notes(analysis),
        *_value_for_money_notes(analysis),
        *_nonresponse_notes(analysis),
        *_exclusion_notes(analysis),
        *_outcome_notes(analysis),
        *_reading_notes(analysis),
    ]


def _reading_notes(analysis: Analysis) -> list[str]:
    about = analysis.ratings.about
    sentences = list(about.suggestions.values())
    if analysis.ratings.weights is not None:
        effective = analysis.answered.efficiency * len(analysis.rows)
        sentences.append(
            f"Every score, driver, share and interval is weighted by {about.roles.get('weight', 'weight')!r}. "
            f"The {len(analysis.rows):,} reviews are then worth {effective:,.0f} of equal weight."
        )
    return sentences


def key_figure_notes(analysis: Analysis) -> list[str]:
    """Return the sentences that only restate a key figure: the period, the explained share, and the peers."""
    return [*_period_notes(analysis), _explained_share(analysis), _count_of_peers(analysis), _NO_PEERS]


def unrecorded_notes(analysis: Analysis, outcomes: Iterable[str | None]) -> list[str]:
    """Say when these outcomes were taken as not recorded."""
    sentences = []
    for name, periods in analysis.measures.unrecorded.items():
        if name not in outcomes:
            continue
        for period in periods:
            sentences.append(
                f"{analysis.label(name)} seems not to have been recorded {period.side} {period.day:%Y-%m-%d}: "
                "it is nearly always at its lowest then, even beside high ratings. "
                f"Those {len(period.rows):,} answers in the data count as blank."
            )
    return sentences


def _target_notes(analysis: Analysis) -> list[str]:
    if analysis.target is None:
        return ["There are no importances, since they measure a link to the overall rating, and this data has none."]
    if analysis.needs_text:
        return [
            analysis.said.why_no_themes
            or "There are no criteria to weigh, so the advice comes from what the reviews say."
        ]
    if not analysis.measures.criteria:
        return ["There are no criteria to weigh, so only the rating, its trend and its rank are given."]
    if not analysis.ratings.has_overall:
        return [f"This data has no overall rating, so the criteria are weighed by {analysis.label(analysis.target)}."]
    return []


def _period_notes(analysis: Analysis) -> list[str]:
    if analysis.now is None:
        return []
    return [
        f"The ratings have changed, so the advice is about the {len(analysis.rows):,} reviews since "
        f"{analysis.now:%Y-%m-%d}, of {analysis.reviews:,} in all. Give a start date to choose the period yourself."
    ]


def _driver_source_notes(analysis: Analysis) -> list[str]:
    if not analysis.drivers.are_known:
        return []
    n_rows = len(analysis.driver_rows)
    if n_rows <= len(analysis.rows):
        return []
    are_the_subjects = n_rows == analysis.reviews
    source = f"its {n_rows:,} reviews of all dates" if are_the_subjects else f"{n_rows:,} reviews in the data"
    return [f"These reviews are too few for importances, which are from {source}."]


def _basis_notes(analysis: Analysis) -> list[str]:
    drivers = analysis.drivers
    noun = analysis.ratings.about.item_noun
    sentences = []
    if drivers.basis == WITHIN_ITEMS:
        sentences.append(f"Importances compare reviews of the same {noun}, and not one {noun} with another.")
    elif drivers.basis == ACROSS_ITEMS:
        sentences.append(
            f"Each {noun} has too few reviews to be compared with itself, so importances compare across {noun}s. "
            f"A criterion may then only tell good {noun}s from bad ones."
        )
    if drivers.sampled_reviews:
        sentences.append(f"Importances and gains are from an even sample of {drivers.sampled_reviews:,} reviews.")
    return sentences


def _direction_notes(analysis: Analysis) -> list[str]:
    drivers = analysis.drivers
    criteria = np.array(analysis.measures.criteria, object)
    sentences = []
    if analysis.inverse_criteria:
        sentences.append(f"Less is better for {join_labels(analysis, analysis.inverse_criteria)}.")
    adds_nothing = drivers.is_linked & (drivers.benefit.high < 0)
    if adds_nothing.any():
        names = join_labels(analysis, criteria[adds_nothing])
        sentences.append(f"With the other criteria held the same, a better score on {names} goes with no gain.")
    return sentences


def _like_for_like_notes(analysis: Analysis) -> list[str]:
    benchmark = analysis.benchmark
    sentences = []
    if benchmark.periods == SAME_PERIODS:
        sentences.append("The peers' scores are weighted to the periods of the subject's reviews.")
    elif benchmark.periods == OTHER_PERIODS:
        sentences.append(
            "The peers have too few reviews from the subject's years, so they are compared over all dates."
        )
    if benchmark.reversal:
        segment = analysis.label(benchmark.reversal.segment)
        sentences.append(f"The peers' scores are weighted to the subject's mix of {segment}.")
    return sentences


def _explained_share(analysis: Analysis) -> str:
    """Say how much of the target's variance the criteria explain, or return "" if that is unknown."""
    if analysis.target is None or np.isnan(analysis.explained):
        return ""
    interval = f"{percent(analysis.explained_low)} to {percent(analysis.explained_high)}"
    share = f"{percent(analysis.explained)} ({interval})"
    return f"The criteria explain {share} of the variance in {analysis.measures.in_a_sentence(analysis.target)}."


def _explained_notes(analysis: Analysis) -> list[str]:
    note = _explained_share(analysis)
    if not note:
        return []
    if analysis.explained_high < _LITTLE_EXPLAINED:
        note += " So most of it comes from other things."
    if analysis.explained >= analysis.explained_high:
        note += " Part of that is luck, with so many criteria for the reviews."
    return [note]


def _count_of_peers(analysis: Analysis) -> str:
    items = counted(analysis.peer_items, analysis.ratings.about.item_noun)
    reviews = counted(analysis.peer_reviews, "review")
    return f"The peers are {items} with {reviews}."


def _peer_notes(analysis: Analysis) -> list[str]:
    if analysis.peers_are_hidden:
        return [f"People who rated the peers: {analysis.gate.label}. That is too few for a benchmark."]
    if not analysis.peer_reviews:
        return [_NO_PEERS]
    peers = _count_of_peers(analysis)
    if analysis.benchmark.means.people.max(initial=0) < MIN_SAMPLE_SIZE:
        return [f"{peers} That is too few for a benchmark, which takes {MIN_SAMPLE_SIZE} people."]
    if analysis.strengths:
        return [peers, f"Its strengths, clearly ahead of its peers: {join_labels(analysis, analysis.strengths)}."]
    return [peers]


def _small_group_notes(analysis: Analysis) -> list[str]:
    scope = analysis.scope
    noun = analysis.ratings.about.item_noun
    if scope.are_averages:
        return [f"Each row seems to hold one {noun}'s average scores, so small groups are not hidden."]
    sentences = []
    table = analysis.table
    is_hidden = table["score"].isna() & (table["reviews"] > 0)
    if is_hidden.any():
        criteria = join_labels(analysis, table.loc[is_hidden, "criterion"])
        sentences.append(f"People who rated {criteria}: {analysis.gate.label}.")
    is_left_out = analysis.hidden_items & scope.is_peer & ~analysis.peers.items
    if analysis.peer_reviews and is_left_out.any():
        items = counted(is_left_out.sum(), noun)
        sentences.append(f"The peers leave out {items}, whose people are {analysis.gate.label}.")
    return sentences


def _value_for_money_notes(analysis: Analysis) -> list[str]:
    value = next(filter(is_value_for_money, analysis.first), None)
    if value is None or analysis.target is None or len(analysis.measures.criteria) < 3:
        return []
    runners_up = analysis.first_without(value)
    names = join_labels(analysis, runners_up) or "nothing"
    verb = "comes" if len(runners_up) < 2 else "come"
    return [f"{analysis.label(value)} is partly a verdict on everything else. With it left out, {names} {verb} first."]


def _nonresponse_notes(analysis: Analysis) -> list[str]:
    if analysis.target is None:
        return []
    criteria = np.array(analysis.measures.criteria, object)
    gaps = nonresponse_gaps(analysis.measures.select(analysis.rows, [analysis.target, *criteria]))
    sentences = []
    for side, is_biased in (("lower", gaps < 0), ("higher", gaps > 0)):
        if is_biased.any():
            sentences.append(
                f"Those who skip {join_labels(analysis, criteria[is_biased])} give a {side} "
                f"{without_article(analysis, analysis.target)}, so everyone's score there may be {side} than shown."
            )
    return sentences


def _exclusion_notes(analysis: Analysis) -> list[str]:
    excluded = analysis.table[analysis.table["note"] != ""]
    criteria_by_reason = excluded.groupby("note", sort=False)["criterion"]
    return [f"Set apart: {join_labels(analysis, criteria)}. {reason}" for reason, criteria in criteria_by_reason]


def _outcome_notes(analysis: Analysis) -> list[str]:
    sentences = []
    for name, nps in analysis.outcomes["nps"].items():
        has_nps = not np.isnan(nps)
        if name not in (analysis.target, OVERALL):
            with_nps = f", with an NPS of {nps:+.0f}" if has_nps else ""
            sentences.append(
                f"{analysis.label(name)} is an outcome{with_nps}. It can be the target, but is nothing to fix."
            )
        elif has_nps:
            sentences.append(f"The NPS is {nps:+.0f}.")
    return sentences
