"""Findings in words."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from mccf.errors import counted
from mccf.insight.drivers import people_needed
from mccf.insight.means import FEWEST_PEOPLE
from mccf.insight.measures import OVERALL, in_a_sentence, is_verdict, label
from mccf.insight.priorities import skippers_gaps
from mccf.insight.segments import MOST_GROUPS

if TYPE_CHECKING:
    from mccf.insight.findings import Findings

_MOST_NAMED = 5
_LITTLE_EXPLAINED = 0.3
_NO_OVERALL = "There are no importances, since they measure a link to the overall rating, and this data has none."


def together(names: Iterable[str]) -> str:
    """
    >>> together(["Food"]), together(["Food", "Decor", "Staff"])
    ('Food', 'Food, Decor and Staff')
    """
    texts = list(names)
    if len(texts) > _MOST_NAMED + 1:
        texts[_MOST_NAMED:] = [f"{len(texts) - _MOST_NAMED:,} more"]
    return " and ".join(filter(None, [", ".join(texts[:-1]), *texts[-1:]]))


def advice(found: "Findings") -> list[str]:
    """The answer, and then what must not be missed beside it."""
    if not found.reviews:
        if found.is_hidden:
            return [
                f"People who rated {found.subject}{_under_filters(found)}: {found.gate.label}.",
                "They are too few to show without the risk of being recognised.",
            ]
        return [f"No review of {found.subject} passes these filters."]
    sentences = [_answer(found)]
    if found.needs_text and not found.said.lack:
        sentences = [*found.said.summary, *sentences]
    if found.first and found.target is not None:
        sentences.append("That is an association, not a cause.")
    sentences += _inverse(found)
    if found.course is not None and found.course.changes:
        sentences += trend(found)[:1]
    return sentences


def notes(found: "Findings") -> list[str]:
    if not found.reviews:
        return []
    apart = found.table[found.table["note"] != ""]
    return [
        *_target_notes(found),
        *unrecorded_notes(found, found.measures.outcomes),
        *_period_notes(found),
        *_driver_notes(found),
        *_peer_notes(found),
        *_small_group_notes(found),
        *_value_notes(found),
        *_skipping_notes(found),
        *(f"Set apart: {_names(own['criterion'])}. {why}" for why, own in apart.groupby("note", sort=False)),
        *_outcome_notes(found),
    ]


def unrecorded_notes(found: "Findings", outcomes: Iterable[str | None]) -> list[str]:
    """Say when these outcomes were taken as not recorded."""
    return [
        f"{label(name)} seems not to have been recorded {stretch.side} {stretch.day:%Y-%m-%d}: it is nearly always "
        f"at its lowest then, even beside high ratings. Those {len(stretch.rows):,} answers in the data count as blank."
        for name, stretches in found.measures.unrecorded.items()
        if name in outcomes
        for stretch in stretches
    ]


def withheld_note(what: str) -> str:
    return f"Withheld, since subtraction from the total would reveal a hidden group: {what}."


def trend(found: "Findings") -> list[str]:
    course = found.course
    if found.is_hidden:
        return []
    if course is None:
        return [] if found.ratings.times is None else ["There are too few dated reviews to tell a trend."]
    table = found.trend
    moved = table[table["verdict"].isin(["rising", "falling"])]
    when = _since(course.date)
    if moved.empty:
        return [f"No rating has clearly changed between the reviews since {when} and the earlier ones."]
    leading = str(found.target if found.target in moved.index else moved["change"].abs().idxmax())
    row = table.loc[leading]
    verb = "rose" if row["change"] > 0 else "fell"
    figures = f"from {_figure(found, leading, row['before'])} to {_figure(found, leading, row['after'])}"
    if course.earlier[1] != course.date:
        when_it_moved = f"between the time before {_since(course.earlier[1])} and the time since {when}"
    else:
        when_it_moved = f"in {when}" if course.date.day == 1 else f"around {when}"
    sentence = f"{_capital(in_a_sentence(leading))} {verb} {figures} {when_it_moved}"

    if leading == found.target:
        causes = moved.drop(leading)
        causes = causes[causes["contribution"] * row["change"] > 0]
        causes = causes.loc[causes["contribution"].abs().sort_values().index[::-1][:3]]
        moves = [f"{label(name)} ({own['change']:+.2f})" for name, own in causes.iterrows()]
        sentence += f", along with {together(moves)}" if moves else ""
    elif found.target is not None:
        sentence += f", while {in_a_sentence(found.target)} shows no clear change"
    sentences = [sentence + "."]
    if leading == found.target and len(causes):
        share = causes["contribution"].sum() / row["change"]
        verb = "accounts" if len(causes) == 1 else "account"
        sentences.append(f"{_names(causes.index)} {verb} for {f'{share:.0%}' if share < 1 else 'all'} of that change.")
    last = course.changes[-1]
    if len(course.changes) > 1 and found.measures.tracked[last.column] == leading and last.size * row["change"] < 0:
        sentences.append(f"Its latest move was the other way: {last.size:+.2f} in {when}.")
    return sentences


def differences(found: "Findings") -> list[str]:
    if found.is_hidden:
        return [f"Every group: {found.gate.label}."]
    split = found.split
    sentences = []
    for name, group in split.groups.iterrows():
        own = split.criteria[split.criteria["segment"] == name]
        clauses = []
        for word in ("lower", "higher"):
            scores = [label(criterion) for criterion in own.loc[own["standing"] == word, "criterion"]]
            if len(scores) == len(own) > 2:
                scores = ["every criterion"]
            if group["standing"] == word and found.target is not None:
                figure = "" if np.isnan(group["overall"]) else f" ({_figure(found, found.target, group['overall'])})"
                scores.insert(0, in_a_sentence(found.target) + figure)
            if scores:
                clauses.append(f"is {word} than the rest on {together(scores)}")
        for word, amount in (("higher", "more"), ("lower", "less")):
            drivers = own.loc[own["gain_standing"] == word, "criterion"]
            if len(drivers):
                clauses.append(f"gives {amount} weight to {_names(drivers)}")
        if clauses:
            sentences.append(f"{name} {', and '.join(clauses)}.")
    if len(sentences) > _MOST_NAMED + 1:
        sentences[_MOST_NAMED:] = [f"{len(sentences) - _MOST_NAMED} smaller groups differ too."]
    if len(split.groups) == 1 and not sentences:
        sentences.append("Only one group is large enough to show, so there is none to compare it with.")
    elif len(split.groups) and not sentences:
        sentences.append("No group clearly differs from the rest, allowing for the number of comparisons.")
    if split.borrowing:
        sentences.append(f"What comes first for {together(split.borrowing)} rests on everyone's importances.")
    if split.withheld:
        sentences.append(withheld_note(f"scores of {together(split.withheld)}"))
    if split.too_small:
        sentences.append(f"People in {counted(split.too_small, 'group')}: {found.gate.label}.")
    if split.beyond_most:
        sentences.append(f"Only the {MOST_GROUPS} largest groups are shown, and {split.beyond_most:,} more are not.")
    return sentences or ["None of these reviews says which group it is from."]


def _under_filters(found: "Findings") -> str:
    scope = found.scope
    return " and pass these filters" if scope.filters or scope.since or scope.until else ""


def _answer(found: "Findings") -> str:
    subject = found.subject
    if not found.measures.criteria:
        return _without_criteria(found)
    people = found.measures.of(found.rows, found.measures.criteria).means.people.max()
    if found.gate.hides(people):
        return f"People who rated any one criterion of {subject}: {found.gate.label}."
    if people < FEWEST_PEOPLE:
        return (
            f"With {'1 person' if people == 1 else f'{people} people'} rating criteria, there are too few to say "
            f"what {subject} should fix. It takes {FEWEST_PEOPLE}."
        )
    if found.target is None:
        return _from_scores(found)
    if found.first:
        return _what_comes_first(found)
    target = in_a_sentence(found.target)
    matter = found.priorities.matter
    if not found.drivers.are_known:
        return f"Nothing can be weighed for {subject}: {_why_no_drivers(found)}."
    if not matter:
        answer = f"Nothing stands out for {subject} to fix: no criterion clearly goes with {target}."
        if np.isnan(found.explained):
            return answer
        return f"{answer} Together they explain {_percent(found.explained)} of its variance."
    leads = found.table.set_index("criterion").loc[matter]
    if (leads["gap_low"] > 0).all():
        closest = leads["gap"].idxmin()
        return (
            f"Nothing stands out for {subject} to fix: it is ahead of its peers on every criterion that counts, "
            f"and least so on {label(closest)} ({leads['gap'].min():+.2f}). Closer peers may show more."
        )
    return f"Nothing stands out for {subject} to fix: no criterion that goes with {target} has room to rise."


def _what_comes_first(found: "Findings") -> str:
    assert found.target is not None
    rows = found.table.iloc[: len(found.first)]
    top = rows.iloc[0]
    keeps_up = not found.priorities.lags and found.table["gap"].notna().any()
    why = "nothing that counts clearly lags its peers, so " if keeps_up else ""
    start = f"For {found.subject}, {why}look at {_names(found.first)} first"
    link = f"{rows['importance'].sum():.0%} of the criteria's link to {in_a_sentence(found.target)}"
    if len(rows) > 1:
        lag = "lag its peers, " if found.priorities.lags else ""
        return f"{start}: they {lag}carry {link}, and can't be told apart."
    if found.priorities.lags:
        return f"{start}: it scores {top['score']:.2f} against its peers' {top['peers']:.2f}, and carries {link}."
    return f"{start}: it carries {link}, and at {top['score']:.2f} it has room to rise."


def _from_scores(found: "Findings") -> str:
    top = found.table.iloc[0]
    start = f"For {found.subject}, {_names(found.first)}"
    if not found.first:
        return f"Nothing stands out for {found.subject} to fix from its scores alone."
    if len(found.first) > 1:
        claim = "lag most" if found.priorities.lags else "have the most room to rise"
        return f"{start} {claim}, and can't be told apart."
    if found.priorities.lags:
        return f"{start} lags most: it scores {top['score']:.2f} against its peers' {top['peers']:.2f}."
    return f"{start} has the most room to rise: it scores {top['score']:.2f}."


def _without_criteria(found: "Findings") -> str:
    assert found.target is not None
    row = found.outcomes.loc[found.target]
    if not row["reviews"]:
        return f"No review of {found.subject} gives {in_a_sentence(found.target)}."
    if np.isnan(row["score"]):
        return f"People who gave {in_a_sentence(found.target)} for {found.subject}: {found.gate.label}."
    peers = "" if np.isnan(row["peers"]) else f", against its peers' {_figure(found, found.target, row['peers'])}"
    return f"For {found.subject}, {in_a_sentence(found.target)} is {_figure(found, found.target, row['score'])}{peers}."


def _why_no_drivers(found: "Findings") -> str:
    assert found.target is not None
    usable = found.drivers.reasons.count("")
    if not usable:
        return "every criterion is set apart"
    answers = found.measures.of(found.driver_rows, [found.target]).values
    if len(np.unique(answers[~np.isnan(answers)])) == 1:
        return f"everyone gave the same answer for {in_a_sentence(found.target)}"
    needed = people_needed(usable)
    return f"there are too few reviews with {in_a_sentence(found.target)}. These criteria take {needed:,} people"


def _inverse(found: "Findings") -> list[str]:
    drivers = found.drivers
    if found.target is None or not drivers.is_inverse.any():
        return []
    names = np.array(found.measures.criteria, object)
    sentence = f"A lower {_names(names[drivers.is_inverse])} goes with a higher {_bare(found.target)}"
    strength = np.abs(drivers.correlation)
    if drivers.is_linked.any() and strength[drivers.is_inverse].min() > strength[drivers.is_linked].max():
        strongest = names[np.where(drivers.is_linked, strength, 0).argmax()]
        sentence += f", even more strongly than a higher {label(strongest)} does"
    return [sentence + "."]


def _target_notes(found: "Findings") -> list[str]:
    if found.target is None:
        return [_NO_OVERALL]
    if found.needs_text:
        return [found.said.lack or "There are no criteria to weigh, so the advice comes from what the reviews say."]
    if not found.measures.criteria:
        return ["There are no criteria to weigh, so only the rating, its trend and its rank are given."]
    if not found.ratings.has_overall:
        return [f"This data has no overall rating, so the criteria are weighed by {label(found.target)}."]
    return []


def _period_notes(found: "Findings") -> list[str]:
    if found.now is None:
        return []
    return [
        f"The ratings have changed, so the advice is about the {len(found.rows):,} reviews since "
        f"{found.now:%Y-%m-%d}, of {found.reviews:,} in all. Give a start date to choose the period yourself."
    ]


def _driver_notes(found: "Findings") -> list[str]:
    if found.target is None or not found.drivers.are_known:
        return []
    sentences = []
    if len(found.driver_rows) > len(found.rows):
        is_own = len(found.driver_rows) == found.reviews
        source = (
            f"its {found.reviews:,} reviews of all dates"
            if is_own
            else f"{len(found.driver_rows):,} reviews in the data"
        )
        sentences.append(f"These reviews are too few for importances, which are from {source}.")
    if not np.isnan(found.explained):
        interval = f"{_percent(found.explained_low)} to {_percent(found.explained_high)}"
        is_little = found.explained_high < _LITTLE_EXPLAINED and not found.drivers.is_inverse.any()
        rest = " So most of it comes from other things." if is_little else ""
        if found.explained >= found.explained_high:
            rest += " Part of that is luck, with so many criteria for the reviews."
        share = f"{_percent(found.explained)} ({interval})"
        sentences.append(f"The criteria explain {share} of the variance in {in_a_sentence(found.target)}.{rest}")
    return sentences


def _peer_notes(found: "Findings") -> list[str]:
    if found.peers_are_hidden:
        return [f"People who rated the peers: {found.gate.label}. That is too few for a benchmark."]
    if not found.peer_reviews:
        return ["There are no peers to compare with."]
    peers = f"{counted(found.peer_items, found.ratings.about.item_noun)} with {counted(found.peer_reviews, 'review')}"
    if found.scope.people(found.peer_rows) < FEWEST_PEOPLE:
        return [f"The peers are {peers}. That is too few for a benchmark, which takes {FEWEST_PEOPLE} people."]
    sentences = [f"The peers are {peers}."]
    if found.strengths:
        sentences.append(f"Its strengths, clearly ahead of its peers: {_names(found.strengths)}.")
    return sentences


def _small_group_notes(found: "Findings") -> list[str]:
    scope = found.scope
    noun = found.ratings.about.item_noun
    if scope.are_averages:
        return [f"Each row seems to hold one {noun}'s average scores, so small groups are not hidden."]
    sentences = []
    table = found.table
    thin = table.loc[table["score"].isna() & (table["reviews"] > 0), "criterion"]
    if len(thin):
        sentences.append(f"People who rated {_names(thin)}: {found.gate.label}.")
    left_out = found.hidden_items & scope.others & (scope.people_by_item(found.peer_rows) == 0)
    if found.peer_reviews and left_out.any():
        sentences.append(f"The peers leave out {counted(left_out.sum(), noun)}, whose people are {found.gate.label}.")
    return sentences


def _value_notes(found: "Findings") -> list[str]:
    value = next((name for name in found.first if is_verdict(name)), None)
    if value is None or found.target is None or len(found.measures.criteria) < 3:
        return []
    behind_it = found.first_without(value)
    verb = "comes" if len(behind_it) < 2 else "come"
    return [
        f"{label(value)} is partly a verdict on everything else. "
        f"With it left out, {_names(behind_it) or 'nothing'} {verb} first."
    ]


def _skipping_notes(found: "Findings") -> list[str]:
    if found.target is None:
        return []
    criteria = np.array(found.measures.criteria, object)
    gaps = skippers_gaps(found.measures.of(found.rows, [found.target, *criteria]))
    return [
        f"Those who skip {_names(criteria[skipped])} give a {side} {_bare(found.target)}, "
        f"so everyone's score there may be {side} than shown."
        for side, skipped in (("lower", gaps < 0), ("higher", gaps > 0))
        if skipped.any()
    ]


def _outcome_notes(found: "Findings") -> list[str]:
    sentences = []
    for name, row in found.outcomes.iterrows():
        nps = "" if np.isnan(row["nps"]) else f"{row['nps']:+.0f}"
        if name not in (found.target, OVERALL):
            with_nps = f", with an NPS of {nps}" if nps else ""
            sentences.append(f"{label(name)} is an outcome{with_nps}. It can be the target, but is nothing to fix.")
        elif nps:
            sentences.append(f"The NPS is {nps}.")
    return sentences


def _names(measures: Iterable[str]) -> str:
    return together(map(label, measures))


def _bare(measure: str) -> str:
    return "overall rating" if measure == OVERALL else label(measure)


def _capital(text: str) -> str:
    return "T" + text[1:] if text == in_a_sentence(OVERALL) else text


def _figure(found: "Findings", measure: str, value: float) -> str:
    return f"{value:.0%}" if found.measures.scale(measure) == (0, 1) else f"{value:.2f}"


def _percent(share: float) -> str:
    return f"{share:.1%}" if 0 < share < 0.02 else f"{share:.0%}"


def _since(date: pd.Timestamp) -> str:
    return f"{date:%B %Y}" if date.day == 1 else f"{date.day} {date:%B %Y}"
