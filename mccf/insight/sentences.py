"""Putting an `Analysis` into sentences: the advice, the trend, the groups' differences, and the notes."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from mccf.errors import counted
from mccf.insight.analysis import Analysis
from mccf.insight.drivers import people_needed
from mccf.insight.means import MIN_SAMPLE_SIZE
from mccf.insight.measures import OVERALL, in_a_sentence, is_value_for_money, label
from mccf.insight.priorities import nonresponse_gaps
from mccf.insight.segments import MAX_GROUPS
from mccf.insight.trends import Trend
from mccf.messages import keeping_remedies

_MAX_NAMED = 5
_MAX_CONTRIBUTORS = 3
_LITTLE_EXPLAINED = 0.3
_NO_PEERS = "There are no peers to compare with."


# The advice


def advice(analysis: Analysis) -> list[str]:
    """Return the answer, and then the sentences that must not be missed beside it."""
    if not analysis.reviews:
        return _why_no_reviews(analysis)
    sentences = [_answer(analysis)]
    if analysis.needs_text and not analysis.said.why_no_themes:
        sentences = [*analysis.said.summary, *sentences]
    if analysis.first and analysis.target is not None:
        sentences.append("That is an association, not a cause.")
    sentences += _inverse_criteria(analysis)
    if analysis.course is not None and analysis.course.changes:
        sentences += trend(analysis)[:1]
    return sentences


def doubts_about_the_file(analysis: Analysis) -> list[str]:
    """Return a sentence on each empty role that some column may have, if the advice would then be another."""
    about = analysis.ratings.about
    doubts = [about.suggestions.get(role) for role in ("item", "overall") if role not in about.roles]
    return [str(keeping_remedies(doubt, offered=())) for doubt in doubts if doubt]


def _why_no_reviews(analysis: Analysis) -> list[str]:
    if not analysis.is_hidden:
        return [f"No review of {analysis.subject} passes these filters."]
    scope = analysis.scope
    is_filtered = scope.filters or scope.since or scope.until
    condition = " and pass these filters" if is_filtered else ""
    return [
        f"People who rated {analysis.subject}{condition}: {analysis.gate.label}.",
        "They are too few to show without the risk of being recognised.",
    ]


def _answer(analysis: Analysis) -> str:
    """Say what to fix first, or why that can't be said."""
    subject = analysis.subject
    measures = analysis.measures
    if not measures.criteria:
        return _answer_without_criteria(analysis)
    people = measures.select(analysis.rows, measures.criteria).means.people.max()
    if analysis.gate.hides(people):
        return f"People who rated any one criterion of {subject}: {analysis.gate.label}."
    if people < MIN_SAMPLE_SIZE:
        raters = "1 person" if people == 1 else f"{people} people"
        return (
            f"With {raters} rating criteria, there are too few to say what {subject} should fix. "
            f"It takes {MIN_SAMPLE_SIZE}."
        )
    if analysis.target is None:
        return _answer_without_target(analysis)
    if analysis.first:
        return _what_comes_first(analysis, analysis.target)
    if not analysis.drivers.are_known:
        return f"Nothing can be weighed for {subject}: {_why_no_drivers(analysis, analysis.target)}."
    return f"Nothing stands out for {subject} to fix: {_why_nothing_stands_out(analysis, analysis.target)}"


def _what_comes_first(analysis: Analysis, target: str) -> str:
    rows = analysis.table.iloc[: len(analysis.first)]
    top = rows.iloc[0]
    lags_peers = analysis.priorities.lags_peers
    keeps_up = not lags_peers and analysis.table["gap"].notna().any()
    reason = "nothing that counts clearly lags its peers, so " if keeps_up else ""
    opening = f"For {analysis.subject}, {reason}look at {_join_labels(analysis.first)} first"
    importance = f"{rows['importance'].sum():.0%} of the criteria's link to {in_a_sentence(target)}"
    if len(rows) > 1:
        lag = "lag its peers, " if lags_peers else ""
        return f"{opening}: they {lag}carry {importance}, and can't be told apart."
    if lags_peers:
        return f"{opening}: {_against_peers(top)}, and carries {importance}."
    return f"{opening}: it carries {importance}, and at {top['score']:.2f} it has room to rise."


def _answer_without_target(analysis: Analysis) -> str:
    if not analysis.first:
        return f"Nothing stands out for {analysis.subject} to fix from its scores alone."
    top = analysis.table.iloc[0]
    lags_peers = analysis.priorities.lags_peers
    opening = f"For {analysis.subject}, {_join_labels(analysis.first)}"
    if len(analysis.first) > 1:
        claim = "lag most" if lags_peers else "have the most room to rise"
        return f"{opening} {claim}, and can't be told apart."
    if lags_peers:
        return f"{opening} lags most: {_against_peers(top)}."
    return f"{opening} has the most room to rise: it scores {top['score']:.2f}."


def _against_peers(row: pd.Series) -> str:
    return f"it scores {row['score']:.2f} against its peers' {row['peers']:.2f}"


def _answer_without_criteria(analysis: Analysis) -> str:
    target = analysis.target
    if target is None:
        return f"The reviews of {analysis.subject} have only text, so they show what is said, and not what it costs."
    name = in_a_sentence(target)
    row = analysis.outcomes.loc[target]
    if not row["reviews"]:
        return f"No review of {analysis.subject} gives {name}."
    if np.isnan(row["score"]):
        return f"People who gave {name} for {analysis.subject}: {analysis.gate.label}."
    sentence = f"For {analysis.subject}, {name} is {_format_score(analysis, target, row['score'])}"
    if not np.isnan(row["peers"]):
        sentence += f", against its peers' {_format_score(analysis, target, row['peers'])}"
    return sentence + "."


def _why_no_drivers(analysis: Analysis, target: str) -> str:
    n_usable = analysis.drivers.exclusion_reasons.count("")
    if not n_usable:
        return "every criterion is set apart"
    answers = analysis.measures.select(analysis.driver_rows, [target]).values
    distinct_answers = np.unique(answers[~np.isnan(answers)])
    if len(distinct_answers) == 1:
        return f"everyone gave the same answer for {in_a_sentence(target)}"
    needed = people_needed(n_usable)
    return f"there are too few reviews with {in_a_sentence(target)}. These criteria take {needed:,} people"


def _why_nothing_stands_out(analysis: Analysis, target: str) -> str:
    relevant = analysis.priorities.relevant
    if not relevant:
        reason = f"no criterion clearly goes with {in_a_sentence(target)}."
        if not np.isnan(analysis.explained):
            reason += f" Together they explain {_percent(analysis.explained)} of its variance."
        return reason
    rows = analysis.table.set_index("criterion").loc[relevant]
    if (rows["gap_low"] > 0).all():
        gaps = rows["gap"]
        return (
            "it is ahead of its peers on every criterion that counts, "
            f"and least so on {label(gaps.idxmin())} ({gaps.min():+.2f}). Closer peers may show more."
        )
    return f"no criterion that goes with {in_a_sentence(target)} has room to rise."


def _inverse_criteria(analysis: Analysis) -> list[str]:
    """Name the criteria that go against the target."""
    is_inverse = analysis.drivers.is_inverse
    is_linked = analysis.drivers.is_linked
    if analysis.target is None or not is_inverse.any():
        return []
    names = np.array(analysis.measures.criteria, object)
    sentence = f"A lower {_join_labels(names[is_inverse])} goes with a higher {_without_article(analysis.target)}"
    strength = np.abs(analysis.drivers.correlation)
    if is_linked.any() and strength[is_inverse].min() > strength[is_linked].max():
        strongest = names[np.where(is_linked, strength, 0).argmax()]
        sentence += f", even more strongly than a higher {label(strongest)} does"
    return [sentence + "."]


# The trend


def trend(analysis: Analysis) -> list[str]:
    """Say whether the ratings changed, when, and with which criteria. Data without dates gets no sentence."""
    if analysis.is_hidden or analysis.ratings.times is None:
        return []
    comparison = analysis.course
    if comparison is None:
        return ["There are too few dated reviews to tell a trend."]
    table = analysis.trend
    moved = table[table["verdict"].isin(["rising", "falling"])]
    date = _format_date(comparison.date)
    if moved.empty:
        return [f"No rating has clearly changed between the reviews since {date} and the earlier ones."]

    target = analysis.target
    measure = str(target if target in moved.index else moved["change"].abs().idxmax())
    change = table.loc[measure, "change"]
    opening = _describe_change(analysis, comparison, measure)
    if measure == target:
        sentences = _with_contributors(opening, moved.drop(measure), change)
    elif target is not None:
        sentences = [f"{opening}, while {in_a_sentence(target)} shows no clear change."]
    else:
        sentences = [f"{opening}."]

    latest = comparison.changes[-1]
    is_reversal = analysis.measures.tracked[latest.column] == measure and latest.size * change < 0
    if len(comparison.changes) > 1 and is_reversal:
        sentences.append(f"Its latest move was the other way: {latest.size:+.2f} in {date}.")
    return sentences


def _describe_change(analysis: Analysis, comparison: Trend, measure: str) -> str:
    """Say how far a measure moved and when, as the opening of a sentence."""
    row = analysis.trend.loc[measure]
    name = "The overall rating" if measure == OVERALL else label(measure)
    verb = "rose" if row["change"] > 0 else "fell"
    before = _format_score(analysis, measure, row["before"])
    after = _format_score(analysis, measure, row["after"])
    date = _format_date(comparison.date)
    if comparison.baseline_end != comparison.date:
        when = f"between the time before {_format_date(comparison.baseline_end)} and the time since {date}"
    elif comparison.date.day == 1:
        when = f"in {date}"
    else:
        when = f"around {date}"
    return f"{name} {verb} from {before} to {after} {when}"


def _with_contributors(opening: str, moved: pd.DataFrame, target_change: float) -> list[str]:
    """Finish a sentence on the target's change with the criteria that contributed most, and give their share."""
    same_way = moved[moved["contribution"] * target_change > 0]
    largest_first = same_way["contribution"].abs().sort_values().index[::-1]
    contributors = same_way.loc[largest_first[:_MAX_CONTRIBUTORS]]
    if contributors.empty:
        return [f"{opening}."]
    moves = [f"{label(name)} ({change:+.2f})" for name, change in contributors["change"].items()]
    share = contributors["contribution"].sum() / target_change
    amount = f"{share:.0%}" if share < 1 else "all"
    verb = "accounts" if len(contributors) == 1 else "account"
    return [
        f"{opening}, along with {together(moves)}.",
        f"{_join_labels(contributors.index)} {verb} for {amount} of that change.",
    ]


# The groups


def differences(analysis: Analysis) -> list[str]:
    """Say how each group differs from the rest, and which groups are not shown."""
    if analysis.is_hidden:
        return [f"Every group: {analysis.gate.label}."]
    segmentation = analysis.segmentation
    sentences = []
    for name, group in segmentation.groups.iterrows():
        criteria = segmentation.criteria[segmentation.criteria["segment"] == name]
        clauses = [*_score_clauses(analysis, group, criteria), *_weight_clauses(criteria)]
        if clauses:
            sentences.append(f"{name} {', and '.join(clauses)}.")

    n_groups = len(segmentation.groups)
    if len(sentences) > _MAX_NAMED + 1:
        sentences[_MAX_NAMED:] = [f"{len(sentences) - _MAX_NAMED} smaller groups differ too."]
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
        names = [label(criterion) for criterion in differing]
        if len(names) == len(criteria) and len(names) > 2:
            names = ["every criterion"]
        if group["standing"] == standing and analysis.target is not None:
            target = in_a_sentence(analysis.target)
            if not np.isnan(group["overall"]):
                target += f" ({_format_score(analysis, analysis.target, group['overall'])})"
            names.insert(0, target)
        if names:
            clauses.append(f"is {standing} than the rest on {together(names)}")
    return clauses


def _weight_clauses(criteria: pd.DataFrame) -> list[str]:
    """Say which criteria count for more in one group than in the rest, and which for less."""
    clauses = []
    for standing, amount in (("higher", "more"), ("lower", "less")):
        differing = criteria.loc[criteria["gain_standing"] == standing, "criterion"]
        if len(differing):
            clauses.append(f"gives {amount} weight to {_join_labels(differing)}")
    return clauses


# The notes


def notes(analysis: Analysis) -> list[str]:
    """Return the caveats and background of the answer, in the order in which they are shown."""
    if not analysis.reviews:
        return []
    return [
        *_target_notes(analysis),
        *unrecorded_notes(analysis, analysis.measures.outcomes),
        *_period_notes(analysis),
        *_driver_source_notes(analysis),
        *_explained_notes(analysis),
        *_peer_notes(analysis),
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
        sentences.append(f"These figures count every review the same, and don't use {about.roles['weight']!r}.")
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
                f"{label(name)} seems not to have been recorded {period.side} {period.day:%Y-%m-%d}: "
                "it is nearly always at its lowest then, even beside high ratings. "
                f"Those {len(period.rows):,} answers in the data count as blank."
            )
    return sentences


def withheld_note(what: str) -> str:
    """Say that some figures are withheld to protect a hidden group."""
    return f"Withheld, since subtraction from the total would reveal a hidden group: {what}."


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
        return [f"This data has no overall rating, so the criteria are weighed by {label(analysis.target)}."]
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


def _explained_share(analysis: Analysis) -> str:
    """Say how much of the target's variance the criteria explain, or return "" if that is unknown."""
    if analysis.target is None or np.isnan(analysis.explained):
        return ""
    interval = f"{_percent(analysis.explained_low)} to {_percent(analysis.explained_high)}"
    share = f"{_percent(analysis.explained)} ({interval})"
    return f"The criteria explain {share} of the variance in {in_a_sentence(analysis.target)}."


def _explained_notes(analysis: Analysis) -> list[str]:
    note = _explained_share(analysis)
    if not note:
        return []
    if analysis.explained_high < _LITTLE_EXPLAINED and not analysis.drivers.is_inverse.any():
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
    if analysis.scope.count_people(analysis.peer_rows) < MIN_SAMPLE_SIZE:
        return [f"{peers} That is too few for a benchmark, which takes {MIN_SAMPLE_SIZE} people."]
    if analysis.strengths:
        return [peers, f"Its strengths, clearly ahead of its peers: {_join_labels(analysis.strengths)}."]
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
        criteria = _join_labels(table.loc[is_hidden, "criterion"])
        sentences.append(f"People who rated {criteria}: {analysis.gate.label}.")
    has_no_peer_rows = scope.people_by_item(analysis.peer_rows) == 0
    is_left_out = analysis.hidden_items & scope.is_peer & has_no_peer_rows
    if analysis.peer_reviews and is_left_out.any():
        items = counted(is_left_out.sum(), noun)
        sentences.append(f"The peers leave out {items}, whose people are {analysis.gate.label}.")
    return sentences


def _value_for_money_notes(analysis: Analysis) -> list[str]:
    value = next(filter(is_value_for_money, analysis.first), None)
    if value is None or analysis.target is None or len(analysis.measures.criteria) < 3:
        return []
    runners_up = analysis.first_without(value)
    names = _join_labels(runners_up) or "nothing"
    verb = "comes" if len(runners_up) < 2 else "come"
    return [f"{label(value)} is partly a verdict on everything else. With it left out, {names} {verb} first."]


def _nonresponse_notes(analysis: Analysis) -> list[str]:
    if analysis.target is None:
        return []
    criteria = np.array(analysis.measures.criteria, object)
    gaps = nonresponse_gaps(analysis.measures.select(analysis.rows, [analysis.target, *criteria]))
    sentences = []
    for side, is_biased in (("lower", gaps < 0), ("higher", gaps > 0)):
        if is_biased.any():
            sentences.append(
                f"Those who skip {_join_labels(criteria[is_biased])} give a {side} "
                f"{_without_article(analysis.target)}, so everyone's score there may be {side} than shown."
            )
    return sentences


def _exclusion_notes(analysis: Analysis) -> list[str]:
    excluded = analysis.table[analysis.table["note"] != ""]
    criteria_by_reason = excluded.groupby("note", sort=False)["criterion"]
    return [f"Set apart: {_join_labels(criteria)}. {reason}" for reason, criteria in criteria_by_reason]


def _outcome_notes(analysis: Analysis) -> list[str]:
    sentences = []
    for name, nps in analysis.outcomes["nps"].items():
        has_nps = not np.isnan(nps)
        if name not in (analysis.target, OVERALL):
            with_nps = f", with an NPS of {nps:+.0f}" if has_nps else ""
            sentences.append(f"{label(name)} is an outcome{with_nps}. It can be the target, but is nothing to fix.")
        elif has_nps:
            sentences.append(f"The NPS is {nps:+.0f}.")
    return sentences


# Names and numbers


def together(names: Iterable[str]) -> str:
    """Join names with commas and "and". A long list ends with how many more there are.

    >>> together(["Food"]), together(["Food", "Decor", "Staff"])
    ('Food', 'Food, Decor and Staff')
    """
    texts = list(names)
    if len(texts) > _MAX_NAMED + 1:
        texts[_MAX_NAMED:] = [f"{len(texts) - _MAX_NAMED:,} more"]
    all_but_last = ", ".join(texts[:-1])
    return " and ".join(filter(None, [all_but_last, *texts[-1:]]))


def _join_labels(measures: Iterable[str]) -> str:
    return together(map(label, measures))


def _without_article(measure: str) -> str:
    return "overall rating" if measure == OVERALL else label(measure)


def _format_score(analysis: Analysis, measure: str, value: float) -> str:
    return f"{value:.0%}" if analysis.measures.is_share(measure) else f"{value:.2f}"


def _percent(share: float) -> str:
    return f"{share:.1%}" if 0 < share < 0.02 else f"{share:.0%}"


def _format_date(date: pd.Timestamp) -> str:
    """Write a date in words. The first of a month stands for that month."""
    month = f"{date:%B %Y}"
    return month if date.day == 1 else f"{date.day} {month}"
