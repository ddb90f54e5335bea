"""The advice in words that a manager would use."""

import numpy as np

from mccf.insight.analysis import Analysis
from mccf.insight.drivers import people_needed
from mccf.insight.labels import together
from mccf.insight.means import MIN_SAMPLE_SIZE
from mccf.insight.sentences.trend import change_in_brief
from mccf.insight.sentences.wording import format_score, out_of, without_article
from mccf.insight.text.masking import masked
from mccf.messages import keeping_remedies

_MAX_FINDINGS = 3
_MAX_WORDS = 79
_MAX_NAMED_FIRST = 3


def advice(analysis: Analysis) -> list[str]:
    """Return the answer, and then the sentences that must not be missed beside it."""
    if not analysis.reviews:
        return _why_no_reviews(analysis)
    sentences = [*_reversal(analysis), _answer(analysis)]
    if analysis.needs_text and not analysis.said.why_no_themes:
        sentences = [*analysis.said.summary, *sentences]
    sentences += _runner_up(analysis)
    if analysis.first and analysis.target is not None:
        sentences.append("That is an association, not a cause.")
    return sentences + change_in_brief(analysis)


def key_findings(analysis: Analysis) -> list[str]:
    """Return at most three findings, in under 80 words together. The most important come first."""
    if not analysis.reviews:
        return [" ".join(_why_no_reviews(analysis))]
    has_themes = analysis.has_text and not analysis.said.why_no_themes
    themes = analysis.said.summary[:1] if has_themes and analysis.said.has_complaints else []
    answer = [_answer(analysis)]
    candidates = [
        *_reversal(analysis),
        *(themes + answer if analysis.needs_text else answer),
        " ".join(change_in_brief(analysis)[:2]),
        *change_in_brief(analysis)[:1],
        *themes,
        *_strength(analysis),
        *_standing(analysis),
    ]
    findings: list[str] = []
    for sentence in candidates:
        if not sentence or any(sentence in finding for finding in findings):
            continue
        if not findings or len(" ".join([*findings, sentence]).split()) <= _MAX_WORDS:
            findings.append(sentence)
    return findings[:_MAX_FINDINGS]


def _reversal(analysis: Analysis) -> list[str]:
    """Say so if the subject only seems to trail or lead its peers, because of its mix of some segment."""
    reversal = analysis.benchmark.reversal
    if reversal is None:
        return []
    really, seemingly = ("beats", "trails") if reversal.gap > 0 else ("trails", "leads")
    sentence = (
        f"{analysis.subject} {really} its peers when {analysis.label(reversal.segment)} is the same, "
        f"and {seemingly} them overall only because of its mix"
    )
    if reversal.value:
        sentence += f": {reversal.share:.0%} {masked(reversal.value)}, against their {reversal.peer_share:.0%}"
    return [sentence + "."]


def _strength(analysis: Analysis) -> list[str]:
    """Name the criterion that is furthest ahead of the peers, or without peers, a well-rated one that matters."""
    table = analysis.table.set_index("criterion")
    if analysis.strengths:
        name = analysis.strengths[0]
        return [f"Its strong point is {_join_few(analysis, [name])}: {_against_peers(analysis, name)}."]
    others = table.drop(analysis.inverse_criteria).dropna(subset="score")
    if len(others) < 2 or table["gap"].notna().any():
        return []
    low, high = analysis.measures.ends(list(others.index))
    name = ((others["score"] - low) / (high - low)).idxmax()
    if name in analysis.first:
        return []
    return [f"{_join_few(analysis, [name])} is rated highest, at {out_of(analysis, name, others.loc[name, 'score'])}."]


def _standing(analysis: Analysis) -> list[str]:
    """Give the target's score, unless the answer does."""
    if analysis.target is None or not analysis.measures.criteria:
        return []
    if np.isnan(analysis.outcomes.loc[analysis.target, "score"]):
        return []
    return [_with_capital(_target_score(analysis, analysis.target))]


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
    people = analysis.means(measures.criteria).people.max()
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
        return f"Nothing can be weighed{_for_the_subject(analysis)}: {_why_no_drivers(analysis, analysis.target)}."
    reason = _why_nothing_stands_out(analysis, analysis.target)
    return f"Nothing stands out{_for_the_subject(analysis)} to fix: {reason}"


def _what_comes_first(analysis: Analysis, target: str) -> str:
    first = analysis.first
    lags_peers = analysis.priorities.lags_peers
    inverse = [name for name in first if name in analysis.inverse_criteria]
    opening = _about_the_subject(analysis, f"look at {_join_few(analysis, first)} first")
    target_name = analysis.measures.in_a_sentence(target)
    if len(first) > 1:
        lag = ", lag its peers," if lags_peers else ","
        sentence = f"{opening}: they matter to {target_name}{lag} and can't be told apart."
        which = "these" if inverse == first or not inverse else _join_few(analysis, inverse)
        return f"{sentence} Aim for less of {which}." if inverse else sentence

    (name,) = first
    table = analysis.table.set_index("criterion")
    score = f"it scores {out_of(analysis, name, table.loc[name, 'score'])}"
    if lags_peers:
        score = _against_peers(analysis, name)
    if inverse:
        return f"{opening}, and aim for less of this: {score}, and the higher it is, the lower {target_name}."
    how_much = "matters most" if table["importance"].idxmax() == name else "matters"
    if lags_peers:
        return f"{opening}: {score}, and it {how_much} to {target_name}."
    return f"{opening}: it {how_much} to {target_name}, and {score.removeprefix('it ')}."


def _runner_up(analysis: Analysis) -> list[str]:
    """Name the next criterion where the first is one to lessen, or else any weighty ones to lessen."""
    relevant = [name for name in analysis.priorities.relevant if name not in analysis.first]
    if not relevant or analysis.target is None:
        return []
    importance = analysis.table.set_index("criterion")["importance"]
    weighty = [name for name in relevant if importance[name] >= importance.max() / 2]
    if inverse := [name for name in weighty if name in analysis.inverse_criteria]:
        target = without_article(analysis, analysis.target)
        return [f"Less of {_join_few(analysis, inverse)} goes with a higher {target} too."]
    is_less_first = len(analysis.first) == 1 and analysis.first[0] in analysis.inverse_criteria
    return [f"Then look at {_join_few(analysis, relevant[:1])}."] if is_less_first else []


def _about_the_subject(analysis: Analysis, clause: str) -> str:
    """Open a sentence with the subject, unless that is all the data."""
    return f"For {analysis.subject}, {clause}" if _for_the_subject(analysis) else _with_capital(clause)


def _for_the_subject(analysis: Analysis) -> str:
    is_everything = analysis.item is None and analysis.scope.is_chosen.all()
    return "" if is_everything else f" for {analysis.subject}"


def _with_capital(text: str) -> str:
    return text[:1].upper() + text[1:]


def _join_few(analysis: Analysis, criteria: list[str]) -> str:
    """Join a few criteria's labels. Those that read as sentences are quoted, and then fewer are named."""
    labels = [analysis.label(name) for name in criteria]
    are_long = max(len(label.split()) for label in labels) > 4
    most = _MAX_NAMED_FIRST - are_long
    named = [f"“{label}”" if are_long else label for label in labels[:most]]
    return together([*named, f"{len(labels) - most} more"] if len(labels) > most else named)


def _answer_without_target(analysis: Analysis) -> str:
    if not analysis.first:
        return f"Nothing stands out{_for_the_subject(analysis)} to fix from the scores alone."
    top = analysis.table.iloc[0]
    lags_peers = analysis.priorities.lags_peers
    opening = _about_the_subject(analysis, _join_few(analysis, analysis.first))
    if len(analysis.first) > 1:
        claim = "lag most" if lags_peers else "have the most room to rise"
        return f"{opening} {claim}, and can't be told apart."
    if lags_peers:
        return f"{opening} lags most: {_against_peers(analysis, top['criterion'])}."
    return f"{opening} has the most room to rise: it scores {out_of(analysis, top['criterion'], top['score'])}."


def _against_peers(analysis: Analysis, criterion: str) -> str:
    row = analysis.table.set_index("criterion").loc[criterion]
    return f"it scores {out_of(analysis, criterion, row['score'])} against its peers' {row['peers']:.2f}"


def _answer_without_criteria(analysis: Analysis) -> str:
    target = analysis.target
    if target is None:
        return f"The reviews of {analysis.subject} have only text, so they show what is said, and not what it costs."
    name = analysis.measures.in_a_sentence(target)
    row = analysis.outcomes.loc[target]
    if not row["reviews"]:
        return f"No review of {analysis.subject} gives {name}."
    if np.isnan(row["score"]):
        return f"People who gave {name} for {analysis.subject}: {analysis.gate.label}."
    return _about_the_subject(analysis, _target_score(analysis, target))


def _target_score(analysis: Analysis, target: str) -> str:
    row = analysis.outcomes.loc[target]
    sentence = f"{analysis.measures.in_a_sentence(target)} is {out_of(analysis, target, row['score'])}"
    if not np.isnan(row["peers"]):
        sentence += f", against its peers' {format_score(analysis, target, row['peers'])}"
    return sentence + "."


def _why_no_drivers(analysis: Analysis, target: str) -> str:
    n_usable = analysis.drivers.exclusion_reasons.count("")
    if not n_usable:
        return "every criterion is set apart"
    answers = analysis.measures.select(analysis.driver_rows, [target]).values
    name = analysis.measures.in_a_sentence(target)
    distinct_answers = np.unique(answers[~np.isnan(answers)])
    if len(distinct_answers) == 1:
        return f"everyone gave the same answer for {name}"
    needed = people_needed(n_usable)
    return f"there are too few reviews with {name}. These criteria take {needed:,} people"


def _why_nothing_stands_out(analysis: Analysis, target: str) -> str:
    relevant = analysis.priorities.relevant
    if not relevant:
        return f"no criterion clearly goes with {analysis.measures.in_a_sentence(target)}."
    rows = analysis.table.set_index("criterion").loc[relevant]
    if (rows["gap_low"] * rows["gap_high"] > 0).all():
        gaps = rows["gap"].abs()
        return (
            f"it is ahead of its peers on every criterion that counts, and least so on {analysis.label(gaps.idxmin())}."
        )
    return f"no criterion that goes with {analysis.measures.in_a_sentence(target)} has room to rise."
